"""Which processor does the work, and in what precision."""

import logging
import os
import platform
import time
import warnings
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext, suppress
from functools import cache
from typing import Any

import torch
from filelock import FileLock, Timeout

from pipeline.common.errors import GazecapError
from pipeline.hardware import machine
from pipeline.layout import SCRATCH

log = logging.getLogger(__name__)
GPU_LOCKS = SCRATCH / "gpus"
# A GPU's memory is shared out in slots of this size. The default models need one.
SLOT_MB, MAX_SLOTS = 3000, 16
MOSTLY_FREE = 0.7  # the driver and a desktop take some of every card
INSTALL = "install the build of PyTorch that https://pytorch.org/get-started names for your card and driver"


def _why_not(device: torch.device) -> str:
    """A card can be listed and still fail at its first operation, if it is older than the build supports."""
    try:
        (torch.ones(2, 2, device=device) @ torch.ones(2, 2, device=device)).relu().sum().item()
    except (RuntimeError, AssertionError) as error:
        return f"{device} cannot compute ({str(error).strip().splitlines()[0]}); {INSTALL}"
    return ""


@cache
def usable_gpus() -> tuple[list[torch.device], str]:
    """The GPUs that PyTorch can really compute on, and what is wrong with the machine's others."""
    # For repeatable results. It is read at the first product.
    os.environ.setdefault("CUBLAS_WORKSPACE_CONFIG", ":4096:8")
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # a page of text for an old driver or card, in place of our one line
        listed = [
            torch.device("cuda", n) for n in range(torch.cuda.device_count() * torch.cuda.is_available())
        ]
        listed += [torch.device("mps")] * torch.backends.mps.is_available()
        faults = {device: _why_not(device) for device in listed}
    problem = next(filter(None, faults.values()), "")
    if not listed and machine.nvidia_cards():
        build = torch.version.cuda
        cause = (
            f"the driver does not run CUDA {build}; update it, or" if build else "this PyTorch has no CUDA;"
        )
        problem = f"there is an NVIDIA card, but {cause} {INSTALL}"
    return [device for device, fault in faults.items() if not fault], problem


def available(setting: str) -> str:
    if setting == "cpu":
        return setting
    gpus, problem = usable_gpus()
    kinds = [gpu.type for gpu in gpus]
    if setting != "auto" and setting not in kinds:
        raise GazecapError(
            f"device is {setting}, but {problem or 'PyTorch finds none here'}. Or set it to cpu."
        )
    if problem and not gpus:
        log.warning("Using the CPU: %s", problem)
    return next(iter(kinds), "cpu") if setting == "auto" else setting


def _slots(gpu: torch.device) -> int:
    shared_mb = machine.memory_mb() // 2  # Apple's GPU has no memory of its own
    memory_mb = torch.cuda.get_device_properties(gpu).total_memory >> 20 if gpu.type == "cuda" else shared_mb
    return min(max(memory_mb // SLOT_MB, 1), MAX_SLOTS)


def _room(gpu: torch.device) -> int:
    """In slots. Another program may hold most of a card."""
    if gpu.type != "cuda":
        return _slots(gpu)
    free, total = torch.cuda.mem_get_info(gpu)
    return max((free >> 20) // SLOT_MB, free > MOSTLY_FREE * total)


def _identity(gpu: torch.device) -> str:
    """A card's number will not do: under Slurm, every job sees its own card as number 0."""
    if gpu.type == "cuda":
        return str(torch.cuda.get_device_properties(gpu).uuid)
    return platform.node().replace("/", "")


def _reserve(gpus: list[torch.device], memory_mb: int, held: ExitStack) -> torch.device | None:
    """Takes slots on the GPU that has the most room, if that is enough. A job never needs more than a whole GPU."""
    free: dict[torch.device, list[FileLock]] = {gpu: [] for gpu in gpus}
    with FileLock(GPU_LOCKS / "all.lock"):
        for gpu, locks in free.items():
            for lock in (FileLock(GPU_LOCKS / f"{_identity(gpu)}-{n}.lock") for n in range(_slots(gpu))):
                with suppress(Timeout):
                    lock.acquire(blocking=False)
                    locks.append(lock)
        room = {gpu: min(len(free[gpu]), _room(gpu)) for gpu in gpus}
        best = max(gpus, key=room.__getitem__)
        is_alone = all(len(free[gpu]) == _slots(gpu) for gpu in gpus)  # so waiting would not make room
        needed = min(-(-memory_mb // SLOT_MB), max(room[best], 1) if is_alone else _slots(best))
        kept = free[best][:needed] if room[best] >= needed else []
        for lock in (lock for locks in free.values() for lock in locks):
            held.callback(lock.release) if lock in kept else lock.release()
    if is_alone and not kept:
        raise GazecapError(
            "Other programs hold nearly all of the GPU's memory. Wait for them, or set device to cpu."
        )
    return best if kept else None


@contextmanager
def claim(setting: str, memory_mb: int = 2 * SLOT_MB) -> Iterator[torch.device]:
    """The device for a job. On a GPU, the job waits until this much of its memory is not promised to others."""
    if (kind := available(setting)) == "cpu":
        yield torch.device(kind)
        return
    GPU_LOCKS.mkdir(parents=True, exist_ok=True)
    with ExitStack() as held:
        while not (gpu := _reserve([gpu for gpu in usable_gpus()[0] if gpu.type == kind], memory_mb, held)):
            time.sleep(0.5)
        if kind == "cuda":
            torch.use_deterministic_algorithms(True, warn_only=True)
            # Or cuDNN would compute float32 in TF32, which has 10 bits of precision in place of 23.
            cudnn: Any = torch.backends.cudnn
            cudnn.conv.fp32_precision = "ieee"
            cudnn.rnn.fp32_precision = "ieee"
            held.enter_context(torch.cuda.device(gpu))
        yield gpu


def device_name(device: torch.device) -> str:
    """Processors round differently, and training amplifies that, so each result names its own."""
    if device.type == "cuda":
        return torch.cuda.get_device_name(device)
    kernels = torch.backends.cpu.get_cpu_capability() if device.type == "cpu" else device.type
    return f"{machine.processor()} ({kernels})"


def has_bfloat16(device: torch.device) -> bool:
    """Whether the hardware computes in it. Emulated, it is slower than float32."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    if device.type == "mps":
        return torch.backends.mps.is_macos_or_newer(14, 0)
    return "avx512_bf16" in machine.processor_flags()


def mixed_precision(device: torch.device, setting: str) -> AbstractContextManager[object]:
    """For training and decoding on a GPU. bfloat16 has float32's range, so it needs no loss scaling."""
    if setting == "float32" or device.type == "cpu" or not has_bfloat16(device):
        return nullcontext()
    return torch.autocast(device.type, torch.bfloat16)
