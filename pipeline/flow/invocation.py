"""What the user asked of Snakemake, as its own parser reads the command line and the profiles.

That parser is no promised part of Snakemake, so pyproject.toml pins the minor version, and a test has each flag.
"""

import io
import json
import os
import sys
from collections.abc import Iterable
from contextlib import redirect_stderr
from dataclasses import dataclass, field
from pathlib import Path

from pipeline.common import machine

# Jobs inherit the environment, also on a cluster, where their own Snakemake is always told to force.
FORCED, EVERYTHING = "GAZECAP_FORCED", "*"
LIST_STALE = "GAZECAP_LIST_STALE"  # names a file, in which the planner lists the jobs that are out of date


@dataclass(frozen=True)
class Invocation:
    worker: bool = False  # started by another Snakemake, to run one job
    local: bool = True
    touch: bool = False
    report: bool = False
    targets: tuple[str, ...] = ()
    whole: bool = True  # no flag leaves out jobs that the targets need
    all_triggers: bool = True
    plain_console: bool = False  # a real run here, in which no flag asks for Snakemake's own output
    limits: dict[str, int] = field(default_factory=dict)  # the cpu and mem_mb that all jobs here may share


def read_invocation() -> Invocation:
    from snakemake.cli import get_argument_parser, parse_args

    program, whole_machine = Path(sys.argv[0]), {"cpu": machine.cores(), "mem_mb": machine.memory_mb()}
    if "snakemake" not in (program.name, program.parent.name):  # called through its Python interface
        return Invocation(limits=whole_machine)
    with redirect_stderr(io.StringIO()):  # or it would name its profiles a second time
        args = get_argument_parser().parse_args(sys.argv[1:])
        if not args.directory:  # there, a profile's relative path leads nowhere
            _, args = parse_args(sys.argv[1:])
    if args.mode.name != "DEFAULT":
        return Invocation(worker=True, local=False)
    forced = [*(args.forcerun or ()), *(args.targets if args.force else ())]
    os.environ[FORCED] = json.dumps([EVERYTHING] if args.forceall else list(map(os.path.normpath, forced)))
    stated = {name: getattr(limit, "value", limit) for name, limit in (args.resources or {}).items()}
    local = args.executor in (None, "local")
    asked = [number for number in (args.jobs, args.cores if local else None) if isinstance(number, int)]
    limits = {name: stated.get(name, limit) for name, limit in whole_machine.items()}
    limits["cpu"] = min([limits["cpu"], *asked])
    return Invocation(
        local=local,
        touch=args.touch or args.executor == "touch",
        targets=tuple(map(os.path.normpath, args.targets or ())),
        report=bool(args.report or args.reporter),
        whole=not (args.until or args.omit_from or args.allowed_rules or args.batch),
        all_triggers={"PARAMS", "CODE"} <= {trigger.name for trigger in args.rerun_triggers},
        plain_console=local
        and not (
            args.dryrun
            or args.touch
            or args.printshellcmds
            or args.verbose
            or args.logger
            or args.quiet is not None
        ),
        limits=limits if local else {},
    )


def is_forced(rule: str, outputs: Iterable[str]) -> bool:
    return not {EVERYTHING, rule, *outputs}.isdisjoint(json.loads(os.environ.get(FORCED, "[]")))
