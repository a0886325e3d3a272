"""Which images are for training, validation and test."""

import hashlib
from collections.abc import Collection

from pipeline.errors import GazecapError

MAIN = "main"


def shuffled(images: Collection[str]) -> list[str]:
    """A fixed random order, which depends on no library's generator."""
    return sorted(images, key=lambda image: hashlib.sha256(image.encode()).digest())


def split_by_image(images: Collection[str], held_out_share: float) -> dict[str, str]:
    """With fewer than three images, all are for training."""
    size = max(round(held_out_share * len(images)), 1)
    size = min(size, (len(images) - 1) // 2)
    names = ["test"] * size + ["val"] * size + ["train"] * (len(images) - 2 * size)
    return dict(zip(shuffled(images), names, strict=True))


def split_for_fold(images: Collection[str], fold: int, folds: int) -> dict[str, str]:
    """Fold k (from 1) tests on part k and validates on the part after it."""
    if len(images) < folds:
        raise GazecapError(f"folds is {folds}, but there are only {len(images)} images")
    roles = {fold - 1: "test", fold % folds: "val"}
    return {image: roles.get(rank % folds, "train") for rank, image in enumerate(shuffled(images))}
