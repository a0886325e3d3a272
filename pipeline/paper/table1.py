"""Table 1: do speakers who look alike speak alike?"""

from pathlib import Path

import numpy as np
import pandas as pd
from scipy import stats

from pipeline import tables
from pipeline.common.errors import GazecapError
from pipeline.corpus.descriptions import read_descriptions
from pipeline.metrics.vectors import WordVectors
from pipeline.paper import published
from pipeline.paper.coordination import RANDOM_RUNS, SHUFFLES, correlations, scanpaths
from pipeline.settings.label import Label
from pipeline.significance import ALPHA, of_mean
from pipeline.writing.exports import write_csv
from pipeline.writing.summaries import write_report

MIN_SPEAKERS = 4


def _per_image(trials: pd.DataFrame, vectors: WordVectors, permutations: int, seed: int) -> pd.DataFrame:
    """A row for each image, condition and run."""
    rng = np.random.default_rng(seed)
    frames = []
    for image, of_image in trials.groupby("image"):
        if len(of_image) < MIN_SPEAKERS:
            continue
        rows = list(correlations(list(of_image.words), list(of_image.path), vectors, permutations, rng))
        frame = pd.DataFrame(rows)
        frame.insert(0, "image", image)
        frame.insert(1, "speakers", len(of_image))
        frames.append(frame)
    if not frames:
        raise GazecapError(
            f"Table 1 needs images on which at least {MIN_SPEAKERS} speakers fixate an object's box"
        )
    return pd.concat(frames, ignore_index=True)


def _discoveries(p_values: pd.Series) -> int:
    """How many are significant under Benjamini and Hochberg's control. A missing p is not."""
    corrected = stats.false_discovery_control(p_values.fillna(1))
    return int(np.count_nonzero(corrected < ALPHA))


def _summary(images: pd.DataFrame) -> pd.Series:
    """Of one run of one condition."""
    significant = images.rho[images.p < ALPHA]
    gain = of_mean(images.rho - images.shuffled_rho)
    return pd.Series(
        {
            "images": len(images),
            "significant": len(significant),
            "share": len(significant) / len(images),
            "rho_min": significant.min(),
            "rho_max": significant.max(),
            "significant_fdr": _discoveries(images.p),
            "mantel": (images.p_mantel < ALPHA).sum(),
            "mantel_fdr": _discoveries(images.p_mantel),
            "mean_rho": images.rho.mean(),
            "mean_rho_se": images.rho.sem(),
            "shuffled_rho": images.shuffled_rho.mean(),
            "rho_gain": gain.mean,
            "rho_gain_low": gain.low,
            "rho_gain_high": gain.high,
        }
    )


def _per_condition(per_image: pd.DataFrame, label: Label) -> pd.DataFrame:
    """A row for each condition, with the mean of its runs."""
    per_run = per_image.groupby(["condition", "run"], sort=False).apply(_summary)
    by_condition = per_run.groupby("condition", sort=False)
    table = by_condition.mean()
    table.insert(2, "significant_std", by_condition.significant.std())
    if label.is_didec:
        printed = pd.DataFrame(list(published.TABLE1.values()), index=list(published.TABLE1))
        table = table.join(printed.add_prefix("paper_"))
    table = table.round(3) + 0.0  # no negative zeros
    return table.reset_index()


def _method_notes(image_count: float, permutations: int) -> list[str]:
    return [
        "The table counts the images on which speakers who look alike also speak alike.",
        f"significant counts images with a positive Spearman correlation at p < {ALPHA}, one-tailed: the paper's "
        "test. It treats an image's pairs of speakers as independent, which they are not.",
        f"mantel counts them under a permutation test of the speakers ({permutations} permutations). Chance alone "
        f"gives {ALPHA * image_count:.1f}. The fdr columns apply Benjamini and Hochberg's control.",
        "The length that is held constant is the difference in the sentences' lengths; both adds that of the "
        "scanpaths. Per-token SSD divides each direction by its own number of words.",
        "Both distances depend on the lengths, so gaze without content need not give a correlation of zero, least of all "
        f"with a length held constant. shuffled_rho is its mean correlation, over {SHUFFLES} shuffles of the labels "
        "among an image's scanpaths, each keeping its length. rho_gain is the real gaze's lead, with its 95% interval.",
        f"random is the mean of {RANDOM_RUNS} runs in which scanpaths are dealt to other speakers.",
    ]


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
    corpus = read_descriptions(trials)
    word_vectors = WordVectors.load(vectors)
    gaze = tables.read_table(word_gaze, ["trial", "labels"])
    corpus["path"] = corpus.trial.map(scanpaths(gaze))
    usable = corpus[corpus.path.str.len() > 0]

    per_image = _per_image(usable, word_vectors, permutations, seed)
    table = _per_condition(per_image, label)

    notes = _method_notes(table.images[0], permutations)
    notes.append(
        f"{len(corpus) - len(usable)} trials fixate no object and are left out of every condition. The other "
        f"scanpaths have {usable.path.str.len().mean():.1f} labels on average. Vectors: {word_vectors.name}."
    )
    write_report(report, table, "Table 1: scanpath distance against sentence distance", notes, label=label)
    write_csv(images, per_image.assign(**label.columns))
