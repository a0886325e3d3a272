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
    "check": "list every problem of a study, before any long work",
    "transcribe": "draft the missing transcripts with Whisper",
    "score": "score captions against references",
    "align": "align one recording with its transcript",
    "fixations": "list the fixations in one eye-tracker file",
    "caption": "describe an image with a trained model",
    "audit": "make the audit pages, or a figure of one trial",
    "bundle": "write a folder to publish, with a study's data and results",
    "verify": "check the project's artifacts against their records",
    "stages": "choose the tables that `dvc repro` builds",
    "track": "put all that has been built under DVC's version control",
    "watch": "tell DVC of changed raw files and code",
    "guard": "check a commit or a push for recordings",
    "migrate": "bring a project of an earlier gazecap to today's form",
    "doctor": "say what this machine lacks, and how to get it",
}
NEED_WORKFLOW = ("demo", "audit", "bundle", "verify", "track", "watch", "migrate", "doctor")


def parse(argv: Sequence[str]) -> argparse.Namespace:
    debug = argparse.ArgumentParser(add_help=False)
    debug.add_argument("--debug", action="store_true", default=argparse.SUPPRESS, help="show tracebacks")
    parser = argparse.ArgumentParser(
        prog="gazecap",
        description="Gaze-guided image captioning, from recordings to tables.",
        parents=[debug],
    )
    parser.add_argument("--version", action="version", version=f"gazecap {__version__}")
    subparsers = parser.add_subparsers(required=True, metavar="COMMAND")
    chosen = next((word for word in argv if not word.startswith("-")), None)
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
        return args.run(args) or 0
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # the reader, such as head, has left
        return 0
    except KeyboardInterrupt:
        return 130
    except (GazecapError, OSError) as error:
        if "debug" in args:
            raise
        print(f"gazecap: {describe(error)}", file=sys.stderr)
        return 2


if __name__ == "__main__":  # as Git's hooks call it, where no environment may be active
    sys.exit(main())
