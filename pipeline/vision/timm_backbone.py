"""Any of timm's models as the backbone, giving its last feature map as a ResNet does."""

import math
from pathlib import Path
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional as F

from pipeline.common.errors import GazecapError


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


class TimmBackbone:
    def __init__(self, architecture: str, weights: Path, device: torch.device, dtype: torch.dtype) -> None:
        import timm
        from safetensors.torch import load_file

        _configuration(architecture)
        self._network = timm.create_model(architecture, num_classes=0)
        try:
            lacking = self._network.load_state_dict(load_file(weights), strict=False).missing_keys
        except Exception as error:  # a damaged file and a wrong shape raise unrelated types
            lacking = [str(error)]
        if lacking:
            raise GazecapError(
                f"{weights}: not the safetensors weights of a {architecture}; set backbone.weights to null for timm's own"
            )
        self._network.eval().requires_grad_(False).to(device, dtype)
        expects = self._network.pretrained_cfg
        self.mean, self.std = expects["mean"], expects["std"]
        self._size = expects["input_size"][1:] if expects.get("fixed_input_size") else None

    def __call__(self, images: Tensor) -> Tensor:
        """[images, features, rows, columns]."""
        if self._size and images.shape[2:] != self._size:
            images = F.interpolate(images.float(), self._size, mode="bilinear").to(images.dtype)
        features = self._network.forward_features(images)
        if features.ndim == 3:  # a transformer's tokens: the patches of a square come last
            side = math.isqrt(features.shape[1] - getattr(self._network, "num_prefix_tokens", 0))
            return features[:, -side * side :].unflatten(1, (side, side)).permute(0, 3, 1, 2)
        if features.ndim != 4:
            raise GazecapError("backbone.architecture: this model has no feature map for gaze to weigh")
        return features if features.shape[1] == self._network.num_features else features.permute(0, 3, 1, 2)
