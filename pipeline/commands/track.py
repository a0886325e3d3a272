"""gazecap track"""

import subprocess
import sys
from argparse import ArgumentParser, Namespace


def add_arguments(parser: ArgumentParser) -> None:
    parser.epilog = "`dvc repro` calls it. Run it yourself to version what `snakemake` has built."


def run(args: Namespace) -> None:
    from pipeline.common.errors import GazecapError
    from pipeline.flow.records import FOLDER
    from pipeline.flow.verify import HANDWRITTEN, out_of_date
    from pipeline.layout import ARTIFACTS, REPORTS

    built = [path for root in (ARTIFACTS, REPORTS) for path in sorted(root.glob("[!.]*"))]
    paths = [str(path) for path in built if path.suffix != ".dvc" and path.name not in HANDWRITTEN]
    if not any(ARTIFACTS.glob(f"**/{FOLDER}")):
        raise GazecapError("Nothing has been built in this folder; run `snakemake` first")
    # Version 1.0 added records one by one, and DVC refuses a folder that holds such a file.
    inner = [str(path) for path in (REPORTS / FOLDER).glob("*.dvc")]
    for action, files in (("remove", inner), ("add", paths)):
        if (
            files
            and subprocess.run(
                [sys.executable, "-P", "-m", "dvc", action, "--", *files], check=False
            ).returncode
        ):
            raise GazecapError("DVC could not add the results; its reason is above")
    stale = out_of_date()
    for name in [name for name in stale if name.startswith(str(REPORTS))] or list(stale)[:5]:
        print(f"gazecap: {name} is out of date ({stale[name]}), and was versioned as it is", file=sys.stderr)
