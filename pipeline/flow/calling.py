"""Calls Snakemake, to build or only to plan. Each call is a process, since Snakemake's API reads no profile."""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

from pipeline.common.errors import GazecapError
from pipeline.flow.plans import Plan
from pipeline.hardware.machine import cores
from pipeline.layout import PARAMS

SNAKEMAKE = (sys.executable, "-P", "-m", "snakemake")
LIST_PLAN = "GAZECAP_LIST_PLAN"  # names the file in which the workflow leaves its plan


def build(targets: Sequence[str], folder: Path = Path()) -> None:
    if not (folder / PARAMS).exists():
        raise GazecapError(f"{folder / PARAMS} does not exist; go to a project's folder")
    command = [*SNAKEMAKE, *targets, "--cores", str(cores())]
    if subprocess.run(command, cwd=folder, stdout=sys.__stderr__, check=False).returncode:
        raise SystemExit(2)  # the cause and the remedy are the last lines already


def plan(targets: Sequence[str]) -> Plan:
    with tempfile.TemporaryDirectory() as folder:
        environment = os.environ | {LIST_PLAN: str(listing := Path(folder, "plan.json"))}
        command = [*SNAKEMAKE, *targets, "--summary"]
        done = subprocess.run(command, capture_output=True, text=True, check=False, env=environment)
        if done.returncode:
            _, ours, cause = done.stderr.strip().rpartition("gazecap: ")
            raise GazecapError(cause if ours or "Traceback" not in cause else cause.splitlines()[-1])
        rows = (line.split("\t") for line in done.stdout.splitlines()[1:])
        pending = {row[0]: "pending" in row[-1] for row in rows}
        return Plan(**json.loads(listing.read_bytes()) | {"pending": pending})


def plan_possible(targets: Sequence[str], starts: bool = False) -> Plan:
    """For those that some rule makes. One that none makes fails a whole call, so the list is halved until it is alone."""
    try:
        return plan(targets) if targets else Plan()
    except GazecapError:
        if not starts:
            plan(["artifacts/aligned/word_gaze.parquet"])  # every project can, so this says what is amiss
    half = len(targets) // 2
    return plan_possible(targets[:half], True) | plan_possible(targets[half:], True) if half else Plan()
