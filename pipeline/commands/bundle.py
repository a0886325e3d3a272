"""gazecap bundle"""

from argparse import ArgumentParser, Namespace
from pathlib import Path


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="DIR")
    parser.add_argument(
        "--columns",
        nargs="+",
        action="extend",
        default=[],
        metavar="NAME[=DESCRIPTION]",
        help="columns of the sample sheet, or trial variables, to put in beside those that the analysis needs",
    )
    parser.add_argument(
        "--with-dropped", action="store_true", help="also put in the data of analysis.drop_participants"
    )
    parser.epilog = "Run it in the project's folder. The bundle has no recordings, pictures or tracker files."


def run(args: Namespace) -> None:
    from pipeline.bundle.folder import write_bundle
    from pipeline.settings.load import load_settings

    wanted = {name.strip(): text.strip() for name, _, text in (each.partition("=") for each in args.columns)}
    columns, absent = write_bundle(args.folder, load_settings(), wanted, args.with_dropped)
    print(f"Made {args.folder}, which gives the same numbers as this project.")
    if absent.participants:
        print(
            f"It has no trial of {', '.join(sorted(absent.participants))}, so its counts of trials are lower."
        )
    print(f"Of your own columns, it has {', '.join(columns) or 'none'}.")
    print("It also has the participants' ids and the words that they said. Read those before you publish it.")
