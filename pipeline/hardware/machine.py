"""What this machine can run at once, found without importing PyTorch."""

import math
import os
import platform
import shutil
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

from pipeline.common.errors import GazecapError


def require_unix() -> None:
    if sys.platform == "win32":
        raise GazecapError(
            "the workflow does not run on Windows itself. Install WSL (`wsl --install`, see "
            "https://learn.microsoft.com/windows/wsl/install), and run gazecap inside it"
        )


def cores() -> int:
    count = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    with suppress(OSError, ValueError):  # a container's quota
        quota, period = Path("/sys/fs/cgroup/cpu.max").read_text().split()
        count = min(count, math.ceil(int(quota) / int(period)))
    return count


def memory_mb() -> int:
    total = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
    with suppress(OSError, ValueError):
        total = min(total, int(Path("/sys/fs/cgroup/memory.max").read_text()))
    return total >> 20


def _cpu_info(field: str) -> str:
    with suppress(OSError, IndexError):
        return (
            Path("/proc/cpuinfo").read_text().split(f"\n{field}")[1].partition(":")[2].splitlines()[0].strip()
        )
    return ""


def processor() -> str:
    """Its maker's name for it, where the system tells that."""
    return _cpu_info("model name") or platform.processor() or platform.machine()


def processor_flags() -> list[str]:
    return _cpu_info("flags").split()


def nvidia_cards() -> int:
    """Those that the driver lists. Whether PyTorch can use them is for `devices.usable_gpus` to say."""
    if not shutil.which("nvidia-smi"):
        return 0
    listing = subprocess.run(["nvidia-smi", "-L"], capture_output=True, text=True, check=False).stdout
    count = sum(line.startswith("GPU ") for line in listing.splitlines())
    visible = os.environ.get("CUDA_VISIBLE_DEVICES")
    return count if visible is None else min(count, sum(n not in ("", "-1") for n in visible.split(",")))


def peak_memory_mb() -> int:
    """Of this process. On Linux, getrusage would include what its parent held when it was started."""
    with suppress(OSError):
        return int(Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0]) >> 10
    import resource  # not on Windows

    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 20
