"""gazecap's workflow. A rule names one function in `params.call`; its inputs, outputs and other params
are that function's arguments. pipeline/flow/plan.py decides what is stale."""

from pipeline.flow.plan import Plan


include: "rules/common.smk"


inputflags:
    ancient,


# Outputs stay in place, so that a job whose inputs come out byte-identical can keep them.
outputflags:
    update,


include: "rules/corpus.smk"
include: "rules/alignment.smk"
include: "rules/text.smk"
include: "rules/vision.smk"
include: "rules/models.smk"
include: "rules/effect.smk"
include: "rules/sweeps.smk"
include: "rules/reports.smk"
include: "rules/benchmarks.smk"
include: "rules/targets.smk"


# Snakemake copies what `update` keeps, which is wrong for folders and for very large files.
workflow.set_default_output_flags()


include: "rules/bulky.smk"


workflow.set_default_input_flags()
plan = Plan(list(workflow.rules), is_forced)


# A failed job reports this for each output that it had not made before, which buries the cause.
logger.addFilter(lambda record: not str(record.msg).startswith("Cannot restore"))


onstart:
    with plain_errors():
        globals()["folder_lock"] = take_folder()
    plan.forget_old_jobs()
    if workflow.local_exec:
        # Snakemake's rate limit adds a timer for every finished job. Dozens of them cost a quarter of a core.
        workflow.scheduler.job_rate_limiter = None


onsuccess:
    with plain_errors():
        plan.require_all_run(workflow.dag)
