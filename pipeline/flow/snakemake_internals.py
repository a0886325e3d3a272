"""All that we use of Snakemake and that its manual does not promise, each with its reason.

For their sake pyproject.toml pins the minor version. The tests in tests/flow fail if one of them changes.
"""

import io
import os
import sys
from collections.abc import Callable, Collection, Mapping
from contextlib import chdir, redirect_stderr
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pipeline.flow.run import EVERY_JOB
from pipeline.hardware import machine
from pipeline.reading.yaml_text import parse_yaml
from pipeline.settings.load import flat, read_values

# Snakemake cannot copy a folder over the backup that a killed job has left here, and has no flag that clears it.
BACKUPS = Path(".snakemake/backups")


@dataclass(frozen=True)
class Invocation:
    worker: bool = False  # started by another Snakemake, to run one job
    local: bool = True
    touch: bool = False
    report: bool = False
    targets: tuple[str, ...] = ()
    forced: tuple[str, ...] = ()  # rules and files, or EVERY_JOB
    whole: bool = True  # no flag leaves out jobs that the targets need
    limits: dict[str, int] = field(default_factory=dict)  # the cpu and mem_mb that all jobs here may share


def read_invocation(workflow: Any) -> Invocation:
    """By Snakemake's own parser. While it reads the rules, Snakemake tells them neither the executor nor the targets."""
    from snakemake.cli import get_argument_parser, parse_args

    if not workflow.is_main_process:
        return Invocation(worker=True, local=False)
    program, whole_machine = Path(sys.argv[0]), {"cpu": machine.cores(), "mem_mb": machine.memory_mb()}
    if "snakemake" not in (program.name, program.parent.name):  # called through its Python interface
        return Invocation(limits=whole_machine)
    # Where it was typed, since --directory leads away from the profiles; and silently, or it names them again.
    with chdir(workflow.rundir), redirect_stderr(io.StringIO()):
        typed, (_, args) = get_argument_parser().parse_args(sys.argv[1:]), parse_args(sys.argv[1:])
    targets = tuple(map(os.path.normpath, args.targets or ()))
    forced = (*map(os.path.normpath, args.forcerun or ()), *(targets if args.force else ()))
    if local := args.executor in (None, "local"):
        stated = {name: getattr(limit, "value", limit) for name, limit in (args.resources or {}).items()}
        limits = {name: stated.get(name, limit) for name, limit in whole_machine.items()}
        limits["cpu"] = min(n for n in (limits["cpu"], args.jobs, args.cores) if isinstance(n, int))
    else:  # the profile's `cores: all` would hold each of a cluster's jobs to the login node's number
        limits = {"_cores": typed.cores if isinstance(typed.cores, int) else sys.maxsize}
    return Invocation(
        local=local,
        touch=args.touch or args.executor == "touch",
        report=bool(args.report or args.reporter),
        targets=targets,
        forced=(EVERY_JOB,) if args.forceall else forced,
        whole=not (args.until or args.omit_from or args.allowed_rules or args.batch),
        limits=limits,
    )


def limit_resources(workflow: Any, limits: Mapping[str, int]) -> None:
    """A profile's `resources` cannot follow -j, and would hold on a cluster too.

    Nor do `threads` serve: given both -j and a profile's `cores`, Snakemake counts the jobs and ignores their threads.
    """
    for resource, limit in limits.items():
        workflow.register_resource(resource, limit)


def as_typed(workflow: Any, config: Mapping[str, Any]) -> dict[str, Any]:
    """Snakemake's `config`, read again. It takes 010 in a --configfile for 8, and null after --config for a word."""
    values = flat(config)
    for file in workflow.configfiles:
        values |= read_values(Path(file))
    for name, _, text in (entry.partition("=") for entry in workflow.config_settings.config_args or ()):
        values |= flat({name: parse_yaml(text.strip("'\""), f"--config {name}")})
    return values


def rule_names(workflow: Any) -> set[str]:
    """Those defined so far. Snakemake's `rules` gives a rule by its name, and cannot be listed."""
    return {rule.name for rule in workflow.rules}


def add_handler(workflow: Any, event: str, ours: Callable[[], None]) -> None:
    """Snakemake keeps only the last `onstart` or `onsuccess`. This runs ours before whichever the user has."""
    register = getattr(workflow, event)

    def after_ours(theirs: Callable[[Any], None]) -> None:
        def both(log: Any) -> None:
            ours()
            theirs(log)

        register(both)

    after_ours(getattr(workflow, f"_{event}"))
    setattr(workflow, event, after_ours)


def add_idle_handler(workflow: Any, ours: Callable[[], None]) -> None:
    """Snakemake calls no handler in a run that has nothing to do. A dry run, or a mere listing, is no such run."""
    execute = workflow.execute

    def then_ours(*arguments: Any, **options: Any) -> None:
        execute(*arguments, **options)
        if workflow.is_main_process and not (workflow.dryrun or workflow.touch or len(workflow.dag)):
            ours()

    workflow.execute = then_ours


def output_patterns(workflow: Any, rules: Collection[str]) -> list[str]:
    """A regular expression for each output of these rules."""
    from snakemake.io import regex_from_filepattern

    outputs = {str(output) for rule in workflow.rules if rule.name in rules for output in rule.output}
    return sorted(map(regex_from_filepattern, outputs))
