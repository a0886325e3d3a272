"""Scores every run's test captions, trial by trial, beside the two reference rows."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from pipeline import tables
from pipeline.captioning.own_captions import captions_for
from pipeline.captioning.retrieval import PictureFiles, picture_vectors, retrieve
from pipeline.captioning.text import in_split
from pipeline.corpus.descriptions import read_descriptions
from pipeline.metrics.scorer import Scorer
from pipeline.metrics.vectors import WordVectors
from pipeline.settings.scoring import Scoring

# What selected a row that we do not train: retrieval, human, and captions made elsewhere.
UNSELECTED = "none"
REFERENCE_ROWS = ("retrieval", "human")


class RunName(NamedTuple):
    model: str
    selected_by: str = UNSELECTED
    seed: int = 0


def score_runs(
    trials: Path,
    splits: Path,
    vocabulary: Path,
    vectors: Path,
    hypotheses: list[Path],
    fold: str,
    scoring: Scoring,
    scores: Path,
    neighbours: int = 0,
    pictures: PictureFiles | None = None,
    own_captions: Sequence[Path] = (),
    own_names: Sequence[str] = (),
) -> None:
    """Scores each run's `hypotheses`, and the files `own_captions` under their `own_names`.

    With the vectors of the `pictures`, it adds the rows human and retrieval, which consults so many `neighbours`.
    """
    corpus = read_descriptions(trials)
    word_vectors = WordVectors.load(vectors)
    test = in_split(corpus, splits, "test")
    descriptions = [list(words) for words in test.words]
    scorer = Scorer(test.image, descriptions, word_vectors, scoring, tables.read_table(vocabulary).word)

    captions_of = _trained_captions(hypotheses, test)
    for name, path in zip(own_names, own_captions, strict=True):
        captions_of[RunName(name)] = captions_for(test, path)
    if pictures:
        features = picture_vectors(pictures)
        training = in_split(corpus, splits, "train")
        retrieved = retrieve(training, list(test.image.unique()), features, neighbours)
        captions_of[RunName("retrieval")] = [" ".join(retrieved[image]) for image in test.image]

    scores_of = {}
    for run, captions in captions_of.items():
        scores_of[run] = scorer.score([caption.split() for caption in captions])
    if pictures:
        human_scores = scorer.score_people()
        if len(human_scores):
            scores_of[RunName("human")] = human_scores
            captions_of[RunName("human")] = [" ".join(words) for words in descriptions]

    parts = []
    for run, run_scores in scores_of.items():
        rows = test[["trial", "image"]].assign(**run._asdict(), fold=fold, caption=captions_of[run])
        parts.append(rows.join(run_scores, how="inner"))  # human lacks the images with one description
    tables.write_table(scores, pd.concat(parts), tables.SCORES, vectors=word_vectors.name)


def _trained_captions(hypotheses: list[Path], test: pd.DataFrame) -> dict[RunName, list[str]]:
    """Each run's captions, in the order of the `test` trials."""
    all_runs = tables.read_tables(hypotheses, tables.HYPOTHESES)
    captions_of = {}
    for (model, selected_by, seed), rows in all_runs.groupby(["model", "selected_by", "seed"], sort=False):
        caption_of_trial = rows.set_index("trial").caption
        captions_of[RunName(model, selected_by, seed)] = list(caption_of_trial[test.trial])
    return captions_of


def one_run(scores: pd.DataFrame) -> pd.DataFrame:
    """Each model's first seed, selected by SSD, and the reference rows."""
    first_seed = scores.groupby("model").seed.transform("first")
    return scores[(scores.seed == first_seed) & (scores.selected_by != "cider")]
