"""The paper's tables, and the other reports on models and metrics."""

from pipeline.settings.differences import differences


rule table1:
    input:
        trials=TRIALS,
        word_gaze=WORD_GAZE,
        vectors=MAIN_VECTORS,
        recipe=recipe("table1"),
    output:
        report=report_files("table1", HAS_BOXES),
        images="reports/table1_images.csv",
    params:
        call=steps.paper.table1.write_table1,
        seed=S.statistics.seed,
        permutations=S.statistics.permutations,
        label=LABEL,
    log: "logs/reports/table1.log"
    resources: **needs(2000)
    shell: RUN


rule table2:
    input:
        scores=SCORES,
        curves=CURVES,
        recipe=recipe("table2"),
    output:
        report=report_files("table2", True),
        details=["reports/table2_seeds.csv", "reports/table2.json", "reports/curves.csv", "reports/captions.js"],
    params:
        call=steps.paper.table2.write_table2,
        label=MODEL_LABEL,
        differences=literal(differences(S)),
        pretrained=S.pretraining.regions != "none",
        kinds=[S.kinds[name] for name in S.all_models],
    log: "logs/reports/table2.log"
    resources: **needs()
    shell: RUN


rule table2_plot:
    input:
        scores=SCORES,
        recipe=recipe("table2_plot"),
    output:
        picture=figure_files("table2", True),
    params:
        call=steps.paper.plots.draw_table2,
        **RESAMPLING | {"label": MODEL_LABEL},
    log: "logs/reports/table2_plot.log"
    resources: **needs()
    shell: RUN


rule curves_plot:
    input:
        curves=CURVES,
        recipe=recipe("curves_plot"),
    output:
        picture=figure_files("curves", True),
    params:
        call=steps.paper.plots.draw_curves,
        label=MODEL_LABEL,
    log: "logs/reports/curves_plot.log"
    resources: **needs()
    shell: RUN


rule significance:
    input:
        scores=SCORES,
        recipe=recipe("significance"),
    output:
        report=report_files("significance", HAS_BASELINE),
    params:
        call=steps.captioning.reports.comparisons.write_significance,
        **RESAMPLING | {"label": MODEL_LABEL},
    log: "logs/reports/significance.log"
    resources: **needs()
    shell: RUN


rule controls:
    input:
        scores=SCORES + CONTROL_SCORES,
        recipe=recipe("controls"),
    output:
        report=report_files("controls", HAS_BASELINE and S.control_model in S.all_models),
    params:
        call=steps.captioning.reports.comparisons.write_controls,
        model=S.control_model,
        filled=S.fills_gaps,
        **RESAMPLING | {"label": MODEL_LABEL},
    log: "logs/reports/controls.log"
    resources: **needs()
    shell: RUN


rule table3:
    input:
        trials=TRIALS,
        vectors=VECTORS.format(fold=FOLDS[0]),
        hypotheses=run_files("hypotheses.parquet", "models", "gaze-2seq", FOLDS)[0],
        recipe=recipe("table3"),
    output:
        report=report_files("table3", "gaze-2seq" in S.all_models),
    params:
        call=steps.paper.table3.write_table3,
        label=MODEL_LABEL,
    log: "logs/reports/table3.log"
    resources: **needs()
    shell: RUN


rule ssd_pair:
    input:
        trials=TRIALS,
        vectors=MAIN_VECTORS,
        recipe=recipe("ssd_pair"),
    output:
        picture=figure_files("ssd_pair", True),
    params:
        call=steps.paper.table3.draw_ssd,
        pair=lambda _: S.ssd_pair,
        label=LABEL,
    log: "logs/reports/ssd_pair.log"
    resources: **needs()
    shell: RUN


report_files("table4", True)
report_files("table5", True)


rule split_table:
    input:
        trials=TRIALS,
        recipe=recipe("split_table"),
    output:
        report=report_files("table{number}"),
    wildcard_constraints:
        number="4|5",
    params:
        call=steps.paper.splits.write_split_table,
        number="{number}",
        label=LABEL,
    log: "logs/reports/table{number}.log"
    resources: **needs()
    shell: RUN


rule analysis:
    input:
        scores=SCORES,
        table1_images=when(HAS_BOXES, "reports/table1_images.csv"),
        recipe=recipe("analysis"),
    output:
        report=report_files("analysis", True),
    params:
        call=steps.paper.captions.write_analysis,
        label=MODEL_LABEL,
    log: "logs/reports/analysis.log"
    resources: **needs()
    shell: RUN


rule gallery:
    input:
        scores=SCORES,
        trials=TRIALS,
        images=IMAGES,
        maps=MAPS,
        word_maps=WORD_MAPS,
        recipe=recipe("gallery"),
    output:
        page="reports/gallery.html",
    params:
        call=steps.captioning.reports.gallery.write_gallery,
        by_speaker=[*(name for name in S.all_models if S.kinds[name].sequential), *S.own_captions],
        label=MODEL_LABEL,
    log: "logs/reports/gallery.log"
    resources: **needs()
    shell: RUN


if S.corpus == "didec" and COMPUTED:

    rule compare_alignments:
        input:
            words=WORDS,
            imported=IMPORTED_WORDS,
            recipe=recipe("compare_alignments"),
        output:
            report=report_files("alignments", True),
            by_trial="reports/alignments_by_trial.csv",
        params:
            call=steps.paper.alignments.compare_alignments,
            label=LABEL,
        log: "logs/reports/alignments.log"
        resources: **needs()
        shell: RUN


rule green:
    input:
        receipts=expand("artifacts/judgments/sources/{name}.json", name=["pascal-labels", "pascal-references", "votes", "flickr8k"]),
        vectors=literal(S.green.vectors),
        recipe=recipe("green"),
    output:
        report=report_files("green", S.corpus == "didec"),
        curve_report=report_files("green_references"),
        systems_report=report_files("green_systems", S.corpus == "didec"),
        picture=figure_files("green_references", S.corpus == "didec"),
    params:
        call=steps.metrics.green_study.write_green,
        weights=list(S.scoring.green_weights),
        draws=S.green.draws,
        seed=S.statistics.seed,
    log: "logs/reports/green.log"
    resources: **needs(12000 if S.green.vectors else 2000, 30)
    shell: RUN
