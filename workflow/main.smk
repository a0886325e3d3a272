"""gazecap's workflow. A rule names one function in `params.call`; its inputs, outputs and other params are that
function's arguments. Its input `recipe` tells Snakemake of changes that dates do not show: see flow/recipes.py."""

import atexit
import json
import logging
from dataclasses import asdict
from pathlib import Path

from snakemake_logger_plugin_gazecap import LogHandler

from pipeline.common.files import write_json
from pipeline.flow import guard
from pipeline.flow.calling import LIST_PLAN
from pipeline.flow.console import Console
from pipeline.flow.costs import costs
from pipeline.flow.job_log import HAS_CONSOLE
from pipeline.flow.run import FORCED
from pipeline.flow.snakemake_internals import add_handler, add_idle_handler, output_patterns


include: "rules/common.smk"


# Outputs stay in place when their job starts, so that it can keep them if all that it reads is as it was.
outputflags:
    update,


if S.study.bundle:

    include: "rules/bundle.smk"

else:

    include: "rules/corpus.smk"
    include: "rules/alignment.smk"


include: "rules/text.smk"
include: "rules/vision.smk"
include: "rules/prior.smk"
include: "rules/models.smk"
include: "rules/effect.smk"
include: "rules/sweeps.smk"
include: "rules/analysis.smk"
include: "rules/reports.smk"
include: "rules/claims.smk"
include: "rules/audit.smk"
include: "rules/targets.smk"
include: "rules/stages.smk"


# The user's own rules, which follow, must not inherit that. The directive needs a flag, and this one checks nothing.
outputflags:
    ensure,


PACKAGED_RULES = rule_names(workflow) - RULES_BEFORE
logging.raiseExceptions = False  # on a full disk, the log's own failure would bury the message


def raw_files_of_study():
    """The sample sheet and the files that it names, but no recording."""
    if not ENTRIES:
        return []
    named = set()
    for entry in ENTRIES:
        files = (entry.gaze, entry.image_file, entry.transcript_file, entry.words_file)
        named.update(name for name in files if name)
    return [str(S.study.sheet), *named]


def list_plan(path):
    plan = asdict(RECIPES.plan(CALL.targets))
    plan["raw"] = raw_files_of_study()
    plan["patterns"] = output_patterns(workflow, PACKAGED_RULES)
    write_json(path, plan)


if not CALL.worker:
    os.environ[FORCED] = json.dumps(CALL.forced)
    os.environ[HAS_CONSOLE] = ""
    # Snakemake has no handler for the end of a call that runs no job.
    atexit.register(RECIPES.remember_checksums)
    atexit.register(gc.freeze)  # or the exit would search all objects for garbage once more
    if LIST_PLAN in os.environ:
        atexit.register(list_plan, Path(os.environ[LIST_PLAN]))
    if LogHandler.in_use and CALL.local and not CALL.touch:
        os.environ[HAS_CONSOLE] = "1"
        console = Console(PACKAGED_RULES, costs(S, len(ENTRIES)), RECIPES.due, CALL.limits["cpu"], CALL.targets)
        console.notice_ctrl_c()
        LogHandler.in_use.console = console


@plain_errors()
def before_the_jobs():
    from pipeline.migration.project import migrate_old_stages

    global folder_lock  # the lock lasts only as long as something refers to it
    folder_lock = guard.take_folder()
    if CALL.touch:
        RECIPES.refuse_touch()
    due_here = set(RECIPES.due()) if CALL.runs_jobs_here else set()
    if due_here & RULES_WITH_R:
        start_r()
    if due_here & TRAINING_RULES:
        preload("torch")
    migrate_old_stages()
    RECIPES.remember_checksums()
    RECIPES.forget_unused()
    guard.remove_reports(UNWANTED, RECIPES.planned_records())
    if SHARDS:
        gaze_jobs = set(GAZE_JOB_OF.values())
        jobs_by_folder = {Path(output).parent.name: gaze_jobs for output in rules.windows.output}
        guard.remove_departed([*SHARDS, SHARED], jobs_by_folder)


def settings_have_changed():
    """An edit to a comment in params.yaml, or to its layout, is no change."""
    if PARAMS.read_bytes() == PARAMS_READ:
        return False
    return load_settings(overrides=OVERRIDES).model_dump_json() != S.model_dump_json()


@plain_errors()
def after_the_jobs():
    if settings_have_changed():
        raise GazecapError(f"{PARAMS} changed during this run, so its results are out of date; run the same command again")
    if CALL.whole and not CALL.touch:
        RECIPES.require_all_fresh()


@plain_errors()
def after_a_run_without_jobs():
    if guard.left_over(UNWANTED, RECIPES.planned_records()) and not guard.is_busy():
        with guard.take_folder():
            guard.remove_reports(UNWANTED, RECIPES.planned_records())


add_idle_handler(workflow, after_a_run_without_jobs)
add_handler(workflow, "onstart", before_the_jobs)
add_handler(workflow, "onsuccess", after_the_jobs)
