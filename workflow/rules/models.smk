"""Pre-training, training and scoring."""

import re

from pipeline.settings.kinds import CONTROLS, run_name
from pipeline.settings.variants import pretraining_arguments, training_arguments

PRETRAINED = "artifacts/models/main/pretrained.safetensors"
PRETRAINING_TEXT = {
    name: path.format(fold="pretraining")
    for name, path in {"allowed": ALLOWED, "vocabulary": VOCABULARY, "vectors": VECTORS}.items()
}
RUN_FOLDER = "artifacts/{area}/{fold}/{model}/seed{seed}"
SCORES = expand("artifacts/models/{fold}/scores.parquet", fold=FOLDS)
CONTROL_SCORES = expand("artifacts/controls/{fold}/scores.parquet", fold=FOLDS)
CONTROL_RUNS = [run_name(S.control_model, control) for control in ("other-speaker", "timing-only", "next-word")]
MODEL_SCALE = max(S.model.hidden / 1024, 0.25)
# Weights, gradients, Adam's moments and the best checkpoints: 8 GB at the paper's size.
TRAINING_MB = round(2000 + 10000 * MODEL_SCALE**2)


wildcard_constraints:
    model="|".join(re.escape(run_name(model, control)) for model in S.kinds for control in CONTROLS),


def gaze_inputs(run, folder="artifacts/vision"):
    vectors = {"masked": "masked", "regions": "region_weights"}.get(S.run(run)[0].gaze)
    return when(vectors, [f"{folder}/{name}.parquet" for name in (vectors, "word_maps", "image_maps")])


def weights_input(run, settings=S, folder="artifacts/vision"):
    return when(S.run(run)[0].gaze == "masked" and settings.simulates_gaze, f"{folder}/region_weights.parquet")


def training_params(settings_and_run):
    """`settings_and_run` is a function of the wildcards."""
    names = training_arguments(S, "no-gaze")
    return {name: lambda w, name=name: training_arguments(*settings_and_run(w))[name] for name in names}


def training_needs(fitting, minutes):
    return needs(TRAINING_MB, round(minutes * MODEL_SCALE), fitting.threads, gpu=True)


def run_files(name, area, models, folds):
    return expand(f"{RUN_FOLDER}/{name}", area=area, model=models, fold=folds, seed=S.seeds)


CURVES = run_files("curve.parquet", "models", S.all_models, FOLDS)


rule pretrain:
    input:
        **PRETRAINING_TEXT,
        region_array=when(S.pretraining.regions == "images", COCO_REGIONS),
        region_index=when(S.pretraining.regions == "images", COCO_INDEX),
        recipe=recipe("pretrain"),
    output:
        checkpoint=PRETRAINED,
        curve="artifacts/models/main/pretraining_curve.parquet",
    params:
        call=steps.captioning.pretraining.pretrain,
        **pretraining_arguments(S),
    log: "logs/pretrain.log"
    priority: 3
    threads: slots(TRAINING_MB, S.pretraining.threads)
    resources: **training_needs(S.pretraining, 2880)
    shell: RUN


rule train:
    input:
        trials=TRIALS,
        text=FOLD_TEXT,
        regions=REGIONS,
        pretrained=when(S.pretraining.regions != "none", PRETRAINED),
        gaze=lambda w: gaze_inputs(w.model),
        region_weights=lambda w: weights_input(w.model),
        recipe=recipe("train"),
    output:
        curve=RUN_FOLDER + "/curve.parquet",
        hypotheses=RUN_FOLDER + "/hypotheses.parquet",
        by_ssd=RUN_FOLDER + "/by_ssd.safetensors",
        by_cider=RUN_FOLDER + "/by_cider.safetensors",
    wildcard_constraints:
        area="models|controls",
    params:
        call=steps.captioning.steps.train,
        seed=lambda w: int(w.seed),
        fold="{fold}",
        **training_params(lambda w: (S, w.model)),
    log: "logs/train/{area}-{fold}-{model}-seed{seed}.log"
    threads: slots(TRAINING_MB, S.training.threads)
    resources: **training_needs(S.training, 480)
    shell: RUN


rule score:
    input:
        trials=TRIALS,
        splits=SPLITS,
        vocabulary=VOCABULARY,
        vectors=VECTORS,
        hypotheses=lambda w: run_files("hypotheses.parquet", w.area, S.all_models if w.area == "models" else CONTROL_RUNS, w.fold),
        regions=lambda w: when(w.area == "models", REGIONS),
        own_captions=lambda w: when(w.area == "models", list(map(str, S.own_captions.values()))),
        recipe=recipe("score"),
    output:
        scores="artifacts/{area,models|controls}/{fold}/scores.parquet",
    params:
        call=steps.captioning.scores.score_runs,
        fold="{fold}",
        scoring=S.scoring,
        neighbours=S.neighbours,
        own_names=lambda w: when(w.area == "models", list(S.own_captions)),
    log: "logs/score/{area}-{fold}.log"
    threads: slots()
    resources: **needs(2000)
    shell: RUN
