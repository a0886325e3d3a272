"""Variants of the settings, ranked on validation data. None of these rules touches the test split."""

from pipeline.settings.variants import ablation_variants, sweep_variants, variant_key

with plain_errors():
    STUDIES = {"sweep": sweep_variants(S), "ablation": ablation_variants(S)}
TRAINING_VARIANTS = {variant_key(v.settings): v.settings for variants in STUDIES.values() for v in variants}
PRETRAININGS = {each.key: each for each in map(pretraining_settings, (*TRAINING_VARIANTS.values(), *AREAS.values()))}


wildcard_constraints:
    key="|".join(TRAINING_VARIANTS),
    start="|".join(PRETRAININGS),


use rule regions as variant_grid with:
    input:
        images=IMAGES,
        recipe=recipe("variant_grid"),
    output:
        features="artifacts/variants/grid_regions.parquet",
        boxes="artifacts/variants/grid_boxes.parquet",
    params:
        settings=S.regions.model_copy(update={"source": "grid"}),
        backbone=GRID_BACKBONE,
    log: "logs/variants/grid_regions.log"


use rule region_weights as variant_weights with:
    input:
        maps=MAPS,
        region_boxes="artifacts/variants/grid_boxes.parquet",
        recipe=recipe("variant_weights"),
    output:
        weights="artifacts/variants/grid_weights.parquet",
    log: "logs/variants/grid_weights.log"


def variant_gaze(wildcards):
    on_grid = TRAINING_VARIANTS[wildcards.key].regions != S.regions
    files = run_inputs(TRAINING_VARIANTS[wildcards.key], S.sweep.model, "artifacts/vision")["gaze"]
    return ["artifacts/variants/grid_weights.parquet" if on_grid and path == REGION_WEIGHTS else path for path in files]


use rule pretrain as variant_pretrain with:
    input:
        **PRETRAINING_TEXT,
        regions=lambda w: when(PRETRAININGS[w.start].pretraining.regions == "images", [COCO_REGIONS, COCO_INDEX]),
        recipe=recipe("variant_pretrain"),
    output:
        checkpoint="artifacts/variants/pretrained/{start}.safetensors",
        curve="artifacts/variants/pretrained/{start}.parquet",
    params:
        settings=lambda w: PRETRAININGS[w.start],
    log: "logs/variants/pretrain-{start}.log"


use rule train as variant_train with:
    input:
        trials=TRIALS,
        text=expand(FOLD_TEXT, fold="main"),
        regions=lambda w: REGIONS if TRAINING_VARIANTS[w.key].regions == S.regions else "artifacts/variants/grid_regions.parquet",
        **training_inputs(lambda w: (TRAINING_VARIANTS[w.key], S.sweep.model)) | {"gaze": variant_gaze},
        recipe=recipe("variant_train"),
    output:
        curve="artifacts/variants/runs/{key}-seed{seed}.parquet",
    params:
        fold="main",
        settings=lambda w: run_settings(TRAINING_VARIANTS[w.key], S.sweep.model),
    log: "logs/variants/train-{key}-seed{seed}.log"


rule rank_variants:
    input:
        curves=lambda w: [
            f"artifacts/variants/runs/{variant_key(variant.settings)}-seed{seed}.parquet"
            for variant in STUDIES[w.study]
            for seed in S.sweep.seeds
        ],
        recipe=recipe("rank_variants"),
    output:
        report=report_files("{study}"),
    wildcard_constraints:
        study="sweep|ablation",
    params:
        call=steps.captioning.reports.variants.rank_variants,
        study="{study}",
        variants=lambda w: [variant.columns for variant in STUDIES[w.study]],
        label=MODEL_LABEL,
    log: "logs/reports/{study}.log"
    resources: **needs()
    shell: RUN
