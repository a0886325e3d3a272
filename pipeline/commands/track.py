"""gazecap track"""

import sys
from argparse import ArgumentParser, Namespace


def add_arguments(parser: ArgumentParser) -> None:
    parser.epilog = "`dvc repro` calls it. Run it yourself to version what `snakemake` has built."


def run(args: Namespace) -> None:
    from pipeline.versioning.dvc_call import current_stage, runs_every_stage

    if str(current_stage()).startswith("reports/dvc.yaml:") and runs_every_stage():
        return  # the last stage does it once for all the tables
    from pipeline.versioning.track import track

    for name, why in track().items():
        print(f"gazecap: {name} is out of date ({why}), so it is not versioned anew", file=sys.stderr)
