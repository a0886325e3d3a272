"""What is needed to read a params.yaml of format 1 with the meaning that it had."""

from collections.abc import Mapping
from typing import Any

# Format 1's defaults, where today's are others.
DEFAULTS: dict[str, Any] = {
    "models": ["no-gaze", "gaze-agg", "gaze-seq", "gaze-2seq"],
    "min_word_count": 4,
    "backbone.weights": "timm/resnet50.a1_in1k",
    "model.gaze_scale": 4.0,
    "model.aggregated_scale": 0.1,
    "pretraining.context_dropout": 0.5,
    "training.epochs": 3,
    "training.dropout": 0.2,
    "training.consensus": 2.0,
    "training.gaze_timing": "same-word",
    "decoding.word_bonus": 1.0,
}
SCALES = ("model.gaze_scale", "model.aggregated_scale")
# A file that names a corpus or a backbone, or scales the gaze, meant those as they were in its time.
IMPLIED: dict[tuple[str, ...], dict[str, Any]] = {
    ("backbone.architecture", "backbone.weights"): {"backbone.masking": "pixels"},
    ("corpus",): {"study.max_jobs": None, "study.trial_is_gaze_trial": True},
    SCALES: {"model.keep_mean": False, "model.context_to_output": False, "pretraining.simulated_gaze": False}
    | {name: DEFAULTS[name] for name in SCALES},
}


def implied(stated: Mapping[str, Any]) -> dict[str, Any]:
    groups = (group for names, group in IMPLIED.items() if stated.keys() & set(names))
    return {name: value for group in groups for name, value in group.items()}
