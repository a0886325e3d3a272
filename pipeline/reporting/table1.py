"""Table 1: do speakers who look alike speak alike?"""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from pipeline.common import tables
from pipeline.common.errors import GazecapError
from pipeline.common.exports import write_csv
from pipeline.metrics.correlation import Correlation, correlate
from pipeline.metrics.oss import oss_matrix
from pipeline.metrics.ssd import directed
from pipeline.metrics.vectors import WordVectors
from pipeline.reporting import published
from pipeline.reporting.render import write_report
from pipeline.settings.label import Label

RANDOM_RUNS = 3
ALPHA = 0.05
MIN_SPEAKERS = 4
Sequences = Sequence[Sequence[str]]


def scanpaths(gaze: pd.DataFrame) -> pd.Series:
    """By trial: the distinct labels under each fixation, in order."""
    return gaze.groupby("trial").labels.agg(
        lambda held: [label for names in held for label in dict.fromkeys(names)]
    )


def _cosine_distances(rows: np.ndarray) -> np.ndarray:
    units = rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-12)
    return 1 - units @ units.T


def correlations(
    sentences: Sequences, paths: Sequences, vectors: WordVectors, permutations: int, rng: np.random.Generator
) -> Iterator[tuple[str, int, Correlation]]:
    """One image's result for each condition and run."""
    costs, looked = directed(sentences, vectors), oss_matrix(paths)
    spoken = (costs + costs.T) / 2
    orders = rng.permuted(np.tile(np.arange(len(paths)), (permutations, 1)), axis=1)
    yield "sequential", 1, correlate(spoken, looked, orders)

    labels = sorted(set(chain(*paths)))
    means = np.array([vectors.raw[vectors.rows(words)].mean(axis=0) for words in sentences], float)
    counts = np.array([[count[label] for label in labels] for count in map(Counter, paths)], float)
    yield "bag-of-words", 1, correlate(_cosine_distances(means), _cosine_distances(counts), orders)
    for run in range(1, RANDOM_RUNS + 1):
        order = rng.permutation(len(paths))
        yield "random", run, correlate(spoken, looked[order][:, order], orders)

    words, looks = (np.array([len(sequence) for sequence in group]) for group in (sentences, paths))
    gaps = [np.abs(lengths[:, None] - lengths) for lengths in (words, looks)]
    yield "sequential, length held constant", 1, correlate(spoken, looked, orders, gaps[:1])
    yield "sequential, both lengths held constant", 1, correlate(spoken, looked, orders, gaps)
    per_token = costs / words[:, None]
    yield "sequential, per-token SSD", 1, correlate((per_token + per_token.T) / 2, looked, orders)


def _summary(images: pd.DataFrame) -> pd.Series:
    significant = images.rho[images.p < ALPHA]

    def discoveries(p: pd.Series) -> int:
        return int((stats.false_discovery_control(p.fillna(1)) < ALPHA).sum())

    return pd.Series(
        {
            "images": len(images),
            "significant": len(significant),
            "share": len(significant) / len(images),
            "rho_min": significant.min(),
            "rho_max": significant.max(),
            "significant_fdr": discoveries(images.p),
            "mantel": (images.p_mantel < ALPHA).sum(),
            "mantel_fdr": discoveries(images.p_mantel),
            "mean_rho": images.rho.mean(),
            "mean_rho_se": images.rho.sem(),
        }
    )


def write_table1(
    trials: Path,
    word_gaze: Path,
    vectors: Path,
    seed: int,
    permutations: int,
    label: Label,
    report: list[Path],
    images: Path,
) -> None:
    """Each image's Mantel test has so many `permutations`. `images` gets the results for each image."""
    corpus, word_vectors = tables.read_table(trials), WordVectors.load(vectors)
    corpus["path"] = corpus.trial.map(scanpaths(tables.read_table(word_gaze, ["trial", "labels"])))
    usable = corpus[corpus.path.str.len() > 0]
    rng = np.random.default_rng(seed)
    rows: list[dict[str, Any]] = []
    for image, group in usable.groupby("image"):
        if len(group) >= MIN_SPEAKERS:
            found = correlations(list(group.words), list(group.path), word_vectors, permutations, rng)
            rows += [
                {"image": image, "speakers": len(group), "condition": c, "run": n} | r._asdict()
                for c, n, r in found
            ]
    if not rows:
        raise GazecapError(
            f"Table 1 needs images on which at least {MIN_SPEAKERS} speakers fixate an object's box"
        )
    per_image = pd.DataFrame(rows)
    runs = (
        per_image.groupby(["condition", "run"], sort=False).apply(_summary).groupby("condition", sort=False)
    )
    table = runs.mean()
    table.insert(2, "significant_std", runs.significant.std())
    if label.is_didec:
        columns = ["paper_significant", "paper_share", "paper_rho_min", "paper_rho_max"]
        table = table.join(pd.DataFrame.from_dict(published.TABLE1, orient="index", columns=columns))
    table = (table.round(3) + 0.0).reset_index()  # no negative zeros
    notes = [
        "The table counts the images on which speakers who look alike also speak alike.",
        f"significant counts images with a positive Spearman correlation at p < {ALPHA}, one-tailed: the paper's "
        "test. It treats an image's pairs of speakers as independent, which they are not.",
        f"mantel counts them under a permutation test of the speakers ({permutations} permutations). Chance alone "
        f"gives {ALPHA * table.images[0]:.1f}. The fdr columns apply Benjamini and Hochberg's control.",
        "The length that is held constant is the difference in the sentences' lengths; both adds that of the "
        "scanpaths. Per-token SSD divides each direction by its own number of words.",
        f"random is the mean of {RANDOM_RUNS} runs in which scanpaths are dealt to other speakers.",
        f"{len(corpus) - len(usable)} trials fixate no object and are left out of every condition. The other "
        f"scanpaths have {usable.path.str.len().mean():.1f} labels on average. Vectors: {word_vectors.name}.",
    ]
    title = f"Table 1: scanpath distance against sentence distance ({label.caption})"
    write_report(report, table.assign(**label.columns), title, notes, table)
    write_csv(images, per_image.assign(**label.columns))
