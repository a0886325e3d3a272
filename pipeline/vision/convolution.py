"""Frozen convolutions that use oneDNN's fused kernels where there are any."""

import torch
from torch import Tensor, nn


class Convolution:
    """On x86 in float32, the weights stay packed, and the sum and ReLU are applied in the same pass."""

    def __init__(self, plain: nn.Conv2d) -> None:
        self.plain = plain
        on_x86 = plain.weight.is_cpu and torch.backends.cpu.get_cpu_capability().startswith("AVX")
        has_kernels = hasattr(torch.ops.mkldnn, "_convolution_pointwise_")
        self._fused = on_x86 and has_kernels and plain.weight.dtype == torch.float32
        self._shape, self._weight = torch.Size(), plain.weight.data

    def _packed(self, x: Tensor) -> tuple:
        """The best layout depends on the input's shape. Given another, oneDNN repacks in every call."""
        plain = self.plain
        geometry = (plain.padding, plain.stride, plain.dilation, plain.groups)
        if x.shape != self._shape:
            self._shape = x.shape
            self._weight = torch.ops.mkldnn._reorder_convolution_weight(plain.weight, *geometry, x.shape)
        return self._weight, plain.bias, *geometry

    def __call__(self, x: Tensor, activation: str = "none") -> Tensor:
        if self._fused:
            return torch.ops.mkldnn._convolution_pointwise(x, *self._packed(x), activation, [], "")
        return self.plain(x).relu_() if activation == "relu" else self.plain(x)

    def added_to(self, residual: Tensor, x: Tensor) -> Tensor:
        """relu(residual + conv(x)); `residual` may be overwritten."""
        if self._fused:
            fused = torch.ops.mkldnn._convolution_pointwise_.binary
            return fused(residual, x, *self._packed(x), "add", None, "relu", [], "")
        return self.plain(x).add_(residual).relu_()
