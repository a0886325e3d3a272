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
from pipeline.captioning.model import Captioner
from pipeline.captioning.start import Design, new_model, start_from
from pipeline.captioning.surprisal import content_bits
from pipeline.captioning.text import in_split
from pipeline.captioning.vocabulary import Vocabulary
from pipeline.common.errors import GazecapError
from pipeline.corpus.descriptions import read_descriptions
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


class RunFiles(NamedTuple):
    """All that a run reads. `regions` is the images' region features, and `pretrained` the checkpoint to start from."""

    trials: Path
    text: FoldText
    regions: Path
    pretrained: Path | None
    gaze: GazeFiles | None
    prior: PriorFiles | None


class Run:
    def __init__(self, settings: RunSettings, seed: int, files: RunFiles) -> None:
        torch.set_num_threads(settings.training.threads)
        self.settings = settings
        self.seed = seed
        self.timing: Timing = "next-word" if settings.control.next_word else settings.training.gaze_timing
        self._files = files

        self._corpus = read_descriptions(files.trials)
        self.regions = read_features(files.regions)
        self._detections = self.regions.notes["source"] == "detector"
        self.words = Vocabulary(tables.read_table(files.text.vocabulary).word)
        self.vectors = WordVectors.load(files.text.vectors)
        views = files.prior.views if files.prior else None
        self.gaze = Gaze.load(files.gaze, views) if files.gaze else None
        self.pictures = read_features(files.prior.pictures) if files.prior else None

        self._function_words = set(tables.read_table(files.text.function_words).word) & set(self.words.words)
        # Timed gaze has a map of its own for every word, so it waits at none.
        waits = settings.kind.sequential and self.timing == "ahead" and settings.gaze == "objects"
        self._waits_at = self._function_words if waits else set()

        training = self.split("train")
        self.train_set = _without_unread_maps(training.examples, set(self._ids(self._waits_at)))
        self.network = self._new_network(training.trials)

    def _ids(self, words: set[str]) -> list[int]:
        return sorted(self.words.find(words))

    def _new_network(self, training: pd.DataFrame) -> Captioner:
        prior_vectors = None
        if self._files.prior:
            content_words = [word for word in self.words.words if word not in self._function_words]
            prior_vectors = _prior_vectors(self._files.prior.words, training, content_words)
        design = Design(
            kind=self.settings.kind,
            settings=self.settings.model,
            detections=self._detections,
            waits_at=self._ids(self._waits_at),
            prior_vectors=prior_vectors,
        )
        network = new_model(design, self.train_set, self.words, self.vectors, self.seed)
        if self._files.pretrained:
            start_from(network, self.words, self._files.pretrained)
        return network

    def split(self, part: str) -> Split:
        trials = in_split(self._corpus, self._files.text.splits, part)
        if trials.empty:
            raise GazecapError(
                f"No usable trial is in the {part} split, and training needs train, val and test. "
                "Add images to the sample sheet, or check its split column and the excluded trials."
            )
        examples = self._examples_without_gaze(trials)
        if self.gaze:
            examples = replace(
                examples,
                gaze=self.gaze.matrix,
                gaze_rows=self._gaze_rows(self.gaze, trials),
                sequential=self.settings.kind.sequential,
                views=self.gaze.views,
            )
        return Split(trials, examples)

    def _examples_without_gaze(self, trials: pd.DataFrame) -> Examples:
        images = list(trials.image)
        symbolic_only = self._detections and not self.settings.model.appearance
        regions = region_source(self.regions.matrix, self.regions.rows(images), symbolic_only)
        pictures = self.pictures.matrix[self.pictures.rows(images)] if self.pictures else None
        encoded = [self.words.encode(words) for words in trials.words]
        return Examples(images, encoded, regions, NO_MAPS, [()] * len(trials), pictures=pictures)

    def _gaze_rows(self, gaze: Gaze, trials: pd.DataFrame) -> list[list[int]]:
        settings = self.settings
        if not settings.kind.sequential:
            return [[gaze.aggregated[image]] for image in trials.image]
        fill_to = settings.decoding.max_steps if settings.training.gaze_gaps == "fill" else 0
        return gaze.sequences(trials, settings.control, self.timing, self._waits_at, self.seed, fill_to)

    def scorer(self, split: Split) -> Scorer:
        descriptions = list(split.trials.words)
        scoring = self.settings.scoring
        return Scorer(split.examples.images, descriptions, self.vectors, scoring, self.words.words)

    def describe(self, split: Split) -> list[list[str]]:
        """The words of a caption for each trial."""
        captions = decode(self.network, split.examples, self.settings.decoding)
        return [self.words.decode(ids) for ids in captions]

    def surprisal(self, split: Split) -> pd.DataFrame:
        """For each trial, its number of content words and their mean bits."""
        summed_bits, counts = content_bits(self.network, split.examples, self._ids(self._function_words))
        # pandas gives NaN for a trial without content words, where NumPy would also warn.
        mean_bits = pd.Series(summed_bits) / pd.Series(counts)
        return pd.DataFrame({"content_words": counts, "bits": mean_bits})

    def mean_bits(self, split: Split) -> float:
        """Over all the split's content words."""
        trials = self.surprisal(split)
        summed_bits = (trials.bits * trials.content_words).sum()
        return float(summed_bits / max(trials.content_words.sum(), 1))


def _prior_vectors(path: Path, training: pd.DataFrame, content: list[str]) -> dict[str, np.ndarray]:
    """Those of the `content` words that the training split has often enough."""
    vectors = read_features(path)
    counts = Counter(chain.from_iterable(training.words))
    return {word: vectors.vector(word) for word in content if counts[word] >= PRIOR_MIN_COUNT}


def _without_unread_maps(examples: Examples, waits_at: set[int]) -> Examples:
    """Only a generated caption can go on to the maps that fill the steps after the speaker's last word."""
    gaze_rows = []
    for caption, rows in zip(examples.encoded, examples.gaze_rows, strict=True):
        spoken = caption[1:-1]  # without <start> and <end>
        moving_on = [word for word in spoken if word not in waits_at]
        gaze_rows.append(rows[: 1 + len(moving_on)])
    return replace(examples, gaze_rows=gaze_rows)
