"""gazecap track"""

import os
import subprocess
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from pathlib import Path


def add_arguments(parser: ArgumentParser) -> None:
    parser.epilog = "`dvc repro` calls it. Run it yourself to version what `snakemake` has built."


def _dvc(action: str, files: Sequence[Path | str], *options: str) -> None:
    from pipeline.common.errors import GazecapError

    command = [sys.executable, "-P", "-m", "dvc", action, *options, "--", *map(str, files)]
    if files and subprocess.run(command, check=False).returncode:
        raise GazecapError("DVC could not add the results; its reason is above")


def run(args: Namespace) -> None:
    from pipeline.common.errors import GazecapError
    from pipeline.flow.guard import take_folder
    from pipeline.flow.verify import HANDWRITTEN, stale_reports
    from pipeline.flow.watch import note_tracked, watch
    from pipeline.layout import ARTIFACTS, AUDIT, REPORTS
    from pipeline.records.record import FOLDER
    from pipeline.settings.load import load_settings
    from pipeline.versioning.dvc_files import FIRST, TABLES_FILE, declared_tables, restate_listed
    from pipeline.versioning.ignoring import git_files
    from pipeline.versioning.stages import CHAIN, WATCHED, stages_for

    if not any(ARTIFACTS.glob(f"**/{FOLDER}")):
        raise GazecapError("Nothing has been built in this folder; run `snakemake` first")
    with take_folder():
        stale = stale_reports()
        left_out = {AUDIT, *(Path(name) for outputs in stale for name in outputs)}
        built = [path for root in (ARTIFACTS, REPORTS) for path in sorted(root.glob("[!.]*"))]
        built = [path for path in built if path.suffix != ".dvc" and path.name not in HANDWRITTEN]
        # What belongs to a stage, or is in Git, has an owner.
        stages = stages_for(declared_tables() or ())
        owned = {out for stage in stages.values() for out in stage.outs}
        owned |= {str(WATCHED)} | git_files("ls-files", "-z", "--", str(REPORTS))
        built = [path for path in built if str(path) not in owned]
        # Version 1.0 added records one by one, and DVC refuses a folder that holds such a file.
        _dvc("remove", list((REPORTS / FOLDER).glob("*.dvc")))
        # An earlier version of a report must not be committed beside today's settings either.
        _dvc("remove", [pin for path in sorted(left_out) if (pin := Path(f"{path}.dvc")).exists()])
        _dvc("add", [path for path in built if path not in left_out])
        note_tracked()
        if stages and "DVC_STAGE" not in os.environ:  # or `dvc repro` stores each stage itself
            restate_listed(load_settings())
            fresh = [name if name in CHAIN else f"{TABLES_FILE}:{name}" for name in watch(stages)]
            _dvc("commit", [FIRST, *fresh], "--force")
    for (name, *_), why in stale.items():
        if Path(name) != AUDIT:
            print(f"gazecap: {name} is out of date ({why}), so it is not versioned anew", file=sys.stderr)
