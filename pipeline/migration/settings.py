"""Reads a params.yaml of any version, and gives the settings that say the same today."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from pipeline.reading.userfiles import read_text
from pipeline.settings.load import PRESETS, as_stated, flat, preset, read_values, with_defaults
from pipeline.settings.project import Settings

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
SCALES = ("model.gaze_scale", "model.aggregated_scale")
# The settings that are gone, each with the value that turned it off.
REMOVED: dict[str, Any] = dict.fromkeys(SCALES) | {
    "training.consensus": 0.0,
    "pretraining.simulated_gaze": False,
    "study.trial_is_gaze_trial": False,
}
# Versions 1 to 3 wrote every setting into the file, which made over so many. Each had one that the last lacked.
WHOLE_FILE = 100
FIRST_SEEN = {"prior.model": 3, "backbone.masking": 2, "model.gaze_scale": 1}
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


@dataclass(frozen=True)
class Upgrade:
    """`lost` has a sentence for each setting in use that has no equal today, and `corrected` for each that was a fault."""

    settings: Settings
    is_needed: bool
    lost: list[str]
    corrected: list[str]
    trial_is_gaze_trial: bool


def _version(stated: Mapping[str, Any]) -> Any:
    """A file that states none is today's, unless it is a whole file that an earlier version wrote."""
    if "version" in stated or len(stated) < WHOLE_FILE or "encoding" in stated:
        return stated.get("version")
    return next((version for name, version in FIRST_SEEN.items() if name in stated), None)


def _meant(stated: Mapping[str, Any], version: int) -> dict[str, Any]:
    """What a file of this version meant, with all that it left unsaid."""
    defaults = flat(Settings().model_dump(mode="json")) | REMOVED
    of_preset = preset(stated["preset"]) | REMOVED if stated.get("preset") in PRESETS else {}
    # A study had no defaults of its own at first.
    implied = {name: defaults[name] for name in preset("study") if version < 3 and name not in of_preset}
    for each in (each for each in reversed(DEFAULTS) if each >= version):  # so that the older's value wins
        defaults |= DEFAULTS[each]
        for names, group in IMPLIED[each].items():
            implied |= group if set(names) & ({"corpus"} if of_preset else set(stated)) else {}
    values = {name: value for name, value in stated.items() if name not in ("version", "keep")}
    if len(stated) >= WHOLE_FILE:  # nobody chose its defaults, so a preset replaced those
        for name in of_preset.keys() - {*stated.get("keep", ()), "study.trial_is_gaze_trial"}:
            if name in values and values[name] == defaults[name]:
                del values[name]
    if values.get("training.gaze_gaps") == "auto":
        values["training.gaze_gaps"] = "fill"
    # 44 pixels were written beside the degree that they stand for on DIDEC's screen, and hid any change to either.
    if values.get("saliency.sigma_px") == 44 and values.get("corpus", "didec") == "didec":
        values["saliency.sigma_px"] = None
    elif values.get("saliency.sigma_px"):
        values.pop("saliency.sigma_deg", None)
    return implied | values


def _lost(removed: Mapping[str, Any], settings: Settings) -> Iterator[str]:
    pretrains_on_detections = settings.pretraining.regions != "none" and settings.regions.source == "detector"
    now = dict.fromkeys(
        SCALES, settings.model.projection and "The gaze is now normalised like any other context"
    ) | {
        "training.consensus": "All captions now weigh the same",
        "pretraining.simulated_gaze": pretrains_on_detections and "Pre-training now has no gaze",
    }
    for name, instead in now.items():
        if removed[name] and instead:
            yield f"{name}: {str(removed[name]).lower()} has no equal today. {instead}."


def _corrected(stated: Mapping[str, Any], settings: Settings) -> Iterator[str]:
    if stated.get("training.gaze_gaps") == "auto" and settings.gaze == "samples" and settings.fills_gaps:
        yield "training.gaze_gaps: auto is now fill. It left black gaps, which told a model where a sentence ends."
    if stated.get("saliency.sigma_px") and settings.saliency.sigma_deg != 1:
        yield "saliency.sigma_deg now has its effect, which sigma_px used to hide."


def upgrade(path: Path) -> Upgrade:
    stated = as_stated(read_values(path))
    version = _version(stated)
    values = _meant(stated, version) if version in list(DEFAULTS) else dict(stated)
    if version in list(DEFAULTS) and "user" in values:  # which was YAML 1.1, where `no` is false
        values["user"] = yaml.safe_load(read_text(path))["user"]
    removed = {name: yaml.safe_load(str(values.pop(name, off) or 0)) for name, off in REMOVED.items()}
    grid = values.get("sweep.grid", {})
    swept = [name for name in REMOVED if name in grid]
    if swept:
        values["sweep.grid"] = {name: tried for name, tried in grid.items() if name not in swept}
    settings = with_defaults(values, path)
    lost = [
        *_lost(removed, settings),
        *(f"sweep.grid: {name} has no equal today, and is no longer tried." for name in swept),
    ]
    corrected = list(_corrected(stated, settings))
    return Upgrade(settings, values != stated, lost, corrected, bool(removed["study.trial_is_gaze_trial"]))
