"""Pre-training, training and scoring."""

import re

from pipeline.settings.kinds import CONTROLS, KINDS, run_name
from pipeline.settings.variants import pretraining_settings, reseeded, run_settings, under_protocol, without_pretraining

PRETRAINED = "artifacts/models/main/pretrained.safetensors"
PRETRAINING_TEXT = {
    "allowed": ALLOWED.format(fold="pretraining"),
    "vocabulary": VOCABULARY.format(fold="pretraining"),
    "vectors": VECTORS.format(fold="pretraining"),
}
VISION = "artifacts/vision"
RUN_FOLDER = "artifacts/{area}/{fold}/{model}/seed{seed}"
SCORES = expand("artifacts/models/{fold}/scores.parquet", fold=FOLDS)
CONTROL_SCORES = expand("artifacts/controls/{fold}/scores.parquet", fold=FOLDS)
CONTROL_RUNS = [run_name(S.control_model, control) for control in ("other-speaker", "timing-only", "next-word")]
# Table 2 again from other pre-trainings, which are those of the test of gaze's later folds.
AGAIN = {f"again{step}": reseeded(S, step) for step in range(1, S.effect.folds)}
# The settings of the runs in each folder of artifacts/.
with plain_errors():
    AREAS = {"models": S, "controls": S, "claims": under_protocol(S), **AGAIN}
    AREAS["untrained"] = without_pretraining(AREAS["claims"])
AREAS["claims_again"] = AREAS["claims"]
AREAS["untrained_again"] = AREAS["untrained"]
# The claims' runs come in two sets. The seeds of the second go on where those of the first end.
SEED_SHIFT = {"claims": 0, "untrained": 0, "claims_again": S.effect.folds, "untrained_again": S.effect.folds}
TRAINING_RULES = {"train", "train_held_out", "variant_train"}  # they have many jobs, which all load PyTorch
PAPER_HIDDEN = 1024
MODEL_SCALE = max(S.model.hidden / PAPER_HIDDEN, 0.25)
# Weights, gradients, Adam's moments and the best checkpoints: 8 GB at the paper's size.
TRAINING_MB = round(2000 + 10000 * MODEL_SCALE**2)


def any_run_name():
    """A regular expression for every model under every control."""
    names = []
    for model in S.kinds:
        for control in CONTROLS:
            names.append(re.escape(run_name(model, control)))
    return "|".join(names)


wildcard_constraints:
    model=any_run_name(),


def checkpoint_of(settings):
    """Runs whose pre-training would be the same share it. sweeps.smk makes all but Table 2's."""
    if settings.pretraining.regions == "none":
        return []
    key = pretraining_settings(settings).key
    if key == pretraining_settings(S).key:
        return PRETRAINED
    return f"artifacts/variants/pretrained/{key}.safetensors"


def pretraining_of_fold(area, fold):
    """Each fold of the claims has a pre-training of its own, so that the intervals allow for the chance in that."""
    if area in SEED_SHIFT and fold in EFFECT_FOLDS:
        return reseeded(AREAS[area], SEED_SHIFT[area] + EFFECT_FOLDS.index(fold))
    return AREAS[area]


def gaze_of(run):
    """How the run's model reads the gaze: masked, regions, or None."""
    kind, _control = S.run(run)
    return kind.gaze


def gaze_files(settings, run, folder):
    if not gaze_of(run):
        return {}
    if gaze_of(run) == "regions":
        vectors = f"{folder}/region_weights.parquet"
    elif settings.masks_with_prior:
        vectors = f"{folder}/prior_views.parquet"
    else:
        vectors = f"{folder}/masked.parquet"
    return {"vectors": vectors, "word_maps": f"{folder}/word_maps.parquet", "image_maps": f"{folder}/image_maps.parquet"}


def gaze_fields(files_of_job):
    return fields_by_job("gaze", ["vectors", "word_maps", "image_maps"], files_of_job)


def prior_files(settings, run, folder):
    if not settings.prior.model:
        return {}
    files = {"words": PRIOR_WORDS, "pictures": PRIOR_PICTURES}
    if settings.prior.with_gaze and gaze_of(run):
        files["views"] = f"{folder}/prior_views.parquet"
    return files


def prior_fields(files_of_job):
    return fields_by_job("prior", ["words", "pictures", "views"], files_of_job)


def picture_files(wildcards):
    """Only Table 2 has the reference rows that need them."""
    if wildcards.area != "models":
        return {}
    if S.prior.model:
        return {"features": PRIOR_PICTURES}
    return {"features": MASKED, "image_maps": IMAGE_MAPS}


def scored_hypotheses(wildcards):
    runs = S.all_models if wildcards.area == "models" else CONTROL_RUNS
    return run_files("hypotheses.parquet", wildcards.area, runs, wildcards.fold)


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
        settings=pretraining_settings(S),
    log: "logs/pretrain.log"
    priority: 3
    threads: S.pretraining.threads
    resources: **training_needs(S.pretraining, 2880)
    shell: RUN


rule train:
    input:
        trials=TRIALS,
        **FOLD_TEXT,
        regions=REGIONS,
        pretrained=lambda w: checkpoint_of(pretraining_of_fold(w.area, w.fold)),
        **gaze_fields(lambda w: gaze_files(AREAS[w.area], w.model, VISION)),
        **prior_fields(lambda w: prior_files(AREAS[w.area], w.model, VISION)),
        recipe=recipe("train"),
    output:
        curve=RUN_FOLDER + "/curve.parquet",
        **fields(
            "tested",
            hypotheses=RUN_FOLDER + "/hypotheses.parquet",
            by_ssd=RUN_FOLDER + "/by_ssd.safetensors",
            by_cider=RUN_FOLDER + "/by_cider.safetensors",
        ),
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
        hypotheses=scored_hypotheses,
        **fields_by_job("pictures", ["features", "image_maps"], picture_files),
        own_captions=lambda w: when(w.area == "models", [str(path) for path in S.own_captions.values()]),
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
