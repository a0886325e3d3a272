"""gazecap migrate"""

from argparse import ArgumentParser, Namespace


def add_arguments(parser: ArgumentParser) -> None:
    parser.epilog = "Run it in the project's folder. It keeps the originals in before-migration/."


def run(_: Namespace) -> None:
    from pipeline.migration.project import migrate

    print("\n".join(migrate()))
