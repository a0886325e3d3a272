"""Compares every artifact and report with its record, and says how to mend what differs."""

import re
import shlex
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path

from pipeline.common.errors import GazecapError
from pipeline.flow.calling import plan_possible
from pipeline.flow.plans import Plan
from pipeline.layout import ARTIFACTS, REPORTS
from pipeline.records.checksums import Checksums
from pipeline.records.record import FOLDER, NO_RECORD, all_records

EDITED = "damaged or edited"
UNRECORDED = "without a record"
NO_RULE = "no rule makes it with today's settings"


def out_of_date(also_plan: Sequence[str] = ()) -> tuple[dict[str, str], Plan]:
    """The first output of each job whose record does not hold under today's settings and code, and why.

    A job that reads what such a job made is out of date too. The plan by which this was judged comes with it.
    """
    records = {next(iter(record["outputs"])): record for _, record in all_records()}
    read = {source for record in records.values() for source in record["inputs"]}
    last = [name for name, record in records.items() if read.isdisjoint(record["outputs"])]
    try:
        planned = plan_possible([*last, *also_plan])
    except GazecapError as error:
        raise GazecapError(
            f"Nothing can be compared with the settings, since the workflow does not start: {error}"
        ) from error
    # For a job that today's plan lacks, its record says what it read.
    reads = {made: [name] for name, record in records.items() for made in record["outputs"]}
    reads |= {name: list(record["inputs"]) for name, record in records.items()}
    known = Plan(reads, {name: NO_RULE for name in last if name not in planned.pending}) | planned
    causes = {name: [why for why in known.causes(name) if why != NO_RECORD] for name in records}
    return {name: found[0] for name, found in causes.items() if found}, planned


def problems() -> tuple[int, dict[str, str]]:
    """How many files have records, and what is wrong with which, with its remedy. Every file is read anew."""
    checksum, found = Checksums(remember=False), {}
    belongs_with: dict[str, list[str]] = {}
    for path, record in all_records():
        belongs_with |= {name: [*record["outputs"], str(path)] for name in record["outputs"]}
        for name, digest in record["outputs"].items():
            if (now := checksum(name)) != digest:
                found[name] = EDITED if now else "missing"
        for name, digest in (record["inputs"] | record["watched"]).items():
            # Whether a recording that is not here has gone, or only lies elsewhere, is for the workflow to say.
            if (now := checksum(name)) != digest and (now or name not in record.get("recordings", ())):
                found.setdefault(next(iter(record["outputs"])), f"out of date, since {name} has changed")
    stale, planned = out_of_date()
    # Any other file without a record is the user's.
    for name in (name for root in (ARTIFACTS, REPORTS) for name in _unrecorded(root, belongs_with)):
        if any(re.fullmatch(pattern, name) for pattern in planned.patterns):
            found[name] = UNRECORDED
    found = {name: f"out of date ({why})" for name, why in stale.items()} | found
    unasked = [name for name in found if name not in planned.pending and stale.get(name) != NO_RULE]
    pending = (planned | plan_possible(unasked)).pending
    edited = {name for name, problem in found.items() if problem == EDITED}
    advice = {}
    for name, problem in found.items():
        if name in pending:
            advice[name] = f"{problem}. Rebuild it with: snakemake -j8 {shlex.quote(name)}"
        elif problem != UNRECORDED:
            # An edited file may hold the user's work. Without its record it is simply theirs.
            removable = [path for path in belongs_with[name] if path not in edited]
            cause = problem if NO_RULE in problem else f"{problem}, and {NO_RULE}"
            action = "Keep it as your own" if name in edited else "Remove it"
            advice[name] = f"{cause}. {action} with: {shlex.join(['rm', '-rf', '--', *removable])}"
    return len(belongs_with), advice


def _unrecorded(folder: Path, recorded: Collection[str]) -> Iterator[str]:
    for path in sorted(folder.iterdir()) if folder.is_dir() else []:
        if str(path) not in recorded and path.name != FOLDER and not path.name.startswith("."):
            yield str(path)
            if not path.is_symlink():
                yield from _unrecorded(path, recorded)
