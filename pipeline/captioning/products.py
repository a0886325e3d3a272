"""The decoder's matrix products, by oneDNN on the processors where that is faster.

oneDNN writes a program for each new size, and a batch's number of words is new nearly every time. So it gets a round
number of rows, and PyTorch's usual library gets the rest.
"""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from pipeline.hardware.arithmetic import fast_products, onednn_is_faster

FEW_ROWS = 128
SMALL_BLOCK = 16  # rows
LARGE_BLOCK = 128
LEAST_WORK = 2_000_000  # multiplications; with fewer, calling oneDNN costs more than it saves
LARGE_WEIGHTS = 2_000_000  # with more, writing a program takes less time than reading the weights twice


def _rows_for_onednn(rows: Tensor, weight_count: int) -> int:
    """How many of the first rows it gets."""
    if not rows.is_cpu or not onednn_is_faster() or torch.is_autocast_enabled("cpu"):
        return 0
    count = len(rows)
    if weight_count < LARGE_WEIGHTS:
        count -= count % (SMALL_BLOCK if count <= FEW_ROWS else LARGE_BLOCK)
    return count if count * weight_count >= LEAST_WORK else 0


def product(rows: Tensor, matrix: Tensor) -> Tensor:
    """`rows @ matrix`, outside autograd."""
    count = _rows_for_onednn(rows, matrix.numel())
    if not count:
        is_transposed = not matrix.is_contiguous()
        if rows.is_cpu and is_transposed and len(rows) <= FEW_ROWS:
            return (matrix.T @ rows.T).T.contiguous()  # MKL is up to twice as fast in this order
        return rows @ matrix
    result = rows.new_empty(len(rows), matrix.shape[1])
    with fast_products():
        torch.mm(rows[:count], matrix, out=result[:count])
    if count < len(rows):
        torch.mm(rows[count:], matrix, out=result[count:])
    return result


def weight_gradient(gradient: Tensor, inputs: Tensor) -> Tensor:
    """`gradient.T @ inputs`, which sums over the rows of both."""
    count = _rows_for_onednn(inputs, gradient.shape[1] * inputs.shape[1])
    if not count:
        return gradient.T @ inputs
    with fast_products():
        total = gradient[:count].T @ inputs[:count]
    return total.addmm_(gradient[count:].T, inputs[count:])


class _Linear(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, rows: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
        ctx.save_for_backward(rows, weight)
        outputs = product(rows, weight.T)
        return outputs if bias is None else outputs.add_(bias)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, Tensor | None, Tensor | None]:
        rows, weight = ctx.saved_tensors
        wants_rows, wants_weight, wants_bias = ctx.needs_input_grad
        of_rows = product(gradient, weight) if wants_rows else None
        of_weight = weight_gradient(gradient, rows) if wants_weight else None
        of_bias = gradient.sum(dim=0) if wants_bias else None
        return of_rows, of_weight, of_bias


def linear(inputs: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """In place of `F.linear`, for inputs with two axes or more."""
    rows = inputs.flatten(end_dim=-2)
    if not _rows_for_onednn(rows, weight.numel()):
        return F.linear(inputs, weight, bias)
    outputs = _Linear.apply(rows, weight, bias)
    if inputs.ndim == 2:  # a view would cost autograd a copy when it is changed in place
        return outputs
    return outputs.unflatten(0, inputs.shape[:-1])


class Linear(nn.Linear):
    def forward(self, inputs: Tensor) -> Tensor:
        return linear(inputs, self.weight, self.bias)
