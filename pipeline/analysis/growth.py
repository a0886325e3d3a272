"""Growth curves (Mirman 2014): a curve's shape as the weights of orthogonal polynomials of time.

A trial's bins are not independent, and a model that takes them to be finds effects that are not there. So each trial
gets weights of its own first, and each weight is then modelled like any other measure of a trial. With no gaze lost,
the estimates are those of Mirman's model, and every trial has a random curve beside each participant and item.
"""

import numpy as np
import pandas as pd

from pipeline.analysis.curves import share

TERMS = ("mean", "linear", "quadratic", "cubic", "quartic")
LEAST_TRACKED = 0.5  # of a trial's bins


def polynomials(times: pd.Index, order: int) -> pd.DataFrame:
    """[times, terms]: a constant 1, and then the columns of R's poly()."""
    columns, triangle = np.linalg.qr(np.vander(times - np.mean(times), order + 1, increasing=True))
    return pd.DataFrame(columns * np.sign(np.diag(triangle)), times, TERMS[: order + 1]).assign(mean=1.0)


def trial_shares(bins: pd.DataFrame) -> pd.DataFrame:
    """[trials, times] of one area's bins, without the trials that lack gaze in most.

    In a bin without gaze, a trial is as far from the mean of all trials as it is in the bins around.
    """
    shares = bins.assign(share=share(bins)).pivot(index="trial", columns="time_s", values="share")
    shares = shares[shares.notna().mean(axis=1) >= LEAST_TRACKED]
    mean = shares.mean().interpolate(limit_direction="both")
    return (shares - mean).T.interpolate(limit_direction="both").T + mean


def weights(shares: pd.DataFrame, order: int) -> pd.DataFrame:
    """[trials, terms], by least squares."""
    terms = polynomials(shares.columns, order)
    return shares @ terms / (terms**2).sum()
