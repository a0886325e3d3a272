"""Rows of a table that cannot be taken as they stand: without a time, with a stray id, or at odds with themselves."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from pipeline.gaze.readers.area_labels import names_an_area
from pipeline.gaze.readers.cells import ON
from pipeline.gaze.readers.columns import Columns, Rows, positions
from pipeline.gaze.readers.gaze_input import GazeInput
from pipeline.gaze.readers.parts import BETWEEN_TRIALS, Part
from pipeline.gaze.readers.roles import AREA_COLUMN, Roles
from pipeline.gaze.recording import bad_gaze
from pipeline.reading.names import bare_form
from pipeline.reading.sheets import loosely

TIMELESS = "rows with neither a time nor gaze (left out)"
LOST_EDGES = "lost samples without a time at a trial's start or end (timed at its pace)"
MOST_STRAY_ROWS = 2
# A duration may count the last sample too, or be rounded.
SLACK_S = 0.05


def _holds_gaze(read: Columns, found: Roles) -> np.ndarray:
    rows = read.rows
    holds = np.zeros(len(rows["line"]), bool)
    if found.has_positions:
        for x, y in positions(rows):
            holds |= np.isfinite(x + y) & ~((x == y) & np.isin(x, found.layout.lost))
        return holds
    is_area = np.array([names_an_area(text) for text in read.texts], bool)
    for role, values in rows.items():
        if role.startswith(AREA_COLUMN):
            holds |= values == ON
        elif role == "area" or role[:-1] == "label":
            holds |= is_area[values]
    return holds & (rows.get("track_loss", 0) != 1)


def _time_lost_edges(rows: Rows, found: Roles, timeless: np.ndarray) -> None:
    """Lost samples that open or close a trial go on at its pace. Without them its clock would start late."""
    time = rows["time"] = rows["time"].copy()
    begins = np.zeros(len(time), bool)
    for role in found.all("trial"):
        begins[1:] |= np.diff(rows[role]) != 0
    for trial in np.split(np.arange(len(time)), np.flatnonzero(begins)):
        timed = trial[~timeless[trial]]
        if len(timed) < 2:
            continue
        step = np.median(np.diff(time[timed]))
        for edge, anchor in ((trial[trial < timed[0]], timed[0]), (trial[trial > timed[-1]], timed[-1])):
            if len(edge) > MOST_STRAY_ROWS:
                time[edge] = time[anchor] + step * (edge - anchor)


def drop_timeless(source: GazeInput, read: Columns, found: Roles) -> None:
    """Some programs write a lost sample without its time. Gaze without a time is an error."""
    rows = read.rows
    timeless = np.isnan(rows[found.clock])
    if "time" not in rows and "end" in rows:
        timeless |= np.isnan(rows["end"])
    if not timeless.any():
        return
    if (wrong := timeless & _holds_gaze(read, found)).any():
        raise bad_gaze(f"{source.path}, line {rows['line'][wrong.argmax()]}", "the time is missing")
    if timeless.all():
        raise bad_gaze(source.path, "no row has a time")
    if found.clock == "time":
        _time_lost_edges(rows, found, timeless)
        is_timed_now = timeless & ~np.isnan(rows["time"])
        source.account.count_lines(LOST_EDGES, rows["line"][is_timed_now])
        timeless &= ~is_timed_now
    source.account.count_lines(TIMELESS, rows["line"][timeless])
    rows |= {role: values[~timeless] for role, values in rows.items()}


def _is_slip(typed: str, meant: str) -> bool:
    """`01` or `1.` for `1`, and `P1` for `p1`. Another digit makes another id."""
    if loosely(typed) == loosely(meant):
        return True
    shorter, longer = sorted((typed, meant), key=len)
    return any(longer[:n] + longer[n + 1 :] == shorter for n, mark in enumerate(longer) if not mark.isdigit())


def _is_respelled(one: Part, other: Part) -> bool:
    """Whether their ids differ only as 1 and 1.0, or P1 and p 1, or a participant and an empty cell do."""

    def alike(first: str, second: str) -> bool:
        return loosely(first) == loosely(second) or bare_form(first) == bare_form(second)

    is_one_person = alike(one.participant, other.participant) or not (one.participant and other.participant)
    return one.full_name != other.full_name and is_one_person and alike(one.name, other.name)


def stray_rows(rows: Rows, found: Roles, parts: Sequence[Part], path: Path) -> dict[int, str]:
    """The faults of the trials, by their place in `parts`, that seem to have lost a row to a mistyped id."""
    if len(parts) < 2:
        return {}
    clock, numbers = rows[found.clock], np.arange(len(rows["line"]))
    owner = np.zeros(len(numbers), int)
    for number, part in enumerate(parts):
        owner[part.rows] = number
    sizes = np.bincount(owner)
    faults = {}
    for number, stray in enumerate(parts):
        first, last = numbers[stray.rows][[0, -1]]
        # The trials that the clock runs on from, and on into.
        beside = []
        if first > 0 and clock[first - 1] < clock[first]:
            beside.append(owner[first - 1])
        if last + 1 < len(clock) and clock[last] < clock[last + 1]:
            beside.append(owner[last + 1])
        for other in beside:
            meant = parts[other]
            if min(sizes[number], sizes[other]) > MOST_STRAY_ROWS and _is_respelled(stray, meant):
                line = rows["line"][max(first, numbers[meant.rows][0])]
                cause = f"one trial seems to be called both {stray.full_name!r} and {meant.full_name!r}"
                faults[int(other)] = f"{path}, line {line}: {cause}; spell its ids alike in all its rows"
                continue
            if sizes[number] > MOST_STRAY_ROWS:
                continue
            # In a table that is sorted by time, every row lies inside other trials.
            is_in_one_piece = np.ptp(numbers[meant.rows]) < sizes[other] + 2 * MOST_STRAY_ROWS
            is_inside = beside == [other, other] and is_in_one_piece
            if BETWEEN_TRIALS in (stray.name, meant.name) or sizes[other] <= sizes[number]:
                continue
            if (stray.participant, stray.name) == (meant.participant, meant.name):
                continue
            if is_inside or (
                _is_slip(stray.name, meant.name) and _is_slip(stray.participant, meant.participant)
            ):
                cause = f"this row seems to be of trial {meant.full_name!r}, but says {stray.full_name!r}"
                faults[int(other)] = f"{path}, line {rows['line'][first]}: {cause}; correct or remove it"
    return faults


def duration_scale(rows: Rows) -> float | None:
    """The seconds in a unit of `duration`, if that column stands beside `end` and is the time from start to end."""
    lengths = rows["end"] - rows["start"]
    usable = (lengths > 0) & (rows["duration"] > 0)
    if not usable.any():
        return None
    ratio = float(np.median(lengths[usable] / rows["duration"][usable]))
    return next((scale for scale in (1.0, 1e-3, 1e-6) if abs(ratio / scale - 1) < 0.2), None)


def wrong_duration(rows: Rows, scale: float, path: Path) -> str:
    """The fault of a trial with a row whose end and duration contradict each other."""
    lengths, durations = rows["end"] - rows["start"], rows["duration"] * scale
    if not (wrong := np.abs(lengths - durations) > SLACK_S).any():
        return ""
    row = wrong.argmax()
    cause = f"its start and end are {lengths[row]:g} s apart, but its duration is {durations[row]:g} s"
    return f"{path}, line {rows['line'][row]}: {cause}; correct it, or remove one of the columns"
