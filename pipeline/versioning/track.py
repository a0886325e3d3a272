"""Hands DVC all that is built and up to date, and that no stage owns."""

import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from pipeline.common.errors import GazecapError
from pipeline.flow.calling import plan
from pipeline.flow.guard import take_folder
from pipeline.flow.verify import HANDWRITTEN, out_of_date
from pipeline.layout import ARTIFACTS, AUDIT, REPORTS, WATCHED
from pipeline.records.record import FOLDER, all_records
from pipeline.settings.load import load_settings
from pipeline.versioning.dvc_call import current_stage
from pipeline.versioning.dvc_files import FIRST, TABLES_FILE, declared_tables, restate_listed
from pipeline.versioning.ignoring import git_files
from pipeline.versioning.stages import CHAIN, table_targets, with_chain
from pipeline.versioning.watch import note_tracked, watch


def _dvc(action: str, files: Sequence[Path | str], *options: str) -> None:
    command = [sys.executable, "-P", "-m", "dvc", action, *options, "--", *map(str, files)]
    if files and subprocess.run(command, check=False).returncode:
        raise GazecapError("DVC could not add the results; its reason is above")


def track() -> dict[str, str]:
    """Returns the reports that it left out, and why each is out of date."""
    if not any(ARTIFACTS.glob(f"**/{FOLDER}")):
        raise GazecapError("Nothing has been built in this folder; run `snakemake` first")
    with take_folder():
        stages = with_chain(declared_tables())
        targets = [] if current_stage() else table_targets(stages)  # a DVC at work stores its stages itself
        stale, planned = out_of_date(also_plan=targets)
        reports = [list(record["outputs"]) for path, record in all_records() if path.is_relative_to(REPORTS)]
        left_out = {AUDIT, *(Path(name) for outputs in reports if outputs[0] in stale for name in outputs)}
        built = [path for root in (ARTIFACTS, REPORTS) for path in sorted(root.glob("[!.]*"))]
        built = [path for path in built if path.suffix != ".dvc" and path.name not in HANDWRITTEN]
        owned = {out for stage in stages.values() for out in stage.outs}
        owned |= {str(WATCHED)} | git_files("ls-files", "-z", "--", str(REPORTS))
        # An earlier version of a report must not be committed beside today's settings either.
        _dvc("remove", [pin for path in sorted(left_out) if (pin := Path(f"{path}.dvc")).exists()])
        _dvc("add", [path for path in built if path not in left_out and str(path) not in owned])
        note_tracked()
        if targets:
            restate_listed(load_settings())
            # If no rule makes one of the targets, planning them alone says why.
            fresh = watch(stages, planned if planned.reads.keys() >= set(targets) else plan(targets))
            _dvc("commit", [FIRST, *(n if n in CHAIN else f"{TABLES_FILE}:{n}" for n in fresh)], "--force")
    return {name: stale[name] for name, *_ in reports if name in stale and Path(name) != AUDIT}
