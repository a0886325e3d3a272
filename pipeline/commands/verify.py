"""gazecap verify"""

from argparse import ArgumentParser, Namespace


def add_arguments(parser: ArgumentParser) -> None:
    parser.epilog = (
        "The exit status is 1 if anything is wrong. `snakemake -n` also finds changed settings and code."
    )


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
