"""Dropout, and its rates."""

from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional as F

LEVELS = 1 << 16


class Dropout(NamedTuple):
    features: float = 0.0
    attention: float = 0.0
    context: float = 0.0


NO_DROPOUT = Dropout()


def dropped(values: Tensor, rate: float) -> Tensor:
    """On a CPU, F.dropout spends most of its time drawing numbers. Here one 64-bit draw serves four values."""
    if not rate or values.device.type != "cpu":
        return F.dropout(values, rate)
    draws = torch.empty(-(-values.numel() // 4), dtype=torch.int64).random_(-(1 << 63), None)
    lowest = int(rate * LEVELS)
    kept = draws.view(torch.int16)[: values.numel()].view(values.shape) >= lowest - LEVELS // 2
    return values * kept.to(values.dtype).mul_(LEVELS / (LEVELS - lowest))
