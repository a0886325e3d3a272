"""Speed against the baselines, and at ten times the corpus's size."""


rule benchmarks:
    input:
        trials=TRIALS,
        images=IMAGES,
        maps=MAPS,
        word_maps=WORD_MAPS,
        vectors=MAIN_VECTORS,
        audit="reports/audit",
        recipe=recipe("benchmarks"),
    output:
        report=report_files("benchmarks"),
    params:
        call=steps.benchmarks.report.write_benchmarks,
        backbone=S.backbone,
        device=S.device,
    log: "logs/reports/benchmarks.log"
    threads: CORES
    resources: **needs(12000, 60, CORES, gpu=True)
    shell: RUN


rule scaling:
    input:
        trials=TRIALS,
        words=WORDS,
        images=IMAGES,
        boxes=BOXES,
        captions=CAPTIONS,
        recipe=recipe("scaling"),
    output:
        report=report_files("scaling"),
    params:
        call=steps.benchmarks.scaling.write_scaling,
    log: "logs/reports/scaling.log"
    resources: **needs(6000, 120)
    shell: RUN
