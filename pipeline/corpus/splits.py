"""Which images are for training, validation and test."""

import hashlib
import json
from collections import Counter
from collections.abc import Collection, Mapping
from itertools import chain, repeat
from pathlib import Path
from typing import Any

from pipeline.common.errors import GazecapError
from pipeline.common.files import write_json
from pipeline.common.usage import used

# Beside main, pretraining and the numbered folds of Table 2, the folds of the test of gaze are named effect1, effect2, ...
PRETRAINING, EFFECT = "pretraining", "effect"
VALIDATION_STEP = 10
Dealt = Mapping[str, tuple[str, str]]  # each image's split, and the digest of its content


def shuffled(images: Collection[str]) -> list[str]:
    """A fixed random order, which depends on no library's generator."""
    return sorted(images, key=lambda image: hashlib.sha256(image.encode()).digest())


def originals(digests: Mapping[str, str]) -> dict[str, str]:
    """For each image, the first by name that has the same content, and that decides the split of both."""
    first_with: dict[str, str] = {}
    return {image: first_with.setdefault(digests[image], image) for image in sorted(digests)}


def split_by_image(digests: Mapping[str, str], held_out_share: float, dealt: Dealt) -> Dealt:
    """`dealt`, with these images too. Only new ones fill up the held-out splits, and a copy goes with its original.

    With fewer than three images, all are for training.
    """
    original, of_content = originals(digests), {digest: split for split, digest in dealt.values()}
    split_of = {original[image]: dealt[image][0] for image in digests if image in dealt}
    split_of = {
        original[image]: of_content[own] for image, own in digests.items() if own in of_content
    } | split_of
    distinct, held = set(original.values()), Counter(split_of.values())
    size = min(max(round(held_out_share * len(distinct)), 1), (len(distinct) - 1) // 2)
    places = chain(["test"] * (size - held["test"]), ["val"] * (size - held["val"]), repeat("train"))
    split_of |= zip(shuffled(distinct - split_of.keys()), places, strict=False)
    return dict(dealt) | {image: (split_of[original[image]], own) for image, own in digests.items()}


def lasting_splits(file: Path, digests: Mapping[str, str], held_out_share: float) -> dict[str, str]:
    """The split of each image, given its content's digest. No rule could keep both the splits' sizes and each
    image's split as a study grows, so `file` remembers them, for each share.
    """
    try:
        content: Any = json.loads(file.read_bytes()) if file.exists() else {"format": 1, "held_out_share": {}}
        if content["format"] != 1:
            raise GazecapError(f"{file} has format {content['format']}, which needs a newer gazecap")
        by_share, share = content["held_out_share"], str(held_out_share)
        before = {image: (own["split"], own["sha256"]) for image, own in by_share.get(share, {}).items()}
        if unknown := {split for split, _ in before.values()} - {"train", "val", "test"}:
            raise ValueError(f"{unknown.pop()} is no split")
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise GazecapError(
            f"{file} is damaged ({error}); take it from Git, or delete it to deal anew"
        ) from error
    dealt = split_by_image(digests, held_out_share, before)
    if dealt != before:
        by_share[share] = {image: {"split": s, "sha256": own} for image, (s, own) in sorted(dealt.items())}
        write_json(file, content)
    used(file)
    return {image: split for image, (split, _) in dealt.items()}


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
