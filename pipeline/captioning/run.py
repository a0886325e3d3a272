"""One model under one control, with the trials of one fold: what every training job is built from."""

from collections import Counter
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import torch

from pipeline import tables
from pipeline.captioning.batches import Examples
from pipeline.captioning.beam import decode
from pipeline.captioning.inputs import NO_MAPS, Gaze, GazeFiles, region_source
from pipeline.captioning.start import new_model, start_from
from pipeline.captioning.surprisal import content_bits
from pipeline.captioning.text import in_split
from pipeline.captioning.vocabulary import Vocabulary
from pipeline.common.errors import GazecapError
from pipeline.metrics.scorer import Scorer
from pipeline.metrics.vectors import WordVectors
from pipeline.settings.learning import PRIOR_MIN_COUNT, Timing
from pipeline.settings.runs import RunSettings
from pipeline.vision.store import read_features


@dataclass(frozen=True)
class Split:
    trials: pd.DataFrame
    examples: Examples


class FoldText(NamedTuple):
    splits: Path
    vocabulary: Path
    function_words: Path
    vectors: Path


class PriorFiles(NamedTuple):
    """The word prior's vectors. `views` are those of the pictures under each gaze map."""

    words: Path
    pictures: Path
    views: Path | None = None


class Run:
    """`regions` is the images' region features, and `pretrained` the checkpoint to start from."""

    def __init__(
        self,
        settings: RunSettings,
        seed: int,
        trials: Path,
        text: FoldText,
        regions: Path,
        pretrained: Path | None,
        gaze: GazeFiles | None,
        prior: PriorFiles | None,
    ) -> None:
        torch.set_num_threads(settings.training.threads)
        self.settings, self.seed, self._splits = settings, seed, text.splits
        self._corpus, self.regions = tables.read_table(trials), read_features(regions)
        self.words = Vocabulary(tables.read_table(text.vocabulary).word)
        self.vectors = WordVectors.load(text.vectors)
        self._detections = self.regions.notes["source"] == "detector"
        self.gaze = Gaze.load(gaze, prior.views if prior else None) if gaze else None
        self.pictures = read_features(prior.pictures) if prior else None
        self.timing: Timing = "next-word" if settings.control.next_word else settings.training.gaze_timing
        listed = set(tables.read_table(text.function_words).word) & set(self.words.words)
        self._function_words = sorted(self.words.find(listed))
        # Timed gaze has a map of its own for every word, so it waits at none.
        waits = settings.kind.sequential and self.timing == "ahead" and settings.gaze == "objects"
        self._waits_at = listed if waits else set()

        training, waits_at = self.split("train"), sorted(self.words.find(self._waits_at))
        self.train_set = _without_unread_maps(training.examples, set(waits_at))
        content = [word for word in self.words.words if word not in listed]
        covered = _prior_vectors(prior.words, training.trials, content) if prior else None
        self.network = new_model(
            settings.kind,
            settings.model,
            self.train_set,
            self.words,
            self.vectors,
            seed,
            waits_at,
            self._detections,
            covered,
        )
        if pretrained:
            start_from(self.network, self.words, pretrained)

    def split(self, part: str) -> Split:
        trials = in_split(self._corpus, self._splits, part)
        if trials.empty:
            raise GazecapError(
                f"No usable trial is in the {part} split, and training needs train, val and test. "
                "Add images to the sample sheet, or check its split column and the excluded trials."
            )
        return Split(trials, self._examples(trials))

    def _examples(self, trials: pd.DataFrame) -> Examples:
        settings, images = self.settings, list(trials.image)
        symbolic = self._detections and not settings.model.appearance
        regions = region_source(self.regions.matrix, self.regions.rows(images), symbolic)
        pictures = self.pictures.matrix[self.pictures.rows(images)] if self.pictures else None
        encoded = list(map(self.words.encode, trials.words))
        blind = Examples(images, encoded, regions, NO_MAPS, [()] * len(trials), pictures=pictures)
        if not (gaze := self.gaze):
            return blind
        seeing = replace(blind, gaze=gaze.matrix, views=gaze.views)
        if not settings.kind.sequential:
            return replace(seeing, gaze_rows=[[gaze.aggregated[image]] for image in images])
        fill_to = settings.decoding.max_steps * (settings.training.gaze_gaps == "fill")
        sequences = gaze.sequences(trials, settings.control, self.timing, self._waits_at, self.seed, fill_to)
        return replace(seeing, gaze_rows=sequences, sequential=True)

    def scorer(self, split: Split) -> Scorer:
        descriptions, scoring = list(split.trials.words), self.settings.scoring
        return Scorer(split.examples.images, descriptions, self.vectors, scoring, self.words.words)

    def describe(self, split: Split) -> list[list[str]]:
        return [
            self.words.decode(ids) for ids in decode(self.network, split.examples, self.settings.decoding)
        ]

    def surprisal(self, split: Split) -> pd.DataFrame:
        """For each trial, its number of content words and their mean bits."""
        bits, counts = map(pd.Series, content_bits(self.network, split.examples, self._function_words))
        return pd.DataFrame({"content_words": counts, "bits": bits / counts})

    def mean_bits(self, split: Split) -> float:
        trials = self.surprisal(split)
        return float((trials.bits * trials.content_words).sum() / max(trials.content_words.sum(), 1))


def _prior_vectors(path: Path, training: pd.DataFrame, content: list[str]) -> dict[str, np.ndarray]:
    """Those of the `content` words that the training split has often enough."""
    vectors, counts = read_features(path), Counter(chain.from_iterable(training.words))
    return {word: vectors.matrix[vectors.row_of[word]] for word in content if counts[word] >= PRIOR_MIN_COUNT}


def _without_unread_maps(examples: Examples, waits_at: set[int]) -> Examples:
    """Only a generated caption can go on to the maps that fill the steps after the speaker's last word."""
    read = (1 + sum(word not in waits_at for word in caption[1:-1]) for caption in examples.encoded)
    return replace(
        examples, gaze_rows=[rows[:count] for rows, count in zip(examples.gaze_rows, read, strict=True)]
    )
