"""The benchmarks, as rules of this repository's own. Add `-f` to measure again."""

MEASURE = PYTHON.removesuffix(" -P") + " -m benchmarks.{params.module} {input:q}"


rule benchmarks:
    input:
        TRIALS,
        IMAGES,
        MAPS,
        WORD_MAPS,
        MAIN_VECTORS,
        "reports/audit",
    output:
        multiext("reports/benchmarks", ".csv", ".md", ".tex"),
    params:
        module="report",
    threads: CORES
    resources: **needs(12000, 60, CORES, gpu=True)
    shell: MEASURE


rule scaling:
    input:
        TRIALS,
        WORDS,
        IMAGES,
        BOXES,
        CAPTIONS,
    output:
        multiext("reports/scaling", ".csv", ".md", ".tex"),
    params:
        module="scaling",
    resources: **needs(6000, 120)
    shell: MEASURE
