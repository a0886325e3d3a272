"""What is needed to read a params.yaml of an earlier version with the meaning that it had."""

from collections.abc import Mapping
from typing import Any

# Each version's defaults, where the next version's are others.
DEFAULTS: dict[int, dict[str, Any]] = {
    1: {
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
    },
    2: {
        "min_word_count": 10,
        "backbone.architecture": "resnet50",
        "model.hidden": 192,
        "pretraining.simulated_gaze": True,
        "training.batch_size": 32,
        "training.learning_rate": 0.003,
        "decoding.beam": 5,
        "sweep.grid": {
            "training.learning_rate": [0.003, 0.001],
            "model.hidden": [96, 192],
            "training.batch_size": [32, 64],
        },
    },
}
SCALES = ("model.gaze_scale", "model.aggregated_scale")
# A file that states one of these settings meant it as it was in its time, without what came later.
IMPLIED: dict[int, dict[tuple[str, ...], dict[str, Any]]] = {
    1: {
        ("backbone.architecture", "backbone.weights"): {"backbone.masking": "pixels"},
        ("corpus",): {"study.max_jobs": None, "study.trial_is_gaze_trial": True},
        SCALES: {
            "model.keep_mean": False,
            "model.context_to_output": False,
            "pretraining.simulated_gaze": False,
        }
        | {name: DEFAULTS[1][name] for name in SCALES},
    },
    2: {
        ("corpus", "regions.source"): {"prior.model": None},
        ("min_word_count",): {"min_spoken_count": 1},
        ("training.gaze_timing",): {"training.gaze_gaps": "black"},
    },
}


def _since(version: object) -> list[int]:
    """From the newest to this one, so that the older's value wins."""
    return [each for each in reversed(DEFAULTS) if isinstance(version, int) and each >= version]


def defaults(version: object) -> dict[str, Any]:
    return {name: value for each in _since(version) for name, value in DEFAULTS[each].items()}


def implied(version: object, stated: Mapping[str, Any]) -> dict[str, Any]:
    groups = (
        group
        for each in _since(version)
        for names, group in IMPLIED[each].items()
        if stated.keys() & set(names)
    )
    return {name: value for group in groups for name, value in group.items()}
