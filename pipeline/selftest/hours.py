"""How long the `paper` preset's networks would take, at the rates that the checks have measured."""

from typing import NamedTuple

from pipeline.paper import published
from pipeline.settings.project import Settings

SECONDS_AN_HOUR = 3600
MASKED_PICTURES = 55_000  # about one for each word of DIDEC
COCO_CAPTIONS = 591_753  # of its training set of 2017
COCO_VALIDATION_IMAGES = 2500  # half of that set's; each gets one caption after every epoch


class Speeds(NamedTuple):
    """Each a second."""

    pictures: float
    trained_captions: float
    written_captions: float


class Hours(NamedTuple):
    """Of one part. It takes the `least` if it stops early as soon as it can, and the `most` if it never does."""

    part: str
    least: float
    most: float


def _training_hours(part: str, epoch_s: float, patience: int, epochs: int) -> Hours:
    fewest_epochs = min(patience + 1, epochs)
    return Hours(part, fewest_epochs * epoch_s / SECONDS_AN_HOUR, epochs * epoch_s / SECONDS_AN_HOUR)


def preset_hours(settings: Settings, speeds: Speeds) -> list[Hours]:
    """The parts one after the other, and then their sum."""
    encoding_h = MASKED_PICTURES / speeds.pictures / SECONDS_AN_HOUR
    parts = [Hours("masked pictures", encoding_h, encoding_h)]

    pretraining = settings.pretraining
    epoch_s = COCO_CAPTIONS / speeds.trained_captions + COCO_VALIDATION_IMAGES / speeds.written_captions
    parts.append(_training_hours("pre-training", epoch_s, pretraining.patience, pretraining.epochs))

    captions = published.TABLE4["captions"]
    runs = len(settings.models) * len(settings.seeds)
    epoch_s = captions.train / speeds.trained_captions + captions.val / speeds.written_captions
    training = settings.training
    parts.append(_training_hours(f"{runs} fine-tunings", runs * epoch_s, training.patience, training.epochs))

    least = sum(part.least for part in parts)
    most = sum(part.most for part in parts)
    return [*parts, Hours("all", least, most)]
