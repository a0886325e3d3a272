"""Any of timm's models as the backbone, giving its last feature map as a ResNet does."""

import math
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional as F

from pipeline.common.errors import GazecapError
from pipeline.public.hub import config_file, weights_file
from pipeline.reading.userfiles import read_json

SETTING = "backbone.weights"


def _configuration(architecture: str) -> Any:
    import timm

    if not timm.is_model(architecture):
        raise GazecapError(f"backbone.architecture: timm has no model {architecture}; see timm.list_models()")
    try:
        return timm.get_pretrained_cfg(architecture)
    except RuntimeError as error:
        raise GazecapError(f"backbone.architecture: {error}") from error


def default_weights(architecture: str) -> str:
    if not (name := getattr(_configuration(architecture), "hf_hub_id", None)):
        raise GazecapError(f"timm knows no weights for {architecture}; set backbone.weights")
    return name


def _expectations(architecture: str, weights: str) -> dict[str, Any]:
    """How these weights were trained to see a picture. One architecture's sets of weights differ in that."""
    import timm

    if config := config_file(weights, SETTING):
        stated = read_json(config)
        if {"mean", "std"} <= (stated := stated.get("pretrained_cfg", stated)).keys():
            return stated
    own, tags = _configuration(architecture), timm.list_pretrained(f"{architecture}.*")
    differ = any((other.mean, other.std) != (own.mean, own.std) for other in map(_configuration, tags))
    if differ and "." not in architecture:
        raise GazecapError(
            f"{weights} has no config.json beside it, and the weights of a {architecture} differ in how they scale "
            f"pictures. Add their tag to backbone.architecture, as in {architecture}.{own.tag}"
        )
    return {"mean": own.mean, "std": own.std}


class TimmBackbone:
    def __init__(self, architecture: str, weights: str, device: torch.device, dtype: torch.dtype) -> None:
        import timm
        from safetensors.torch import load_file

        heads, path = _configuration(architecture).classifier or (), weights_file(weights, SETTING)
        heads = ("head", *([heads] if isinstance(heads, str) else heads))
        self._network = timm.create_model(architecture, num_classes=0)
        try:
            keys = self._network.load_state_dict(load_file(path), strict=False)
            faults = [f"it lacks {key}" for key in keys.missing_keys]
            faults += [f"it also has {key}" for key in keys.unexpected_keys if not key.startswith(heads)]
        except Exception as error:  # a damaged file and a wrong shape raise unrelated types
            faults = [str(error).strip().splitlines()[-1].strip()]
        if faults:
            raise GazecapError(
                f"{path}: not the safetensors weights of a {architecture} ({faults[0]}); "
                f"set {SETTING} to null for timm's own"
            )
        self._network.eval().requires_grad_(False).to(device, dtype)
        expects, shape = _expectations(architecture, weights), self._network.pretrained_cfg
        self.mean, self.std = expects["mean"], expects["std"]
        self._size = shape["input_size"][1:] if shape.get("fixed_input_size") else None

    def __call__(self, images: Tensor) -> Tensor:
        """[images, features, rows, columns]."""
        if self._size and images.shape[2:] != self._size:
            images = F.interpolate(images.float(), self._size, mode="bilinear").to(images.dtype)
        features = self._network.forward_features(images)
        if isinstance(features, Tensor) and features.ndim == 4:
            return (
                features if features.shape[1] == self._network.num_features else features.permute(0, 3, 1, 2)
            )
        if (
            isinstance(features, Tensor) and features.ndim == 3
        ):  # a transformer's tokens: the patches come last
            side = math.isqrt(features.shape[1])
            if side > 1 and features.shape[1] - side * side <= getattr(self._network, "num_prefix_tokens", 1):
                return features[:, -side * side :].unflatten(1, (side, side)).permute(0, 3, 1, 2)
        raise GazecapError(
            "backbone.architecture: this model ends in no square map of patches for gaze to weigh"
        )
