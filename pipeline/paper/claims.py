"""Each claim of Takmaz et al. (2020), with a verdict that one rule computes."""

from collections.abc import Iterator
from itertools import product
from math import inf, isfinite, isnan, nan
from typing import NamedTuple

import numpy as np
import pandas as pd

from pipeline.metrics.examples import PAPER_EXAMPLES
from pipeline.metrics.vectors import WordVectors
from pipeline.paper import coordination, evidence, published
from pipeline.paper.captions import counts_objects, is_disfluent, is_repetitive
from pipeline.paper.evidence import MISSING, Runs, over_images
from pipeline.significance import Estimate, of_mean

NO_GAZE = "no-gaze"
AGG = "gaze-agg"
SEQ = "gaze-seq"
SEQ2 = "gaze-2seq"
GAZE = [AGG, SEQ, SEQ2]
METRIC_NAMES = {"ssd": "SSD", "cider": "CIDEr"}
# What counts as no difference: one word, and about the smallest spread that the paper has between its own seeds.
LENGTH_MARGIN = 1.0
CIDER_MARGIN = 2.0
NEAR_SHARE = 0.25  # of an interval's width, which is about one standard error


class Claim(NamedTuple):
    """That the quantity `measure` is above `above` and below `below`. `estimate` is ours, and `paper` the paper's."""

    text: str
    measure: str
    estimate: Estimate
    paper: float = nan
    above: float = -inf
    below: float = inf

    @property
    def verdict(self) -> str:
        if isnan(self.estimate.low):
            return "not tested"
        if self.above < self.estimate.low and self.estimate.high < self.below:
            return "held"
        if self.estimate.high <= self.above or self.estimate.low >= self.below:
            return "did not hold"
        return "not shown"

    @property
    def is_near_bound(self) -> bool:
        """Whether an end of the interval lies so near a bound that other seeds could well move it across."""
        ends = (self.estimate.low, self.estimate.high)
        reach = NEAR_SHARE * (self.estimate.high - self.estimate.low)
        return any(abs(end - bound) <= reach for end, bound in product(ends, (self.above, self.below)))

    @property
    def rule(self) -> str:
        limits = []
        if isfinite(self.above):
            limits.append(f"above {self.above:g}")
        if isfinite(self.below):
            limits.append(f"below {self.below:g}")
        return " and ".join(limits)


def _mean_of(models: list[str]) -> str:
    if len(models) == 1:
        return models[0]
    return f"the mean of {' and '.join(models)}"


def data_claims(trials: pd.DataFrame, vectors: WordVectors, is_didec: bool) -> Iterator[Claim]:
    """Those of Tables 3, 4 and 5, which only the paper's own corpus can test."""
    yield Claim(
        "The splits have the sizes that are printed",
        measure="cells of Tables 4 and 5 that differ",
        estimate=evidence.differing_counts(trials) if is_didec else MISSING,
        paper=0,
        below=1,
    )
    yield Claim(
        "SSD ranks the four examples as printed",
        measure="the smallest step from one example's SSD to the next",
        estimate=evidence.ranking_of_examples(vectors) if is_didec else MISSING,
        paper=evidence.smallest_step([example.ssd for example in PAPER_EXAMPLES]),
        above=0,
    )


def _sequential_lead(images: pd.DataFrame, rival: str) -> Estimate:
    """The percentage of images that are significant in Table 1's sequential condition, minus that in the `rival`."""
    sequential_percent = evidence.significant_percent(images, coordination.SEQUENTIAL)
    rival_percent = evidence.significant_percent(images, rival)
    return of_mean(sequential_percent - rival_percent)


def _printed_sequential_lead(rival: str) -> float:
    more_images = published.TABLE1[coordination.SEQUENTIAL].significant - published.TABLE1[rival].significant
    return 100 * more_images / published.TABLE4["images"].all


def coordination_claims(images: pd.DataFrame) -> Iterator[Claim]:
    """Those of Table 1, from its results for each of the `images`."""
    yield Claim(
        "Speakers who look alike speak alike on more images than by chance",
        measure="% of images that pass the paper's test, sequential − random",
        estimate=_sequential_lead(images, coordination.RANDOM),
        paper=_printed_sequential_lead(coordination.RANDOM),
        above=0,
    )
    yield Claim(
        "That comes from what they look at, and not only from the lengths",
        measure="mean ρ with the lengths' difference and sum held constant, real − shuffled labels",
        estimate=evidence.gain_over_shuffled(images, coordination.STRICTEST),
        above=0,
    )
    yield Claim(
        "Order adds to content",
        measure="% of images that pass the paper's test, sequential − bag of words",
        estimate=_sequential_lead(images, coordination.BAG),
        paper=_printed_sequential_lead(coordination.BAG),
        above=0,
    )


def _printed_score(metric: str, models: list[str]) -> float:
    """The models' mean in the paper's Table 2, at the checkpoints that this metric selected."""
    return float(np.mean([published.TABLE2[model, metric][metric].mean for model in models]))


def _scores_better(text: str, runs: Runs, metric: str, models: list[str], rivals: list[str]) -> Claim:
    """That the `models` beat the `rivals`: with a lower SSD, or with a higher CIDEr."""
    measure = f"{METRIC_NAMES[metric]}, {_mean_of(models)} − {_mean_of(rivals)}"
    paper = _printed_score(metric, models) - _printed_score(metric, rivals)
    if metric == "ssd":
        return Claim(text, measure, runs.lead(runs.ssd, models, rivals), paper, below=0)
    return Claim(text, measure, runs.lead(runs.cider, models, rivals), paper, above=0)


def score_claims(runs: Runs, baseline: Runs | None) -> Iterator[Claim]:
    """Those about the models' scores. `baseline` has no-gaze without pre-training, if the `runs` had it."""
    yield _scores_better("gaze-agg has a better CIDEr than no-gaze", runs, "cider", [AGG], [NO_GAZE])
    yield _scores_better(
        "gaze-agg has a better CIDEr than sequential gaze", runs, "cider", [AGG], [SEQ, SEQ2]
    )
    yield _scores_better("gaze-2seq has a better SSD than no-gaze", runs, "ssd", [SEQ2], [NO_GAZE])
    yield _scores_better("Sequential gaze has a better SSD than gaze-agg", runs, "ssd", [SEQ, SEQ2], [AGG])
    yield Claim(
        "Keeping the regions' mean beside the gaze does not help",
        measure="CIDEr, the three +mean models − the three without",
        estimate=runs.lead(runs.cider, [f"{model}+mean" for model in GAZE], GAZE),
        below=CIDER_MARGIN,
    )
    yield Claim(
        "Pre-training improves no-gaze",
        measure="CIDEr, with − without pre-training",
        estimate=over_images(runs.cider[NO_GAZE] - baseline.cider[NO_GAZE]) if baseline else MISSING,
        paper=published.PRETRAINING_GAIN,
        above=0,
    )


def caption_claims(runs: Runs, correlated: set[str], sizes: pd.DataFrame) -> Iterator[Claim]:
    """Those of section 8. Gaze and speech correlate on the images `correlated`, and `sizes` is of `named_sizes`."""
    yield _length_claim(runs)
    yield from _variety_claims(runs, correlated)
    yield from _wording_claims(runs, sizes)


def _length_claim(runs: Runs) -> Claim:
    printed = published.SECTION8
    printed_with_gaze = (printed["mean_length", AGG] + printed["mean_length", SEQ2]) / 2
    return Claim(
        "Gaze hardly changes the captions' length",
        measure=f"words a caption, {_mean_of([AGG, SEQ2])} − no-gaze",
        estimate=runs.lead(runs.words.map(len), [AGG, SEQ2], [NO_GAZE]),
        paper=printed_with_gaze - printed["mean_length", NO_GAZE],
        above=-LENGTH_MARGIN,
        below=LENGTH_MARGIN,
    )


def _variety_claims(runs: Runs, correlated: set[str]) -> Iterator[Claim]:
    printed = published.SECTION8
    counts = runs.caption_counts(SEQ2)
    yield Claim(
        "gaze-2seq gives an image several captions",
        measure="distinct captions an image",
        estimate=over_images(counts.distinct),
        paper=printed["distinct_per_image", SEQ2],
        above=2,
    )

    distinct_percent = 100 * counts.distinct / counts.total
    is_correlated = counts.index.isin(correlated, level="image")
    yield Claim(
        "Its captions vary more where gaze and speech correlate",
        measure="% of distinct captions, images that pass Table 1's test − the others",
        estimate=evidence.between_groups(distinct_percent, is_correlated),
        paper=100 * (printed["distinct_share_group_a", SEQ2] - printed["distinct_share_group_b", SEQ2]),
        above=0,
    )

    more_words = of_mean(runs.vocabulary(SEQ2) - runs.vocabulary(NO_GAZE))
    yield Claim(
        "gaze-2seq has a larger vocabulary than no-gaze",
        measure="distinct words in a fold's captions, gaze-2seq − no-gaze",
        estimate=runs.unless_alike(more_words, [SEQ2, NO_GAZE]),
        paper=printed["vocabulary", SEQ2] - printed["vocabulary", NO_GAZE],
        above=0,
    )


def _wording_claims(runs: Runs, sizes: pd.DataFrame) -> Iterator[Claim]:
    yield Claim(
        "Gaze models name smaller objects",
        measure=f"box size of the objects named, in % of the picture, {_mean_of([AGG, SEQ2])} − no-gaze",
        estimate=runs.lead(sizes, [AGG, SEQ2], [NO_GAZE]),
        below=0,
    )
    yield Claim(
        'Gaze makes a model say "uh"',
        measure=f"% of captions with a filler, {_mean_of([AGG, SEQ2])} − no-gaze",
        estimate=runs.lead(runs.percent(is_disfluent), [AGG, SEQ2], [NO_GAZE]),
        above=0,
    )

    repeating = runs.percent(is_repetitive)
    no_gaze_repeats = repeating[NO_GAZE] > 0
    counting = runs.percent(counts_objects)[no_gaze_repeats]
    yield Claim(
        "gaze-2seq compresses a repetition into a number",
        measure=f"% of captions with a numeral where no-gaze repeats a word, gaze-2seq − {_mean_of([AGG, SEQ])}",
        estimate=runs.lead(counting, [SEQ2], [AGG, SEQ]),
        above=0,
    )

    least_repetitive = repeating[[NO_GAZE, *GAZE]].mean().idxmin()
    yield Claim(
        "All models repeat themselves",
        measure="% of captions with a repeated word, for the model that has the fewest",
        estimate=over_images(repeating[least_repetitive]),
        above=0,
    )
