"""gazecap watch"""

from argparse import ArgumentParser, Namespace


def add_arguments(parser: ArgumentParser) -> None:
    parser.epilog = "It is the first stage of `dvc repro`, and you need not run it yourself."


def run(args: Namespace) -> None:
    from pipeline.common.errors import GazecapError
    from pipeline.common.wording import count_of
    from pipeline.flow.calling import plan
    from pipeline.settings.load import load_settings
    from pipeline.versioning.dvc_files import declared_tables, restate_listed
    from pipeline.versioning.git import repository
    from pipeline.versioning.guard import review_commit
    from pipeline.versioning.ignoring import unversioned
    from pipeline.versioning.results import refuse_strays
    from pipeline.versioning.stages import table_targets, with_chain
    from pipeline.versioning.watch import watch

    # `dvc exp run` commits what is staged, and calls no hook.
    if repository() and (problems := review_commit().problems):
        raise GazecapError("\n".join(problems))
    refuse_strays()
    settings = load_settings()
    if not (stages := with_chain(declared_tables())):
        raise GazecapError("reports/dvc.yaml has no table to watch for; run `gazecap stages`")
    if lost := restate_listed(settings):
        print(f"params.yaml lists {', '.join(lost)} again, with their defaults, since DVC's stages name them")
    watch(stages, planned := plan(table_targets(stages)))
    if lost := unversioned(planned.raw):
        raise GazecapError(
            f"Git ignores {count_of(len(lost), 'raw file')}, such as {lost[0]}, so a clone could not make these "
            "results. Delete the line /data/ from .gitignore. `dvc add` then takes any that are too large for Git."
        )
