"""What each model reads for a trial: its regions, and the gaze of its condition."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd

from pipeline import tables
from pipeline.captioning.batches import BLACK, Examples, RegionSource
from pipeline.captioning.vocabulary import Vocabulary
from pipeline.vision.detections import REGION_COUNT, SYMBOLIC_SIZE
from pipeline.vision.store import MappedArray, read_features

NO_GAZE = np.zeros((1, 1), np.float16)


def region_source(matrix: np.ndarray | MappedArray, rows: np.ndarray, symbolic_only: bool) -> RegionSource:
    width = SYMBOLIC_SIZE if symbolic_only else None
    return lambda chosen, _: matrix[rows[chosen]].reshape(len(chosen), REGION_COUNT, -1)[..., :width]


def step_rows(word_rows: Sequence[int], next_word: bool) -> list[int]:
    """Step 0 reads <start>. By the authors' timing the step that reads a word reads that word's map."""
    return list(word_rows) if next_word else [BLACK, *word_rows]


def other_speakers(trials: pd.DataFrame, seed: int) -> dict[str, str]:
    """For each trial, another one on the same image; itself only if there is no other."""
    rng = np.random.default_rng(seed)
    circles = [rng.permutation(list(group)) for _, group in trials.groupby("image").trial]
    return {str(a): str(b) for circle in circles for a, b in zip(circle, np.roll(circle, 1), strict=True)}


@dataclass(frozen=True)
class Gaze:
    """Masked-image features, with each trial's row for every word and each image's rows."""

    matrix: np.ndarray
    notes: dict[str, str]
    by_word: dict[str, dict[int, int]]
    aggregated: dict[str, int]
    unmasked: dict[str, int]

    @classmethod
    def load(cls, masked: Path, word_maps: Path, image_maps: Path) -> Self:
        features, words, images = read_features(masked), *map(tables.read_table, (word_maps, image_maps))
        by_word: dict[str, dict[int, int]] = {}
        for trial, position, row in zip(
            words.trial, words.position, features.rows(words["map"]), strict=True
        ):
            by_word.setdefault(trial, {})[position] = int(row)
        aggregated, unmasked = (
            dict(zip(images.image, features.rows(images[column]).tolist(), strict=True))
            for column in ("map", "unmasked")
        )
        return cls(features.matrix, features.notes, by_word, aggregated, unmasked)

    def sequences(self, trials: pd.DataFrame, control: str, next_word: bool, seed: int) -> list[list[int]]:
        lookers = other_speakers(trials, seed) if control == "other-speaker" else {}
        sequences = []
        for trial, image in zip(trials.trial, trials.image, strict=True):
            looks = self.by_word.get(lookers.get(trial, trial), {})
            if control == "timing-only":
                looks = dict.fromkeys(looks, self.unmasked[image])
            rows = [looks.get(position, BLACK) for position in range(max(looks, default=-1) + 1)]
            sequences.append(step_rows(rows, next_word or control == "next-word"))
        return sequences


def trial_examples(
    trials: pd.DataFrame,
    vocabulary: Vocabulary,
    regions: RegionSource,
    gaze: Gaze | None,
    model: str,
    next_word: bool,
    seed: int,
) -> Examples:
    """`model` is a model's name, which may end in a control: gaze-seq.other-speaker."""
    kind, _, control = model.partition(".")
    images, encoded = list(trials.image), [vocabulary.encode(words) for words in trials.words]
    if gaze is None:
        return Examples(images, encoded, regions, NO_GAZE, [()] * len(trials))
    if kind.startswith("gaze-agg"):
        return Examples(images, encoded, regions, gaze.matrix, [[gaze.aggregated[image]] for image in images])
    sequences = gaze.sequences(trials, control, next_word, seed)
    return Examples(images, encoded, regions, gaze.matrix, sequences, sequential=True)
