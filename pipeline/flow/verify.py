"""Compares every artifact and report with its record."""

import shlex
from collections.abc import Iterator
from pathlib import Path

from pipeline.flow.checksums import Checksums
from pipeline.flow.records import FOLDER, read_record
from pipeline.layout import ARTIFACTS, REPORTS

# What a project keeps under reports/ that no rule makes.
HANDWRITTEN = {"dvc.yaml", "dvc.lock", "curves.vega.json"}


def problems() -> tuple[int, dict[str, str]]:
    """How many files have records, and what is wrong with which. Every file is read anew."""
    checksum, found, recorded = Checksums(remember=False), {}, set()
    for path in sorted(p for root in (ARTIFACTS, REPORTS) for p in root.rglob(f"{FOLDER}/*.json")):
        if not (record := read_record(path)):
            continue
        recorded.update(record["outputs"])
        for name, digest in record["outputs"].items():
            if (now := checksum(name)) != digest:
                found[name] = "damaged or edited" if now else "missing"
        for name, digest in (record["inputs"] | record["watched"]).items():
            if checksum(name) != digest:
                found.setdefault(next(iter(record["outputs"])), f"out of date, since {name} has changed")
    for root in (ARTIFACTS, REPORTS):
        found |= dict.fromkeys(_unrecorded(root, recorded), "without a record")
    return len(recorded), found


def _unrecorded(folder: Path, recorded: set[str]) -> Iterator[str]:
    for path in sorted(folder.iterdir()) if folder.is_dir() else []:
        foreign = path.name in {FOLDER, *HANDWRITTEN} or path.name.startswith(".") or path.suffix == ".dvc"
        if not (str(path) in recorded or foreign):
            yield from _unrecorded(path, recorded) if path.is_dir() else [str(path)]


def remedy(name: str) -> str:
    return f"snakemake -j8 {shlex.quote(name)}"
