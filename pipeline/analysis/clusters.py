"""The cluster permutation test of Maris and Oostenveld (2007), on each participant's or item's curve.

SciPy draws the permutations. MNE has this test too, but takes no missing bins, which gaze always has.
"""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from scipy import sparse, stats

ALPHA = 0.05
LEAST_UNITS = 3  # with gaze in a bin, for that bin to be tested
LEAST_VARIANCE = 1e-6  # where all agree exactly, t stays finite
BATCH_VALUES = 1_000_000
COLUMNS = ["first", "last", "sum_t", "p"]


def _mean_and_error(
    number: np.ndarray, total: np.ndarray, squares: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The mean and its squared standard error, from the sums of the values and of their squares."""
    mean = total / number.clip(1)
    variance = (squares - number * mean**2) / (number - 1).clip(1)
    return mean, variance.clip(LEAST_VARIANCE) / number.clip(1)


def _if_significant(t: np.ndarray, freedom: np.ndarray, enough: np.ndarray) -> np.ndarray:
    freedom = freedom.clip(1).astype(int)
    critical = stats.t.ppf(1 - ALPHA / 2, np.arange(freedom.max(initial=1) + 1).clip(1))
    return np.where(enough & (np.abs(t) > critical[freedom]), t, 0.0)


@dataclass(frozen=True)
class Curves:
    """[units, bins], with NaN for no gaze. If units have both sides, `values` are their differences.

    Otherwise each has one, and `first` marks those of the first side.
    """

    values: np.ndarray
    first: np.ndarray | None = None

    @classmethod
    def of(cls, a: np.ndarray, b: np.ndarray) -> Self:
        """From both sides' [units, bins]. The design is that of most units, and the others are left out."""
        has_a, has_b = (~np.isnan(side).all(axis=1) for side in (a, b))
        both, one = has_a & has_b, has_a ^ has_b
        if both.sum() >= one.sum() or not (has_a[one].any() and has_b[one].any()):
            return cls((a - b)[both])
        return cls(np.where(has_a[:, None], a, b)[one], has_a[one])

    def _moments(self, counts: np.ndarray, signs: np.ndarray | float = 1.0) -> tuple[np.ndarray, ...]:
        """Each draw's number of units, mean, and squared standard error, in each bin."""
        filled = np.nan_to_num(self.values)
        number = counts @ ~np.isnan(self.values)
        return number, *_mean_and_error(number, (counts * signs) @ filled, counts @ filled**2)

    def significant_t(self, counts: np.ndarray, arrangement: np.ndarray | None = None) -> np.ndarray:
        """[draws, bins]: Student's t, or Welch's between groups, and 0 where it is not significant by itself.

        A draw has each unit `counts` times. An `arrangement` gives each its sign, or says if it is in the first group.
        """
        if self.first is None:
            number, mean, error = self._moments(counts, 1.0 if arrangement is None else arrangement)
            freedom, enough = number - 1, number >= LEAST_UNITS
        else:
            first = self.first if arrangement is None else arrangement
            (n, mean_a, error_a), (m, mean_b, error_b) = (
                self._moments(counts * own) for own in (first, ~first)
            )
            mean, error = mean_a - mean_b, error_a + error_b
            freedom, enough = n + m - 2, np.minimum(n, m) >= 2
        return _if_significant(mean / np.sqrt(error), freedom, enough)

    def rearranged(self, arrangement: np.ndarray) -> np.ndarray:
        return self.significant_t(np.ones(arrangement.shape), arrangement)

    def observed(self) -> np.ndarray:
        return self.significant_t(np.ones((1, len(self.values))))[0]

    @property
    def is_testable(self) -> bool:
        if self.first is None:
            return len(self.values) >= LEAST_UNITS
        return bool(min(self.first.sum(), (~self.first).sum()) >= 2)


@dataclass(frozen=True)
class Regrouped:
    """Units that have both sides only because their groups do, as participants do when each item has one condition.

    Every participant's difference then holds the same items' differences. Flipping its sign would take those for an
    effect, so the groups swap sides instead. `on_area` and `tracked` are seconds, as [groups, units × bins], and
    `first` marks the groups of the first side.
    """

    shape: tuple[int, int]  # units, bins
    first: np.ndarray
    on_area: sparse.csr_array
    tracked: sparse.csr_array

    def _shares(self, chosen: np.ndarray) -> np.ndarray:
        on_area, tracked = (chosen.astype(float) @ seconds for seconds in (self.on_area, self.tracked))
        return (on_area / np.where(tracked > 0, tracked, np.nan)).reshape(len(chosen), *self.shape)

    def rearranged(self, arrangement: np.ndarray) -> np.ndarray:
        differences = self._shares(arrangement) - self._shares(~arrangement)
        number, filled = np.isfinite(differences).sum(axis=1), np.nan_to_num(differences)
        mean, error = _mean_and_error(number, filled.sum(axis=1), (filled**2).sum(axis=1))
        return _if_significant(mean / np.sqrt(error), number - 1, number >= LEAST_UNITS)

    def observed(self) -> np.ndarray:
        return self.rearranged(self.first[None])[0]

    @property
    def is_testable(self) -> bool:
        return self.shape[0] >= LEAST_UNITS


def _largest(t: np.ndarray) -> np.ndarray:
    """Each draw's largest sum over a run of bins of one sign."""
    run, best = np.zeros(len(t)), np.zeros(len(t))
    for now in t.T:
        run = np.where(run * now > 0, run + now, now)
        best = np.maximum(best, np.abs(run))
    return best


def _by_chance(
    curves: Curves | Regrouped, permutations: int, rng: np.random.Generator
) -> tuple[np.ndarray, bool]:
    """The largest cluster under other labels, and whether those are all that there are."""
    units = np.arange(len(curves.values if isinstance(curves, Curves) else curves.first))

    def statistic(drawn: np.ndarray, *_: np.ndarray, axis: int) -> np.ndarray:
        rows = arrangement = np.atleast_2d(drawn)
        if curves.first is not None:
            arrangement = np.zeros((len(rows), len(units)), bool)
            np.put_along_axis(arrangement, rows.astype(int), True, axis=1)
        return _largest(curves.rearranged(arrangement)).reshape(drawn.shape[:-1])

    if curves.first is None:
        data, kind, possible = [np.ones(len(units))], "samples", 2 ** len(units)
    else:
        data, kind = [units[curves.first], units[~curves.first]], "independent"
        possible = math.comb(len(units), len(data[0]))
    options = {
        "vectorized": True,
        "n_resamples": permutations,
        "batch": 1000 if isinstance(curves, Curves) else max(1, BATCH_VALUES // math.prod(curves.shape)),
        "alternative": "greater",
        "rng": rng,
    }
    found = stats.permutation_test(data, statistic, permutation_type=kind, **options)
    return found.null_distribution, possible <= permutations


def cluster_test(curves: Curves | Regrouped, permutations: int, rng: np.random.Generator) -> pd.DataFrame:
    """A row for each cluster: its `first` and `last` bin, its `sum_t`, and `p`, which allows for all the bins."""
    t = curves.observed() if curves.is_testable else np.zeros(0)
    if not t.any():
        return pd.DataFrame(np.zeros((0, 4)), columns=COLUMNS).astype({"first": int, "last": int})
    null, is_exact = _by_chance(curves, permutations, rng)
    own = 0 if is_exact else 1  # the labels as they are count among the draws
    rows = []
    for bins in np.split(np.arange(len(t)), np.flatnonzero(np.diff(np.sign(t))) + 1):
        if total := t[bins].sum():
            rows.append(
                (bins[0], bins[-1], total, ((null >= abs(total) - 1e-9).sum() + own) / (len(null) + own))
            )
    return pd.DataFrame(rows, columns=COLUMNS)
