"""The `gazecap` command."""

import argparse
import importlib
import logging
import os
import sys
from collections.abc import Sequence

from pipeline import __version__
from pipeline.common.errors import GazecapError, describe
from pipeline.hardware.machine import require_unix

# Each is a module of pipeline.commands with `add_arguments(parser)` and `run(args)`, imported on use.
COMMANDS = {
    "demo": "run the whole workflow on a generated corpus",
    "init": "make a project folder for your own study",
    "check": "say how a study's columns are read, and list its problems before any long work",
    "transcribe": "draft the missing transcripts with Whisper",
    "score": "score captions against references, with a signature to quote",
    "align": "align one recording with its transcript",
    "fixations": "list the fixations in one eye-tracker file",
    "caption": "describe an image with a trained model",
    "audit": "make the audit pages, or a figure of one trial",
    "bundle": "write a folder to publish, with a study's data, settings and results",
    "verify": "list the results that are damaged, edited, missing or out of date",
    "stages": "choose the tables that `dvc repro` builds",
    "track": "put all that has been built under DVC's version control",
    "watch": "tell DVC of changed raw files and code",
    "guard": "check a commit or a push for recordings",
    "migrate": "bring a project of an earlier gazecap to today's form",
    "doctor": "say what this machine lacks, and how to get it",
    "selftest": "prove that a GPU or CPU computes the networks rightly, and time it",
}
NEED_WORKFLOW = ("demo", "audit", "bundle", "verify", "track", "watch", "migrate", "doctor", "selftest")
# Exit statuses.
BAD_INPUT = 2
INTERRUPTED = 130  # what a shell gives after Ctrl-C


def _command_in(argv: Sequence[str]) -> str | None:
    """The first word that is no option."""
    for word in argv:
        if not word.startswith("-"):
            return word
    return None


def parse(argv: Sequence[str]) -> argparse.Namespace:
    # --debug may stand before or after the command. With a default, the command's would undo the earlier one.
    debug = argparse.ArgumentParser(add_help=False)
    debug.add_argument("--debug", action="store_true", default=argparse.SUPPRESS, help="show tracebacks")
    parser = argparse.ArgumentParser(
        prog="gazecap",
        description="Gaze-guided image captioning, from recordings to tables.",
        epilog="Results go to standard output, and progress to standard error. "
        "A mistake in the input gets one line and exit status 2.",
        parents=[debug],
    )
    parser.add_argument("--version", action="version", version=f"gazecap {__version__}")
    subparsers = parser.add_subparsers(required=True, metavar="COMMAND")
    chosen = _command_in(argv)
    for name, summary in COMMANDS.items():
        subparser = subparsers.add_parser(name, help=summary, description=summary, parents=[debug])
        if name == chosen:
            command = importlib.import_module(f"pipeline.commands.{name}")
            command.add_arguments(subparser)
            subparser.set_defaults(run=command.run, needs_workflow=name in NEED_WORKFLOW)
    return parser.parse_args(argv)


def main(argv: Sequence[str] | None = None) -> int:
    args = parse(sys.argv[1:] if argv is None else argv)
    logging.basicConfig(format="%(message)s")
    logging.getLogger("pipeline").setLevel(logging.INFO)
    try:
        if args.needs_workflow:
            require_unix()
        status = args.run(args)
        return status or 0  # most commands return nothing
    except BrokenPipeError:
        # The reader, such as head, has left. What is still unwritten must go nowhere, or Python would fail on exit.
        nowhere = os.open(os.devnull, os.O_WRONLY)
        os.dup2(nowhere, sys.stdout.fileno())
        return 0
    except KeyboardInterrupt:
        return INTERRUPTED
    except (GazecapError, OSError) as error:
        if "debug" in args:
            raise
        print(f"gazecap: {describe(error)}", file=sys.stderr)
        return BAD_INPUT


if __name__ == "__main__":  # as Git's hooks call it, where no environment may be active
    sys.exit(main())
