"""The number format and the library that a device computes with. Each choice rounds differently, so records name it."""

from contextlib import AbstractContextManager, nullcontext
from functools import cache
from typing import Any

import torch

from pipeline.common.usage import ARITHMETIC
from pipeline.hardware import machine

ONEDNN: Any = torch.backends.mkldnn  # PyTorch has no types for its settings
PROBE_SIZE = 256
FINER_THAN_BFLOAT16 = 1 + 2**-20  # float32 holds this number, and no shorter format does


def _has_avx512_bfloat16() -> bool:
    """PyTorch is asked too, since a user may have limited it to older instructions."""
    return "avx512_bf16" in machine.processor_flags() and torch.backends.cpu.get_cpu_capability() == "AVX512"


def has_bfloat16(device: torch.device) -> bool:
    """Whether the hardware computes in it. Emulated, it is slower than float32."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    if device.type == "mps":
        return torch.backends.mps.is_macos_or_newer(14, 0)
    return _has_avx512_bfloat16()


def _products_are_float32() -> bool:
    numbers = torch.full((PROBE_SIZE, PROBE_SIZE), FINER_THAN_BFLOAT16)
    return torch.equal(numbers @ torch.eye(PROBE_SIZE), numbers)


@cache
def choose_products() -> str:
    """Chooses the library for the CPU's float32 matrix products, and returns its name.

    PyTorch's usual one is Intel's MKL, which runs at half speed on AMD's processors with AVX-512. The only switch that
    gives all products to oneDNN also allows it to round to bfloat16. It does so only with Intel's AMX, which we check.
    """
    if machine.is_amd() and _has_avx512_bfloat16():
        ONEDNN.matmul.fp32_precision = "bf16"
        if _products_are_float32():
            return "oneDNN"
        ONEDNN.matmul.fp32_precision = "ieee"
    return "MKL" if torch.backends.mkl.is_available() else "BLAS"


def device_name(device: torch.device) -> str:
    """Processors round differently, and training amplifies that, so each result names its own."""
    if device.type == "cuda":
        return torch.cuda.get_device_name(device)
    if device.type != "cpu":
        return f"{machine.processor()} ({device.type})"
    return f"{machine.processor()} ({torch.backends.cpu.get_cpu_capability()}, {choose_products()})"


def computes_in(precision: str, device: torch.device) -> torch.dtype:
    """The type of that name. The job's record then says that it was used."""
    ARITHMETIC.add(f"{precision} on {device_name(device)}")
    return getattr(torch, precision)


def training_precision(device: torch.device, setting: str) -> str:
    """What `model.precision` stands for on this device."""
    if setting == "float32" or device.type == "cpu" or not has_bfloat16(device):
        return "float32"
    return "bfloat16"


def mixed_precision(device: torch.device, setting: str) -> AbstractContextManager[object]:
    """For training and decoding. bfloat16 has float32's range, so it needs no loss scaling."""
    dtype = computes_in(training_precision(device, setting), device)
    if dtype == torch.float32:
        return nullcontext()
    return torch.autocast(device.type, dtype)
