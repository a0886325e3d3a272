"""Compares every artifact and report with its record, and says how to mend what differs."""

import json
import logging
import os
import shlex
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

from pipeline.flow.checksums import Checksums
from pipeline.flow.folder import SNAKEMAKE
from pipeline.flow.invocation import LIST_STALE
from pipeline.flow.records import FOLDER, NO_RECORD, all_records
from pipeline.layout import ARTIFACTS, REPORTS

# What a project keeps under reports/ that no rule makes.
HANDWRITTEN = {"dvc.yaml", "dvc.lock", "curves.vega.json"}
UNRECORDED = "without a record"
# What Snakemake would do about each file, and why each job that is out of date is so.
Plans = tuple[dict[str, str], dict[str, str]]
log = logging.getLogger(__name__)


def out_of_date() -> dict[str, str]:
    """The first output of each job whose record does not hold under today's settings and code, and why.

    A job that reads what such a job made is out of date too.
    """
    records = [record for _, record in all_records()]
    read = {name for record in records for name in record["inputs"]}
    firsts = [next(iter(record["outputs"])) for record in records]
    ends = [name for name, record in zip(firsts, records, strict=True) if read.isdisjoint(record["outputs"])]
    stale = {name: why for name, why in _plans(ends)[1].items() if name in firsts and why != NO_RECORD}
    while True:
        causes = {
            made: stale[n]
            for n, r in zip(firsts, records, strict=True)
            if n in stale
            for made in r["outputs"]
        }
        following = {
            name: causes[source]
            for name, record in zip(firsts, records, strict=True)
            for source in causes.keys() & record["inputs"].keys()
            if name not in stale
        }
        if not following:
            return stale
        stale |= following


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
    if belongs_with:
        found = {name: f"out of date ({why})" for name, why in out_of_date().items()} | found

    plans, advice = _plans(list(found))[0], {}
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


def _summary(targets: list[str]) -> Plans | None:
    with tempfile.TemporaryDirectory() as folder:
        environment = os.environ | {LIST_STALE: str(stale := Path(folder, "stale.json"))}
        command = [*SNAKEMAKE, *targets, "--summary"]
        done = subprocess.run(command, capture_output=True, text=True, check=False, env=environment)
        if done.returncode:
            return None
        rows = (line.split("\t") for line in done.stdout.splitlines())
        return {row[0]: row[-1] for row in rows}, json.loads(stale.read_bytes()) if stale.exists() else {}


def _plans(names: list[str], can_plan: bool = False) -> Plans:
    """For those that Snakemake can make. One that it cannot make fails the whole call."""
    if (plans := _summary(names) if names else ({}, {})) is not None:
        return plans
    if not can_plan and _summary(["data"]) is None:  # as with a mistake in params.yaml
        log.warning("Settings and code were not compared, since `snakemake -n` fails here")
        return dict.fromkeys(names, ""), {}
    half = len(names) // 2
    first, second = (_plans(part, True) for part in ((names[:half], names[half:]) if half else ([], [])))
    return first[0] | second[0], first[1] | second[1]
