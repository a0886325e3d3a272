"""What the corpus and the settings allow, and the page that shows it all."""

HAS_BASELINE = "no-gaze" in S.all_models and len(S.all_models) > 1
# The test of gaze trains eight models a fold, so it is shown only beside the model that it was made for.
TESTS_GAZE = "gaze-regions" in S.all_models and (S.corpus == "didec" or len({e.image for e in ENTRIES}) >= 2 * S.effect.folds)
TIMED = ["time_course.png", "areas.md", "eye_voice.md", "eye_voice_conditions.md", "eye_voice.png"]
UNTRAINED = [
    "reports/trials.md",
    *when(HAS_BOXES and SAMPLES, [f"reports/{name}" for name in TIMED]),
    *when(HAS_BOXES, ["reports/naming.png", "reports/naming.md"]),
]
SHOWN = [
    *when(TESTS_GAZE, ["reports/gaze_effect.png", "reports/gaze_effect.md", "reports/gaze_effect_runs.md"]),
    *UNTRAINED,
    "reports/table2.md",
    "reports/table2.png",
    "reports/curves.png",
    *when(HAS_BASELINE, ["reports/significance.md"]),
    *when(HAS_BASELINE and S.control_model in S.all_models, ["reports/controls.md"]),
    *when(HAS_BOXES, ["reports/table1.md"]),
    *when("gaze-2seq" in S.all_models, ["reports/table3.md"]),
    "reports/ssd_pair.png",
    "reports/table4.md",
    "reports/table5.md",
    "reports/analysis.md",
    *when(S.corpus == "didec" and COMPUTED, ["reports/alignments.md"]),
    *when(S.corpus == "didec", ["reports/green.md", "reports/green_references.png", "reports/green_systems.md"]),
]


rule index:
    input:
        shown=SHOWN,
        recipe=recipe("index"),
    output:
        page="reports/index.html",
    params:
        call=steps.reporting.pages.write_index,
        trains=True,
        label=LABEL,
    log: "logs/reports/index.log"
    resources: **needs()
    shell: RUN


use rule index as study_index with:
    input:
        shown=UNTRAINED,
        recipe=recipe("study_index"),
    output:
        page="reports/study.html",
    params:
        trains=False,
    log: "logs/reports/study.log"


rule study:
    localrule: True
    input:
        "reports/study.html",
        "reports/words.csv",
        "reports/word_gaze.csv",
        "reports/audit",


rule reports:
    localrule: True
    input:
        "reports/index.html",
        "reports/gallery.html",
        "reports/words.csv",
        "reports/word_gaze.csv",
        "reports/audit",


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
