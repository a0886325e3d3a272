"""The one reader of tables with named columns: from a layout's columns to trials."""

import logging
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from pipeline.common.delimited import Table
from pipeline.gaze.eyes import agreed_labels, mean_of_eyes
from pipeline.gaze.readers.columns import SUMMARIES, Columns, Rows, read_columns
from pipeline.gaze.recording import (
    FIXATION,
    SECONDS_PER,
    UNLABELLED,
    GazeTrial,
    bad_gaze,
    is_picture,
    unit_by_size,
)
from pipeline.settings.gaze import Detection, Screen

log = logging.getLogger(__name__)
# Where nothing states a unit: samples come between 5 Hz and 5 kHz, and a typical fixation lasts 20 ms to 20 s.
LONGEST_PERIOD_S, LONGEST_FIXATION_S = 0.2, 20.0
MESSAGE_PREFIX = re.compile(r"(?i)^#\s*Message:\s*")


def _to_seconds(rows: Rows, found: Columns, default: str | None, path: Path) -> float:
    """Converts the times in place, and returns the seconds in a unit of the clock."""
    layout, units = found.layout, found.units

    def scale(unit: str | None, steps: np.ndarray, longest_s: float) -> float:
        if not (unit := unit or default or unit_by_size(steps, longest_s)):
            raise bad_gaze(path, "too short to tell its unit of time; name the column like time_ms")
        return SECONDS_PER[unit]

    if "time" in rows:
        clock = scale(units["time"] or layout.time_unit, np.diff(rows["time"]), LONGEST_PERIOD_S)
    elif "end" in rows:
        clock = scale(
            units["start"] or units["end"] or layout.time_unit,
            rows["end"] - rows["start"],
            LONGEST_FIXATION_S,
        )
    else:
        gaps = np.diff(rows["start"]) if len(rows["start"]) > 1 else rows["duration"]
        clock = scale(units["start"] or layout.time_unit, gaps, LONGEST_FIXATION_S)
    for role in rows.keys() & {"time", "start", "end"}:
        rows[role] = rows[role] * SECONDS_PER.get(units[role] or "", clock)
    if (
        "duration" in rows and "start" in rows and "end" not in rows
    ):  # an onset in s beside a duration in ms is common
        unit = units["duration"] or layout.fixations.duration_unit
        rows["end"] = rows["start"] + rows["duration"] * scale(unit, rows["duration"], LONGEST_FIXATION_S)
    return clock


def _to_pixels(rows: Rows, found: Columns, screen: Screen, path: Path) -> None:
    layout, (low, high) = found.layout, found.layout.valid_range
    pairs = [(x, f"y{x[1]}") for x in found.all("x")] + [("own_x", "own_y")] * (
        {"own_x", "own_y"} <= rows.keys()
    )
    if not any(np.isfinite(rows[x] + rows[y]).any() for x, y in pairs):
        raise bad_gaze(path, "no row has both an x and a y")
    largest = max(np.nan_to_num(np.abs(rows[role])).max() for role in pairs[0])
    if layout.by_hand and 0 < largest <= 2:
        raise bad_gaze(
            path, "x and y look like shares of the screen; give them in pixels, or describe it under trackers"
        )
    if layout.position == "shares" or layout.origin != "top-left":
        log.info("%s needs the screen's size; taking it to be %d×%d", path, screen.width_px, screen.height_px)
    width, height = (screen.width_px, screen.height_px) if layout.position == "shares" else (1, 1)
    marks = [
        mark for mark in layout.lost if layout.origin != "centre" or "lost" in layout.model_fields_set or mark
    ]
    for x, y in pairs:
        lost = (rows[x] == rows[y]) & np.isin(rows[x], marks)
        if (valid := rows.pop(f"valid{x[1]}", None)) is not None:
            lost |= (valid < low) | (valid > high)
        across, down = np.where(lost, np.nan, rows[x] * width), rows[y] * height
        if layout.origin == "centre":
            across, down = across + screen.width_px / 2, screen.height_px / 2 - down
        rows[x], rows[y] = across, screen.height_px - down if layout.origin == "bottom-left" else down


def _trials(
    rows: Rows, found: Columns, texts: list[str]
) -> Iterator[tuple[str, dict[str, int], np.ndarray | slice]]:
    """Each trial's name, its value in each trial column, and its rows."""
    roles = found.all("trial")
    naming = [role for role in roles if np.ptp(rows[role])]
    last = f"trial{len(found.layout.trial) - 1}"
    naming += [last] * (last in roles and last not in naming)
    counts = Counter[str]()
    if not roles or not any(np.ptp(rows[role]) for role in roles):
        groups: Iterable = [np.arange(len(rows["line"]))]
    else:
        keys = pd.DataFrame({role: rows[role] for role in roles})
        groups = sorted(keys.groupby(roles).indices.values(), key=lambda chosen: chosen[0])
    for chosen in groups:
        name = "/".join(texts[rows[role][chosen[0]]] for role in naming)
        restarts: Any = (
            np.flatnonzero(np.diff(rows["start"][chosen]) < 0) + 1 if found.layout.restarts else []
        )
        for part in np.split(chosen, restarts):
            counts[name] += 1
            numbered = (
                f"{name}/{counts[name]}".lstrip("/") if found.layout.restarts and last not in roles else name
            )
            in_one_piece = part[-1] - part[0] + 1 == len(part)  # a slice spares the copy of a long session
            key = {role: rows[role][part[0]] for role in roles}
            yield numbered or "1", key, slice(part[0], part[-1] + 1) if in_one_piece else part


def _labels(rows: Rows, found: Columns, detection: Detection) -> np.ndarray | None:
    # An export for two eyes has empty columns for one that was not recorded.
    eyes = [(rows[role], np.isfinite(rows[f"x{role[-1]}"])) for role in found.all("event")]
    if eyes := [(labels, tracked) for labels, tracked in eyes if labels.any() and tracked.any()]:
        return agreed_labels(
            [labels for labels, _ in eyes], [t for _, t in eyes] if detection.one_eye_is_enough else None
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
    times = {role: rows[role if "end" in rows else "time"][inside] for role in ("start", "end")}
    places = {"x": rows.get("own_x", x)[inside], "y": rows.get("own_y", y)[inside]}
    if "id" not in rows:  # each row is one
        each = np.column_stack([*times.values(), *places.values()])
        return each[~np.isnan(each[:, 2:]).any(axis=1)], inside
    runs = pd.DataFrame(times | places).groupby(np.cumsum(np.diff(ids[inside], prepend=np.nan) != 0))
    # A point that is updated with every sample is best at its last.
    point = "last" if "in_fixation" in rows else "median"
    found = runs.agg({"start": "last" if "end" in rows else "first", "end": "last", "x": point, "y": point})
    return found.dropna(subset=["x", "y"]).to_numpy(float, copy=True), inside


def _timed_messages(said: Rows, found: Columns, clock: float) -> Rows:
    """The messages that have a time, which `at` gives in seconds."""
    if not said:
        return said
    at = said["time" if "time" in said else "start"] * clock
    spare = said.get("spare", np.nan) * SECONDS_PER.get(found.units.get("spare") or "", clock)
    at = np.where(np.isnan(at), spare, at)
    return {role: values[~np.isnan(at)] for role, values in (said | {"at": at}).items()}


def _messages_of(said: Rows, trial: dict[str, int], zero: float) -> tuple[tuple[float, str], ...]:
    if not said:
        return ()
    own = np.ones(len(said["at"]), bool)
    for role, value in trial.items():
        own &= said[role] == value
    texts = (MESSAGE_PREFIX.sub("", text) for text in said["text"][own])
    return tuple(zip((said["at"][own] - zero).tolist(), texts, strict=True))


def read_described(
    path: Path, tables: Iterable[Table], found: Columns, screen: Screen, detection: Detection
) -> Iterator[GazeTrial]:
    layout, header = found.layout, found.header
    if twice := [
        header.names[column] for column in found.at.values() if header.keys.count(header.keys[column]) > 1
    ]:
        raise bad_gaze(f"{path}, line {header.line + 1}", f"two columns are named {twice[0]!r}; rename one")
    everything, said, texts = read_columns(tables, found)
    if "time" not in everything:
        for role in everything.keys() & {"start", "end"} or ():
            if (missing := np.isnan(everything[role])).any():
                raise bad_gaze(f"{path}, line {everything['line'][missing.argmax()]}", "the time is missing")
    clock = _to_seconds(everything, found, detection.time_unit, path)
    _to_pixels(everything, found, screen, path)
    said = _timed_messages(said, found, clock)
    # Only where time never starts again is a message of another trial on this trial's clock.
    one_clock = "time" in everything and (layout.unordered or not (np.diff(everything["time"]) < 0).any())
    session = _messages_of(said, {}, 0.0) if one_clock else ()

    for name, key, chosen in _trials(everything, found, texts):
        rows = {role: values[chosen] for role, values in everything.items()}
        ordering = rows.get("time", rows.get("start"))
        assert ordering is not None
        if layout.unordered:
            rows = {role: values[np.argsort(ordering, kind="stable")] for role, values in rows.items()}
        elif (backwards := np.diff(ordering) < 0).any():
            raise bad_gaze(f"{path}, line {rows['line'][backwards.argmax() + 1]}", "time runs backwards")
        if layout.by_hand and name.lower() in SUMMARIES:
            raise bad_gaze(
                f"{path}, line {rows['line'][0]}", f"{name!r} is a summary and not a trial; remove that row"
            )
        eyes = [(rows[role], rows[f"y{role[1]}"]) for role in found.all("x")] or [
            (rows["own_x"], rows["own_y"])
        ]
        (x, y), labels, fixations = mean_of_eyes(eyes), _labels(rows, found, detection), None
        has_samples = "time" in rows
        if "id" in rows or "end" in rows:
            fixations, inside = _own_fixations(rows, x, y, labels)
            if "end" in rows:
                has_samples &= not (inside.all() and len(np.unique(rows.get("id", x))) == len(x))
            elif (
                not inside.any() or len(fixations) > 0.9 * inside.sum()
            ):  # a raw filter makes every sample one
                fixations = labels = None
            if labels is None and fixations is not None:
                labels = np.where(inside, FIXATION, UNLABELLED).astype(np.int8)
        zero = rows["time"][0] if has_samples else rows["start"].min() if layout.from_first else 0.0
        if fixations is not None:
            fixations[:, :2] -= zero
            fixations[:, 0] = fixations[:, 0].clip(0 if has_samples else -np.inf)
        messages, shown = _messages_of(said, key, zero), []
        if has_samples and "stimulus" in rows:
            changes = np.flatnonzero(np.diff(rows["stimulus"], prepend=-1))
            shown = [(texts[rows["stimulus"][row]], rows["time"][row] - zero) for row in changes]
        if layout.message_after and all(what in ("", "-") for what, _ in shown):
            shown = [(text, max(at, 0)) for at, text in messages if is_picture(text)]
        samples = (rows["time"] - zero, x, y, labels) if has_samples else ()
        stimuli = tuple(
            (what, float(at)) for what, at in shown if what != "-" and (what or not layout.message_after)
        )
        yield GazeTrial(
            name,
            *samples,
            fixations=fixations,
            stimuli=stimuli,
            messages=messages,
            zero=zero,
            session=session,
        )  # type: ignore[misc]
