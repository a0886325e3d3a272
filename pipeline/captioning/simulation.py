"""Invented gaze for pre-training, whose captions nobody watched being spoken."""

from collections.abc import Collection, Sequence

import numpy as np

from pipeline.corpus.categories import CLASS_COUNT, class_words
from pipeline.vision.detections import detection_boxes

NO_FIXATION = 0.2  # about the share of DIDEC's content words without one


class SimulatedGaze:
    """A gaze source, with a map for each content word.

    Large detections draw the gaze at random, and a random part of it moves to those that the word names.
    """

    def __init__(
        self, captions: Sequence[Sequence[str]], function_words: Collection[str], language: str
    ) -> None:
        names = class_words(language)
        self._classes = [
            [
                [category for category, _ in names.get(word, ())]
                for word in words
                if word not in function_words
            ]
            for words in captions
        ]

    def __call__(self, rows: np.ndarray, regions: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        counts = np.array([len(self._classes[row]) for row in rows])
        named = np.zeros((len(rows), max(counts.max(), 1), CLASS_COUNT), np.float32)
        for number, row in enumerate(rows):
            for place, categories in enumerate(self._classes[row]):
                named[number, place, categories] = 1
        left, top, right, bottom, score = np.moveaxis(detection_boxes(regions), -1, 0)
        chance = rng.exponential(size=(*named.shape[:2], regions.shape[1])) ** 2
        anywhere = _shares(chance * (score * (right - left) * (bottom - top))[:, None])
        on_named = _shares(chance * (named @ regions[..., :CLASS_COUNT].transpose(0, 2, 1)) ** 4)
        moved = rng.random((*named.shape[:2], 1)) * on_named.sum(axis=2, keepdims=True)
        looks = (np.arange(named.shape[1]) < counts[:, None]) & (rng.random(named.shape[:2]) >= NO_FIXATION)
        return ((1 - moved) * anywhere + moved * on_named) * looks[..., None]


def _shares(weights: np.ndarray) -> np.ndarray:
    return weights / (weights.sum(axis=-1, keepdims=True) + 1e-4)
