"""The estimates that the paper's claims are judged by, each with its 95% interval."""

from collections.abc import Callable, Sequence
from itertools import chain, pairwise

import numpy as np
import pandas as pd
from scipy import stats

from pipeline.corpus.categories import names_of_labels
from pipeline.gaze.saliency import EDGES
from pipeline.metrics.examples import PAPER_EXAMPLES
from pipeline.metrics.ssd import ssd
from pipeline.metrics.vectors import WordVectors
from pipeline.paper import published
from pipeline.paper.splits import split_table
from pipeline.significance import ALPHA, Estimate, across_folds, of_mean

MISSING = Estimate(np.nan, np.nan, np.nan, np.nan)


def exact(quantity: float) -> Estimate:
    """For a quantity in which chance has no part."""
    return Estimate(mean=quantity, low=quantity, high=quantity, p=np.nan)


class Runs:
    """Models' held-out captions, in tables with a row for each fold, image and trial, and a column for each model."""

    def __init__(self, scores: pd.DataFrame) -> None:
        wide = scores.pivot(index=["fold", "image", "trial"], columns=["selected_by", "model"])
        wide = wide.sort_index(axis=1)
        # A column is known by what it holds, the metric that selected the checkpoint, and the model.
        # Each score is that of the checkpoint which it selected. The paper's section 8 does not say which it read.
        self.ssd = wide["ssd", "ssd"].astype(float)
        self.cider = wide["cider", "cider"].astype(float)
        self.captions = wide["caption", "ssd"]
        self.words = self.captions.map(str.split)
        self._of_both_checkpoints = wide["caption"]

    def unless_alike(self, estimate: Estimate, models: Sequence[str]) -> Estimate:
        """Models that have learned too little may all write the same. A difference of exactly 0 then shows nothing."""
        for metric in ("ssd", "cider"):
            distinct_captions = self._of_both_checkpoints[metric][list(models)].nunique(axis=1)
            if (distinct_captions > 1).any():
                return estimate
        return MISSING if estimate.low == estimate.high else estimate

    def lead(self, table: pd.DataFrame, models: Sequence[str], rivals: Sequence[str]) -> Estimate:
        """The models' mean in the `table` minus the rivals', on the trials for which all have a value."""
        of_models = table[list(models)].mean(axis=1, skipna=False)
        of_rivals = table[list(rivals)].mean(axis=1, skipna=False)
        return self.unless_alike(over_images(of_models - of_rivals), [*models, *rivals])

    def percent(self, test: Callable[[list[str]], bool]) -> pd.DataFrame:
        """100 for each caption that passes the test and 0 for the others, so that a mean is a percentage."""
        passes = self.words.map(test)
        return 100.0 * passes.astype(float)

    def caption_counts(self, model: str) -> pd.DataFrame:
        """For each image, how many `distinct` captions the model gave, and how many in `total`."""
        return self.captions[model].groupby(["fold", "image"]).agg(distinct="nunique", total="size")

    def vocabulary(self, model: str) -> pd.Series:
        """For each fold, how many distinct words the model used."""
        return self.words[model].groupby("fold").agg(lambda captions: len(set(chain(*captions))))


def over_images(values: pd.Series) -> Estimate:
    """The mean of values by trial or by image. Missing ones are left out."""
    images = values.dropna().groupby(["fold", "image"]).agg(["mean", "size"])
    folds = images.index.get_level_values("fold").to_numpy()
    return across_folds(images["mean"].to_numpy(float), images["size"].to_numpy(), folds)


def between_groups(values: pd.Series, in_first: np.ndarray) -> Estimate:
    """Welch's interval for the difference of two groups' means."""
    first = values[in_first]
    second = values[~in_first]
    if min(len(first), len(second)) < 2:
        return MISSING
    difference = first.mean() - second.mean()
    if first.std() == 0 and second.std() == 0:
        return exact(difference)
    test = stats.ttest_ind(first, second, equal_var=False)
    low, high = test.confidence_interval()
    return Estimate(difference, low, high, test.pvalue)


def _largest_boxes(boxes: pd.DataFrame, images: pd.DataFrame) -> dict[tuple[str, str], float]:
    """By image and label: the size of the largest such box, in percent of the picture."""
    picture_size_of = dict(zip(images.image, images.shown_width_px * images.shown_height_px, strict=True))
    picture_sizes = boxes.image.map(picture_size_of)
    left, top, right, bottom = boxes[EDGES].to_numpy().T
    percent = 100 * (right - left) * (bottom - top) / picture_sizes
    return percent.groupby([boxes.image, boxes.label]).max().to_dict()


def named_sizes(
    words: pd.DataFrame, boxes: pd.DataFrame, images: pd.DataFrame, language: str
) -> pd.DataFrame:
    """The mean size of the annotated objects that each caption names, in percent of the picture.

    A word names a class, whose size is that of its largest box. A caption that names none has no value.
    """
    size_of = _largest_boxes(boxes, images)
    labels_of = names_of_labels(set(boxes.label), language)
    image_of_row = words.index.get_level_values("image")

    def mean_size(image: str, caption: list[str]) -> float:
        named: set[str] = set()
        for word in caption:
            named.update(labels_of.get(word, ()))
        sizes = [size_of[image, label] for label in sorted(named) if (image, label) in size_of]
        return float(np.mean(sizes)) if sizes else np.nan

    def sizes_of_model(captions: pd.Series) -> list[float]:
        return [mean_size(image, caption) for image, caption in zip(image_of_row, captions, strict=True)]

    return words.apply(sizes_of_model)


def significant_percent(images: pd.DataFrame, condition: str) -> pd.Series:
    """For each image of Table 1, 100 if the paper's test is significant, averaged over the condition's runs."""
    rows = images[images.condition == condition]
    is_significant = rows.p < ALPHA
    percent = 100 * is_significant.astype(int)
    return percent.groupby(rows.image).mean()


def gain_over_shuffled(images: pd.DataFrame, condition: str) -> Estimate:
    """How much higher the images' correlations are with the real gaze than with shuffled labels."""
    rows = images[images.condition == condition]
    return of_mean(rows.rho - rows.shuffled_rho)


def differing_counts(trials: pd.DataFrame) -> Estimate:
    """How many cells of our Tables 4 and 5 differ from the paper's."""
    our_rows = pd.concat([split_table(trials, 4), split_table(trials, 5)]).to_numpy()
    printed_rows = [*published.TABLE4.values(), *published.TABLE5.values()]
    return exact(float(np.count_nonzero(our_rows != printed_rows)))


def smallest_step(distances: Sequence[float]) -> float:
    """Above 0 if each distance is larger than the one before it."""
    return min(later - earlier for earlier, later in pairwise(distances))


def ranking_of_examples(vectors: WordVectors) -> Estimate:
    distances = [
        ssd(example.generated.split(), example.reference.split(), vectors) for example in PAPER_EXAMPLES
    ]
    return exact(smallest_step(distances))
