"""One run at a time in a project's folder, and a start that clears what earlier runs have left."""

import shutil
from collections.abc import Collection, Mapping
from pathlib import Path

from filelock import FileLock, Timeout

from pipeline.common.errors import GazecapError
from pipeline.common.files import PARTIAL_PREFIX, file_digest
from pipeline.flow.snakemake_internals import BACKUPS
from pipeline.layout import ARTIFACTS, REPORTS, SCRATCH
from pipeline.records.record import FOLDER, read_record, record_path

BUSY = "Another run is at work"


def _acquire() -> FileLock | None:
    """The system frees this lock when its holder dies, so unlike Snakemake's own it never needs clearing."""
    SCRATCH.mkdir(exist_ok=True)
    lock = FileLock(SCRATCH / "run.lock", thread_local=False)
    try:
        lock.acquire(blocking=False)
    except Timeout:
        return None
    return lock


def is_busy() -> bool:
    if lock := _acquire():
        lock.release()
    return not lock


def take_folder() -> FileLock:
    if not (lock := _acquire()):
        raise GazecapError(f"{BUSY} in {Path.cwd()}. Wait for it or stop it; its lock ends with it.")
    for root in (ARTIFACTS, REPORTS, SCRATCH / "cache", SCRATCH / "resume"):
        for leftover in list(root.rglob(f"{PARTIAL_PREFIX}*")):
            shutil.rmtree(leftover, ignore_errors=True)
    shutil.rmtree(BACKUPS, ignore_errors=True)  # our jobs never leave an output half written
    return lock


def remove_departed(shards: Collection[str], of_gaze: Mapping[str, Collection[str]]) -> None:
    """The tables of participants who have left the study, or in the folders `of_gaze`, whose job has another name now.

    Readers take such a folder for one table. Only what a record shows to be ours goes.
    """
    there = ARTIFACTS.glob("corpus/*/*.parquet")
    if strays := [path for path in there if path.stem not in of_gaze.get(path.parent.name, shards)]:
        records = filter(None, map(read_record, (ARTIFACTS / "corpus").rglob(f"{FOLDER}/*.json")))
        ours = {made for record in records for made in record["outputs"].items()}
        for path in strays:
            if (str(path), file_digest(path)) in ours:
                record_path(path).unlink(missing_ok=True)
                path.unlink()


def left_over(unwanted: Collection[str], planned: Collection[Path]) -> list[Path]:
    """The records of the reports that the settings no longer ask for, unless this run does."""
    return [path for path in set(map(record_path, unwanted)).difference(planned) if path.exists()]


def remove_reports(unwanted: Collection[str], planned: Collection[Path]) -> None:
    """Those that are `left_over`. A file that someone has edited stays."""
    for path in left_over(unwanted, planned):
        if record := read_record(path):
            for name, digest in record["outputs"].items():
                if Path(name).is_file() and file_digest(Path(name)) == digest:
                    _remove(Path(name))
                Path(f"{name}.dvc").unlink(missing_ok=True)
            _remove(path)


def _remove(path: Path) -> None:
    """With each folder that this leaves empty, and its pin, or DVC would bring the folder back."""
    path.unlink()
    for folder in path.parents[:-2]:
        if any(folder.iterdir()):
            return
        folder.rmdir()
        Path(f"{folder}.dvc").unlink(missing_ok=True)
