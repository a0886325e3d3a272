"""The settings of each training job, and their variants for a sweep, the ablation and the paper's claims."""

from itertools import product
from typing import Any, NamedTuple

from pipeline.common.errors import GazecapError
from pipeline.common.files import value_digest
from pipeline.settings.load import PRESETS, changed, flat, preset
from pipeline.settings.project import Settings
from pipeline.settings.runs import PretrainingSettings, RunSettings

SWEEPABLE = ("model", "pretraining", "training", "decoding")
MAX_VARIANTS = 500
# Each undoes one of the choices in which the defaults differ from the paper's plain model.
ABLATIONS: dict[str, dict[str, Any]] = {
    "all choices": {},
    "no pre-training": {"pretraining.regions": "none"},
    "no pre-training, and a grid in place of the detector": {
        "pretraining.regions": "none",
        "regions.source": "grid",
    },
    "pre-training classes not balanced": {"pretraining.images_per_class": None, "pretraining.epochs": 1},
    "embeddings random and untied": {"model.init_from_vectors": False, "model.tie_weights": False},
    "detections without appearance": {"model.appearance": False},
    "no dropout": {"training.dropout": 0.0},
    "gaze in place of the regions' mean": {"model.keep_mean": False},
    "context not read by the output layer": {"model.context_to_output": False},
    "the authors' timing": {"training.gaze_timing": "same-word"},
    "gaps in the gaze left black": {"training.gaze_gaps": "black"},
    "no word prior": {"prior.model": None},
    "a word prior that ignores the gaze": {"prior.with_gaze": False},
    "no word bonus": {"decoding.word_bonus": 0.0},
    "repeats allowed": {"decoding.block_repeats": False},
}


class Variant(NamedTuple):
    columns: dict[str, Any]
    settings: Settings


def pretraining_settings(settings: Settings) -> PretrainingSettings:
    sees_pictures = settings.pretraining.regions != "captions"
    model = {"keep_mean": True, "appearance": settings.model.appearance and sees_pictures}
    return PretrainingSettings(
        language=settings.language,
        model=settings.model.model_copy(update=model),
        pretraining=settings.pretraining,
        decoding=settings.decoding.model_copy(update={"word_bonus": 0.0, "block_repeats": False}),
        device=settings.device,
    )


def run_settings(settings: Settings, run: str) -> RunSettings:
    """What this run does not read is set to a constant, so that changing that reruns nothing."""
    kind, control = settings.run(run)
    timed = kind.sequential and not control.next_word
    unread = {} if kind.sequential else {"gaze_gaps": "black"}
    unread |= {} if timed else {"gaze_timing": "ahead"}
    return RunSettings(
        kind=kind,
        control=control,
        gaze=settings.gaze if timed else "",
        model=settings.model.model_copy(update={"keep_mean": kind.mean or settings.model.keep_mean}),
        training=settings.training.model_copy(update=unread),
        decoding=settings.decoding,
        scoring=settings.scoring.model_copy(update={"green_weights": (0, 0, 0, 0)}),  # GREEN selects nothing
        device=settings.device,
    )


def reseeded(settings: Settings, step: int) -> Settings:
    pretraining = settings.pretraining.model_copy(update={"seed": settings.pretraining.seed + step})
    return settings.model_copy(update={"pretraining": pretraining})


def under_protocol(settings: Settings) -> Settings:
    """What the paper's claims are tested under. A project that has chosen a preset follows the paper already."""
    return (
        settings
        if settings.preset in PRESETS
        else changed(settings, preset("protocol"), "the protocol preset")
    )


def without_pretraining(settings: Settings) -> Settings:
    """A model that starts from nothing needs far longer, so it trains until it has stopped gaining."""
    epochs, patience = max(settings.training.epochs, 50), max(settings.training.patience, 6)
    longer = {"training.epochs": epochs, "training.patience": patience, "training.decay": False}
    return changed(settings, longer | {"pretraining.regions": "none"}, "the baseline without pre-training")


def variant_key(settings: Settings) -> str:
    dump = settings.model_dump(mode="json")
    parts = [dump[name] for name in (*SWEEPABLE, "prior")]
    return value_digest([settings.sweep.model, settings.regions.source, *parts])[:10]


def sweep_variants(settings: Settings) -> list[Variant]:
    grid, variants = settings.sweep.grid, list[Variant]()
    for values in product(*grid.values()):
        columns = dict(zip(grid, values, strict=True))
        variants.append(Variant(columns, changed(settings, columns, "sweep.grid")))
        if len(variants) > MAX_VARIANTS:
            raise GazecapError(f"sweep.grid: more than the limit of {MAX_VARIANTS} combinations")
    if foreign := [name for name in grid if name.partition(".")[0] not in SWEEPABLE or not grid[name]]:
        raise GazecapError(f"sweep.grid: {foreign[0]} needs values, and must be in {', '.join(SWEEPABLE)}")
    return variants


def ablation_variants(settings: Settings) -> list[Variant]:
    """Choices that these settings do not make have no row."""
    now, variants = flat(settings.model_dump(mode="json")), []
    kind = settings.run(settings.sweep.model)[0]
    for name, values in ABLATIONS.items():
        first = next(iter(values), None)
        moot = settings.pretraining.regions == "none" and str(first).startswith("pretraining.")
        moot |= first == "training.gaze_timing" and not kind.sequential
        moot |= first == "training.gaze_gaps" and not (kind.sequential and settings.fills_gaps)
        moot |= first == "prior.with_gaze" and not (kind.gaze and settings.prior.model)
        moot |= first == "model.keep_mean" and kind.mean
        if first is None or (now[first] != values[first] and not moot):
            variants.append(Variant({"variant": name}, changed(settings, values, "the ablation")))
    return variants
