"""Scores every run's test captions, trial by trial, beside the two reference rows."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from pipeline import tables
from pipeline.captioning.own_captions import captions_for
from pipeline.captioning.text import in_split
from pipeline.metrics.scorer import Scorer, consensus
from pipeline.metrics.vectors import WordVectors
from pipeline.settings.scoring import Scoring
from pipeline.vision.store import read_features

# What selected a row that we do not train: retrieval, human, and captions made elsewhere.
UNSELECTED = "none"
REFERENCE_ROWS = ("retrieval", "human")


def retrieve(
    training: pd.DataFrame, images: list[str], features: dict[str, np.ndarray], k: int
) -> dict[str, list[str]]:
    """For each image, the description that agrees best with the others of its k nearest training images."""
    descriptions = training.groupby("image").words.agg(list)
    known, asked = (
        np.array([features[image] for image in group], float) for group in (descriptions.index, images)
    )
    similarity = asked @ (known / np.maximum(np.linalg.norm(known, axis=1, keepdims=True), 1e-12)).T
    nearest = np.argsort(-similarity, axis=1, kind="stable")[:, :k]
    rows = [
        (image, list(w))
        for image, near in zip(images, nearest, strict=True)
        for n in near
        for w in descriptions.iloc[n]
    ]
    pool = pd.DataFrame(rows, columns=["image", "words"])
    best = pd.Series(consensus(list(pool.words), list(pool.image))).groupby(pool.image).idxmax()
    return {image: pool.words[row] for image, row in best.items()}


def picture_vectors(features: Path, image_maps: Path | None = None) -> dict[str, np.ndarray]:
    """Of whole pictures: the word prior's, or with `image_maps`, the backbone's under the map that hides nothing."""
    vectors = read_features(features)
    keys = dict(zip(vectors.row_of, vectors.row_of, strict=True))
    if image_maps:
        keys = tables.read_table(image_maps).set_index("image").unmasked.to_dict()
    return dict(zip(keys, vectors.matrix[vectors.rows(keys.values())], strict=True))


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
    pictures: list[Path] | None = None,
    own_captions: Sequence[Path] = (),
    own_names: Sequence[str] = (),
) -> None:
    """Scores each run's `hypotheses`, and the files `own_captions` under their `own_names`.

    With the vectors of the `pictures`, it adds the rows human and retrieval, which consults so many `neighbours`.
    """
    corpus, word_vectors = tables.read_table(trials), WordVectors.load(vectors)
    test = in_split(corpus, splits, "test")
    scorer = Scorer(
        test.image, list(map(list, test.words)), word_vectors, scoring, tables.read_table(vocabulary).word
    )
    runs = tables.read_tables(hypotheses, tables.HYPOTHESES).groupby(
        ["model", "selected_by", "seed"], sort=False
    )
    captions = {run: list(rows.set_index("trial").caption[test.trial]) for run, rows in runs}
    for name, path in zip(own_names, own_captions, strict=True):
        captions[name, UNSELECTED, 0] = captions_for(test, path)
    if pictures:
        whole = picture_vectors(*pictures)
        found = retrieve(in_split(corpus, splits, "train"), list(test.image.unique()), whole, neighbours)
        captions["retrieval", UNSELECTED, 0] = [" ".join(found[image]) for image in test.image]
    scored = {run: scorer.score([text.split() for text in texts]) for run, texts in captions.items()}
    if pictures and len(people := scorer.score_people()):
        scored["human", UNSELECTED, 0], captions["human", UNSELECTED, 0] = (
            people,
            list(test.words.map(" ".join)),
        )
    parts = [
        test[["trial", "image"]].assign(model=m, selected_by=by, seed=seed, fold=fold, caption=captions[m, by, seed])
        .join(values, how="inner")
        for (m, by, seed), values in scored.items()
    ]  # fmt: skip
    tables.write_table(scores, pd.concat(parts), tables.SCORES, vectors=word_vectors.name)


def one_run(scores: pd.DataFrame) -> pd.DataFrame:
    """Each model's first seed, selected by SSD, and the reference rows."""
    first = scores.groupby("model").seed.transform("first")
    return scores[(scores.seed == first) & (scores.selected_by != "cider")]
