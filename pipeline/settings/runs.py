"""The settings that a training job reads. What it does not read is a constant here, so changing that reruns nothing."""

from typing import Self

from pipeline.common.files import value_digest
from pipeline.settings.kinds import Control, Kind, run_name
from pipeline.settings.learning import Decoding, Device, Model, Pretraining, Training
from pipeline.settings.project import Settings
from pipeline.settings.scoring import Scoring
from pipeline.settings.section import Excerpt


class PretrainingSettings(Excerpt):
    language: str
    model: Model
    pretraining: Pretraining
    decoding: Decoding
    device: Device

    @classmethod
    def of(cls, settings: Settings) -> Self:
        sees_pictures = settings.pretraining.regions != "captions"
        model = {"keep_mean": True, "appearance": settings.model.appearance and sees_pictures}
        return cls(
            language=settings.language,
            model=settings.model.model_copy(update=model),
            pretraining=settings.pretraining,
            decoding=settings.decoding.model_copy(update={"word_bonus": 0.0, "block_repeats": False}),
            device=settings.device,
        )

    @property
    def key(self) -> str:
        """Variants with the same key share a checkpoint."""
        return value_digest(self.model_dump(mode="json"))[:10]


class RunSettings(Excerpt):
    """Of one model under one control. `gaze` is objects or samples, or empty where that makes no difference."""

    kind: Kind
    control: Control
    gaze: str
    model: Model
    training: Training
    decoding: Decoding
    scoring: Scoring
    device: Device

    @classmethod
    def of(cls, settings: Settings, run: str) -> Self:
        kind, control = settings.run(run)
        timed = kind.sequential and not control.next_word
        unread = {} if kind.sequential else {"gaze_gaps": "black"}
        unread |= {} if timed else {"gaze_timing": "ahead"}
        return cls(
            kind=kind,
            control=control,
            gaze=settings.gaze if timed else "",
            model=settings.model.model_copy(update={"keep_mean": kind.mean or settings.model.keep_mean}),
            training=settings.training.model_copy(update=unread),
            decoding=settings.decoding,
            scoring=settings.scoring.model_copy(
                update={"green_weights": (0, 0, 0, 0)}
            ),  # which select nothing
            device=settings.device,
        )

    @property
    def name(self) -> str:
        return run_name(self.kind.name, self.control.name)
