"""Compares every artifact and report with its record, and says how to mend what differs."""

import shlex
import subprocess
from collections.abc import Iterator
from pathlib import Path

from pipeline.flow.checksums import Checksums
from pipeline.flow.folder import SNAKEMAKE
from pipeline.flow.records import FOLDER, all_records
from pipeline.layout import ARTIFACTS, REPORTS

# What a project keeps under reports/ that no rule makes.
HANDWRITTEN = {"dvc.yaml", "dvc.lock", "curves.vega.json"}
UNRECORDED = "without a record"


def problems() -> tuple[int, dict[str, str]]:
    """How many files have records, and what is wrong with which, with its remedy. Every file is read anew."""
    checksum, found = Checksums(remember=False), {}
    belongs_with: dict[str, list[str]] = {}
    for path, record in all_records():
        belongs_with |= {name: [*record["outputs"], str(path)] for name in record["outputs"]}
        for name, digest in record["outputs"].items():
            if (now := checksum(name)) != digest:
                found[name] = "damaged or edited" if now else "missing"
        for name, digest in (record["inputs"] | record["watched"]).items():
            if checksum(name) != digest:
                found.setdefault(next(iter(record["outputs"])), f"out of date, since {name} has changed")
    for root in (ARTIFACTS, REPORTS):
        found |= dict.fromkeys(_unrecorded(root, set(belongs_with)), UNRECORDED)

    # If Snakemake cannot plan at all, as with a mistake in params.yaml, that says nothing about these files.
    plans = _plans(list(found)) if found and _summary(["data"]) is not None else dict.fromkeys(found, "")
    advice = {}
    for name, problem in found.items():
        if name not in plans:
            remove = shlex.join(["rm", "-rf", "--", *belongs_with.get(name, [name])])
            advice[name] = f"{problem}, and no rule makes it with today's settings. Remove it with: {remove}"
        elif (problem, plans[name]) != (UNRECORDED, "no update"):  # which a rule of the user's own has made
            advice[name] = f"{problem}. Rebuild it with: snakemake -j8 {shlex.quote(name)}"
    return len(belongs_with), advice


def _unrecorded(folder: Path, recorded: set[str]) -> Iterator[str]:
    for path in sorted(folder.iterdir()) if folder.is_dir() else []:
        foreign = path.name in {FOLDER, *HANDWRITTEN} or path.name.startswith(".") or path.suffix == ".dvc"
        if not (str(path) in recorded or foreign):
            yield from _unrecorded(path, recorded) if path.is_dir() else [str(path)]


def _summary(targets: list[str]) -> dict[str, str] | None:
    done = subprocess.run([*SNAKEMAKE, *targets, "--summary"], capture_output=True, text=True, check=False)
    rows = (line.split("\t") for line in done.stdout.splitlines())
    return None if done.returncode else {row[0]: row[-1] for row in rows}


def _plans(names: list[str]) -> dict[str, str]:
    """What Snakemake would do about each file that it can make. One that it cannot make fails the whole call."""
    if (plans := _summary(names)) is not None:
        return plans
    half = len(names) // 2
    return _plans(names[:half]) | _plans(names[half:]) if half else {}
