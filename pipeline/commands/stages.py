"""gazecap stages"""

from argparse import ArgumentParser, Namespace


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("tables", nargs="*", metavar="TABLE", help="such as table2, gaze_effect or claims")
    parser.add_argument("--remove", action="store_true", help="take these tables out")
    parser.epilog = "Without a table, it brings the stages up to date, and lists the tables that there are."


def run(args: Namespace) -> None:
    from pipeline.common.errors import GazecapError
    from pipeline.settings.load import load_settings
    from pipeline.versioning.dvc_files import declared_tables, write_stages
    from pipeline.versioning.stages import TABLES, usual_tables

    if unknown := [name for name in args.tables if name not in TABLES]:
        raise GazecapError(f"{unknown[0]} is not a table; choose from {', '.join(TABLES)}")
    before = set(usual_tables(load_settings()))
    before = set(declared_tables() or before)
    after = before - set(args.tables) if args.remove else before | set(args.tables)
    if not after:
        raise GazecapError("That would leave no table for `dvc repro` to build")
    write_stages([name for name in TABLES if name in after])
    for title, chosen in (("`dvc repro` builds", True), ("You can add", False)):
        print(f"{title}: {', '.join(name for name in TABLES if (name in after) == chosen)}")
