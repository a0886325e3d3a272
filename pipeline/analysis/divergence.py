"""The point at which two curves diverge, with its interval over participants (Stone, Lago and Schad 2021)."""

from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from pipeline.analysis.clusters import Curves


class Divergence(NamedTuple):
    """`found` is the share of resamples that have such a point. An interval that reaches those without one is open."""

    time_s: float
    low_s: float
    high_s: float
    found: float


def _onsets(t: np.ndarray, times: np.ndarray, run: int) -> np.ndarray:
    """Each draw's first time from which `run` bins in a row are above zero, or infinity."""
    if run > len(times):
        return np.full(len(t), np.inf)
    lasting = np.asarray(sliding_window_view(t > 0, run, axis=1).all(axis=2))
    return np.where(lasting.any(axis=1), times[lasting.argmax(axis=1)], np.inf)


def divergence(
    curves: Curves, times: np.ndarray, sign: float, run: int, resamples: int, rng: np.random.Generator
) -> Divergence:
    """The first of `run` bins in a row that each differ significantly, in the direction of `sign`."""
    onsets = []
    for done in range(0, resamples, 1000):
        counts = np.zeros((min(1000, resamples - done), len(curves.values)))
        for own in curves.groups:
            counts[:, own] = rng.multinomial(own.sum(), np.full(own.sum(), 1 / own.sum()), len(counts))
        onsets.append(_onsets(sign * curves.significant_t(counts), times, run))
    drawn, estimate = np.concatenate(onsets), _onsets(sign * curves.observed()[None], times, run)[0]
    bounds = (
        np.quantile(drawn, [0.025, 0.975], method="inverted_cdf") if np.isfinite(estimate) else [np.inf] * 2
    )
    time_s, low_s, high_s = (float(value) if np.isfinite(value) else np.nan for value in (estimate, *bounds))
    return Divergence(time_s, low_s, high_s, float(np.isfinite(drawn).mean()))
