"""Settings, the machine's limits, and the helpers that the rules share."""

import gc
import os
import sys
from contextlib import contextmanager
from functools import cache

from snakemake.utils import min_version

from pipeline.common.errors import GazecapError, describe
from pipeline.common.usage import NO_RECORDINGS
from pipeline.flow.preflight import require_inputs
from pipeline.flow.preloading.starting import forget_servers, preload, start_python, start_r
from pipeline.flow.recipes import Recipes
from pipeline.flow.run import NEW_OBJECTS_BEFORE_COLLECTING
from pipeline.flow.snakemake_internals import as_typed, lift_rate_limit, limit_resources, read_invocation, rule_names
from pipeline.flow.steps import steps
from pipeline.hardware import machine
from pipeline.layout import PARAMS
from pipeline.public.sources import manifest
from pipeline.records.record import FIELD_MARK
from pipeline.settings.load import load_settings
from pipeline.study.shards import shards_of
from pipeline.study.sheet import Inspection, is_scored, require_sheet
from pipeline.study.transcripts import is_draft
from pipeline.versioning.dvc_call import refuse_respelled_ids
from pipeline.versioning.ignoring import ensure_rules
from pipeline.versioning.voices import keep_private, note_raw_files

min_version("9.27")
gc.freeze()  # Snakemake's libraries leave no garbage, and searching them for it takes a tenth of a short run
gc.set_threshold(NEW_OBJECTS_BEFORE_COLLECTING)


@contextmanager
def plain_errors():
    """Ends the run with one line. Snakemake would wrap any other exception in a traceback."""
    try:
        yield
    except (GazecapError, OSError) as error:
        print(f"gazecap: {describe(error)}", file=sys.stderr, flush=True)
        sys.exit(2)


def audio_and_gaze_files(entries):
    for entry in entries:
        yield entry.audio
        yield entry.gaze


def recordings_are_all_absent(entries):
    """They are in a clone, since recordings stay out of Git and DVC."""
    recordings = {entry.audio for entry in entries if entry.audio}
    return bool(recordings) and not any(os.path.exists(path) for path in recordings)


def is_fit_for_training(entry):
    """A model needs a trial's words and its picture. A sheet may give only the picture's size."""
    if entry.wordless:
        return False
    return not entry.size_px or os.path.exists(entry.image_file)


with plain_errors():
    machine.require_unix()
    CALL = read_invocation(workflow)
    forget_servers()
    if CALL.runs_jobs_here:
        start_python(machine.ALLOCATOR)  # first of all, so that it loads while the jobs are planned
    # Before the settings and the sheet are read, since a user may well commit after a mistake in those.
    if workflow.is_main_process:
        ensure_rules()
    refuse_respelled_ids()
    OVERRIDES = as_typed(workflow, config)
    PARAMS_READ = PARAMS.read_bytes() if PARAMS.exists() else None
    S = load_settings(overrides=OVERRIDES)
    config["user"] = S.user
    # A sheet that is not there may be made by a rule of the user's own.
    SHEET = require_sheet(S.study) if S.corpus == "study" and S.study.sheet.exists() else Inspection()
    if workflow.is_main_process and not S.study.bundle:
        note_raw_files(audio_and_gaze_files(SHEET.entries))
        keep_private()

ENTRIES = SHEET.entries
os.environ[NO_RECORDINGS] = "1" if recordings_are_all_absent(ENTRIES) else ""

# A shard is the participants whom one job reads.
if S.corpus == "study":
    SHARD_OF = shards_of({entry.participant for entry in ENTRIES}, S.study.max_jobs)
else:
    SHARD_OF = shards_of(manifest()["didec"].participants, None)
SHARDS = sorted(set(SHARD_OF.values()))

LABEL = S.label.model_copy(update={"drafts": any(is_draft(entry.transcript_file) for entry in ENTRIES)})
MODEL_LABEL = LABEL.model_copy(update={"prior": bool(S.prior.model)})
HAS_WORDS = not ENTRIES or not all(entry.wordless for entry in ENTRIES)
CAN_TRAIN = all(is_fit_for_training(entry) for entry in ENTRIES)
SCORED = is_scored(ENTRIES, S.responses.score)
HAS_BOXES = S.corpus == "didec" or S.study.boxes is not None
HAS_BASELINE = "no-gaze" in S.all_models and len(S.all_models) > 1

RECIPES = Recipes(rules, CALL.worker)
RULES_BEFORE = rule_names(workflow)
FOLDS = [str(fold) for fold in range(1, S.folds + 1)] if S.folds else ["main"]
EFFECT_FOLDS = [f"effect{fold}" for fold in range(1, S.effect.folds + 1)]

# Only a cluster is asked for GPUs. On one machine, jobs share out among themselves those that PyTorch can use.
ASKS_FOR_GPUS = not CALL.local and (S.device == "cuda" or (S.device == "auto" and machine.nvidia_cards() > 0))
# The login node's cores say nothing about a cluster's other nodes.
CLUSTER_CORES = 8
CORES = machine.cores() if CALL.local else CLUSTER_CORES
limit_resources(workflow, CALL.limits)
if CALL.local and not CALL.limits_rate:
    lift_rate_limit(workflow)

# By a variable, or Snakemake would take python3.11 in place of python for changed code.
os.environ["GAZECAP_PYTHON"] = sys.executable
PYTHON = " ".join(f"{name}={size}" for name, size in machine.ALLOCATOR.items()) + ' "$GAZECAP_PYTHON" -P'
RUN = PYTHON + " -m pipeline.flow.preloading.job {input.recipe:q} {log:q} {rule} {resources.cpu}"


wildcard_constraints:
    fold="|".join(sorted({"main", "pretraining", *FOLDS, *EFFECT_FOLDS})),
    shard=r"[a-z0-9_-]+",
    seed=r"\d+",


def needs(mem_mb=1000, minutes=10, cpu=1, gpu=False):
    """A rule's resources."""
    gpus = 1 if gpu and ASKS_FOR_GPUS else 0
    return {"mem_mb": mem_mb, "runtime": minutes, "cpu": cpu, "gpu": gpus}


def shards(pattern):
    return expand(pattern, shard=SHARDS)


def when(condition, files):
    """The files, or else Snakemake's way to say "no file"."""
    return files if condition else []


def fields(argument, **files):
    """Files that belong together, each by its name. The rule's function gets them as one NamedTuple."""
    return {f"{argument}{FIELD_MARK}{name}": path for name, path in files.items()}


def fields_by_job(argument, names, files_of_job):
    """The same for files that differ between a rule's jobs. `files_of_job(wildcards)` has those of one job, by name."""

    def file_called(name):
        return lambda wildcards: files_of_job(wildcards).get(name, [])

    return fields(argument, **{name: file_called(name) for name in names})


def literal(setting):
    """A user's path or text, in which braces are not wildcards. Snakemake leaves alone what a function returns."""

    def as_written(_wildcards):
        if setting is None:
            return []
        if isinstance(setting, list):
            return [str(element) for element in setting]
        return str(setting)

    return as_written


# What reports/index.html shows, in the order of the rules, and whether each needs training.
# reports/study.html has those that train nothing.
SHOWN = {}
# The files that those pages link, each with the words of its link.
EXPORTS = {}
# A study's reports that its settings do not ask for, such as the contrasts' once the last has been removed.
UNWANTED = set()


def figure_files(name, show=False, trains=True):
    """A figure's outputs. With `show`, the pages have it."""
    picture = f"reports/{name}.png"
    if show:
        SHOWN[picture] = trains
    return [report(picture, category="Figures"), f"reports/{name}.pdf", f"reports/{name}.svg"]


def report_files(name, show=False, trains=True):
    """A summary table's outputs. With `show`, the pages have it."""
    for_the_pages = f"reports/_tables/{name}.json"
    if show:
        SHOWN[for_the_pages] = trains
    table = report(f"reports/{name}.csv", category="Tables")
    return [table, f"reports/{name}.md", f"reports/{name}.tex", for_the_pages]


def export(name, content, show=True):
    """A file of single rows, which the pages link with these words."""
    path = f"reports/{name}"
    if show:
        EXPORTS[path] = content
    else:
        UNWANTED.add(path)
    return path


@cache
def outputs_of_users_rules():
    """The user's rules stand below ours, so this is known only when planning starts."""
    patterns = []
    for name in rule_names(workflow) - PACKAGED_RULES:
        patterns += [os.path.normpath(pattern) for pattern in getattr(rules, name).output]
    return patterns


def is_made_by_users_rule(path):
    path = os.path.normpath(path)
    for pattern in outputs_of_users_rules():
        # For each wildcard, glob_wildcards gives a list of its values, which is empty if the path does not fit.
        if pattern == path or any(glob_wildcards(pattern, [path])):
            return True
    return False


def made_by_you(paths):
    """The raw files that a job waits for. Its record watches the others, which may well be missing."""

    def awaited(wildcards):
        paths_of_job = paths(wildcards) if callable(paths) else paths
        return [str(path) for path in paths_of_job if path and is_made_by_users_rule(path)]

    return awaited


@cache
def check_project():
    """It runs once, when the first job is planned."""
    require_inputs(S, is_made_by_users_rule)
    if not CALL.worker:
        for note in SHEET.notes:
            print(f"gazecap: {note}", file=sys.stderr)


def recipe(rule):
    """The input that tells Snakemake whether a job of this rule has to run."""

    def file(wildcards):
        with plain_errors():
            check_project()
            path, is_stale = RECIPES.file(rule, wildcards)
        if is_stale:
            return path
        return ancient(path)  # the recipe of a finished job may be younger than its outputs

    return file
