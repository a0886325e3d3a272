"""Settings are in params.yaml. `snakemake --list` names the rules; add your own below."""

from pipeline.layout import SNAKEFILE


include: str(SNAKEFILE)


rule all:
    default_target: True
    localrule: True
    input:
        rules.reports.input,


include: "benchmarks/rules.smk"
