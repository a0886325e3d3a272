"""What the user asked of Snakemake, as its own parser reads the command line and the profiles.

That parser is no promised part of Snakemake, so pyproject.toml pins the minor version, and a test has each flag.
"""

import io
import json
import os
import re
import sys
from collections.abc import Iterable
from contextlib import redirect_stderr
from dataclasses import dataclass, field
from pathlib import Path

from pipeline.common.errors import GazecapError
from pipeline.hardware import machine

# Jobs inherit the environment, also on a cluster, where their own Snakemake is always told to force.
FORCED, EVERYTHING = "GAZECAP_FORCED", "*"
LIST_PLAN = "GAZECAP_LIST_PLAN"  # names a file, in which the planner lists its jobs
# What DVC would write as another id: 1_2 as 12, and 1.10 as 1.1.
RESPELLED = re.compile(r"(?:^|[\[{,:]) *(\d+(?:_\d+)+|\d+\.\d*[1-9]0+) *(?=[\]},]|$)")
OF_IDS = re.compile(r"analysis\.(?:drop_|keep_if|contrasts\.[^.]+\.condition)|study\.speaker")


@dataclass(frozen=True)
class Invocation:
    worker: bool = False  # started by another Snakemake, to run one job
    local: bool = True
    touch: bool = False
    report: bool = False
    targets: tuple[str, ...] = ()
    whole: bool = True  # no flag leaves out jobs that the targets need
    all_triggers: bool = True  # or the command line itself asks for fewer
    plain_console: bool = False  # a real run here, in which no flag asks for Snakemake's own output
    limits: dict[str, int] = field(default_factory=dict)  # the cpu and mem_mb that all jobs here may share


def read_invocation() -> Invocation:
    from snakemake.cli import get_argument_parser, parse_args

    program, whole_machine = Path(sys.argv[0]), {"cpu": machine.cores(), "mem_mb": machine.memory_mb()}
    if "snakemake" not in (program.name, program.parent.name):  # called through its Python interface
        return Invocation(limits=whole_machine)
    with redirect_stderr(io.StringIO()):  # or it would name its profiles a second time
        args = typed = get_argument_parser().parse_args(sys.argv[1:])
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
        all_triggers=set(args.rerun_triggers) >= set(typed.rerun_triggers),
        plain_console=local
        and not (
            args.dryrun
            or args.touch
            or args.printshellcmds
            or args.verbose
            or args.logger
            or args.quiet is not None
        ),
        # The profile's `cores: all` would hold each of a cluster's jobs to the login node's number.
        limits=limits if local else {"_cores": typed.cores if isinstance(typed.cores, int) else sys.maxsize},
    )


def is_forced(rule: str, outputs: Iterable[str]) -> bool:
    return not {EVERYTHING, rule, *outputs}.isdisjoint(json.loads(os.environ.get(FORCED, "[]")))


def refuse_respelled_ids() -> None:
    """`dvc exp run -S` has rewritten params.yaml by now, so only its command line shows what was typed."""
    if "DVC_EXP_BASELINE_REV" not in os.environ:
        return
    import psutil

    commands = (parent.as_dict(["cmdline"])["cmdline"] or [] for parent in psutil.Process().parents())
    for argument in next((command for command in commands if {"exp", "run"} <= set(command)), []):
        name, _, value = argument.removeprefix("--set-param=").partition("=")
        if OF_IDS.search(name) and (typed := RESPELLED.search(value)):
            remedy = f"""put it in quotes, as in -S "{name}={value.replace(typed[1], repr(typed[1]))}\""""
            raise GazecapError(f"DVC has taken {typed[1]} for a number, and spelled it otherwise; {remedy}")
