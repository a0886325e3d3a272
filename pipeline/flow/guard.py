"""One run at a time in a project's folder, and a clean start after a killed one."""

import shutil
from collections.abc import Collection
from pathlib import Path

from filelock import FileLock, Timeout

from pipeline.common.errors import GazecapError
from pipeline.common.files import PARTIAL_PREFIX
from pipeline.flow.records import record_path
from pipeline.layout import ARTIFACTS, REPORTS, SCRATCH

SNAKEMAKE_LOCKS = Path(".snakemake/locks")


def _acquire() -> FileLock | None:
    """The system frees this lock when its holder dies, so unlike Snakemake's own it never needs clearing."""
    SCRATCH.mkdir(exist_ok=True)
    lock = FileLock(SCRATCH / "run.lock", thread_local=False)
    try:
        lock.acquire(blocking=False)
    except Timeout:
        return None
    return lock


def clear_dead_locks() -> None:
    """What `snakemake --unlock` does, if no run is alive. Only a run without our profile leaves such locks."""
    if any(SNAKEMAKE_LOCKS.glob("*")) and (lock := _acquire()):
        shutil.rmtree(SNAKEMAKE_LOCKS, ignore_errors=True)
        lock.release()


def take_folder() -> FileLock:
    if not (lock := _acquire()):
        raise GazecapError(
            f"Another run is at work in {Path.cwd()}. Wait for it or stop it; its lock ends with it."
        )
    for root in (ARTIFACTS, REPORTS, SCRATCH / "cache", SCRATCH / "resume"):
        for leftover in list(root.rglob(f"{PARTIAL_PREFIX}*")):
            shutil.rmtree(leftover, ignore_errors=True)
    return lock


def remove_departed(shards: Collection[str]) -> None:
    """The tables of participants who have left the study. Readers take such a folder for one table."""
    for path in ARTIFACTS.glob("corpus/*/*.parquet"):
        if path.stem not in shards:
            record_path(path).unlink(missing_ok=True)
            path.unlink()
