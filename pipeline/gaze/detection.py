"""Fixation detection by a velocity threshold (I-VT), for files without the tracker's events."""

import numpy as np
from scipy.ndimage import median_filter

from pipeline.gaze.recording import FIXATION, SACCADE, UNLABELLED, GazeTrial
from pipeline.settings.gaze import Detection

HALF_WINDOW_S = 0.004
MAX_GAP_PERIODS = 3.0


def runs(mask: np.ndarray) -> np.ndarray:
    """[first, last + 1] of each stretch of True."""
    return np.flatnonzero(np.diff(mask.astype(np.int8), prepend=0, append=0)).reshape(-1, 2)


def detect(trial: GazeTrial, px_per_degree: float, settings: Detection) -> np.ndarray:
    """A label for each sample. Speed is taken over about 8 ms, after a median filter has removed spikes."""
    count, period = len(trial.time), trial.period
    labels = np.full(count, UNLABELLED, np.int8)
    tracked = np.isfinite(trial.x)
    if tracked.sum() < 3 or period <= 0:
        return labels
    half, at = min(round(HALF_WINDOW_S / period), 50), np.arange(count)
    x, y = (
        median_filter(np.interp(at, at[tracked], values[tracked]), 2 * max(half, 1) + 1, mode="nearest")
        for values in (trial.x, trial.y)
    )
    # At low rates a saccade falls between two samples, and only the one after it is given up.
    before, after = np.maximum(at - max(half, 1), 0), np.minimum(at + half, count - 1)
    elapsed = np.maximum(trial.time[after] - trial.time[before], period / 2)
    speed = np.hypot(x[after] - x[before], y[after] - y[before]) / elapsed / px_per_degree
    labels[tracked & (speed > settings.max_speed_deg_s)] = SACCADE

    follows_gap = np.diff(trial.time, prepend=trial.time[0]) > max(MAX_GAP_PERIODS * period, 0.075)
    for first, end in runs(tracked & (labels != SACCADE) & ~follows_gap):
        if trial.time[end - 1] - trial.time[first] + period >= settings.min_duration_s:
            labels[first:end] = FIXATION
    return labels
