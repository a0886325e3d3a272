"""gazecap selftest"""

from argparse import ArgumentParser, Namespace
from functools import partial


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--device",
        choices=["auto", "cpu", "cuda", "mps"],
        help="the device to try; default: in a project's top folder its setting, and elsewhere auto",
    )
    parser.add_argument(
        "--small",
        action="store_true",
        help="small networks, which need about 1 GB of memory and half a minute",
    )
    parser.epilog = (
        "It needs no project, corpus or download, and ends within ten minutes. "
        "The exit status is 1 if a check fails."
    )


def run(args: Namespace) -> int:
    from pipeline.selftest.generated import PAPER, SMALL
    from pipeline.selftest.report import run_checks
    from pipeline.settings.load import settings_for_command

    device = args.device or settings_for_command({}).device
    size = SMALL if args.small else PAPER
    all_passed = run_checks(device, size, partial(print, flush=True))
    return 0 if all_passed else 1
