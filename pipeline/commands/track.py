"""gazecap track"""

import subprocess
import sys
from argparse import ArgumentParser, Namespace


def add_arguments(parser: ArgumentParser) -> None:
    parser.epilog = "`dvc repro` calls it. Run it yourself to version what `snakemake` has built."


def run(args: Namespace) -> None:
    from pipeline.common.errors import GazecapError
    from pipeline.flow.records import FOLDER
    from pipeline.flow.verify import HANDWRITTEN
    from pipeline.layout import ARTIFACTS, REPORTS

    built = [path for root in (ARTIFACTS, REPORTS) for path in sorted(root.glob("[!.]*"))]
    paths = [str(path) for path in built if path.suffix != ".dvc" and path.name not in HANDWRITTEN]
    if not any(ARTIFACTS.glob(f"**/{FOLDER}")):
        raise GazecapError("Nothing has been built in this folder; run `snakemake` first")
    if subprocess.run([sys.executable, "-P", "-m", "dvc", "add", "--", *paths], check=False).returncode:
        raise GazecapError("DVC could not add the results; its reason is above")
