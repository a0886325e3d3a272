"""Converts a table's columns, in place, to seconds and to pixels from the screen's top left."""

from pathlib import Path

import numpy as np

from pipeline.gaze.clocks import (
    FIXATIONS,
    SAMPLES,
    SECONDS_PER,
    Pace,
    TypicalStep,
    likeliest_unit,
    typical_step,
)
from pipeline.gaze.readers.columns import Rows
from pipeline.gaze.readers.gaze_input import GazeInput
from pipeline.gaze.readers.roles import Roles
from pipeline.gaze.recording import bad_gaze
from pipeline.settings.gaze import Screen

# Gaze that stays this near the centre of the screen is in degrees, centimetres or shares, and not in pixels.
LEAST_REACH_PX = 50


def pace_of(column: str) -> Pace:
    """`column` is a key of a study's units: a layout's name, and the column's role."""
    return SAMPLES if column.endswith(": time") else FIXATIONS


def _steps(rows: Rows, found: Roles, role: str) -> np.ndarray:
    """From row to row, without those from one trial to the next."""
    steps, keys = np.diff(rows[role]), [np.diff(rows[key]) == 0 for key in found.all("trial")]
    within = steps[np.all(keys, axis=0)] if keys else steps
    return within if (within > 0).any() else steps


def to_seconds(rows: Rows, found: Roles, source: GazeInput) -> tuple[float, dict[str, TypicalStep]]:
    """Returns the seconds in a unit of the file's clock, and the typical step of each column whose unit is not stated.

    For those, the study's units stand, or else the file's own likeliest.
    """
    layout, units, unstated = found.layout, found.units, {}

    def scale(role: str, unit: str | None) -> float:
        if unit := unit or source.detection.time_unit:
            return SECONDS_PER[unit]
        if role == "duration" or (role == "start" and "end" not in rows and len(rows[role]) == 1):
            steps = rows["duration"]
        elif role == "start" and "end" in rows:
            steps = rows["end"] - rows[role]
        else:
            steps = _steps(rows, found, role)
        if step := typical_step(steps):
            trials = len(rows[role]) - len(steps)
            own = TypicalStep(step, len(rows[role]) / trials) if role == "time" else TypicalStep(step)
            unstated[column := f"{layout.name}: {role}"] = own
            return SECONDS_PER[source.units.get(column) or likeliest_unit([own], pace_of(column))]
        raise bad_gaze(source.path, "too short to tell its unit of time; name the column like time_ms")

    if "time" in rows:
        clock = scale("time", units["time"] or layout.time_unit)
    else:
        clock = scale("start", units["start"] or units.get("end") or layout.time_unit)
    for role in rows.keys() & {"time", "start", "end", "frame_time"}:
        rows[role] = rows[role] * SECONDS_PER.get(units[role] or "", clock)
    if {"start", "duration"} <= rows.keys() and "end" not in rows:
        # An onset in s beside a duration in ms is common.
        unit = units["duration"] or layout.fixations.duration_unit
        rows["end"] = rows["start"] + rows["duration"] * scale("duration", unit)
    return clock, unstated


def on_screen(x: np.ndarray, y: np.ndarray, found: Roles, screen: Screen) -> tuple[np.ndarray, np.ndarray]:
    width, height = screen.size if found.layout.position == "shares" else (1, 1)
    across, down = x * width, y * height
    if found.layout.origin == "centre":
        return across + screen.size[0] / 2, screen.size[1] / 2 - down
    return across, screen.size[1] - down if found.layout.origin == "bottom-left" else down


def to_pixels(rows: Rows, found: Roles, screen: Screen, path: Path) -> None:
    """Lost gaze becomes NaN."""
    layout, (low, high) = found.layout, found.layout.valid_range
    pairs = [(x, f"y{x[1]}") for x in found.all("x")]
    pairs += [("own_x", "own_y")] * ({"own_x", "own_y"} <= rows.keys())
    if not any(np.isfinite(rows[x] + rows[y]).any() for x, y in pairs):
        raise bad_gaze(path, "no row has both an x and a y")
    for x, y in pairs:
        lost = rows[x] == rows[y]
        if lost.any():
            lost &= np.isin(rows[x], layout.lost)
        if (valid := rows.pop(f"valid{x[1]}", None)) is not None:
            invalid = found.invalid.get(x)
            lost |= np.isin(valid, invalid) if invalid else (valid < low) | (valid > high)
        rows[x] = np.where(lost, np.nan, rows[x])
    if layout.any_units:
        reach = np.concatenate([np.maximum(np.abs(rows[x]), np.abs(rows[y])) for x, y in pairs])
        if 0 < np.nan_to_num(reach).max() < LEAST_REACH_PX:
            cause = (
                f"x and y do not look like pixels, and {layout.name} does not name their unit; convert them"
            )
            raise bad_gaze(path, cause)
    for x, y in pairs:
        rows[x], rows[y] = on_screen(rows[x], rows[y], found, screen)
