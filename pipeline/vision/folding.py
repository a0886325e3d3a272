"""Makes a frozen convolutional network faster."""

from itertools import pairwise
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F
from torch.nn.utils.fusion import fuse_conv_bn_weights

DEFAULT_EPS = 1e-5  # DETR's own batch norm does not say which it uses


class Pointwise(nn.Module):
    """A 1×1 convolution as a matrix product. On one thread, PyTorch would take a slow way for the convolution."""

    def __init__(self, conv: nn.Conv2d) -> None:
        super().__init__()
        self.weight = nn.Parameter(conv.weight.flatten(1), requires_grad=False)
        self.bias = conv.bias

    def forward(self, maps: Tensor) -> Tensor:
        features_last = maps.permute(0, 2, 3, 1).contiguous()
        return F.linear(features_last, self.weight, self.bias).permute(0, 3, 1, 2)


class PictureByPicture(nn.Sequential):
    """Layers whose maps fit a CPU's cache for one picture, but not for a batch."""

    def forward(self, batch: Tensor) -> Tensor:
        through_layers = super().forward
        return torch.cat([through_layers(picture) for picture in batch.split(1)])


def _fold_norms(module: Any) -> None:
    """Among the module's own children. A batch norm is known by its statistics, since DETR has a class of its own."""
    for (_, conv), (norm_name, norm) in pairwise(list(module.named_children())):
        if isinstance(conv, nn.Conv2d) and hasattr(norm, "running_var"):
            eps = getattr(norm, "eps", DEFAULT_EPS)
            conv.weight, conv.bias = fuse_conv_bn_weights(
                conv.weight, conv.bias, norm.running_mean, norm.running_var, eps, norm.weight, norm.bias
            )
            setattr(module, norm_name, nn.Identity())


def _replace_pointwise(module: nn.Module) -> None:
    for name, child in list(module.named_children()):
        if isinstance(child, nn.Conv2d) and child.kernel_size == child.stride == (1, 1):
            setattr(module, name, Pointwise(child))


def with_norms_folded(network: Any) -> Any:
    """Each batch norm becomes part of the convolution before it, and each 1×1 convolution a matrix product."""
    for module in list(network.modules()):
        _fold_norms(module)
        _replace_pointwise(module)
    return network
