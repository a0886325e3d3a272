"""Converts a table's columns, in place, to seconds and to pixels from the screen's top left."""

from pathlib import Path

import numpy as np

from pipeline.gaze.readers.columns import Columns, Rows
from pipeline.gaze.recording import SECONDS_PER, bad_gaze, unit_by_size
from pipeline.settings.gaze import Screen

# Where nothing states a unit: samples come between 5 Hz and 5 kHz, and a typical fixation lasts 20 ms to 20 s.
LONGEST_PERIOD_S, LONGEST_FIXATION_S = 0.2, 20.0
# No tracker is so fast, and no eye so brief: such times are a thousand times too small.
SHORTEST_PERIOD_S, SHORTEST_FIXATION_S = 0.00015, 0.002
# Gaze that stays this near the centre of the screen is in degrees, centimetres or shares, and not in pixels.
LEAST_REACH_PX = 50


def to_seconds(rows: Rows, found: Columns, default: str | None, path: Path) -> float:
    """Returns the seconds in a unit of the file's clock."""
    layout, units = found.layout, found.units

    def scale(unit: str | None, steps: np.ndarray, longest_s: float = LONGEST_FIXATION_S) -> float:
        if not (unit := unit or default or unit_by_size(steps, longest_s)):
            raise bad_gaze(path, "too short to tell its unit of time; name the column like time_ms")
        return SECONDS_PER[unit]

    if "time" in rows:
        clock = scale(units["time"] or layout.time_unit, np.diff(rows["time"]), LONGEST_PERIOD_S)
    elif "end" in rows:
        clock = scale(units["start"] or units["end"] or layout.time_unit, rows["end"] - rows["start"])
    else:
        gaps = np.diff(rows["start"]) if len(rows["start"]) > 1 else rows["duration"]
        clock = scale(units["start"] or layout.time_unit, gaps)
    for role in rows.keys() & {"time", "start", "end", "frame_time"}:
        rows[role] = rows[role] * SECONDS_PER.get(units[role] or "", clock)
    if {"start", "duration"} <= rows.keys() and "end" not in rows:
        # An onset in s beside a duration in ms is common.
        unit = units["duration"] or layout.fixations.duration_unit
        rows["end"] = rows["start"] + rows["duration"] * scale(unit, rows["duration"])
    if "time" in rows:
        _require_steps(np.diff(rows["time"]), SHORTEST_PERIOD_S, "samples are apart by at most", path)
    elif "end" in rows:
        _require_steps(rows["end"] - rows["start"], SHORTEST_FIXATION_S, "fixations last at most", path)
    return clock


def _require_steps(steps: np.ndarray, shortest_s: float, what: str, path: Path) -> None:
    # Not the median, since two eyes' rows may come all but at once.
    if np.count_nonzero(steps >= shortest_s) < 0.1 * np.count_nonzero(steps > 0):
        raise bad_gaze(
            path,
            f"nearly all {what} {shortest_s * 1000:g} ms, which cannot be. "
            "Save the times without a thousands separator, and check their unit",
        )


def _require_pixels(reach: float, found: Columns, path: Path) -> None:
    layout = found.layout
    if layout.by_hand and 0 < reach <= 2:
        cause = "x and y look like shares of the screen; give them in pixels, or describe it under trackers"
        raise bad_gaze(path, cause)
    if layout.any_units and reach < LEAST_REACH_PX:
        raise bad_gaze(
            path, "x and y do not look like pixels, and the file does not name their unit; convert them"
        )


def to_pixels(rows: Rows, found: Columns, screen: Screen, path: Path) -> None:
    """Lost gaze becomes NaN."""
    layout, (low, high) = found.layout, found.layout.valid_range
    pairs = [(x, f"y{x[1]}") for x in found.all("x")]
    pairs += [("own_x", "own_y")] * ({"own_x", "own_y"} <= rows.keys())
    if not any(np.isfinite(rows[x] + rows[y]).any() for x, y in pairs):
        raise bad_gaze(path, "no row has both an x and a y")
    if layout.by_hand or layout.any_units:
        _require_pixels(max(np.nan_to_num(np.abs(rows[role])).max() for role in pairs[0]), found, path)
    width, height = screen.size if layout.position == "shares" else (1, 1)
    for x, y in pairs:
        lost = (rows[x] == rows[y]) & np.isin(rows[x], layout.lost)
        if (valid := rows.pop(f"valid{x[1]}", None)) is not None:
            lost |= (valid < low) | (valid > high)
        across, down = np.where(lost, np.nan, rows[x] * width), rows[y] * height
        if layout.origin == "centre":
            across, down = across + screen.size[0] / 2, screen.size[1] / 2 - down
        rows[x], rows[y] = across, screen.size[1] - down if layout.origin == "bottom-left" else down
