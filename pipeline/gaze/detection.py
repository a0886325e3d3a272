"""Fixation detection by a velocity threshold (I-VT), for files without the tracker's events."""

import numpy as np
from scipy.ndimage import median_filter, uniform_filter1d

from pipeline.gaze.recording import FIXATION, SACCADE, UNLABELLED, GazeTrial
from pipeline.settings.gaze import Detection

HALF_WINDOW_S = 0.004
MAX_GAP_PERIODS = 3.0
# Gaze is mostly at rest, so the median speed is noise. It is smoothed until that is this share of the threshold.
NOISE_SHARE, LONGEST_SMOOTHING_S = 0.3, 0.05
# Where smoothing is not enough, as at low rates, the threshold rises to this many times the noise.
NOISE_FACTOR = 3.0
BRIDGE_DEG = 1.0
# In the real files of lab trackers, a detected fixation's samples spread by 0.2 to 0.6°. In a webcam's, by 1.5° or more.
WIDEST_SPREAD_DEG = 1.0
# Their steps change by under 0.6° from one sample to the next, and by more in 95% of a webcam's trials.
MOST_JITTER_DEG = 0.7
LONGEST_DRIFT_DEG = 1.5


def runs(mask: np.ndarray) -> np.ndarray:
    """[first, last + 1] of each stretch of True."""
    return np.flatnonzero(np.diff(mask.astype(np.int8), prepend=0, append=0)).reshape(-1, 2)


def _speeds(time: np.ndarray, places: list[np.ndarray], half: int, period: float) -> np.ndarray:
    """At low rates a saccade falls between two samples, and only the one after it is given up."""

    def change(values: np.ndarray) -> np.ndarray:
        padded = np.pad(values, (max(half, 1), half), mode="edge")
        return padded[max(half, 1) + half :] - padded[: len(values)]

    return np.hypot(*map(change, places)) / np.maximum(change(time), period / 2)


def _bridged(trial: GazeTrial, px_per_degree: float, max_gap_s: float) -> np.ndarray:
    """The samples that are tracked, or lie in a short loss across which the gaze hardly moves."""
    usable = np.isfinite(trial.x)
    gaps = runs(~usable)
    before, after = (gaps[(gaps[:, 0] > 0) & (gaps[:, 1] < len(usable))] - [1, 0]).T
    short = trial.time[after] - trial.time[before] - trial.period <= max_gap_s + 1e-9
    moved = np.hypot(trial.x[after] - trial.x[before], trial.y[after] - trial.y[before]) / px_per_degree
    is_bridged = short & ((moved <= BRIDGE_DEG) | (after - before == 2))
    for first, end in zip(before[is_bridged], after[is_bridged], strict=True):
        usable[first:end] = True
    return usable


def _by_speed(trial: GazeTrial, px_per_degree: float, settings: Detection) -> np.ndarray:
    """A label for each sample. Speed is taken over about 8 ms, after a median filter has removed spikes."""
    time, period, tracked = trial.time, trial.period, np.isfinite(trial.x)
    labels = np.full(len(time), UNLABELLED, np.int8)
    if tracked.sum() < 3 or period <= 0:
        return labels
    half = min(round(HALF_WINDOW_S / period), 50)
    places = [
        median_filter(np.interp(time, time[tracked], values[tracked]), 2 * max(half, 1) + 1, mode="nearest")
        / px_per_degree
        for values in (trial.x, trial.y)
    ]
    speed, width = _speeds(time, places, half, period), 1
    while (noise := np.median(speed[tracked])) > NOISE_SHARE * settings.max_speed_deg_s:
        width = 2 * (width * 3 // 4) + 3
        if width * period > LONGEST_SMOOTHING_S or width > 999:
            break
        smoothed = [uniform_filter1d(values, width, mode="nearest") for values in places]
        speed = _speeds(time, smoothed, max(half, width // 4), period)
    usable = _bridged(trial, px_per_degree, settings.max_gap_s)
    limit = min(max(settings.max_speed_deg_s, NOISE_FACTOR * noise), 3 * settings.max_speed_deg_s)
    labels[usable & (speed > limit)] = SACCADE

    follows_gap = np.diff(time, prepend=time[0]) > max(MAX_GAP_PERIODS * period, settings.max_gap_s)
    for first, end in runs(usable & (labels != SACCADE) & ~follows_gap):
        if end - first > 1 and time[end - 1] - time[first] + period >= settings.min_duration_s:
            labels[first:end] = FIXATION
    return labels


def _is_restless(trial: GazeTrial, labels: np.ndarray, px_per_degree: float) -> bool:
    """Whether what was detected as fixations is not at rest: the RMS distance of their samples from their middles."""
    tracked = np.isfinite(trial.x)
    if not (inside := (labels == FIXATION) & tracked).any():
        return bool(tracked.sum() > 10)
    number = np.cumsum(labels != FIXATION)[inside]
    _, number, sizes = np.unique(number, return_inverse=True, return_counts=True)
    variance = sum(
        np.bincount(number, values**2) / sizes - (np.bincount(number, values) / sizes) ** 2
        for values in (trial.x[inside], trial.y[inside])
    )
    spread = np.average(np.sqrt(np.maximum(variance, 0)), weights=sizes)
    return bool(spread > WIDEST_SPREAD_DEG * px_per_degree)


def _cut_at_drifts(trial: GazeTrial, labels: np.ndarray, px_per_degree: float) -> None:
    """Ends a fixation where the gaze has left its place too slowly for a saccade."""
    places = (trial.x + 1j * trial.y) / px_per_degree
    for first, end in runs(labels == FIXATION):
        anchor = np.nan
        for number, place in enumerate(places[first:end].tolist(), first):
            if abs(place - anchor) > LONGEST_DRIFT_DEG:
                labels[number], anchor = SACCADE, place
            elif anchor != anchor:
                anchor = place


def detect(trial: GazeTrial, px_per_degree: float, settings: Detection) -> tuple[np.ndarray, bool]:
    """A label for each sample, and whether the gaze is too noisy for those.

    Noise makes fixations restless, but so does clean gaze that drifts or follows something. Only noise jitters.
    """
    labels = _by_speed(trial, px_per_degree, settings)
    if not _is_restless(trial, labels, px_per_degree):
        return labels, False
    tracked = np.isfinite(trial.x)
    jitter = np.hypot(np.diff(trial.x[tracked], 2), np.diff(trial.y[tracked], 2))
    if np.median(jitter) > MOST_JITTER_DEG * px_per_degree:
        return labels, True
    _cut_at_drifts(trial, labels, px_per_degree)
    return labels, False
