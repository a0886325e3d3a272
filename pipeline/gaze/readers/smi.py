"""What SMI's exports have beyond a table of samples: a preamble, and the export of events."""

import re
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from pipeline.gaze.eyes import shared_fixations
from pipeline.gaze.readers.gaze_input import GazeInput
from pipeline.gaze.recording import GazeTrial, bad_gaze, is_picture
from pipeline.reading.delimited import Header, Table
from pipeline.reading.userfiles import read_text

MICROSECONDS = 1e6
# The columns that each word of `## Format:` adds for each eye, before the point of regard.
WIDTHS = {"RAW": 2, "DIAMETER": 2, "CR": 2}
MESSAGE_PREFIX = re.compile(r"(?i)^#\s*Message:\s*")


def refuse_idf(source: GazeInput) -> Iterator[GazeTrial]:
    raise bad_gaze(source.path, "SMI's binary format; export it as text with the IDF Converter")


def preamble(text: str) -> dict[str, Any]:
    """A trial's `resolution` and `px_per_degree`, as far as the lines that start with ## give them."""
    fields = (r"Calibration Area", r"Stimulus Dimension \[mm\]", r"Head Distance \[mm\]")
    area, size, distance = (
        re.search(rf"{name}:\W+([1-9]\d{{0,4}})\b(?:[\t ,;]+(\d{{1,5}}))?", text[:8000]) for name in fields
    )
    if not (area and "##" in text[:8000]):
        return {}
    stated: dict[str, Any] = {"resolution": (int(area[1]), int(area[2]))} if area[2] else {}
    if size and distance:
        stated["px_per_degree"] = (
            int(area[1]) / int(size[1]) * int(distance[1]) * float(np.tan(np.radians(1)))
        )
    return stated


def implied_header(source: GazeInput) -> Header | None:
    """For samples without a row of names. `## Format:` gives the columns, but only if the rows have just so many."""
    path, text = source.path, source.head
    row = re.search(r"^\d+([\t,;])SMP\1.*", text[: 1 << 18], re.MULTILINE)
    if not row:
        return None
    words = re.findall("[A-Z]+", match[1]) if (match := re.search("## Format:(.*)", text[:8000])) else []
    eyes = [word[0] for word in words if word in ("LEFT", "RIGHT")]
    names = ["Time", "Type", "Trial"]
    names += [f"{word} {n}" for word in words for n in range(WIDTHS.get(word, 0) * len(eyes))]
    names += [f"{eye} POR {axis} [px]" for eye in eyes for axis in "XY" if "POR" in words]
    if "POR" not in words or len(row[0].rstrip(row[1]).split(row[1])) != len(names):
        raise bad_gaze(path, "SMI samples whose row of column names is missing; export them with the header")
    return Header(-1, row[1], names)


def has_events(header: Header) -> bool:
    return all(
        header.find(name) is not None for name in ("Event Type", "Start", "End", "Location X", "Location Y")
    )


def _kind(table: Table, column: int, *prefixes: str) -> np.ndarray:
    return table.decoded(column, lambda name: name.casefold().startswith(prefixes), bool)


def _grouped(table: Table, column: int) -> list[tuple[str, Table]]:
    codes, names = table.categories(column)
    return [(names[code], table.rows(own)) for code, own in pd.Series(codes).groupby(codes).indices.items()]


def read_events(source: GazeInput, header: Header) -> Iterator[GazeTrial]:
    """There are no samples, so time zero is the start of the trial's first eye event."""
    table, find = Table.parse(source.path, read_text(source.path), header), header.find
    kind, trial = find("Event Type") or 0, find("Trial")
    start, end, x, y = (find(name) or 0 for name in ("Start", "End", "Location X", "Location Y"))
    table.rows(_kind(table, kind, "fixation")).require_whole_rows([start, end, x, y], "fixations")

    unknown = table.rows(~_kind(table, kind, "fixation", "saccade", "blink", "user", "trigger"))
    for row in range(len(unknown)):
        if (cells := unknown.row(row))[end:] and cells[start].isdecimal() and cells[end].isdecimal():
            raise bad_gaze(unknown.place(row), f"{cells[kind][:20]!r} is no kind of event")

    def said(rows: Table, zero: float) -> tuple[tuple[float, str], ...]:
        rows = rows.rows(_kind(rows, kind, "user"))
        texts = [MESSAGE_PREFIX.sub("", cell) for cell in rows.text(start + 1).to_pylist()]
        return tuple(zip((rows.numbers(start) / MICROSECONDS - zero).tolist(), texts, strict=True))

    events, session = table.rows(_kind(table, kind, "fixation", "saccade", "blink", "user")), said(table, 0)
    read_as = {kind: "the kind of row", start: "start", end: "end", x: "x", y: "y"}
    if trial is not None:
        read_as[trial] = "trial"
    source.account.format = "SMI events"
    source.account.describe(header.names, {column: f"read as {words}" for column, words in read_as.items()})
    unused = table.lines[~_kind(table, kind, "fixation", "user")]
    source.account.count_lines("rows that are neither a fixation nor a message (left out)", unused)
    for name, rows in [("1", events)] if trial is None else _grouped(events, trial):
        if (is_message := _kind(rows, kind, "user")).all():
            continue
        zero, eyes = rows.rows(~is_message).times(start, ordered=False).min(), []
        for _, eye in _grouped(rows.rows(_kind(rows, kind, "fixation")), kind):
            span = [(eye.times(start) - zero) / MICROSECONDS, (eye.times(end) - zero) / MICROSECONDS]
            eyes.append(np.column_stack([*span, eye.numbers(x), eye.numbers(y)]))
        messages = said(rows, zero / MICROSECONDS)
        yield GazeTrial(
            name,
            fixations=shared_fixations(eyes[:2], source.detection.one_eye_is_enough),
            stimuli=tuple((what, max(at, 0)) for at, what in messages if is_picture(what)),
            messages=messages,
            zero=zero / MICROSECONDS,
            session=session,
        )
