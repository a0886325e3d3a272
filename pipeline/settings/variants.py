"""The settings of each training job, and their variants for a sweep, the ablation and the paper's claims."""

from itertools import product
from typing import NamedTuple

from pipeline.common.errors import GazecapError
from pipeline.common.files import value_digest
from pipeline.settings.load import PRESETS, changed, flat, preset
from pipeline.settings.project import Settings
from pipeline.settings.runs import KEY_LENGTH, PretrainingSettings, RunSettings

SWEEPABLE = ("model", "pretraining", "training", "decoding")
MODEL_SECTIONS = (*SWEEPABLE, "scoring")
MAX_VARIANTS = 500
# The least that a model without pre-training gets.
UNTRAINED_EPOCHS = 50
UNTRAINED_PATIENCE = 6
# Each undoes one of the choices in which the defaults differ from the paper's plain model.
# The first setting of each is that choice, and any other is a change that goes with it.
ABLATIONS: dict[str, dict[str, object]] = {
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
    """One row of a sweep or of the ablation. `columns` are the cells that tell it from the other rows."""

    columns: dict[str, bool | int | float | str]
    settings: Settings


def pretraining_settings(settings: Settings) -> PretrainingSettings:
    """What pre-training does not read is set to a constant, so that more variants share a checkpoint."""
    sees_pictures = settings.pretraining.regions != "captions"
    appearance = settings.model.appearance and sees_pictures
    return PretrainingSettings(
        language=settings.language,
        model=settings.model.model_copy(update={"keep_mean": True, "appearance": appearance}),
        pretraining=settings.pretraining,
        decoding=settings.decoding.model_copy(update={"word_bonus": 0.0, "block_repeats": False}),
        device=settings.device,
    )


def run_settings(settings: Settings, run: str) -> RunSettings:
    """What this run does not read is set to a constant, so that changing that reruns nothing."""
    kind, control = settings.run(run)
    reads_timing = kind.sequential and not control.next_word
    unread_training = {}
    if not kind.sequential:
        unread_training["gaze_gaps"] = "black"
    if not reads_timing:
        unread_training["gaze_timing"] = "ahead"
    keep_mean = kind.mean or settings.model.keep_mean
    return RunSettings(
        kind=kind,
        control=control,
        gaze=settings.gaze if reads_timing else "",
        model=settings.model.model_copy(update={"keep_mean": keep_mean}),
        training=settings.training.model_copy(update=unread_training),
        decoding=settings.decoding,
        scoring=settings.scoring.model_copy(update={"green_weights": (0, 0, 0, 0)}),  # GREEN selects nothing
        device=settings.device,
    )


def reseeded(settings: Settings, step: int) -> Settings:
    """The same settings, with the pre-training's seed `step` further on."""
    pretraining = settings.pretraining.model_copy(update={"seed": settings.pretraining.seed + step})
    return settings.model_copy(update={"pretraining": pretraining})


def under_protocol(settings: Settings) -> Settings:
    """What the paper's claims are tested under. A project that has chosen a preset follows the paper already."""
    if settings.preset in PRESETS:
        return settings
    return changed(settings, preset("protocol"), "the protocol preset")


def protocol_notes(settings: Settings) -> list[str]:
    """Which of the project's own choices for the models the claims keep, and which the protocol overrules."""
    if settings.preset in PRESETS:
        return [f"The models have this project's settings, with the preset {settings.preset}."]
    defaults = flat(Settings().model_dump(mode="json"))
    used = flat(under_protocol(settings).model_dump(mode="json"))
    kept = []
    overruled = []
    for name, own in flat(settings.model_dump(mode="json")).items():
        if name.partition(".")[0] not in MODEL_SECTIONS or own == defaults[name]:
            continue
        if own == used[name]:
            kept.append(f"{name} is {own}")
        else:
            overruled.append(f"{name} is {used[name]}, and not {own}")
    notes = []
    if kept:
        notes.append(f"These of the project's own settings are kept: {'; '.join(kept)}.")
    if overruled:
        notes.append(f"The preset protocol overrules these: {'; '.join(overruled)}.")
    return notes


def without_pretraining(settings: Settings) -> Settings:
    """A model that starts from nothing needs far longer, so it trains until it has stopped gaining."""
    changes = {
        "training.epochs": max(settings.training.epochs, UNTRAINED_EPOCHS),
        "training.patience": max(settings.training.patience, UNTRAINED_PATIENCE),
        "training.decay": False,
        "pretraining.regions": "none",
    }
    return changed(settings, changes, "the baseline without pre-training")


def variant_key(settings: Settings) -> str:
    """A short name for all in which the variants of a sweep or of the ablation can differ."""
    by_section = settings.model_dump(mode="json")
    sections = [by_section[name] for name in (*SWEEPABLE, "prior")]
    digest = value_digest([settings.sweep.model, settings.regions.source, *sections])
    return digest[:KEY_LENGTH]


def sweep_variants(settings: Settings) -> list[Variant]:
    """One for each combination of the values in sweep.grid."""
    grid = settings.sweep.grid
    variants = []
    for combination in product(*grid.values()):
        columns = dict(zip(grid, combination, strict=True))
        variants.append(Variant(columns, changed(settings, columns, "sweep.grid")))
        if len(variants) > MAX_VARIANTS:
            raise GazecapError(f"sweep.grid: more than the limit of {MAX_VARIANTS} combinations")
    # This comes last, since `changed` has the better message for a name that is misspelled.
    for name, choices in grid.items():
        section = name.partition(".")[0]
        if section not in SWEEPABLE or not choices:
            raise GazecapError(f"sweep.grid: {name} needs values, and must be in {', '.join(SWEEPABLE)}")
    return variants


def _is_read(setting: str, settings: Settings) -> bool:
    """Whether this setting makes a difference to the model that the ablation trains."""
    kind, _ = settings.run(settings.sweep.model)
    if setting.startswith("pretraining."):
        return settings.pretraining.regions != "none"
    if setting == "training.gaze_timing":
        return kind.sequential
    if setting == "training.gaze_gaps":
        return kind.sequential and settings.fills_gaps
    if setting == "prior.with_gaze":
        return bool(kind.gaze and settings.prior.model)
    if setting == "model.keep_mean":
        return not kind.mean
    return True


def ablation_variants(settings: Settings) -> list[Variant]:
    """Choices that these settings do not make have no row."""
    current = flat(settings.model_dump(mode="json"))
    variants = []
    for name, changes in ABLATIONS.items():
        if changes:
            choice = next(iter(changes))  # any further changes only follow from the first
            is_undone_already = current[choice] == changes[choice]
            if is_undone_already or not _is_read(choice, settings):
                continue
        variants.append(Variant({"variant": name}, changed(settings, changes, "the ablation")))
    return variants
