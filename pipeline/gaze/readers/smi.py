"""SMI exports from BeGaze and the IDF Converter: samples, and events."""

import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from pipeline.common.delimited import Header, Table, changes
from pipeline.gaze.recording import (
    MEDIA_SUFFIXES,
    GazeTrial,
    agreed_labels,
    bad_gaze,
    label_codes,
    mean_of_eyes,
    shared_fixations,
)

MICROSECONDS = 1e6


def has_samples(header: Header) -> bool:
    return (
        header.find("Time") is not None and header.find(*(f"{eye} POR X [px]" for eye in "LRB")) is not None
    )


def has_events(header: Header) -> bool:
    return all(
        header.find(name) is not None for name in ("Event Type", "Start", "End", "Location X", "Location Y")
    )


def _kind(table: Table, column: int | None, *prefixes: str) -> np.ndarray:
    if column is None:
        return np.zeros(len(table), bool)
    codes, names = table.categories(column)
    return np.array([name.casefold().startswith(prefixes) for name in names], bool)[codes]


def _shown(messages: Table, time: int, text: int) -> list[tuple[str, float]]:
    """The messages that name a picture or a film; others, such as UE-keypress, do not."""
    names = [re.sub(r"(?i)^#\s*Message:\s*", "", cell) for cell in messages.text(text).to_pylist()]
    pairs = zip(names, messages.numbers(time).tolist(), strict=True)
    return [(name, moment) for name, moment in pairs if name.casefold().endswith(MEDIA_SUFFIXES)]


def _px_per_degree(text: str) -> float | None:
    fields = (r"Calibration Area", r"Stimulus Dimension \[mm\]", r"Head Distance \[mm\]")
    found = [re.search(rf"{name}:\W+([1-9]\d{{0,4}})\b", text[:8000]) for name in fields]
    values = [int(match[1]) for match in found if match]
    return values[0] / values[1] * values[2] * float(np.tan(np.radians(1))) if len(values) == 3 else None


def read_samples(path: Path, text: str, header: Header) -> Iterator[GazeTrial]:
    table, find = Table.parse(path, text, header), header.find
    time, trial, stimulus = find("Time") or 0, find("Trial"), find("Stimulus")
    eyes = [(find(f"{e} POR X [px]"), find(f"{e} POR Y [px]"), find(f"{e} Event Info")) for e in "LRB"]
    columns = [(x, y, event) for x, y, event in eyes if x is not None and y is not None]
    if not columns:
        raise bad_gaze(f"{path}, line {header.line + 1}", "there is a POR X column but no POR Y")
    is_message = _kind(table, find("Type"), "msg")
    messages, samples = table.rows(is_message), table.rows(~is_message)
    samples.require_whole_rows([time, trial, *(column for x, y, _ in columns for column in (x, y))])
    announced = {name: _shown(rows, time, 2 + (trial is not None)) for name, rows in messages.by_trial(trial)}

    for name, rows in samples.by_trial(trial):
        clock = rows.times(time)
        positions = [(rows.numbers(x), rows.numbers(y)) for x, y, _ in columns]
        events = []
        for (x, y), (_, _, event) in zip(positions, columns, strict=True):
            # An export for two eyes has empty columns for one that was not recorded.
            if event is not None and (np.nan_to_num(x).any() or np.nan_to_num(y).any()):
                codes, names = rows.categories(event)
                events.append(label_codes(names)[codes])
        events = [labels for labels in events if labels.any()]
        shown = [] if stimulus is None else changes(*rows.categories(stimulus), clock)
        shown = [entry for entry in shown if entry[0] not in ("", "-")] or announced.get(name, [])
        yield GazeTrial(
            name,
            (clock - clock[0]) / MICROSECONDS,
            *mean_of_eyes(positions),
            labels=agreed_labels(events) if events else None,
            stimuli=tuple((what, max(moment - clock[0], 0) / MICROSECONDS) for what, moment in shown),
            px_per_degree=_px_per_degree(text),
        )


def read_events(path: Path, text: str, header: Header) -> Iterator[GazeTrial]:
    """There are no samples, so time zero is the start of the trial's first eye event."""
    table, find = Table.parse(path, text, header), header.find
    kind, trial = find("Event Type") or 0, find("Trial")
    start, end, x, y = (find(name) or 0 for name in ("Start", "End", "Location X", "Location Y"))
    table.rows(_kind(table, kind, "fixation")).require_whole_rows([start, end, x, y], "fixations")
    events = table.rows(_kind(table, kind, "fixation", "saccade", "blink", "user"))
    for name, rows in events.by_trial(trial):
        is_message = _kind(rows, kind, "user")
        if is_message.all():
            continue
        zero = rows.rows(~is_message).times(start, ordered=False).min()
        eyes = []
        for _, eye in rows.rows(_kind(rows, kind, "fixation")).by_trial(kind):
            span = [(eye.times(start) - zero) / MICROSECONDS, (eye.times(end) - zero) / MICROSECONDS]
            eyes.append(np.column_stack([*span, eye.numbers(x), eye.numbers(y)]))
        shown = _shown(rows.rows(is_message), start, start + 1)
        stimuli = tuple((what, max(moment - zero, 0) / MICROSECONDS) for what, moment in shown)
        yield GazeTrial(name, fixations=shared_fixations(eyes[:2]), stimuli=stimuli)
