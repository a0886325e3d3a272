"""Hands DVC the results that gazecap's records name, and nothing else."""

import subprocess
from collections.abc import Sequence
from pathlib import Path

from pipeline.common.errors import GazecapError
from pipeline.flow.calling import plan
from pipeline.flow.guard import take_folder
from pipeline.flow.verify import out_of_date
from pipeline.layout import ARTIFACTS, AUDIT, REPORTS
from pipeline.records.record import FOLDER, all_records
from pipeline.settings.load import load_settings
from pipeline.versioning.done import mark_done
from pipeline.versioning.dvc_call import current_stage
from pipeline.versioning.dvc_files import TABLES_FILE, declared_tables, outputs_of_stages, restate_listed
from pipeline.versioning.git import git_files
from pipeline.versioning.pins import DVC, pin_of
from pipeline.versioning.results import damaged_entries, recorded_entries, refuse_strays
from pipeline.versioning.stages import CHAIN, FIRST, table_targets, with_chain
from pipeline.versioning.watch import note_tracked, watch


def _dvc(action: str, files: Sequence[Path | str], *options: str) -> None:
    command = [*DVC, action, *options, "--", *map(str, files)]
    if files and subprocess.run(command, check=False).returncode:
        raise GazecapError("DVC could not add the results; its reason is above")


def _free_to_pin(entries: set[Path]) -> list[Path]:
    """DVC lets a file have only one owner, and Git or a stage may have it already."""
    owned = outputs_of_stages() | set(map(Path, git_files("ls-files", "-z", "--", str(REPORTS))))
    holders_of_owned = {holder for path in owned for holder in path.parents}
    return sorted(entries - owned - holders_of_owned)


def _unpin(paths: set[Path]) -> None:
    pinned = [path for path in sorted(paths) if pin_of(path).exists()]
    _dvc("remove", [pin_of(path) for path in pinned])
    # `dvc checkout` deletes what has lost its pin, unless it has been touched since.
    for path in pinned:
        for file in filter(Path.is_file, (path, *path.glob("*"))):
            file.touch()


def track() -> list[str]:
    """Returns what it left out, and why."""
    if not any(ARTIFACTS.glob(f"**/{FOLDER}")):
        raise GazecapError("Nothing has been built in this folder; run `snakemake` first")
    with take_folder():
        refuse_strays()
        stages = with_chain(declared_tables())
        targets = [] if current_stage() else table_targets(stages)  # a DVC at work locks its stages itself
        stale, planned = out_of_date(also_plan=targets)
        reports = [list(record["outputs"]) for path, record in all_records() if path.is_relative_to(REPORTS)]
        left_out = {AUDIT, *(Path(name) for outputs in reports if outputs[0] in stale for name in outputs)}
        # An earlier version of a report must not be committed beside today's settings either.
        _unpin(left_out)
        damaged = {entry: file for entry, file in damaged_entries().items() if entry not in left_out}
        _dvc("add", _free_to_pin(recorded_entries() - left_out - damaged.keys()), "--no-relink")
        note_tracked()
        if targets:
            restate_listed(load_settings())
            # If no rule makes one of the targets, planning them alone says why.
            fresh = watch(stages, planned if planned.reads.keys() >= set(targets) else plan(targets))
            for name in fresh:
                mark_done(name)
            addresses = [name if name in CHAIN else f"{TABLES_FILE}:{name}" for name in fresh]
            _dvc("commit", [FIRST, *addresses], "--force")
    said = []
    for name, *_ in reports:
        if name in stale and Path(name) != AUDIT:
            said.append(f"{name} is out of date ({stale[name]}), so it has no pin until you build it again")
    for entry, file in damaged.items():
        said.append(f"{file} is damaged or edited, so {entry} keeps its pin; see `gazecap verify`")
    return said
