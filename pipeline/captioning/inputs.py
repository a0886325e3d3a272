"""What each model reads for a trial: its regions, and the gaze of its condition.

A map is known by its row in the gaze's matrix. A trial's `looks` are the maps of its words, by their position.
"""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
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
    """For examples whose regions are in these `rows`. With `symbolic_only`, detections lose their appearance."""

    def regions_of(examples: np.ndarray, _rng: np.random.Generator) -> np.ndarray:
        regions = matrix[rows[examples]].reshape(len(examples), REGION_COUNT, -1)
        return regions[..., :SYMBOLIC_SIZE] if symbolic_only else regions

    return regions_of


def map_sequence(
    looks: Mapping[int, int], timing: Timing, words: Sequence[str] = (), waits_at: Collection[str] = ()
) -> list[int]:
    """A trial's maps in the order in which a model reads them, from those of its words by position.

    The model moves on to the next map after each word that is not in `waits_at`. By the authors' timing it
    reads a word's map with that word, so the first map, which goes with <start>, is black.
    """
    if timing == "same-word":
        map_at = _one_later(looks)
    elif waits_at:
        map_at = _by_moves(looks, words, waits_at)
    elif timing == "ahead":  # timed gaze: if no fixation began on the way to a word, the last one still holds
        map_at = _one_later(looks)
        map_at.update(looks)
    else:
        map_at = dict(looks)
    length = max(map_at, default=-1) + 1
    return [map_at.get(place, BLACK) for place in range(length)]


def _one_later(looks: Mapping[int, int]) -> dict[int, int]:
    return {position + 1: row for position, row in looks.items()}


def _by_moves(looks: Mapping[int, int], words: Sequence[str], waits_at: Collection[str]) -> dict[int, int]:
    """Each map by how often the model has moved on before its word. Of several words there, the last one counts."""
    moves = 0
    moves_before = [moves]
    for word in words:
        if word not in waits_at:
            moves += 1
        moves_before.append(moves)
    return {moves_before[position]: looks[position] for position in sorted(looks)}


def other_speakers(trials: pd.DataFrame, shift: int, seed: int) -> dict[str, str]:
    """For each trial, the one `shift` places on in a random circle of its image's; itself only if it is alone."""
    rng = np.random.default_rng(seed)
    other_of = {}
    for _, trials_of_image in trials.groupby("image").trial:
        circle = rng.permutation(list(trials_of_image))
        turned = np.roll(circle, min(shift, len(circle) - 1))
        for trial, other in zip(circle, turned, strict=True):
            other_of[str(trial)] = str(other)
    return other_of


def filled(sequence: Sequence[int], spare: Sequence[int], length: int, rng: np.random.Generator) -> list[int]:
    """Every black map up to this length becomes a random `spare` one, or without those, one of the sequence's own.

    A black map would tell a model where the sentence ends, and which words have no fixation.
    """
    pool = spare or [row for row in sequence if row != BLACK]
    if not pool:
        pool = [BLACK]
    rows = list(sequence) + [BLACK] * (length - len(sequence))
    draws = rng.integers(len(pool), size=len(rows)).tolist()
    for step, draw in enumerate(draws):
        if rows[step] == BLACK:
            rows[step] = pool[draw]
    return rows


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
    by_word: dict[str, dict[int, int]]  # each trial's looks
    aggregated: dict[str, int]  # each image's map of all its speakers' gaze
    views: np.ndarray | None = None

    @classmethod
    def load(cls, files: GazeFiles, views: Path | None) -> Self:
        if "coded" in tables.read_notes(files.word_maps):
            raise GazecapError(
                "This study's gaze is coded by area, and has no positions for a model to learn from"
            )
        features = read_features(files.vectors)
        word_maps = tables.read_table(files.word_maps)
        image_maps = tables.read_table(files.image_maps)

        word_rows = features.rows(word_maps["map"]).tolist()
        by_word: dict[str, dict[int, int]] = {}
        for trial, position, row in zip(word_maps.trial, word_maps.position, word_rows, strict=True):
            by_word.setdefault(trial, {})[position] = row
        image_rows = features.rows(image_maps["map"]).tolist()
        aggregated = dict(zip(image_maps.image, image_rows, strict=True))
        view_matrix = None
        if views == files.vectors:  # the word prior's network serves as the backbone too
            view_matrix = features.matrix
        elif views:
            view_matrix = read_features(views).arranged_as(features)
        return cls(features.matrix, features.notes, by_word, aggregated, view_matrix)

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
        looker_of = other_speakers(trials, control.shift, seed)
        words_of = dict(zip(trials.trial, trials.words, strict=True))
        trials_of_image = trials.groupby("image").trial.agg(list).to_dict()
        rng = np.random.default_rng(seed)
        sequences = []
        for trial, image in zip(trials.trial, trials.image, strict=True):
            looker = looker_of[trial]  # the trial whose gaze this one gets
            looks = self.by_word.get(looker, {})
            if control.average:
                looks = dict.fromkeys(looks, self.aggregated[image])
            sequence = map_sequence(looks, timing, words_of[looker], waits_at)
            if fill_to:
                # Never the trial's own speaker, or a control would get some of the gaze that it must lack.
                others = [other for other in trials_of_image[image] if other not in (trial, looker)]
                spare = [self.aggregated[image]] if control.average else self._maps_of(others)
                length = max(fill_to, len(words_of[trial]) + 1)
                sequence = filled(sequence, spare, length, rng)
            sequences.append(sequence)
        return sequences

    def _maps_of(self, trials: Iterable[str]) -> list[int]:
        rows: list[int] = []
        for trial in trials:
            rows.extend(self.by_word.get(trial, {}).values())
        return rows
