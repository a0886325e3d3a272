"""Scores one hypothesis for each trial of a split."""

from collections.abc import Collection, Sequence

import numpy as np
import pandas as pd

from pipeline.metrics.ngrams import Comparison, Words, bleu
from pipeline.metrics.ssd import WORST_COST, ssd
from pipeline.metrics.vectors import UNKNOWN, WordVectors
from pipeline.settings.scoring import Scoring

END = "<end>"


class Scorer:
    """N-gram metrics use all the descriptions of a trial's image; SSD uses the trial's own."""

    def __init__(
        self,
        images: Sequence[str],
        descriptions: Sequence[Words],
        vectors: WordVectors,
        scoring: Scoring,
        vocabulary: Collection[str],
    ) -> None:
        self.images, self.vectors, self.scoring = list(images), vectors, scoring
        self.authors = scoring.conventions == "authors"
        self._known = set(vocabulary)
        self.descriptions = [self._as_scored(words) for words in descriptions]
        self.references: dict[str, list[Words]] = {}
        for image, words in zip(self.images, self.descriptions, strict=True):
            self.references.setdefault(image, []).append(words)

    def _as_scored(self, words: Words) -> Words:
        return [*(word if word in self._known else UNKNOWN for word in words), END] if self.authors else words

    def cider(self, hypotheses: Sequence[Words], images: Sequence[str]) -> float:
        """The corpus score of hypotheses for any of the images."""
        scored = [self._as_scored(words) for words in hypotheses]
        return 100 * Comparison(scored, images, self.references).cider().mean()

    def score(self, hypotheses: Sequence[Words]) -> pd.DataFrame:
        scored = [self._as_scored(words) for words in hypotheses]
        distances = [self._ssd(h, r) for h, r in zip(scored, self.descriptions, strict=True)]
        return self._table(Comparison(scored, self.images, self.references), distances)

    def own_cider(self, hypotheses: Sequence[Words]) -> np.ndarray:
        """Each hypothesis's CIDEr-D against its own trial's description alone."""
        own = {str(row): [words] for row, words in enumerate(self.descriptions)}
        return 100 * Comparison([self._as_scored(words) for words in hypotheses], list(own), own).cider()

    def score_people(self) -> pd.DataFrame:
        """Each description against the others of its image. One that is alone on its image has no row.

        There is no SSD, which is the distance from the speaker's own description.
        """
        rows = pd.Series(range(len(self.images))).groupby(self.images).indices
        others = {
            str(row): [self.descriptions[other] for other in rows[image] if other != row]
            for row, image in enumerate(self.images)
            if len(rows[image]) > 1
        }
        if not others:
            return pd.DataFrame()
        own = [self.descriptions[int(row)] for row in others]
        distances = [np.nan] * len(own)
        return self._table(Comparison(own, list(others), others), distances).set_axis(list(map(int, others)))

    def _ssd(self, hypothesis: Words, reference: Words) -> float:
        if not self.authors:
            return ssd(hypothesis, reference, self.vectors)
        # <end> has no vector, and the paper's Table 3 shows distances without it.
        return ssd(hypothesis[:-1], reference[:-1], self.vectors) if len(hypothesis) > 1 else WORST_COST

    def _table(self, comparison: Comparison, distances: Sequence[float | np.floating]) -> pd.DataFrame:
        return pd.DataFrame(
            {
                "ssd": distances,
                "cider": 100 * comparison.cider(),
                "green": 100 * comparison.green(self.scoring.green_weights),
                "rouge_l": 100 * comparison.rouge_l(),
                "bleu_counts": list(comparison.bleu_counts()),
            }
        )


def corpus_scores(trials: pd.DataFrame) -> pd.Series:
    """The scores of a run, from those of its trials."""
    scores = trials[["ssd", "cider", "rouge_l", "green"]].mean()
    scores["bleu4"] = 100 * bleu(np.sum(list(trials.bleu_counts), axis=0))
    return scores[["ssd", "cider", "bleu4", "rouge_l", "green"]]


def consensus(descriptions: Sequence[Words], groups: Sequence[str]) -> np.ndarray:
    """Each description's mean CIDEr-D against the others of its group; 0 if it has none."""
    references: dict[str, list[Words]] = {}
    place = []
    for group, words in zip(groups, descriptions, strict=True):
        place.append(len(references.setdefault(group, [])))
        references[group].append(words)
    comparison = Comparison(descriptions, groups, references)
    pairs = comparison.cider_pairs()
    others = np.bincount(comparison.item) - 1
    own = pairs[comparison.first_pair + np.array(place)]
    return np.maximum(np.bincount(comparison.item, pairs) - own, 0) / np.maximum(others, 1)
