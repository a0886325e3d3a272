"""gazecap track"""

import sys
from argparse import ArgumentParser, Namespace


def add_arguments(parser: ArgumentParser) -> None:
    parser.epilog = "`dvc repro` calls it. Run it yourself to version what `snakemake` has built."


def run(args: Namespace) -> None:
    from pipeline.versioning.done import mark_done
    from pipeline.versioning.dvc_call import another_stage_follows, current_stage

    if stage := current_stage():
        mark_done(stage.rpartition(":")[2])
        if another_stage_follows():
            return  # the last one does the rest, once
    from pipeline.versioning.leaks import hold_back_pins
    from pipeline.versioning.track import track

    for line in (*track(), *hold_back_pins().remedies.values()):
        print(f"gazecap: {line}", file=sys.stderr)
