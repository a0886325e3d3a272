"""What each model reads for a trial: its regions, and the gaze of its condition."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from pipeline import tables
from pipeline.captioning.batches import BLACK, RegionSource
from pipeline.common.errors import GazecapError
from pipeline.settings.kinds import Control
from pipeline.settings.learning import Timing
from pipeline.vision.detections import REGION_COUNT, SYMBOLIC_SIZE
from pipeline.vision.store import MappedArray, read_features

NO_MAPS = np.zeros((1, 1), np.float16)


def region_source(matrix: np.ndarray | MappedArray, rows: np.ndarray, symbolic_only: bool) -> RegionSource:
    width = SYMBOLIC_SIZE if symbolic_only else None
    return lambda chosen, _: matrix[rows[chosen]].reshape(len(chosen), REGION_COUNT, -1)[..., :width]


def map_sequence(
    looks: Mapping[int, int], timing: Timing, words: Sequence[str] = (), waits_at: Collection[str] = ()
) -> list[int]:
    """A trial's maps in the order in which a model reads them, from those of its words by position.

    The model moves on to the next map after each word that is not in `waits_at`. By the authors' timing it
    reads a word's map with that word, so the first map, which goes with <start>, is black.
    """
    if timing == "same-word":
        looks = {position + 1: row for position, row in looks.items()}
    elif waits_at:
        numbers = [0, *accumulate(word not in waits_at for word in words)]
        looks = {numbers[position]: looks[position] for position in sorted(looks)}
    elif timing == "ahead":  # timed gaze: if no fixation began on the way to a word, the last one still holds
        looks = {position + 1: row for position, row in looks.items()} | dict(looks)
    return [looks.get(number, BLACK) for number in range(max(looks, default=-1) + 1)]


def other_speakers(trials: pd.DataFrame, shift: int, seed: int) -> dict[str, str]:
    """For each trial, the one `shift` places on in a random circle of its image's; itself only if it is alone."""
    rng = np.random.default_rng(seed)
    circles = [rng.permutation(list(group)) for _, group in trials.groupby("image").trial]
    return {
        str(a): str(b)
        for circle in circles
        for a, b in zip(circle, np.roll(circle, min(shift, len(circle) - 1)), strict=True)
    }


def filled(sequence: Sequence[int], spare: Sequence[int], length: int, rng: np.random.Generator) -> list[int]:
    """Every black map up to this length becomes a random `spare` one, or without those, one of the sequence's own.

    A black map would tell a model where the sentence ends, and which words have no fixation.
    """
    pool = spare or [row for row in sequence if row != BLACK] or [BLACK]
    rows = [*sequence, *[BLACK] * (length - len(sequence))]
    draws = rng.integers(len(pool), size=len(rows)).tolist()
    return [pool[draw] if row == BLACK else row for row, draw in zip(rows, draws, strict=True)]


class GazeFiles(NamedTuple):
    vectors: Path
    word_maps: Path
    image_maps: Path


@dataclass(frozen=True)
class Gaze:
    """A vector for each map (masked-image features or region weights), and the rows of each word and image.

    `views` has the word prior's vectors of the same maps, row for row.
    """

    matrix: np.ndarray
    notes: dict[str, str]
    by_word: dict[str, dict[int, int]]
    aggregated: dict[str, int]
    views: np.ndarray | None = None

    @classmethod
    def load(cls, files: GazeFiles, views: Path | None) -> Self:
        if "coded" in tables.read_notes(files.word_maps):
            raise GazecapError(
                "This study's gaze is coded by area, and has no positions for a model to learn from"
            )
        features, words, images = read_features(files.vectors), *map(tables.read_table, files[1:])
        by_word: dict[str, dict[int, int]] = {}
        for trial, position, row in zip(
            words.trial, words.position, features.rows(words["map"]), strict=True
        ):
            by_word.setdefault(trial, {})[position] = int(row)
        aggregated = dict(zip(images.image, features.rows(images["map"]).tolist(), strict=True))
        seen = read_features(views).arranged_as(features) if views else None
        return cls(features.matrix, features.notes, by_word, aggregated, seen)

    def sequences(
        self,
        trials: pd.DataFrame,
        control: Control,
        timing: Timing,
        waits_at: Collection[str],
        seed: int,
        fill_to: int = 0,
    ) -> list[list[int]]:
        """Each trial's maps. With `fill_to`, so many steps, or all of a longer description, have one."""
        lookers, rng = other_speakers(trials, control.shift, seed), np.random.default_rng(seed)
        words_of, sequences = dict(zip(trials.trial, trials.words, strict=True)), []
        company = trials.groupby("image").trial.agg(list).to_dict()
        for trial, image in zip(trials.trial, trials.image, strict=True):
            looks = self.by_word.get(looker := lookers[trial], {})
            if control.average:
                looks = dict.fromkeys(looks, self.aggregated[image])
            sequence = map_sequence(looks, timing, words_of[looker], waits_at)
            if fill_to:
                # Never the trial's own speaker, or a control would get some of the gaze that it must lack.
                others = (self.by_word.get(t, {}) for t in company[image] if t not in (trial, looker))
                spare = (
                    [self.aggregated[image]] if control.average else [r for o in others for r in o.values()]
                )
                sequence = filled(sequence, spare, max(fill_to, len(words_of[trial]) + 1), rng)
            sequences.append(sequence)
        return sequences
