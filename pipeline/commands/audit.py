"""gazecap audit"""

import sys
import time
from argparse import ArgumentParser, Namespace
from pathlib import Path
from urllib.parse import quote


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("trial", nargs="?", metavar="TRIAL", help="<participant>_<image>")
    how = parser.add_mutually_exclusive_group()
    how.add_argument(
        "--edit",
        action="store_true",
        help="serve the pages on this machine, and save corrections made in them",
    )
    how.add_argument(
        "--figure", type=Path, metavar="FILE", help="draw that trial as PNG, PDF or SVG, by the file's ending"
    )
    parser.add_argument(
        "--port", type=int, default=0, help="for --edit, as through an SSH tunnel; by default any free one"
    )
    parser.epilog = "Run it in the project's folder. It builds what it needs, and never trains."


def _build() -> None:
    from pipeline.audit.rebuilder import PAGES, WITHOUT_ANALYSIS, build_quietly
    from pipeline.flow.calling import build
    from pipeline.flow.guard import is_busy

    try:
        build([PAGES])
    except SystemExit:
        if is_busy() or build_quietly(WITHOUT_ANALYSIS):
            raise
        print("gazecap: the analysis failed, so the audit pages were made without it.", file=sys.stderr)


def _build_in_turn() -> None:
    """An editor that was stopped may have left its rebuild running, or about to start."""
    from pipeline.flow.guard import BUSY, is_busy

    while True:
        try:
            return _build()
        except SystemExit:
            if not is_busy():
                raise
        print(f"{BUSY}; the editor starts when that has ended.", file=sys.stderr)
        while is_busy():
            time.sleep(1)


def run(args: Namespace) -> None:
    from pipeline.common.errors import GazecapError
    from pipeline.flow.calling import build
    from pipeline.settings.load import load_settings

    settings, place = load_settings(), f"#{quote(args.trial, safe='')}" if args.trial else ""
    if args.figure:
        from pipeline.audit.figure import INPUTS, draw_trial

        if not args.trial:
            raise GazecapError("--figure needs a trial, as in `gazecap audit 106_713760 --figure trial.pdf`")
        build(list(map(str, INPUTS)))
        draw_trial(args.trial, settings.label, [args.figure])
        print(args.figure)
        return
    if not 0 <= args.port < 65536:
        raise GazecapError("--port is a number from 1 to 65535")
    if not args.edit:
        _build()
        print(Path("reports/audit/index.html").resolve().as_uri() + place)
        return
    from pipeline.audit.corrections import Editor
    from pipeline.audit.server import AuditServer

    _build_in_turn()
    with AuditServer(Editor(settings), args.port) as server:
        print(server.address + place, flush=True)
        print("Open that address. Each change is saved at once. Ctrl-C stops.", file=sys.stderr)
        server.serve_forever()
