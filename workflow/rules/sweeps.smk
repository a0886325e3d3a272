"""Variants of the settings, ranked on validation data. None of these rules touches the test split."""

from pipeline.settings.variants import ablation_variants, sweep_variants, variant_key

GRID_REGIONS = "artifacts/variants/grid_regions.parquet"
GRID_BOXES = "artifacts/variants/grid_boxes.parquet"
GRID_WEIGHTS = "artifacts/variants/grid_weights.parquet"
VARIANT_CURVE = "artifacts/variants/runs/{key}-seed{seed}.parquet"
with plain_errors():
    STUDIES = {"sweep": sweep_variants(S), "ablation": ablation_variants(S)}


def training_variants():
    """The settings of each, by its key. Variants that are the same share their runs."""
    by_key = {}
    for variants in STUDIES.values():
        for variant in variants:
            by_key[variant_key(variant.settings)] = variant.settings
    return by_key


def pretrainings():
    """The settings of every pre-training that some run starts from, by their key."""
    starts = [*TRAINING_VARIANTS.values(), *AREAS.values()]
    for fold in EFFECT_FOLDS:
        starts += [pretraining_of_fold("claims", fold), pretraining_of_fold("claims_again", fold)]
    by_key = {}
    for settings in starts:
        pretraining = pretraining_settings(settings)
        by_key[pretraining.key] = pretraining
    return by_key


TRAINING_VARIANTS = training_variants()
PRETRAININGS = pretrainings()


wildcard_constraints:
    key="|".join(TRAINING_VARIANTS),
    start="|".join(PRETRAININGS),


use rule regions as variant_grid with:
    input:
        images=IMAGES,
        recipe=recipe("variant_grid"),
    output:
        features=GRID_REGIONS,
        boxes=GRID_BOXES,
    params:
        settings=S.regions.model_copy(update={"source": "grid"}),
        backbone=GRID_BACKBONE,
    log: "logs/variants/grid_regions.log"


use rule region_weights as variant_weights with:
    input:
        maps=MAPS,
        region_boxes=GRID_BOXES,
        recipe=recipe("variant_weights"),
    output:
        weights=GRID_WEIGHTS,
    log: "logs/variants/grid_weights.log"


def is_on_grid(wildcards):
    """Whether a variant has the grid in place of the project's regions."""
    return TRAINING_VARIANTS[wildcards.key].regions != S.regions


def variant_gaze(wildcards):
    files = gaze_files(TRAINING_VARIANTS[wildcards.key], S.sweep.model, VISION)
    if is_on_grid(wildcards) and files.get("vectors") == REGION_WEIGHTS:
        files["vectors"] = GRID_WEIGHTS
    return files


def pretrains_on_images(wildcards):
    return PRETRAININGS[wildcards.start].pretraining.regions == "images"


def variant_curves(wildcards):
    """The seeds of each variant, one variant after the other."""
    curves = []
    for variant in STUDIES[wildcards.study]:
        curves += expand(VARIANT_CURVE, key=variant_key(variant.settings), seed=S.sweep.seeds)
    return curves


use rule pretrain as variant_pretrain with:
    input:
        **PRETRAINING_TEXT,
        region_array=lambda w: when(pretrains_on_images(w), COCO_REGIONS),
        region_index=lambda w: when(pretrains_on_images(w), COCO_INDEX),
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
        **{name: path.format(fold="main") for name, path in FOLD_TEXT.items()},
        regions=lambda w: GRID_REGIONS if is_on_grid(w) else REGIONS,
        pretrained=lambda w: checkpoint_of(TRAINING_VARIANTS[w.key]),
        **gaze_fields(variant_gaze),
        **prior_fields(lambda w: prior_files(TRAINING_VARIANTS[w.key], S.sweep.model, VISION)),
        recipe=recipe("variant_train"),
    output:
        curve=VARIANT_CURVE,
    params:
        fold="main",
        settings=lambda w: run_settings(TRAINING_VARIANTS[w.key], S.sweep.model),
    log: "logs/variants/train-{key}-seed{seed}.log"


rule rank_variants:
    input:
        curves=variant_curves,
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
