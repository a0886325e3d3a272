"""The number format and the library that a device computes with. Each choice rounds differently, so records name it."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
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


@contextmanager
def _through_onednn() -> Iterator[None]:
    """PyTorch's only switch that gives float32 products to oneDNN also allows it to round them to bfloat16."""
    before = ONEDNN.matmul.fp32_precision
    ONEDNN.matmul.fp32_precision = "bf16"
    try:
        yield
    finally:
        ONEDNN.matmul.fp32_precision = before


@cache
def onednn_is_faster() -> bool:
    """At float32 products. PyTorch's usual library is Intel's MKL, which runs at half speed on AMD's AVX-512."""
    if not (machine.is_amd() and _has_avx512_bfloat16()):
        return False
    # oneDNN does that rounding only with Intel's AMX instructions. If that ever changes, this notices it.
    numbers = torch.full((PROBE_SIZE, PROBE_SIZE), FINER_THAN_BFLOAT16)
    with _through_onednn(), torch.autocast("cpu", enabled=False):
        return torch.equal(numbers @ torch.eye(PROBE_SIZE), numbers)


def fast_products() -> AbstractContextManager[object]:
    """For products whose sizes come again and again. oneDNN spends half a millisecond on preparing each new size."""
    return _through_onednn() if onednn_is_faster() else nullcontext()


def device_name(device: torch.device) -> str:
    """Processors round differently, and training amplifies that, so each result names its own."""
    if device.type == "cuda":
        return torch.cuda.get_device_name(device)
    if device.type != "cpu":
        return f"{machine.processor()} ({device.type})"
    kernels = torch.backends.cpu.get_cpu_capability()
    if onednn_is_faster():
        kernels += " with oneDNN"
    return f"{machine.processor()} ({kernels})"


def computes_in(precision: str, device: torch.device) -> torch.dtype:
    """The type of that name. The job's record then says that it was used."""
    ARITHMETIC.add(f"{precision} on {device_name(device)}")
    return getattr(torch, precision)


def training_precision(device: torch.device, setting: str) -> str:
    """What `model.precision` stands for on this device."""
    if setting == "float32" or device.type == "cpu" or not has_bfloat16(device):
        return "float32"
    return "bfloat16"


def products_in(dtype: torch.dtype, device: torch.device) -> AbstractContextManager[object]:
    """Within this block, a network of float32 multiplies in that type."""
    if dtype == torch.float32:
        return nullcontext()
    return torch.autocast(device.type, dtype)


def mixed_precision(device: torch.device, setting: str) -> AbstractContextManager[object]:
    """For training and decoding. bfloat16 has float32's range, so it needs no loss scaling."""
    dtype = computes_in(training_precision(device, setting), device)
    return products_in(dtype, device)
