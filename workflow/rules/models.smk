"""Pre-training, training and scoring."""

import re

from pipeline.settings.kinds import CONTROLS, KINDS, run_name
from pipeline.settings.variants import pretraining_settings, reseeded, run_settings, under_protocol, without_pretraining

PRETRAINED = "artifacts/models/main/pretrained.safetensors"
PRETRAINING_TEXT = {
    name: path.format(fold="pretraining")
    for name, path in {"allowed": ALLOWED, "vocabulary": VOCABULARY, "vectors": VECTORS}.items()
}
RUN_FOLDER = "artifacts/{area}/{fold}/{model}/seed{seed}"
SCORES = expand("artifacts/models/{fold}/scores.parquet", fold=FOLDS)
CONTROL_SCORES = expand("artifacts/controls/{fold}/scores.parquet", fold=FOLDS)
CONTROL_RUNS = [run_name(S.control_model, control) for control in ("other-speaker", "timing-only", "next-word")]
# Table 2 again from other pre-trainings, which are those of the test of gaze's later folds.
AGAIN = {f"again{step}": reseeded(S, step) for step in range(1, S.effect.folds)}
with plain_errors():
    AREAS = {"models": S, "controls": S, "claims": under_protocol(S), **AGAIN}
    AREAS["untrained"] = without_pretraining(AREAS["claims"])
MODEL_SCALE = max(S.model.hidden / 1024, 0.25)
# Weights, gradients, Adam's moments and the best checkpoints: 8 GB at the paper's size.
TRAINING_MB = round(2000 + 10000 * MODEL_SCALE**2)


wildcard_constraints:
    model="|".join(re.escape(run_name(model, control)) for model in S.kinds for control in CONTROLS),


def checkpoint_of(settings):
    """Runs whose pre-training would be the same share it. sweeps.smk makes all but Table 2's."""
    if settings.pretraining.regions == "none":
        return []
    key = pretraining_settings(settings).key
    return PRETRAINED if key == pretraining_settings(S).key else f"artifacts/variants/pretrained/{key}.safetensors"


def run_inputs(settings, run, folder):
    """The files that differ between runs. `folder` has the gaze's."""
    gaze, prior = S.run(run)[0].gaze, settings.prior
    vectors = {"masked": "prior_views" if settings.masks_with_prior else "masked", "regions": "region_weights"}.get(gaze)
    return {
        "pretrained": checkpoint_of(settings),
        "gaze": when(gaze, [f"{folder}/{name}.parquet" for name in (vectors, "word_maps", "image_maps")]),
        "prior": when(prior.model, [PRIOR_WORDS, PRIOR_PICTURES, *when(prior.with_gaze and gaze, [f"{folder}/prior_views.parquet"])]),
    }


def training_inputs(settings_and_run, folder=lambda _: "artifacts/vision"):
    """Both arguments are functions of the wildcards."""
    names = run_inputs(S, "no-gaze", "")
    return {name: lambda w, name=name: run_inputs(*settings_and_run(w), folder(w))[name] for name in names}


def training_needs(fitting, minutes):
    return needs(TRAINING_MB, round(minutes * MODEL_SCALE), fitting.threads, gpu=True)


def run_files(name, area, models, folds):
    return expand(f"{RUN_FOLDER}/{name}", area=area, model=models, fold=folds, seed=S.seeds)


CURVES = run_files("curve.parquet", "models", S.all_models, FOLDS)


rule pretrain:
    input:
        **PRETRAINING_TEXT,
        regions=when(S.pretraining.regions == "images", [COCO_REGIONS, COCO_INDEX]),
        recipe=recipe("pretrain"),
    output:
        checkpoint=PRETRAINED,
        curve="artifacts/models/main/pretraining_curve.parquet",
    params:
        call=steps.captioning.pretraining.pretrain,
        settings=pretraining_settings(S),
    log: "logs/pretrain.log"
    priority: 3
    threads: S.pretraining.threads
    resources: **training_needs(S.pretraining, 2880)
    shell: RUN


rule train:
    input:
        trials=TRIALS,
        text=FOLD_TEXT,
        regions=REGIONS,
        **training_inputs(lambda w: (AREAS[w.area], w.model)),
        recipe=recipe("train"),
    output:
        curve=RUN_FOLDER + "/curve.parquet",
        tested=[f"{RUN_FOLDER}/{name}" for name in ("hypotheses.parquet", "by_ssd.safetensors", "by_cider.safetensors")],
    wildcard_constraints:
        area="|".join(AREAS),
    params:
        call=steps.captioning.steps.train,
        seed=lambda w: int(w.seed),
        fold="{fold}",
        settings=lambda w: run_settings(AREAS[w.area], w.model),
    log: "logs/train/{area}-{fold}-{model}-seed{seed}.log"
    threads: S.training.threads
    resources: **training_needs(S.training, 480)
    shell: RUN


rule check_own_captions:
    input:
        trials=TRIALS,
        splits=SPLITS,
        files=literal(list(S.own_captions.values())),
        recipe=recipe("check_own_captions"),
    output:
        receipt="artifacts/models/{fold}/own_captions.json",
    params:
        call=steps.captioning.own_captions.check_captions,
    log: "logs/score/own-captions-{fold}.log"
    priority: 20
    resources: **needs()
    shell: RUN


rule score:
    input:
        trials=TRIALS,
        splits=SPLITS,
        vocabulary=VOCABULARY,
        vectors=VECTORS,
        hypotheses=lambda w: run_files("hypotheses.parquet", w.area, S.all_models if w.area == "models" else CONTROL_RUNS, w.fold),
        pictures=lambda w: when(w.area == "models", [PRIOR_PICTURES] if S.prior.model else [MASKED, IMAGE_MAPS]),
        own_captions=lambda w: when(w.area == "models", list(map(str, S.own_captions.values()))),
        raw=lambda w: when(w.area == "models" and S.own_captions, f"artifacts/models/{w.fold}/own_captions.json"),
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
    resources: **needs(2000)
    shell: RUN
