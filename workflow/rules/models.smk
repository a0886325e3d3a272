"""Pre-training, training and scoring."""

from pipeline.settings.variants import pretraining_arguments

PRETRAINED = "artifacts/models/{fold}/pretrained.safetensors"
RUN_FOLDER = "artifacts/{area}/{fold}/{model}/seed{seed}"
SCORES = expand("artifacts/models/{fold}/scores.parquet", fold=FOLDS)
CONTROL_SCORES = expand("artifacts/controls/{fold}/scores.parquet", fold=FOLDS)
CONTROLS = [f"{S.control_model}.{control}" for control in ("other-speaker", "timing-only", "next-word")]
GAZE_INPUTS = [MASKED, WORD_MAPS, IMAGE_MAPS]


wildcard_constraints:
    model=r"(?:no-gaze|gaze-(?:agg|seq|2seq)(?:\+mean)?)(?:\.(?:other-speaker|timing-only|next-word))?",


def training_needs(fitting, minutes):
    """Weights, gradients, Adam's moments and the best checkpoints: 8 GB at the paper's size."""
    scale = max(S.model.hidden / 1024, 0.25)
    return needs(round(2000 + 10000 * scale**2), round(minutes * scale), fitting.threads, gpu=True)


def run_files(name, area, models, folds):
    return expand(f"{RUN_FOLDER}/{name}", area=area, model=models, fold=folds, seed=S.seeds)


CURVES = run_files("curve.parquet", "models", S.models, FOLDS)


rule pretrain:
    input:
        allowed=ALLOWED,
        vocabulary=VOCABULARY,
        vectors=VECTORS,
        region_array=when(S.pretraining.regions == "images", COCO_REGIONS),
        region_index=when(S.pretraining.regions == "images", COCO_INDEX),
    output:
        checkpoint=PRETRAINED,
        curve="artifacts/models/{fold}/pretraining_curve.parquet",
    params:
        call="captioning.steps:pretrain",
        **pretraining_arguments(S),
    log: "logs/pretrain/{fold}.log"
    priority: 1
    threads: S.pretraining.threads
    resources: **training_needs(S.pretraining, 2880)
    shell: RUN


rule train:
    input:
        trials=TRIALS,
        splits=SPLITS,
        vocabulary=VOCABULARY,
        vectors=VECTORS,
        regions=REGIONS,
        pretrained=when(S.pretraining.regions != "none", PRETRAINED),
        gaze=lambda w: when(w.model != "no-gaze", GAZE_INPUTS),
    output:
        curve=RUN_FOLDER + "/curve.parquet",
        hypotheses=RUN_FOLDER + "/hypotheses.parquet",
        by_ssd=RUN_FOLDER + "/by_ssd.safetensors",
        by_cider=RUN_FOLDER + "/by_cider.safetensors",
    wildcard_constraints:
        area="models|controls",
    params:
        call="captioning.steps:train",
        name="{model}",
        seed=lambda w: int(w.seed),
        fold="{fold}",
        model=S.model,
        settings=S.training,
        decoding=S.decoding,
        scoring=S.scoring.model_copy(update={"green_weights": (0, 0, 0, 0)}),  # GREEN selects nothing
        device=S.device,
    log: "logs/train/{area}-{fold}-{model}-seed{seed}.log"
    threads: S.training.threads
    resources: **training_needs(S.training, 480)
    shell: RUN


rule score:
    input:
        trials=TRIALS,
        splits=SPLITS,
        vocabulary=VOCABULARY,
        vectors=VECTORS,
        hypotheses=lambda w: run_files("hypotheses.parquet", w.area, S.models if w.area == "models" else CONTROLS, w.fold),
        masked=lambda w: when(w.area == "models", MASKED),
        image_maps=lambda w: when(w.area == "models", IMAGE_MAPS),
    output:
        scores="artifacts/{area,models|controls}/{fold}/scores.parquet",
    params:
        call="captioning.scores:score_runs",
        fold="{fold}",
        scoring=S.scoring,
        neighbours=S.neighbours,
    log: "logs/score/{area}-{fold}.log"
    resources: **needs(2000)
    shell: RUN
