"""One trial's rows of a table as its samples, and the tracker's labels and fixations."""

import numpy as np
import pandas as pd

from pipeline.gaze.eyes import agreed_labels, mean_of_eyes
from pipeline.gaze.readers.columns import Rows, positions
from pipeline.gaze.readers.roles import Roles
from pipeline.gaze.recording import (
    BLINK,
    FIXATION,
    SACCADE,
    UNLABELLED,
    GazeTrial,
)
from pipeline.settings.gaze import Detection

RAW_FILTER_SHARE = 0.9  # a tracker's raw filter calls every sample a fixation of its own
NO_START = (
    "it does not say when its recording starts. Use the file of gaze, or give its first fixation's offset_s"
)


def gaze_of(name: str, rows: Rows, found: Roles, detection: Detection) -> GazeTrial:
    """A trial's samples and the tracker's fixations, as far as the table has each, counted from its time zero."""
    if "strip" in rows:
        x, y = rows["strip"], np.where(np.isnan(rows["strip"]), np.nan, 0.5)
    else:
        x, y = mean_of_eyes(positions(rows))
    labels, fixations, has_samples = _labels(rows, found, detection), None, "time" in rows
    if "id" in rows or "end" in rows:
        fixations, inside = _own_fixations(rows, x, y, labels)
        if "end" in rows:
            one_row_each = inside.all() and len(np.unique(rows.get("id", x))) == len(x)
            has_samples &= not one_row_each
        elif not inside.any() or len(fixations) > RAW_FILTER_SHARE * inside.sum():
            fixations = labels = None
        if labels is None and fixations is not None:
            labels = np.where(inside, FIXATION, UNLABELLED).astype(np.int8)
    began = rows["time"][0] if has_samples and not found.layout.from_zero else _recording_start(rows, found)
    zero = float(rows["start"].min()) if began is None else began
    if fixations is not None:
        fixations[:, :2] -= zero
        fixations[:, 0] = fixations[:, 0].clip(0 if has_samples else -np.inf)
    if has_samples:
        return GazeTrial(name, rows["time"] - zero, x, y, labels, fixations, zero=zero)
    return GazeTrial(name, fixations=fixations, zero=zero, unknown_start=NO_START if began is None else "")


def _labels(rows: Rows, found: Roles, detection: Detection) -> np.ndarray | None:
    """What the tracker calls each sample, if it says."""
    eyes = []
    for eye in (role[-1] for role in found.all("x")):
        labels, tracked = rows.get(f"event{eye}"), np.isfinite(rows[f"x{eye}"])
        # Without a single saccade, the tracker's parser may have been off.
        if labels is None and np.any(rows.get(f"in_saccade{eye}", 0) == 1):
            blinks = rows.get(f"in_blink{eye}", np.zeros(len(tracked))) == 1
            kinds = [blinks, rows[f"in_saccade{eye}"] == 1, tracked]
            labels = np.select(kinds, [BLINK, SACCADE, FIXATION], UNLABELLED).astype(np.int8)
        # An export for two eyes has empty columns for one that was not recorded.
        if labels is not None and labels.any() and tracked.any():
            eyes.append((labels, tracked))
    if eyes:
        return agreed_labels(
            [own for own, _ in eyes], [t for _, t in eyes] if detection.one_eye_is_enough else None
        )
    return rows["event"] if "event" in rows and rows["event"].any() else None


def _own_fixations(
    rows: Rows, x: np.ndarray, y: np.ndarray, labels: np.ndarray | None
) -> tuple[np.ndarray, np.ndarray]:
    """[start, end, x, y] of the tracker's fixations, and which rows are in one."""
    ids = rows.get("id", np.arange(len(x)))
    inside = (
        np.isfinite(ids)
        & (rows.get("in_fixation", 1) != 0)
        & (True if labels is None else labels == FIXATION)
    )
    if "end" in rows:
        start, end = rows["start"], rows["end"]
    else:  # a fixation lasts through its last sample
        start, end = rows["time"], rows["time"] + GazeTrial("", rows["time"]).period
    each = np.column_stack([start, end, rows.get("own_x", x), rows.get("own_y", y)])[inside]
    if "id" not in rows:
        return each[~np.isnan(each[:, 2:]).any(axis=1)], inside
    runs = pd.DataFrame(each, columns=["start", "end", "x", "y"]).groupby(
        np.cumsum(np.diff(ids[inside], prepend=np.nan) != 0)
    )
    # A position that is updated with every sample is best at its last.
    point = "last" if "in_fixation" in rows else "median"
    whole = runs.agg({"start": "last" if "end" in rows else "first", "end": "last", "x": point, "y": point})
    return whole.dropna(subset=["x", "y"]).to_numpy(float, copy=True), inside


def _recording_start(rows: Rows, found: Roles) -> float | None:
    """Time zero of a table without samples. If the video's frames are numbered, they lead back to the first."""
    if not found.layout.from_first:
        return 0.0
    if {"frame", "frame_time"} <= rows.keys() and np.ptp(frames := rows["frame"]) > 0:
        return float(rows["frame_time"][0] - frames[0] * np.ptp(rows["frame_time"]) / np.ptp(frames))
    return None
