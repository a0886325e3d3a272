"""gazecap migrate"""

from argparse import ArgumentParser, Namespace


def add_arguments(parser: ArgumentParser) -> None:
    parser.epilog = "Run it in the project's folder. It keeps the originals in before-migration/."


def run(_: Namespace) -> None:
    from pipeline.common.errors import GazecapError
    from pipeline.flow.guard import take_folder
    from pipeline.layout import PARAMS
    from pipeline.migration.project import migrate

    if not PARAMS.exists():
        raise GazecapError(f"{PARAMS} does not exist; go to a project's folder")
    with take_folder():
        print("\n".join(migrate()))
