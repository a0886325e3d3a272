"""Asks Snakemake what it would do, without doing it."""

import json
import os
import subprocess
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

from pipeline.flow.folder import SNAKEMAKE
from pipeline.flow.invocation import LIST_PLAN


@dataclass(frozen=True)
class Plan:
    """`updates` is Snakemake's word on each file. `stale` says why a job's record does not hold, by its first output.

    `reads` leads from a rule that was asked for by name to its inputs, and from a job's outputs to all its files.
    """

    updates: dict[str, str] = field(default_factory=dict)
    reads: dict[str, list[str]] = field(default_factory=dict)
    stale: dict[str, str] = field(default_factory=dict)


def plan(targets: list[str]) -> Plan | str:
    """Or why Snakemake fails."""
    with tempfile.TemporaryDirectory() as folder:
        environment = os.environ | {LIST_PLAN: str(listing := Path(folder, "plan.json"))}
        command = [*SNAKEMAKE, *targets, "--summary"]
        done = subprocess.run(command, capture_output=True, text=True, check=False, env=environment)
        if done.returncode:
            _, ours, cause = done.stderr.strip().rpartition("gazecap: ")
            return cause if ours or "Traceback" not in cause else cause.splitlines()[-1]
        rows = (line.split("\t") for line in done.stdout.splitlines()[1:])
        return Plan({row[0]: row[-1] for row in rows}, **json.loads(listing.read_bytes()))
