"""A plain table with named columns: samples (time, x, y), or fixations (start, end or duration, x, y)."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from pipeline.common.delimited import Header, Table
from pipeline.gaze.recording import FIXATION, GazeTrial, bad_gaze, label_codes, mean_of_eyes

SECONDS_PER = {"s": 1.0, "ms": 1e-3, "us": 1e-6}
UNIT_NAMES = {
    "s": "s",
    "sec": "s",
    "seconds": "s",
    "ms": "ms",
    "msec": "ms",
    "us": "us",
    "µs": "us",
    "": None,
}
TIME = ("time", "timestamp", "t")
START, END, DURATION = ("start", "start_time", "onset"), ("end", "end_time", "offset"), ("duration",)
# Inference: samples come between 5 Hz and 5 kHz, and a typical fixation lasts between 20 ms and 20 s.
LONGEST_PERIOD_S, LONGEST_FIXATION_S = 0.2, 20.0
Timed = tuple[int, str | None]


def _timed(header: Header, names: tuple[str, ...]) -> Timed | None:
    """A time column, and the unit that its name gives."""
    spellings = ((name + suffix, unit) for name in names for suffix, unit in UNIT_NAMES.items())
    return next(
        ((column, unit) for name, unit in spellings if (column := header.find(name)) is not None), None
    )


def _eyes(header: Header) -> list[tuple[int, int]]:
    def pair(*patterns: str) -> list[tuple[int, int]]:
        x, y = (
            header.find(*(p.format(axis) + unit for p in patterns for unit in ("", "px"))) for axis in "xy"
        )
        return [] if x is None or y is None else [(x, y)]

    both = [eye for side in ("left", "right") for eye in pair(side + "{}", "{}" + side)]
    return pair("{}", "gaze{}", "fixation{}", "pos{}", "{}pos", "{}coordinate") or both


def is_plain(header: Header) -> bool:
    return bool(_eyes(header) and (_timed(header, TIME) or _timed(header, START)))


def _scale(unit: str | None, steps: np.ndarray, longest_s: float, path: Path) -> float:
    if unit:
        return SECONDS_PER[unit]
    if not len(steps):
        raise bad_gaze(path, "too short to tell its unit of time; name the column like time_ms")
    return next((scale for scale in SECONDS_PER.values() if np.median(steps) * scale <= longest_s), 1e-6)


def _spans(rows: Table, first: Timed, last: Timed, is_end: bool, unit: str | None) -> list[np.ndarray]:
    """Starts and ends in seconds. An onset in seconds beside a duration in milliseconds is common."""
    starts, other = rows.times(first[0]), rows.times(last[0], ordered=False)
    if is_end:
        scale = _scale(first[1] or last[1] or unit, other - starts, LONGEST_FIXATION_S, rows.path)
        return [starts * scale, other * (SECONDS_PER[last[1]] if last[1] else scale)]
    gaps = np.diff(starts) if len(starts) > 1 else other
    starts = starts * _scale(first[1] or unit, gaps, LONGEST_FIXATION_S, rows.path)
    return [starts, starts + other * _scale(last[1] or unit, other, LONGEST_FIXATION_S, rows.path)]


def read_plain(path: Path, text: str, header: Header, unit: str | None) -> Iterator[GazeTrial]:
    table, eyes, trial = Table.parse(path, text, header), _eyes(header), header.find("trial", "trial_id")
    time, start, end, duration = (_timed(header, names) for names in (TIME, START, END, DURATION))
    used = [*(column for eye in eyes for column in eye), *(c[0] for c in (time, start, end, duration) if c)]
    if twice := [header.names[column] for column in used if header.keys.count(header.keys[column]) > 1]:
        raise bad_gaze(f"{path}, line {header.line + 1}", f"two columns are named {twice[0]!r}; rename one")
    table.require_whole_rows([trial, *used], "rows")
    for column in used:
        table.refuse_thousands(column)
    if not any(np.isfinite(table.numbers(x) + table.numbers(y)).any() for x, y in eyes):
        raise bad_gaze(path, "no row has both an x and a y")
    if 0 < np.nan_to_num(np.abs([table.numbers(column) for column in eyes[0]])).max() <= 2:
        raise bad_gaze(path, "x and y look like shares of the screen; give them in pixels")

    event = header.find("event", "event_type", "label")
    for name, rows in table.by_trial(trial):
        if name.casefold() in ("total", "sum", "mean", "average"):
            raise bad_gaze(rows.place(0), f"{name!r} is a summary and not a trial; remove that row")
        x, y = mean_of_eyes([(rows.numbers(x_column), rows.numbers(y_column)) for x_column, y_column in eyes])
        labels = None
        if event is not None:
            codes, names = rows.categories(event)
            labels = label_codes(names)[codes] if label_codes(names).any() else None
        if (first := start or time) and (last := end or duration):
            fixations = np.column_stack([*_spans(rows, first, last, bool(end), unit), x, y])
            yield GazeTrial(name, fixations=fixations if labels is None else fixations[labels == FIXATION])
        elif time:
            clock = rows.times(time[0])
            scale = _scale(time[1] or unit, np.diff(clock), LONGEST_PERIOD_S, path)
            yield GazeTrial(name, (clock - clock[0]) * scale, x, y, labels)
        else:
            raise bad_gaze(
                f"{path}, line {header.line + 1}", "a table of fixations needs an end or a duration"
            )
