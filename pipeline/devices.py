"""Which processor does the work, and in what precision."""

import os
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext

import torch
from filelock import FileLock, Timeout

from pipeline.errors import GazecapError
from pipeline.layout import SCRATCH

GPU_LOCKS = SCRATCH / "gpus"


def available(setting: str) -> str:
    present: dict[str, Callable[[], bool]] = {
        "cuda": torch.cuda.is_available,
        "mps": torch.backends.mps.is_available,
        "cpu": lambda: True,
    }
    if setting == "auto":
        return next(name for name, is_there in present.items() if is_there())
    if not present[setting]():
        raise GazecapError(f"device is {setting}, but PyTorch finds none here; set it to auto or cpu")
    return setting


@contextmanager
def claim(setting: str) -> Iterator[torch.device]:
    """Snakemake starts no more GPU jobs than there are GPUs; a lock gives each job its own."""
    kind = available(setting)
    if kind == "cuda":
        os.environ.setdefault("CUBLAS_WORKSPACE_CONFIG", ":4096:8")
        torch.use_deterministic_algorithms(True, warn_only=True)
        GPU_LOCKS.mkdir(parents=True, exist_ok=True)
        for number in range(torch.cuda.device_count()):
            try:
                held = FileLock(GPU_LOCKS / f"{number}.lock").acquire(blocking=False)
            except Timeout:
                continue
            with held, torch.cuda.device(number):
                yield torch.device("cuda", number)
                return
    yield torch.device(kind)


def has_bfloat16(device: torch.device) -> bool:
    """Whether the hardware computes in it. Emulated, it is slower than float32."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    if device.type == "mps":
        return torch.backends.mps.is_macos_or_newer(14, 0)
    return torch.cpu._is_avx512_bf16_supported()


def mixed_precision(device: torch.device, setting: str) -> AbstractContextManager[object]:
    """For training and decoding on a GPU. bfloat16 has float32's range, so it needs no loss scaling."""
    if setting == "float32" or device.type == "cpu" or not has_bfloat16(device):
        return nullcontext()
    return torch.autocast(device.type, torch.bfloat16)
