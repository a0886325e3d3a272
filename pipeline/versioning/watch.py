"""DVC's first stage. It tells DVC of what only the records can see: raw files, code, and unstated settings.

Each later stage depends on a small file here, whose digest moves on whenever one of its jobs is out of date.
"""

import json

from pipeline.common.errors import GazecapError
from pipeline.common.files import file_digest, value_digest, write_json, write_text
from pipeline.flow.plans import Plan
from pipeline.layout import AUDIT, SCRATCH
from pipeline.records.record import all_records
from pipeline.versioning.done import watched_file
from pipeline.versioning.stages import CHAIN, LAST, Stage, table_targets

TRACKED, WANTED = SCRATCH / "tracked", SCRATCH / "wanted.json"


def targets_by_stage(stages: dict[str, Stage], planned: Plan) -> dict[str, list[str]]:
    """Only one stage writes to a folder. So one of the chain builds all that is read from its folders later."""
    files, found = planned.behind(table_targets(stages)), {}
    for name, stage in stages.items():
        read = {source for file in files if not stage.holds(file) for source in planned.reads.get(file, ())}
        found[name] = sorted(filter(stage.holds, read)) if name in CHAIN else stage.targets.split()
    return found


def jobs_by_stage(stages: dict[str, Stage], planned: Plan) -> dict[str, set[str]]:
    """The files that each stage's command has to make, since the chain before it has not.

    The audit pages are not versioned, so a clone's lack of them is no reason to run.
    """
    found, earlier = {}, {str(AUDIT)}
    for name, targets in targets_by_stage(stages, planned).items():
        found[name] = set(planned.behind(targets, without=earlier))
        earlier |= found[name] if name in CHAIN else set()
    return found


def watch(stages: dict[str, Stage], planned: Plan) -> list[str]:
    """Returns the stages that are whole and up to date."""
    write_json(WANTED, targets_by_stage(stages, planned))
    # The user's own rules have no records. What they make may be any job's raw file.
    of_own_rules = [name for name, is_due in planned.pending.items() if is_due and name not in planned.reads]
    fresh: list[str] = []
    for name, own in jobs_by_stage(stages, planned).items():
        reasons = sorted({planned.stale[file] for file in own & planned.stale.keys()}) + of_own_rules
        _move_on(name, reasons)
        if not reasons and set(stages[name].after.split()) <= set(fresh):
            fresh.append(name)
    # Snakemake alone may have rebuilt a report that no stage owns, and DVC still pins the old one.
    behind = TRACKED.exists() and TRACKED.read_bytes() != _built().encode()
    _move_on(LAST, ["built since the last track"] * behind)
    return fresh


def wanted_from(stage: str) -> list[str]:
    """The inputs of the rule `stage_NAME`."""
    wanted = json.loads(WANTED.read_bytes()) if WANTED.exists() else {}
    if stage not in wanted:
        raise GazecapError(f"Nothing says yet what the stage {stage} has to build; run `dvc repro {stage}`")
    return wanted[stage]


def _move_on(stage: str, reasons: list[str]) -> None:
    if not (path := watched_file(stage)).exists() or reasons:
        before = file_digest(path) if path.exists() else ""
        write_json(path, {"format": 1, "digest": value_digest([before, reasons])})


def _built() -> str:
    return value_digest([record for _, record in all_records() if str(AUDIT) not in record["outputs"]])


def note_tracked() -> None:
    write_text(TRACKED, _built())
