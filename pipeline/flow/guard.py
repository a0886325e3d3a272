"""One run at a time in a project's folder, and a clean start after a killed one."""

import shutil
from pathlib import Path

from filelock import FileLock, Timeout

from pipeline.errors import GazecapError
from pipeline.files import PARTIAL_PREFIX
from pipeline.layout import ARTIFACTS, REPORTS, SCRATCH


def take_folder() -> FileLock:
    """The system frees this lock when its holder dies, so unlike Snakemake's own it never needs clearing."""
    SCRATCH.mkdir(exist_ok=True)
    lock = FileLock(SCRATCH / "run.lock", thread_local=False)
    try:
        lock.acquire(blocking=False)
    except Timeout:
        raise GazecapError(
            f"Another run is at work in {Path.cwd()}. Wait for it or stop it; its lock ends with it."
        ) from None
    for root in (ARTIFACTS, REPORTS, SCRATCH / "cache", SCRATCH / "resume"):
        for leftover in list(root.rglob(f"{PARTIAL_PREFIX}*")):
            shutil.rmtree(leftover, ignore_errors=True)
    return lock
