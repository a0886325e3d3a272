"""The test of whether gaze helps, and the two checks of that test."""

from pipeline.settings.kinds import ROLES

PLANTED = "artifacts/effect/planted"
HELD_OUT = "artifacts/effect/{source}/{fold}/{model}.parquet"


def gaze_folder(wildcards):
    return PLANTED if wildcards.source == "planted" else "artifacts/vision"


def held_out_scores(wildcards):
    source = "planted" if wildcards.check == "_planted" else "recorded"
    runs = [run_name(model, control) for model in S.effect.models for control in ROLES[wildcards.check == "_shuffled"]]
    return [
        *expand(HELD_OUT, source="recorded", fold=EFFECT_FOLDS, model="no-gaze"),
        *expand(HELD_OUT, source=source, fold=EFFECT_FOLDS, model=runs),
    ]


use rule train as train_held_out with:
    input:
        trials=TRIALS,
        text=FOLD_TEXT,
        regions=REGIONS,
        pretrained=when(S.pretraining.regions != "none", PRETRAINED),
        gaze=lambda w: gaze_inputs(w.model, gaze_folder(w)),
        region_weights=lambda w: weights_input(w.model, S, gaze_folder(w)),
        recipe=recipe("train_held_out"),
    output:
        scores=HELD_OUT,
    wildcard_constraints:
        source="recorded|planted",
    params:
        call=steps.captioning.steps.train_and_hold_out,
        seed=lambda w: S.effect.seed + EFFECT_FOLDS.index(w.fold) + 1,
    log: "logs/train/{source}-{fold}-{model}.log"


rule gaze_effect:
    input:
        scores=held_out_scores,
        recipe=recipe("gaze_effect"),
    output:
        report=report_files("gaze_effect{check}"),
        picture=figure_files("gaze_effect{check}"),
    wildcard_constraints:
        check="|_planted|_shuffled",
    params:
        call=steps.reporting.gaze_effect.write_gaze_effect,
        models=S.effect.models,
        shuffled=lambda w: w.check == "_shuffled",
        label=lambda w: LABEL.model_copy(update={"check": w.check[1:]}),
    log: "logs/reports/gaze_effect{check}.log"
    threads: slots()
    resources: **needs()
    shell: RUN


rule plant_gaze:
    input:
        trials=TRIALS,
        boxes=BOXES,
        recipe=recipe("plant_gaze"),
    output:
        word_gaze=f"{PLANTED}/word_gaze.parquet",
    params:
        call=steps.gaze.planted.plant_gaze,
        language=S.language,
    log: "logs/planted/word_gaze.log"
    threads: slots()
    resources: **needs(2000)
    shell: RUN


use rule saliency as planted_saliency with:
    input:
        word_gaze=f"{PLANTED}/word_gaze.parquet",
        images=IMAGES,
        boxes=BOXES,
        recipe=recipe("planted_saliency"),
    output:
        maps=f"{PLANTED}/maps.parquet",
        word_maps=f"{PLANTED}/word_maps.parquet",
        image_maps=f"{PLANTED}/image_maps.parquet",
    log: "logs/planted/saliency.log"


use rule masked_features as planted_features with:
    input:
        images=IMAGES,
        maps=f"{PLANTED}/maps.parquet",
        recipe=recipe("planted_features"),
    output:
        features=f"{PLANTED}/masked.parquet",
    log: "logs/planted/masked_features.log"


use rule region_weights as planted_weights with:
    input:
        maps=f"{PLANTED}/maps.parquet",
        region_boxes=REGION_BOXES,
        recipe=recipe("planted_weights"),
    output:
        weights=f"{PLANTED}/region_weights.parquet",
    log: "logs/planted/region_weights.log"
