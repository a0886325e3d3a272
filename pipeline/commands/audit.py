"""gazecap audit"""

from argparse import ArgumentParser, Namespace
from pathlib import Path
from urllib.parse import quote


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("trial", nargs="?", metavar="TRIAL", help="<participant>_<image>")
    parser.add_argument("--png", type=Path, metavar="FILE", help="draw that trial as a figure instead")
    parser.epilog = "Run it in the project's folder. It builds what it needs, and never trains."


def run(args: Namespace) -> None:
    from pipeline.common.errors import GazecapError
    from pipeline.flow.folder import build
    from pipeline.settings.load import load_settings

    label = load_settings().label
    if not args.png:
        build(["reports/audit"])
        print(
            Path("reports/audit/index.html").resolve().as_uri()
            + (f"#{quote(args.trial)}" if args.trial else "")
        )
        return
    if not args.trial:
        raise GazecapError("--png needs a trial, as in `gazecap audit 106_713760 --png figure.png`")
    from pipeline.audit.figure import INPUTS, draw_trial

    build(list(map(str, INPUTS)))
    draw_trial(args.trial, label, args.png)
    print(args.png)
