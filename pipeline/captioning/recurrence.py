"""LSTM steps whose weight gradients are computed once a batch, not once a word."""

from typing import Any

import torch
from torch import Tensor

from pipeline.captioning.products import product, weight_gradient

Tape = list[tuple[Tensor, Tensor]]  # each step's input, and the gradient of its output
GATE_COUNT = 4


def lstm_step(gates: Tensor, cell: Tensor) -> tuple[Tensor, Tensor]:
    """The output and the new cell. `gates` is in PyTorch's order: input, forget, candidate, output."""
    entry, forget, candidate, out = gates.chunk(GATE_COUNT, dim=1)
    cell = torch.addcmul(forget.sigmoid() * cell, entry.sigmoid(), candidate.tanh())
    return out.sigmoid() * cell.tanh(), cell


class StepLinear:
    """`x @ weight.T`, for a weight that every step of a loop uses.

    Autograd would write a gradient of the weight's full size in each step, and add them up. Here the steps
    only note their inputs and output gradients, and one large product at the end gives the same sum.
    """

    def __init__(self, weight: Tensor) -> None:
        device = weight.device.type
        if torch.is_autocast_enabled(device):
            weight = weight.to(torch.get_autocast_dtype(device))
        self._weight = weight.detach()
        self._tape: Tape = []
        self._link = _Collect.apply(weight, self._tape) if torch.is_grad_enabled() else None

    def __call__(self, x: Tensor) -> Tensor:
        x = x.to(self._weight.dtype)
        if self._link is None:
            return product(x, self._weight.T)
        return _Step.apply(x, self._link, self._weight, self._tape)


class _Step(torch.autograd.Function):
    """One step's product. It takes the `link` only so that autograd knows that it depends on `_Collect`."""

    @staticmethod
    def forward(ctx: Any, x: Tensor, link: Tensor, weight: Tensor, tape: Tape) -> Tensor:
        ctx.save_for_backward(x, weight)
        ctx.tape = tape
        return product(x, weight.T)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, Tensor, None, None]:
        x, weight = ctx.saved_tensors
        ctx.tape.append((x, gradient))
        return product(gradient, weight), gradient.new_zeros(()), None, None


class _Collect(torch.autograd.Function):
    """Every step depends on this node's output, so autograd comes here after all of them."""

    @staticmethod
    def forward(ctx: Any, weight: Tensor, tape: Tape) -> Tensor:
        ctx.tape = tape
        return weight.new_zeros(())

    @staticmethod
    def backward(ctx: Any, _: Tensor) -> tuple[Tensor, None]:
        inputs, gradients = zip(*ctx.tape, strict=True)
        ctx.tape.clear()
        return weight_gradient(torch.cat(gradients), torch.cat(inputs)), None
