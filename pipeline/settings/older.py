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
    3: {"saliency.sigma_px": 44.0, "training.gaze_gaps": "auto"},
}
# Versions 1 to 3 wrote every setting into the file, which made over so many. Each had one that the last lacked.
WHOLE_FILE = 100
FIRST_SEEN = {"prior.model": 3, "backbone.masking": 2, "model.gaze_scale": 1}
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
    3: {},
}


def _version(stated: Mapping[str, Any]) -> Any:
    """A file that states none is today's, unless it is a whole file that an earlier version wrote."""
    if "version" in stated or len(stated) < WHOLE_FILE or "encoding" in stated:
        return stated.get("version")
    return next((version for name, version in FIRST_SEEN.items() if name in stated), None)


def upgraded(
    stated: dict[str, Any], extra: Mapping[str, Any], preset: Mapping[str, Any], defaults: dict[str, Any]
) -> dict[str, Any]:
    """The values that say today what the `stated` ones said in their version, under this `preset`."""
    if (version := _version(stated)) not in list(DEFAULTS):
        return stated
    implied, values = dict[str, Any](), stated | {"version": version}
    for each in (each for each in reversed(DEFAULTS) if each >= version):  # so that the older's value wins
        defaults = defaults | DEFAULTS[each]
        for names, group in IMPLIED[each].items():
            implied |= group if set(names) & ({"corpus"} if preset else {*stated, *extra}) else {}
    kept = values.pop("keep", [])
    if len(stated) >= WHOLE_FILE:  # nobody chose its defaults, so a preset replaces those
        unchosen = [name for name in preset if name not in kept and stated.get(name) == defaults[name]]
        values = {name: value for name, value in values.items() if name not in unchosen}
    if values.get("training.gaze_gaps") == "auto":
        values["training.gaze_gaps"] = "fill"
    # 44 pixels were written beside the degree that they stand for on DIDEC's screen, and hid any change to either.
    if values.get("saliency.sigma_px") == 44 and values.get("corpus", "didec") == "didec":
        values["saliency.sigma_px"] = None
    elif values.get("saliency.sigma_px"):
        values.pop("saliency.sigma_deg", None)
    return implied | values
