"""Which images are for training, validation and test."""

import hashlib
from collections.abc import Collection, Mapping

from pipeline.common.errors import GazecapError

# Beside main, pretraining and the numbered folds of Table 2, the folds of the test of gaze are named effect1, effect2, ...
PRETRAINING, EFFECT = "pretraining", "effect"
VALIDATION_STEP = 10


def shuffled(images: Collection[str]) -> list[str]:
    """A fixed random order, which depends on no library's generator."""
    return sorted(images, key=lambda image: hashlib.sha256(image.encode()).digest())


def originals(digests: Mapping[str, str]) -> dict[str, str]:
    """For each image, the first by name that has the same content, and that decides the split of both."""
    first_with: dict[str, str] = {}
    return {image: first_with.setdefault(digests[image], image) for image in sorted(digests)}


def split_by_image(images: Collection[str], held_out_share: float) -> dict[str, str]:
    """With fewer than three images, all are for training."""
    size = max(round(held_out_share * len(images)), 1)
    size = min(size, (len(images) - 1) // 2)
    names = ["test"] * size + ["val"] * size + ["train"] * (len(images) - 2 * size)
    return dict(zip(shuffled(images), names, strict=True))


def split_for_fold(images: Collection[str], fold: str, folds: int) -> dict[str, str]:
    """Fold k (from 1) tests on part k.

    For Table 2 it validates on the part after that. The test of gaze only chooses an epoch, so a tenth of the
    other images is enough.
    """
    if len(images) < folds:
        setting = "effect.folds" if fold.startswith(EFFECT) else "folds"
        raise GazecapError(f"{setting} is {folds}, but there are only {len(images)} images")
    number, order = int(fold.removeprefix(EFFECT)), shuffled(images)
    test = dict.fromkeys(order[number - 1 :: folds], "test")
    others = [image for image in order if image not in test]
    validation = others[::VALIDATION_STEP] if fold.startswith(EFFECT) else order[number % folds :: folds]
    return dict.fromkeys(others, "train") | dict.fromkeys(validation, "val") | test
