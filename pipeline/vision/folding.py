"""Makes a frozen convolutional network faster."""

from itertools import pairwise
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.utils.fusion import fuse_conv_bn_weights

DEFAULT_EPS = 1e-5  # DETR's own batch norm does not say which it uses


class InPairs(nn.Sequential):
    """Layers whose maps fit a CPU's cache for two pictures, but not for a batch."""

    def forward(self, batch: Tensor) -> Tensor:
        through_layers = super().forward
        return torch.cat([through_layers(pair) for pair in batch.split(2)])


def _fold_norms(module: Any) -> None:
    """Among the module's own children. A batch norm is known by its statistics, since DETR has a class of its own."""
    for (_, conv), (norm_name, norm) in pairwise(list(module.named_children())):
        if isinstance(conv, nn.Conv2d) and hasattr(norm, "running_var"):
            eps = getattr(norm, "eps", DEFAULT_EPS)
            conv.weight, conv.bias = fuse_conv_bn_weights(
                conv.weight, conv.bias, norm.running_mean, norm.running_var, eps, norm.weight, norm.bias
            )
            setattr(module, norm_name, nn.Identity())


def _give_to_onednn(conv: nn.Conv2d) -> None:
    """On one thread, PyTorch takes a slower way for a small batch's 1×1 convolution, unless that is dilated.

    Dilation spreads a kernel's cells apart. With only one cell, that changes nothing.
    """
    if conv.kernel_size == (1, 1):
        conv.dilation = (2, 2)


def tuned_for(network: Any, device: torch.device) -> Any:
    """Each batch norm becomes part of the convolution before it, and each convolution takes the device's fast way."""
    is_x86 = device.type == "cpu" and torch.backends.cpu.get_cpu_capability() in ("AVX2", "AVX512")
    has_onednn = is_x86 and torch.backends.mkldnn.is_available()
    for module in list(network.modules()):
        _fold_norms(module)
        if has_onednn and isinstance(module, nn.Conv2d):
            _give_to_onednn(module)
    return network
