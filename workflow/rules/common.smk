"""Settings, the machine's limits, and the helpers that the rules share."""

import os
import shlex
import sys
from contextlib import contextmanager

from snakemake.utils import min_version

from pipeline.corpora.sheet import read_entries, shard_name
from pipeline.corpora.sources import manifest
from pipeline.errors import GazecapError
from pipeline.flow import machine
from pipeline.flow.guard import take_folder
from pipeline.flow.preflight import require_inputs
from pipeline.settings.load import load_settings

min_version("9.27")


@contextmanager
def plain_errors():
    try:
        yield
    except GazecapError as error:
        print(f"gazecap: {error}", file=sys.stderr, flush=True)
        os._exit(2)  # Snakemake would wrap any exception in a traceback


with plain_errors():
    S = load_settings(overrides=config)
    require_inputs(S)
    if S.corpus == "study":
        ENTRIES = read_entries(S.study.sheet)
        PARTICIPANTS = sorted({entry.participant for entry in ENTRIES})
    else:
        PARTICIPANTS = manifest()["didec"].participants

FOLDS = [str(fold) for fold in range(1, S.folds + 1)] if S.folds else ["main"]
EFFECT_FOLDS = [f"effect{fold}" for fold in range(1, S.effect.folds + 1)]
GPUS = machine.gpus() if S.device == "auto" else max(machine.gpus(), 1) * (S.device != "cpu")
CORES = machine.cores()

# -j8 promises eight cores whatever the machine has. These limits hold unless --resources sets others.
limits = {"cpu": max(CORES, S.training.threads, S.pretraining.threads), "gpu": max(GPUS, 1), "mem_mb": machine.memory_mb()}
for name, limit in limits.items():
    if name not in workflow.global_resources:
        workflow.register_resource(name, limit)

# Without these, glibc returns each large tensor to the system and has to fault it in again, page by page.
ALLOCATOR = "MALLOC_MMAP_THRESHOLD_=268435456 MALLOC_TRIM_THRESHOLD_=536870912 THP_MEM_ALLOC_ENABLE=1"
RUN = f"{ALLOCATOR} {shlex.quote(sys.executable)} -P -m pipeline.flow.run {{input.job:q}} {{log:q}}"


wildcard_constraints:
    fold="|".join(sorted({"main", "pretraining", *FOLDS, *EFFECT_FOLDS})),
    shard=r"[a-z0-9_-]+",
    seed=r"\d+",


def needs(mem_mb=1000, minutes=10, cpu=1, gpu=False):
    return {"mem_mb": mem_mb, "runtime": minutes, "cpu": cpu, "gpu": int(gpu and GPUS > 0)}


def shards(pattern):
    return expand(pattern, shard=map(shard_name, PARTICIPANTS))


def when(condition, files):
    return files if condition else []


def literal(value):
    """A user's path or text, in which braces are not wildcards."""
    if isinstance(value, list):
        return lambda _: [str(item) for item in value]
    return lambda _: [] if value is None else str(value)


def report_files(name):
    return [f"reports/{name}.{kind}" for kind in ("csv", "md", "tex")]


def is_forced(rule, outputs):
    asked = workflow.dag_settings
    if not asked or not workflow.is_main_process:
        return False
    names = {str(name) for name in (*asked.forcerun, *(asked.targets if asked.forcetargets else ()))}
    return asked.forceall or not names.isdisjoint([rule, *outputs])
