"""Stand-in detections for captions without a picture: the classes that the image's other captions name."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
import pandas as pd

from pipeline.corpus.categories import CLASS_COUNT, class_words
from pipeline.corpus.splits import shuffled
from pipeline.vision.detections import REGION_COUNT, describe_detections

MAX_CLUTTER = 12
PERSON = 1
CLASSLESS_SHARE = 4  # streets, markets and other scenes with at most people, as a multiple of one class


class StandIns:
    """A region source. Each draw imitates a detector, which also finds small things that nobody mentions."""

    def __init__(self, images: Sequence[str], captions: Sequence[Sequence[str]], language: str) -> None:
        names = class_words(language)
        # [caption, class, (named at all, named in the plural)]
        self._named = np.zeros((len(captions), CLASS_COUNT, 2), np.uint8)
        for row, words in enumerate(captions):
            for word in words:
                for category, plural in names.get(word, ()):
                    self._named[row, category, : 1 + plural] = 1
        self._image, distinct = pd.factorize(np.asarray(images))
        self._totals = np.zeros((len(distinct), CLASS_COUNT, 2), np.float32)
        np.add.at(self._totals, self._image, self._named)
        self._sizes = np.bincount(self._image)
        present = (self._totals[..., 0] > 0).astype(np.float32)
        together = present.T @ present
        self._company = together / np.maximum(together.sum(axis=1, keepdims=True), 1)
        self._overall = (present.sum(axis=0) + 1e-3) / (present.sum() + 1e-3 * CLASS_COUNT)

    def __call__(self, rows: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        image = self._image[rows]
        others = self._totals[image] - self._named[rows]
        prominence = others[..., 0] / np.maximum(self._sizes[image] - 1, 1)[:, None]
        several = rng.random(prominence.shape) * others[..., 0] < others[..., 1]
        counts = np.where(several, 1 + rng.geometric(0.35, several.shape), others[..., 0] > 0)

        # Slot s holds the class whose run of instances covers s. Clutter, and then nothing, follow them.
        slots = np.arange(REGION_COUNT)
        ends = counts.cumsum(axis=1)
        named = slots < ends[:, -1:]
        likely = (prominence @ self._company + 0.2 * self._overall).cumsum(axis=1)
        draws = rng.random((len(rows), REGION_COUNT)) * likely[:, -1:]
        category = np.where(
            named, (ends[:, None] <= slots[:, None]).sum(2), (likely[:, None] < draws[..., None]).sum(2)
        )
        category = np.minimum(category, CLASS_COUNT - 1)
        clutter = slots < ends[:, -1:] + rng.integers(0, MAX_CLUTTER + 1, (len(rows), 1))
        score = np.where(named, rng.uniform(0.85, 1, named.shape), clutter * rng.uniform(0.1, 1, named.shape))

        share = np.take_along_axis(prominence / np.maximum(counts, 1) ** 0.4, category, axis=1)
        size = np.where(named, 0.12 + 0.35 * share, 0.08) * rng.lognormal(0, 0.4, named.shape)
        aspect = rng.lognormal(0, 0.3, named.shape)
        centre = rng.uniform(0.15, 0.85, (2, *named.shape))
        boxes = np.stack([*centre, size * aspect, size / aspect], axis=-1).clip(0, 1).astype(np.float32)
        return describe_detections(
            np.eye(CLASS_COUNT, dtype="f4")[category] * score[..., None].astype("f4"), boxes
        )


def balanced(captions: pd.DataFrame, limit: int, language: str) -> list[str]:
    """Images in a random order, each taken while some class that two of its captions name is under the limit.

    COCO's captions are stored by topic, so a part of them is mostly tennis and pizza.
    """
    names = class_words(language)
    mentions: dict[str, Counter[int]] = {}
    for image, words in zip(captions.image, captions.words, strict=True):
        mentions.setdefault(image, Counter()).update({c for word in words for c, _ in names.get(word, ())})
    taken, chosen = Counter[int](), []
    for image in shuffled(mentions):
        classes = [c for c, count in mentions[image].items() if count > 1 and c != PERSON] or [PERSON]
        if min(taken[c] / (CLASSLESS_SHARE if c == PERSON else 1) for c in classes) < limit:
            taken.update(classes)
            chosen.append(image)
    return chosen
