"""One model under one control, with the trials of one fold: what every training job is built from."""

from collections import Counter
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path

import numpy as np
import pandas as pd
import torch

from pipeline import tables
from pipeline.captioning.batches import Examples
from pipeline.captioning.beam import decode
from pipeline.captioning.inputs import NO_GAZE, Gaze, region_source
from pipeline.captioning.start import new_model, project_like_regions, start_from
from pipeline.captioning.surprisal import content_bits
from pipeline.captioning.text import in_split
from pipeline.captioning.vocabulary import Vocabulary
from pipeline.common.errors import GazecapError
from pipeline.metrics.scorer import Scorer, consensus
from pipeline.metrics.vectors import WordVectors
from pipeline.settings.kinds import Control, Kind
from pipeline.settings.learning import PRIOR_MIN_COUNT, Decoding, Model, Timing, Training
from pipeline.settings.scoring import Scoring
from pipeline.vision.store import read_features


@dataclass(frozen=True)
class Split:
    trials: pd.DataFrame
    examples: Examples


class Run:
    """`text` is the fold's splits, vocabulary, function words and word vectors.

    `regions` is the images' region features. `gaze` is the maps' vectors, the words' maps and the images' maps.
    `region_weights` lets a model of masked images start from the gaze path that was pre-trained. `prior` is the
    word prior's vectors of the words and the pictures, and `views` those of the maps. `gaze_level` is objects or
    samples, and `pretrained` is the checkpoint to start from.
    """

    def __init__(
        self,
        kind: Kind,
        control: Control,
        seed: int,
        trials: Path,
        text: list[Path],
        regions: Path,
        model: Model,
        settings: Training,
        decoding: Decoding,
        gaze_level: str,
        pretrained: Path | None,
        gaze: list[Path] | None,
        region_weights: Path | None,
        prior: list[Path] | None,
        views: Path | None,
    ) -> None:
        torch.set_num_threads(settings.threads)
        self._splits, vocabulary, function_words, vectors = text
        self.kind, self._control, self._seed = kind, control, seed
        self._corpus, self.regions = tables.read_table(trials), read_features(regions)
        self.words, self.vectors = Vocabulary(tables.read_table(vocabulary).word), WordVectors.load(vectors)
        detections = self.regions.notes["source"] == "detector"
        self._symbolic = detections and not model.appearance
        self.gaze = Gaze.load(gaze[0], gaze[1], gaze[2], views) if gaze else None
        self.pictures = read_features(prior[1]) if prior else None
        self._decoding, self._fill_to = decoding, decoding.max_steps * (settings.gaze_gaps == "fill")
        self.timing: Timing = "next-word" if self._control.next_word else settings.gaze_timing
        listed = set(tables.read_table(function_words).word) & set(self.words.words)
        self._function_words = sorted(self.words.find(listed))
        # Timed gaze has a map of its own for every word, so it waits at none.
        waits = self.kind.sequential and self.timing == "ahead" and gaze_level == "objects"
        self._waits_at = listed if waits else set()

        training = self.split("train")
        self.train_set = _weighted(training, settings.consensus) if settings.consensus else training.examples
        waits_at = sorted(self.words.find(self._waits_at))
        self.train_set = _without_unread_maps(self.train_set, set(waits_at))
        content = [word for word in self.words.words if word not in listed]
        covered = _prior_vectors(prior[0], training.trials, content) if prior else None
        self.network = new_model(
            kind, model, self.train_set, self.words, self.vectors, seed, waits_at, detections, covered
        )
        knows_gaze = pretrained and start_from(self.network, self.words, pretrained)
        if knows_gaze and self.gaze and gaze and region_weights and self.network.shape.standardised:
            both = (self.gaze, Gaze.load(region_weights, *gaze[1:]))
            project_like_regions(self.network, *(self._examples(training.trials, g, Control()) for g in both))

    def split(self, part: str) -> Split:
        trials = in_split(self._corpus, self._splits, part)
        if trials.empty:
            raise GazecapError(
                f"No usable trial is in the {part} split, and training needs train, val and test. "
                "Add images to the sample sheet, or check its split column and the excluded trials."
            )
        return Split(
            trials, self._examples(trials, self.gaze, self._control if self.kind.sequential else None)
        )

    def _examples(self, trials: pd.DataFrame, gaze: Gaze | None, control: Control | None) -> Examples:
        """Without a control, each trial has its image's one aggregated map."""
        images, encoded = list(trials.image), list(map(self.words.encode, trials.words))
        regions = region_source(self.regions.matrix, self.regions.rows(images), self._symbolic)
        pictures = self.pictures.matrix[self.pictures.rows(images)] if self.pictures else None
        blind = Examples(images, encoded, regions, NO_GAZE, [()] * len(trials), pictures=pictures)
        if gaze is None:
            return blind
        seeing = replace(blind, gaze=gaze.matrix, views=gaze.views)
        if control is None:
            return replace(seeing, gaze_rows=[[gaze.aggregated[image]] for image in images])
        sequences = gaze.sequences(trials, control, self.timing, self._waits_at, self._seed, self._fill_to)
        return replace(seeing, gaze_rows=sequences, sequential=True)

    def scorer(self, split: Split, scoring: Scoring) -> Scorer:
        return Scorer(
            split.examples.images, list(split.trials.words), self.vectors, scoring, self.words.words
        )

    def describe(self, split: Split) -> list[list[str]]:
        return [self.words.decode(ids) for ids in decode(self.network, split.examples, self._decoding)]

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


def _weighted(training: Split, power: float) -> Examples:
    """Descriptions that agree with the others of their image weigh more."""
    images = training.examples.images
    weights = (consensus(list(training.trials.words), images) + 0.01) ** power
    relative = weights / pd.Series(weights).groupby(list(images)).transform("mean")
    return replace(training.examples, weights=relative.to_numpy())
