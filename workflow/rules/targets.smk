"""What the corpus and the settings allow, and the page that shows it all."""


def if_asked_for(page, *targets):
    """A page links to the others that exist. It waits for those that this run builds."""
    return when(not {"all", "reports", page, *targets}.isdisjoint(CALL.targets or ["all"]), [page])


AUDIT_IF_ASKED_FOR = if_asked_for("reports/audit", "audit", "audit_pages", "study")


rule index:
    input:
        shown=list(SHOWN),
        exports=list(EXPORTS),
        raw=[*AUDIT_IF_ASKED_FOR, *if_asked_for("reports/gallery.html", "gallery")],
        recipe=recipe("index"),
    output:
        page="reports/index.html",
    params:
        call=steps.writing.pages.write_index,
        contents=literal(list(EXPORTS.values())),
        trains=True,
        label=LABEL,
    log: "logs/reports/index.log"
    resources: **needs()
    shell: RUN


use rule index as study_index with:
    input:
        shown=[name for name, trains in SHOWN.items() if not trains],
        exports=list(EXPORTS),
        raw=AUDIT_IF_ASKED_FOR,
        recipe=recipe("study_index"),
    output:
        page="reports/study.html",
    params:
        trains=False,
    log: "logs/reports/study.log"


SUMMARIES = "trials selection contrasts clusters window_means area_means eye_voice naming".split()


rule study_metrics:
    input:
        summaries=[f"reports/{name}.csv" for name in SUMMARIES if f"reports/_tables/{name}.json" in SHOWN],
        recipe=recipe("study_metrics"),
    output:
        metrics="reports/study.json",
    params:
        call=steps.analysis.reports.study_metrics.write_study_metrics,
        by=literal(ANALYSIS.by),
    log: "logs/reports/study_metrics.log"
    resources: **needs()
    shell: RUN


rule study:
    localrule: True
    input:
        "reports/study.html",
        "reports/audit",


EVERYTHING = [*(["reports/index.html", "reports/gallery.html"] if CAN_TRAIN else ["reports/study.html"]), "reports/audit"]


# Snakemake's report fails on a file that is missing, so there the default is whatever has been built.
rule reports:
    localrule: True
    input:
        list(filter(os.path.exists, SHOWN)) if CALL.report else EVERYTHING,


rule data:
    localrule: True
    input:
        WORD_GAZE,
        expand(VECTORS, fold={"main", *FOLDS}),


rule sweep:
    localrule: True
    input:
        "reports/sweep.csv",


rule audit:
    localrule: True
    input:
        "reports/audit",
