"""What this machine can run at once, found without importing PyTorch."""

import math
import os
import platform
import shutil
import subprocess
import sys
from contextlib import suppress
from functools import cache
from pathlib import Path

from pipeline.common.errors import GazecapError

KB_A_MB = 1 << 10
BYTES_A_MB = 1 << 20
MOST_VISION_THREADS = 8  # of a job that encodes pictures
# For a process's environment. Without them, glibc returns each large tensor to the system, and faults it in again.
ALLOCATOR = {
    "MALLOC_MMAP_THRESHOLD_": "268435456",
    "MALLOC_TRIM_THRESHOLD_": "536870912",
    "THP_MEM_ALLOC_ENABLE": "1",
}


def require_unix() -> None:
    if sys.platform == "win32":
        raise GazecapError(
            "the workflow does not run on Windows itself. Install WSL (`wsl --install`, see "
            "https://learn.microsoft.com/windows/wsl/install), and run gazecap inside it"
        )


def cores() -> int:
    """Those that this process may use."""
    count = os.cpu_count() or 1
    if hasattr(os, "sched_getaffinity"):  # which macOS lacks
        count = len(os.sched_getaffinity(0))
    with suppress(OSError, ValueError):  # a container's quota
        quota, period = Path("/sys/fs/cgroup/cpu.max").read_text().split()
        count = min(count, math.ceil(int(quota) / int(period)))
    return count


def memory_mb() -> int:
    total_bytes = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
    with suppress(OSError, ValueError):  # a container's limit
        limit_bytes = int(Path("/sys/fs/cgroup/memory.max").read_text())
        total_bytes = min(total_bytes, limit_bytes)
    return total_bytes // BYTES_A_MB


def _cpu_info(field: str) -> str:
    """What Linux lists for the first core, in a line such as `flags : fpu vme`. Elsewhere it is empty."""
    with suppress(OSError, IndexError):
        listing = Path("/proc/cpuinfo").read_text()
        after_field = listing.split(f"\n{field}")[1]
        _, _, after_colon = after_field.partition(":")
        return after_colon.splitlines()[0].strip()
    return ""


@cache
def processor() -> str:
    """Its maker's name for it, where the system tells that."""
    return _cpu_info("model name") or platform.processor() or platform.machine()


def is_amd() -> bool:
    return _cpu_info("vendor_id") == "AuthenticAMD"


@cache
def processor_flags() -> list[str]:
    return _cpu_info("flags").split()


def nvidia_cards() -> int:
    """Those that the driver lists. Whether PyTorch can use them is for `devices.usable_gpus` to say."""
    if not shutil.which("nvidia-smi"):
        return 0
    listing = subprocess.run(["nvidia-smi", "-L"], capture_output=True, text=True, check=False).stdout
    cards = [line for line in listing.splitlines() if line.startswith("GPU ")]
    visible = os.environ.get("CUDA_VISIBLE_DEVICES")
    if visible is None:
        return len(cards)
    visible_cards = [card for card in visible.split(",") if card not in ("", "-1")]
    return min(len(cards), len(visible_cards))


def peak_memory_mb() -> int:
    """Of this process. On Linux, getrusage would include what its parent held when it was started."""
    with suppress(OSError):
        _, _, after_field = Path("/proc/self/status").read_text().partition("VmHWM:")
        peak_kb = int(after_field.split()[0])
        return peak_kb // KB_A_MB
    import resource  # not on Windows

    peak_bytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss  # macOS counts it in bytes
    return peak_bytes // BYTES_A_MB
