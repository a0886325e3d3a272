"""DVC's first stage. It tells DVC of what only the records can see: raw files, code, and unstated settings.

Each later stage depends on a small file here, whose digest moves on whenever one of its jobs is out of date.
"""

from collections.abc import Iterable

from pipeline.common.errors import GazecapError
from pipeline.common.files import file_digest, value_digest, write_json, write_text
from pipeline.flow.plans import Plan, plan
from pipeline.layout import AUDIT, SCRATCH
from pipeline.records.record import all_records
from pipeline.versioning.dvc_files import LAST
from pipeline.versioning.stages import CHAIN, WATCHED, Stage, targets_of

TRACKED = SCRATCH / "tracked"


def _behind(targets: Iterable[str], planned: Plan) -> set[str]:
    """The audit pages are not versioned, so a clone's lack of them is no reason to run."""
    found, pending = set[str](), list(targets)
    while pending:
        if (name := pending.pop()) not in found and name != str(AUDIT):
            found.add(name)
            pending += planned.reads.get(name, ())
    return found


def jobs_by_stage(stages: dict[str, Stage], planned: Plan) -> dict[str, set[str]]:
    """The files that each stage's command has to make, since the chain before it has not."""
    found, earlier = {}, set[str]()
    for name in stages:
        found[name] = _behind(targets_of(name, stages), planned) - earlier
        earlier |= found[name] if name in CHAIN else set()
    return found


def watch(stages: dict[str, Stage]) -> list[str]:
    """Returns the stages that are whole and up to date."""
    if isinstance(planned := plan([target for name in stages for target in targets_of(name, stages)]), str):
        raise GazecapError(planned)
    # The user's own rules have no records. What they make may be any job's raw file.
    pending = [
        name for name, update in planned.updates.items() if name not in planned.reads and "pending" in update
    ]
    fresh: list[str] = []
    for name, own in jobs_by_stage(stages, planned).items():
        _move_on(
            name, reasons := sorted({planned.stale[file] for file in own & planned.stale.keys()}) + pending
        )
        fresh += [name] * (not reasons and set(stages[name].after.split()) <= set(fresh))
    # Snakemake alone may have rebuilt a report that no stage owns, and DVC still pins the old one.
    behind = TRACKED.exists() and TRACKED.read_bytes() != _built().encode()
    _move_on(LAST, ["built since the last track"] * behind)
    return fresh


def _move_on(stage: str, reasons: list[str]) -> None:
    if not (path := WATCHED / f"{stage}.json").exists() or reasons:
        before = file_digest(path) if path.exists() else ""
        write_json(path, {"format": 1, "digest": value_digest([before, reasons])})


def _built() -> str:
    return value_digest([record for _, record in all_records() if str(AUDIT) not in record["outputs"]])


def note_tracked() -> None:
    write_text(TRACKED, _built())
