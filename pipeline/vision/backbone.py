"""The frozen image network. A ResNet runs with batch norm folded in, in channels-last layout."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch
from PIL import Image
from safetensors import SafetensorError
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn import functional as F

from pipeline.common.errors import GazecapError
from pipeline.common.files import file_digest
from pipeline.gaze.saliency import SIZE
from pipeline.hardware.arithmetic import computes_in, has_bfloat16
from pipeline.hardware.threads import loaded_once
from pipeline.public.hub import weights_file
from pipeline.settings.learning import Backbone
from pipeline.vision.detections import GRID_SIDE
from pipeline.vision.folding import InPairs, tuned_for
from pipeline.vision.timm_backbone import TimmBackbone, default_weights

# Of red, green and blue in ImageNet's pictures.
MEAN = (0.485, 0.456, 0.406)
STD = (0.229, 0.224, 0.225)
BRIGHTEST = 255  # of a byte in a picture or a map
RESNETS = ("resnet18", "resnet34", "resnet50", "resnet101", "resnet152")
PREPROCESSING = f"bilinear {SIZE}x{SIZE}, times the map, the network's mean and std"
CPU_BATCH = 16
GPU_BATCH = 128


def resized(picture: Image.Image, size: tuple[int, int] = (SIZE, SIZE)) -> np.ndarray:
    return np.asarray(picture.resize(size, Image.Resampling.BILINEAR), np.float32) / BRIGHTEST


def masked(pixels: np.ndarray, cells: np.ndarray) -> np.ndarray:
    """The picture, darkened where its map has little gaze."""
    return pixels * (cells[..., None] * np.float32(1 / BRIGHTEST))


def masked_cells(features: np.ndarray, maps: np.ndarray) -> np.ndarray:
    """The mean of [rows, columns, features], weighted by each of [maps, SIZE, SIZE]. A black map gives zeros."""
    weights = F.adaptive_avg_pool2d(torch.from_numpy(maps.astype(np.float32)), features.shape[:2])
    shares = F.normalize(weights.flatten(1), p=1).numpy()
    return shares @ features.reshape(-1, features.shape[-1]).astype(np.float32)


def normalised(
    pixels: np.ndarray, device: torch.device, mean: Sequence[float] = MEAN, std: Sequence[float] = STD
) -> Tensor:
    """From [images, height, width, RGB] in [0, 1] to a network's input, in channels-last layout."""
    batch = torch.from_numpy(pixels)
    if device.type == "cuda":
        batch = batch.pin_memory()
    batch = batch.to(device, non_blocking=device.type == "cuda")
    batch = (batch - batch.new_tensor(mean)) / batch.new_tensor(std)
    return batch.permute(0, 3, 1, 2)


def weights_name(settings: Backbone) -> str:
    if settings.weights:
        return settings.weights
    if settings.network in RESNETS:
        return f"timm/{settings.network}.a1_in1k"
    return default_weights(settings.network)


def load_resnet(settings: Backbone) -> Any:
    """torchvision's ResNet with these weights, ending at its average pool."""
    from torchvision.models import get_model

    with torch.device("meta"):
        network = get_model(settings.network)
    network.fc = nn.Identity()
    path = weights_file(weights_name(settings), "backbone.weights")
    try:
        weights = {name: tensor for name, tensor in load_file(path).items() if not name.startswith("fc.")}
        network.load_state_dict(weights, assign=True)
    except (SafetensorError, RuntimeError) as error:
        raise GazecapError(f"{path}: not the safetensors weights of a {settings.network}") from error
    return network.eval().requires_grad_(False)


def _precision(settings: Backbone, device: torch.device) -> str:
    if settings.precision != "auto":
        return settings.precision
    # A picture that is nearly all black has features as far from float32's as a cosine of 0.93.
    if has_bfloat16(device) and settings.masking != "pixels":
        return "bfloat16"
    return "float32"


class Encoder:
    """The backbone, loaded on its first use. Its `recipe` has all that the features depend on."""

    def __init__(self, settings: Backbone, device: torch.device) -> None:
        self.settings = settings
        self.device = device
        self.weights = weights_name(settings)
        precision = _precision(settings, device)
        self.dtype = computes_in(precision, device)
        self.batch_size = CPU_BATCH if device.type == "cpu" else GPU_BATCH
        self.recipe = {
            "architecture": settings.network,
            "weights_sha256": file_digest(weights_file(self.weights, "backbone.weights")),
            "preprocessing": PREPROCESSING,
            "precision": precision,
            "device": device.type,
        }

    @loaded_once
    def _layers(self) -> Callable[[Tensor], Tensor]:
        if self.settings.network not in RESNETS:
            return TimmBackbone(self.settings.network, self.weights, self.device, self.dtype)
        network = tuned_for(load_resnet(self.settings), self.device)
        *convolutions, _average_pool, _classifier = network.children()
        if self.device.type == "cpu":
            # The early layers' maps are large, and the late layers' weights, which a whole batch should share.
            *early, third_stage, fourth_stage = convolutions
            convolutions = [InPairs(*early), third_stage, fourth_stage]
        layers: Any = nn.Sequential(*convolutions)  # PyTorch's types do not know `memory_format` here
        return layers.to(self.device, self.dtype, memory_format=torch.channels_last)

    @torch.no_grad()
    def _feature_maps(self, images: list[np.ndarray]) -> Tensor:
        """[images, features, rows, columns]."""
        layers = self._layers
        if isinstance(layers, TimmBackbone):
            batch = normalised(np.stack(images), self.device, layers.mean, layers.std)
        else:
            batch = normalised(np.stack(images), self.device)
        return layers(batch.to(self.dtype)).float()

    def cells(self, images: list[np.ndarray]) -> np.ndarray:
        """[images, rows, columns, features]: the last feature map."""
        return self._feature_maps(images).permute(0, 2, 3, 1).cpu().numpy()

    def pool(self, images: list[np.ndarray]) -> np.ndarray:
        """[images, features]: the mean of the last feature map."""
        return self._feature_maps(images).mean((2, 3)).cpu().numpy()

    def grid(self, images: list[np.ndarray]) -> np.ndarray:
        """[images, 36, features]: the last feature map, pooled to 6×6."""
        pooled = F.adaptive_avg_pool2d(self._feature_maps(images).cpu(), GRID_SIDE)
        return pooled.flatten(2).transpose(1, 2).numpy()

    def under_maps(self, pixels: np.ndarray, maps: np.ndarray) -> np.ndarray:
        """One image's features under each of its maps, by the masking that the settings choose."""
        if self.settings.masking == "pixels":
            return self.pool([masked(pixels, cells) for cells in maps])
        features = self.cells([pixels])[0].astype(np.float16)  # rounded as the cache rounds them
        return masked_cells(features, maps)
