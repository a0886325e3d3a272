"""BIDS eye tracking: `*_physio.tsv.gz`, its JSON sidecar, and `*_physioevents.tsv.gz` if there is one."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from pipeline.common.delimited import Header, Table
from pipeline.common.userfiles import read_json, read_text
from pipeline.gaze.recording import (
    BLINK,
    FIXATION,
    SACCADE,
    GazeTrial,
    bad_gaze,
    label_codes,
    labels_from_events,
    mean_of_eyes,
)

NAME = re.compile(r"(.*)_physio\.tsv(\.gz)?", re.IGNORECASE)
SECONDS_PER = {"s": 1.0, "ms": 1e-3, "us": 1e-6, "µs": 1e-6}


def companions(path: Path) -> list[Path]:
    """The sidecar, the events' sidecar and the events; none if this is no BIDS name."""
    endings = ("physio.json", "physioevents.json", "physioevents.tsv.gz", "physioevents.tsv")
    return (
        [path.with_name(f"{match[1]}_{end}") for end in endings]
        if (match := NAME.fullmatch(path.name))
        else []
    )


def _table(
    path: Path, text: str, sidecar: Path, needed: list[str]
) -> tuple[Table, list[int], dict[str, Any]]:
    description = read_json(sidecar)
    names = description.get("Columns") if isinstance(description, dict) else None
    if not isinstance(names, list) or not all(name in names for name in needed):
        raise bad_gaze(sidecar, f"its Columns must include {', '.join(needed)}")
    table = Table.parse(path, text, Header(-1, "\t", list(map(str, names))))
    return table, [names.index(name) for name in needed], description


def _unit(description: dict[str, Any], column: str, default: str) -> str:
    entry = description.get(column)
    return str(entry.get("Units", default)) if isinstance(entry, dict) else default


def read_bids(path: Path, text: str) -> Iterator[GazeTrial]:
    sidecar, events_sidecar, *event_files = companions(path)
    table, columns, description = _table(path, text, sidecar, ["timestamp", "x_coordinate", "y_coordinate"])
    table.require_whole_rows(columns)
    time_unit, place_unit = _unit(description, "timestamp", "s"), _unit(description, "x_coordinate", "pixel")
    if time_unit not in SECONDS_PER or place_unit not in ("pixel", "pixels", "px"):
        raise bad_gaze(
            sidecar, f"the units are {time_unit} and {place_unit}; expected s, ms or us, and pixel"
        )
    clock = table.times(columns[0]) * SECONDS_PER[time_unit]
    time, (x, y) = clock - clock[0], mean_of_eyes([(table.numbers(columns[1]), table.numbers(columns[2]))])
    events_file = next(filter(Path.exists, event_files), None)
    if not events_file:
        yield GazeTrial("1", time, x, y)
        return

    needed = ["onset", "duration", "trial_type"]
    events, (onset, duration, kind), about = _table(
        events_file, read_text(events_file), events_sidecar, needed
    )
    if "OnsetSource" not in about and "ForeignIndexColumn" not in about:
        raise bad_gaze(events_sidecar, "it has no OnsetSource, so the onsets' clock is unknown")
    starts = events.times(onset, ordered=False) * SECONDS_PER[time_unit] - clock[0]
    lengths = np.nan_to_num(events.numbers(duration)) * SECONDS_PER.get(_unit(about, "duration", "s"), 1)
    codes, names = events.categories(kind)
    spans = {
        k: np.column_stack([starts, starts + lengths])[label_codes(names)[codes] == k]
        for k in (SACCADE, FIXATION, BLINK)
    }
    fixations = []
    for start, end in spans[FIXATION]:  # BIDS gives an event no position
        inside = slice(*np.searchsorted(time, [start - 1e-9, end]))
        if np.isfinite(x[inside]).any():
            fixations.append([max(start, 0), end, np.nanmedian(x[inside]), np.nanmedian(y[inside])])
    own = (labels_from_events(time, spans), np.array(fixations)) if fixations else (None, None)
    yield GazeTrial("1", time, x, y, *own)
