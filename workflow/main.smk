"""gazecap's workflow. A rule names one function in `params.call`; its inputs, outputs and other params are that
function's arguments. Its input `recipe` tells Snakemake of changes that dates do not show: see flow/recipes.py."""

import logging
import sys
from pathlib import Path

from pipeline.hardware.machine import WINDOWS_ADVICE

if sys.platform == "win32":
    sys.exit(f"gazecap: {WINDOWS_ADVICE}")

from pipeline.flow import guard
from pipeline.flow.console import Console, plain_failures
from pipeline.flow.costs import costs


include: "rules/common.smk"


# Outputs stay in place when their job starts, so that it can keep them if all that it reads is as it was.
outputflags:
    update,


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


# A cluster's other nodes may have no network.
localrules:
    fetch,


# The user's own rules, which follow, must not inherit that. The directive needs a flag, and this one checks nothing.
outputflags:
    ensure,


PACKAGED_RULES = {rule.name for rule in workflow.rules} - RULES_BEFORE

logger.addFilter(plain_failures)
logging.raiseExceptions = False  # on a full disk, the log's own failure would bury the message

if not CALL.worker:
    with plain_errors():
        guard.clear_dead_locks()
    at_exit(RECIPES.remember_checksums)
    os.environ["GAZECAP_CONSOLE"] = "1" * CALL.plain_console  # which then prints the jobs' warnings and errors
    if LIST_PLAN in os.environ:
        at_exit(lambda: RECIPES.write_plan(Path(os.environ[LIST_PLAN]), CALL.targets))

if CALL.plain_console:
    console = Console(PACKAGED_RULES, costs(S, len(ENTRIES)), RECIPES.due, CALL.limits["cpu"], CALL.targets)
    for handler in logger.handlers:
        if not isinstance(handler, logging.FileHandler):
            handler.addFilter(console)
    at_exit(console.close)


@plain_errors()
def before_the_jobs():
    globals()["folder_lock"] = guard.take_folder()
    if CALL.touch:
        RECIPES.refuse_touch()
    RECIPES.remember_checksums()
    RECIPES.forget_unused()
    guard.remove_reports(UNWANTED, RECIPES.planned_records())
    if SHARDS:
        folders = [Path(output).parent.name for output in rules.windows.output]
        guard.remove_departed([*SHARDS, SHARED], dict.fromkeys(folders, set(GAZE_JOB_OF.values())))


@plain_errors()
def after_the_jobs():
    if PARAMS.read_bytes() != PARAMS_READ and load_settings(overrides=OVERRIDES).model_dump_json() != S.model_dump_json():
        raise GazecapError(f"{PARAMS} changed during this run, so its results are out of date; run the same command again")
    if CALL.whole and not CALL.touch:
        RECIPES.require_all_fresh()


add_handler(workflow, "onstart", before_the_jobs)
add_handler(workflow, "onsuccess", after_the_jobs)
