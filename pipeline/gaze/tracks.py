"""All of a trial's gaze while its picture is shown, on it or beside it: what the curves and measures rest on."""

import math
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from pipeline.gaze.readers.marks import variable_in
from pipeline.gaze.recording import BLINK, GazeTrial, Rectangle

LONGEST_SACCADE_S = 0.15  # in a table of fixations, a longer gap is lost gaze
POOR_SHARE = 0.3
COLUMNS = ("start_s", "end_s", "x_px", "y_px")


def _samples(trial: GazeTrial, end: float) -> np.ndarray:
    """[start, end, x, y] of the tracked samples."""
    tracked = np.isfinite(trial.x) & np.isfinite(trial.y)
    if trial.labels is not None:
        tracked &= trial.labels != BLINK
    return np.column_stack([trial.time, np.minimum(trial.sample_ends(), end), trial.x, trial.y])[tracked]


def _gaps(spans: np.ndarray, start: float, end: float, shortest_s: float) -> np.ndarray:
    gaps = np.column_stack([np.append(start, spans[:, 1]), np.append(spans[:, 0], end)])
    return gaps[gaps[:, 1] - gaps[:, 0] > shortest_s]


def whole_track(
    trial: GazeTrial,
    fixations: np.ndarray,
    shown: tuple[float, float],
    drops_first: bool,
    is_seen_to_go: bool = False,
) -> dict[str, Any]:
    """On the gaze's clock and the screen. `fixations` are [start, end, x, y], and `shown` bounds the picture's time.

    The fixation that began before the picture is gaze like any other, but with `drops_first` it is on no area.
    If the picture `is_seen_to_go`, by a message, the trial lasts until then even if its rows stop earlier.
    """
    start = shown[0] if np.isfinite(shown[0]) else fixations[:, 0].min(initial=trial.begin)
    last = (trial.time[-1:] + trial.period).max(initial=trial.seconds)
    end = max(shown[1] if is_seen_to_go else min(shown[1], last), start)
    fixations = fixations[np.argsort(fixations[:, 0], kind="stable")]
    fixations = fixations[(fixations[:, 1] > start) | (fixations[:, 0] >= start)]
    if drops_first:
        fixations[fixations[:, 0] < start - 1e-6, 2:] = np.nan
    fixations[:, 0] = fixations[:, 0].clip(start)
    fixations[:-1, 1] = np.minimum(fixations[:-1, 1], fixations[1:, 0])
    samples, has_samples = _samples(trial.within(start, end), end), bool(len(trial.time))
    lost = (
        _gaps(samples, start, end, 1e-6) if has_samples else _gaps(fixations, start, end, LONGEST_SACCADE_S)
    )
    spans = {"fixation": fixations, "sample": samples, "lost": lost}
    return {"start_s": start, "end_s": end, "has_samples": has_samples, **spans}


def track_loss(
    track: Mapping[str, Any], spans: Iterable[tuple[float, float]] = ((-math.inf, math.inf),)
) -> float:
    """The share of a trial's time without gaze, within any of these `spans`. NaN if the trial has no time there.

    `track` is a row of the tracks table. This is the only measure of track loss, for flags, tables and pages alike.
    """
    lost = total = 0.0
    reached = track["start_s"]
    for first, last in sorted(spans):
        first, last = max(first, reached), min(last, track["end_s"])
        if last > first:
            lost += (
                np.clip(track["lost_end_s"], first, last) - np.clip(track["lost_start_s"], first, last)
            ).sum()
            total, reached = total + last - first, last
    return float(lost / total) if total else math.nan


def sampling_rate(track: Mapping[str, Any]) -> float:
    """The tracked samples in a second of the trial. NaN for a table of fixations. `track` is a row of the tracks table."""
    seconds = track["end_s"] - track["start_s"]
    if not track["has_samples"]:
        return math.nan
    return len(track["sample_start_s"]) / seconds if seconds else 0.0


def is_off_image(found: dict[str, Any], area: Rectangle) -> bool:
    """By the fixations, so that it holds for a file without samples too."""
    start, end, x, y = found["fixation"].T
    beside = ~area.holds(x, y) & ~np.isnan(x)
    return bool(
        ((end - start) @ beside > POOR_SHARE * (end - start).sum()) or beside.sum() >= max(len(x) / 2, 1)
    )


def as_row(
    found: dict[str, Any], trial: GazeTrial, zero: float, corner: tuple[float, float]
) -> dict[str, Any]:
    """A row of the tracks table: on the audio's clock, and from the image's corner."""
    row = {name: found[name] + zero for name in ("start_s", "end_s")} | {"has_samples": found["has_samples"]}
    shifts = (zero, zero, -corner[0], -corner[1])
    for kind in ("fixation", "sample", "lost"):
        for name, values, shift in zip(COLUMNS, found[kind].T, shifts, strict=False):
            row[f"{kind}_{name}"] = (values + shift).round(6)
    said = [
        (at + zero, text) for at, text in trial.messages if not (text.startswith("!V") or variable_in(text))
    ]
    said += [(at + zero, name) for name, at in trial.stimuli]
    return row | {"message_s": [at for at, _ in said], "message": [text for _, text in said]}
