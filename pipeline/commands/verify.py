"""gazecap verify"""

from argparse import ArgumentParser, Namespace


def add_arguments(parser: ArgumentParser) -> None:
    parser.epilog = "It also finds results that are out of date. The exit status is 1 if anything is wrong."


def run(args: Namespace) -> int:
    from pipeline.common.errors import GazecapError
    from pipeline.flow.verify import problems

    count, found = problems()
    if not count and not found:
        raise GazecapError("Nothing has been built in this folder; run `snakemake -j8` or `dvc pull` first")
    for name, problem in found.items():
        print(f"{name}: {problem}")
    print(f"{count} files checked, {len(found)} with a problem.")
    return int(bool(found))
