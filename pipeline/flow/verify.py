"""Compares every artifact and report with its record, and says how to mend what differs."""

import shlex
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from pipeline.common.errors import GazecapError
from pipeline.flow.plans import Plan, plan
from pipeline.layout import ARTIFACTS, REPORTS
from pipeline.records.checksums import Checksums
from pipeline.records.record import FOLDER, NO_RECORD, all_records
from pipeline.versioning.stages import WATCHED

# What a project keeps under reports/ that no rule makes.
HANDWRITTEN = {"dvc.yaml", "dvc.lock", "curves.vega.json"}
UNRECORDED, NO_RULE = "without a record", "no rule makes it with today's settings"
# What Snakemake would do about each file, and why each job that is out of date is so.
Plans = tuple[dict[str, str], dict[str, str]]


def out_of_date() -> dict[str, str]:
    """The first output of each job whose record does not hold under today's settings and code, and why.

    A job that reads what such a job made is out of date too.
    """
    records = {next(iter(record["outputs"])): record for _, record in all_records()}
    made_by = {made: name for name, record in records.items() for made in record["outputs"]}
    read = {made_by.get(source) for record in records.values() for source in record["inputs"]}
    plans, own = _plans(last := [name for name in records if name not in read])
    own |= {name: NO_RULE for name in last if name not in plans}

    @cache
    def first_cause(name: str) -> str:
        earlier = (first_cause(made_by[source]) for source in records[name]["inputs"] if source in made_by)
        return next(filter(None, earlier), own.get(name, "").replace(NO_RECORD, ""))

    return {name: why for name in records if (why := first_cause(name))}


def stale_reports() -> dict[tuple[str, ...], str]:
    """The outputs of each report that is out of date, and why."""
    stale = out_of_date()
    made = (tuple(record["outputs"]) for path, record in all_records() if path.is_relative_to(REPORTS))
    return {outputs: stale[outputs[0]] for outputs in made if outputs[0] in stale}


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
            # Whether a recording that is not here has gone, or only lies elsewhere, is for the workflow to say.
            if (now := checksum(name)) != digest and (now or name not in record.get("recordings", ())):
                found.setdefault(next(iter(record["outputs"])), f"out of date, since {name} has changed")
    for root in (ARTIFACTS, REPORTS):
        found |= dict.fromkeys(_unrecorded(root, {*belongs_with, str(WATCHED)}), UNRECORDED)
    if belongs_with:
        found = {name: f"out of date ({why})" for name, why in out_of_date().items()} | found

    plans, advice = _plans(list(found))[0], {}
    for name, problem in found.items():
        if name not in plans:
            remove = shlex.join(["rm", "-rf", "--", *belongs_with.get(name, [name])])
            advice[name] = (
                f"{problem}{f', and {NO_RULE}' * (NO_RULE not in problem)}. Remove it with: {remove}"
            )
        elif (problem, plans[name]) != (UNRECORDED, "no update"):  # which a rule of the user's own has made
            advice[name] = f"{problem}. Rebuild it with: snakemake -j8 {shlex.quote(name)}"
    return len(belongs_with), advice


def _unrecorded(folder: Path, recorded: set[str]) -> Iterator[str]:
    for path in sorted(folder.iterdir()) if folder.is_dir() else []:
        foreign = path.name in {FOLDER, *HANDWRITTEN} or path.name.startswith(".") or path.suffix == ".dvc"
        if not (str(path) in recorded or foreign):
            yield from _unrecorded(path, recorded) if path.is_dir() else [str(path)]


def _plans(names: list[str], can_plan: bool = False) -> Plans:
    """For those that Snakemake can make. One that it cannot make fails the whole call."""
    if not isinstance(planned := plan(names) if names else Plan(), str):
        return planned.updates, planned.stale
    if not can_plan and isinstance(cause := plan(["data"]), str):
        raise GazecapError(
            f"Nothing can be compared with the settings, since the workflow does not start: {cause}"
        )
    half = len(names) // 2
    first, second = (_plans(part, True) for part in ((names[:half], names[half:]) if half else ([], [])))
    return first[0] | second[0], first[1] | second[1]
