"""The frozen image network. A ResNet runs with batch norm folded in, in channels-last layout."""

from collections.abc import Callable
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
import torch
from PIL import Image
from safetensors import SafetensorError
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn import functional as F
from torch.nn.utils.fusion import fuse_conv_bn_weights

from pipeline.common.errors import GazecapError
from pipeline.common.files import file_digest
from pipeline.gaze.saliency import SIZE
from pipeline.hardware.devices import has_bfloat16
from pipeline.public.hub import weights_file
from pipeline.settings.learning import Backbone
from pipeline.vision.timm_backbone import TimmBackbone, default_weights

MEAN, STD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
RESNETS = ("resnet18", "resnet34", "resnet50", "resnet101", "resnet152")
PREPROCESSING = f"bilinear {SIZE}x{SIZE}, times the map, the network's mean and std"


def resized(picture: Image.Image, size: tuple[int, int] = (SIZE, SIZE)) -> np.ndarray:
    return np.asarray(picture.resize(size, Image.Resampling.BILINEAR), np.float32) / 255


def masked(pixels: np.ndarray, cells: np.ndarray) -> np.ndarray:
    return pixels * (cells[..., None] * np.float32(1 / 255))


def masked_cells(features: np.ndarray, maps: np.ndarray) -> np.ndarray:
    """The mean of [rows, columns, features], weighted by each of [maps, SIZE, SIZE]. A black map gives zeros."""
    weights = F.adaptive_avg_pool2d(torch.from_numpy(maps.astype(np.float32)), features.shape[:2])
    shares = F.normalize(weights.flatten(1), p=1).numpy()
    return shares @ features.reshape(-1, features.shape[-1]).astype(np.float32)


def normalised(pixels: np.ndarray, device: torch.device, mean: Any = MEAN, std: Any = STD) -> Tensor:
    """From [images, height, width, RGB] in [0, 1] to a network's input, in channels-last layout."""
    batch = torch.from_numpy(pixels)
    if device.type == "cuda":
        batch = batch.pin_memory()
    batch = batch.to(device, non_blocking=device.type == "cuda")
    return ((batch - batch.new_tensor(mean)) / batch.new_tensor(std)).permute(0, 3, 1, 2)


def weights_name(settings: Backbone) -> str:
    if settings.weights or settings.network in RESNETS:
        return settings.weights or f"timm/{settings.network}.a1_in1k"
    return default_weights(settings.network)


def load_resnet(settings: Backbone) -> Any:
    """torchvision's ResNet with these weights, ending at its average pool."""
    from torchvision.models import get_model

    with torch.device("meta"):
        network = get_model(settings.network)
    network.fc = nn.Identity()
    path = weights_file(weights_name(settings), "backbone.weights")
    try:
        weights = {name: value for name, value in load_file(path).items() if not name.startswith("fc.")}
        network.load_state_dict(weights, assign=True)
    except (SafetensorError, RuntimeError) as error:
        raise GazecapError(f"{path}: not the safetensors weights of a {settings.network}") from error
    return network.eval().requires_grad_(False)


class Pointwise(nn.Module):
    """A 1×1 convolution as a matrix product. PyTorch would choose its way by the number of threads, and the ways
    round differently, so that a machine with more cores would get other results.
    """

    def __init__(self, conv: nn.Conv2d) -> None:
        super().__init__()
        self.weight, self.bias = nn.Parameter(conv.weight.flatten(1), False), conv.bias

    def forward(self, maps: Tensor) -> Tensor:
        return F.linear(maps.permute(0, 2, 3, 1).contiguous(), self.weight, self.bias).permute(0, 3, 1, 2)


def with_norms_folded(network: Any) -> Any:
    """Each batch norm becomes part of the convolution before it, and each 1×1 convolution a matrix product."""
    for module in list(network.modules()):
        for (_, conv), (name, norm) in pairwise(list(module.named_children())):
            if isinstance(conv, nn.Conv2d) and hasattr(norm, "running_var"):
                statistics = (norm.running_mean, norm.running_var, getattr(norm, "eps", 1e-5))
                conv.weight, conv.bias = fuse_conv_bn_weights(
                    conv.weight, conv.bias, *statistics, norm.weight, norm.bias
                )
                setattr(module, name, nn.Identity())
        for name, conv in list(module.named_children()):
            if isinstance(conv, nn.Conv2d) and conv.kernel_size == conv.stride == (1, 1):
                setattr(module, name, Pointwise(conv))
    return network


class Encoder:
    def __init__(self, settings: Backbone, device: torch.device) -> None:
        self.settings, self.device, self.weights = settings, device, weights_name(settings)
        # A picture that is nearly all black has features as far from float32's as a cosine of 0.93.
        automatic = "bfloat16" if has_bfloat16(device) and settings.masking != "pixels" else "float32"
        precision = automatic if settings.precision == "auto" else settings.precision
        self.dtype = getattr(torch, precision)
        # A CPU is fastest while a batch fits its cache.
        self.batch_size = 8 if device.type == "cpu" else 128
        self.recipe = {
            "architecture": settings.network,
            "weights_sha256": file_digest(weights_file(self.weights, "backbone.weights")),
            "preprocessing": PREPROCESSING,
            "precision": precision,
            "device": device.type,
        }

    @cached_property
    def _layers(self) -> Callable[[Tensor], Tensor]:
        if self.settings.network not in RESNETS:
            return TimmBackbone(self.settings.network, self.weights, self.device, self.dtype)
        network = with_norms_folded(load_resnet(self.settings))
        layers: Any = nn.Sequential(*list(network.children())[:-2])
        return layers.to(self.device, self.dtype, memory_format=torch.channels_last)

    @torch.no_grad()
    def _feature_maps(self, images: list[np.ndarray]) -> Tensor:
        mean, std = getattr(self._layers, "mean", MEAN), getattr(self._layers, "std", STD)
        return self._layers(normalised(np.stack(images), self.device, mean, std).to(self.dtype)).float()

    def cells(self, images: list[np.ndarray]) -> np.ndarray:
        """[images, rows, columns, features]: the last feature map."""
        return self._feature_maps(images).permute(0, 2, 3, 1).cpu().numpy()

    def pool(self, images: list[np.ndarray]) -> np.ndarray:
        return self._feature_maps(images).mean((2, 3)).cpu().numpy()

    def grid(self, images: list[np.ndarray]) -> np.ndarray:
        """[images, 36, features]: the last feature map, pooled to 6×6."""
        return F.adaptive_avg_pool2d(self._feature_maps(images).cpu(), 6).flatten(2).transpose(1, 2).numpy()

    def under_maps(self, pixels: np.ndarray, maps: np.ndarray) -> np.ndarray:
        """One image's features under each of its maps, by the masking that the settings choose."""
        if self.settings.masking == "pixels":
            return self.pool([masked(pixels, cells) for cells in maps])
        return masked_cells(self.cells([pixels])[0].astype(np.float16), maps)
