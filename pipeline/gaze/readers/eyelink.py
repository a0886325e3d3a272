"""EyeLink ASC files: one eye or two, head-fixed or remote, up to 2 kHz. A trial is a START to END block."""

import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from pipeline.common.delimited import Header, Table
from pipeline.gaze.recording import (
    BLINK,
    FIXATION,
    SACCADE,
    GazeTrial,
    bad_gaze,
    labels_from_events,
    mean_of_eyes,
    shared_fixations,
)

MILLISECONDS = 1e3
SIGNATURE = re.compile(
    r"^START\s+\d+[.,]?\d*\s+(?:LEFT|RIGHT)|^\*\* (?:CONVERTED FROM|TYPE: EDF)", re.MULTILINE
)


def is_asc(text: str) -> bool:
    return bool(SIGNATURE.search(text, 0, 1 << 20))


def read_asc(path: Path, text: str) -> Iterator[GazeTrial]:
    table = Table.parse(path, text, Header(-1, " ", []))
    first = table.text(0).to_numpy(zero_copy_only=False).astype("U8")
    is_sample = np.char.isdigit(first.astype("U1"))
    starts, ends = np.flatnonzero(first == "START"), np.flatnonzero(first == "END")
    if not len(starts):
        raise bad_gaze(path, "a header, but no recording (no START line)")
    previous, used = 0, set[str]()
    for number, (start, limit) in enumerate(zip(starts, [*starts[1:], len(table)], strict=True), 1):
        end = next(iter(ends[(ends > start) & (ends < limit)]), None)
        if end is None:
            raise bad_gaze(table.place(start), "this recording has no END line; the file is cut short")
        lines = {
            word: table.rows(start + np.flatnonzero(first[start:end] == word))
            for word in ("START", "SAMPLES", "EVENTS", "EFIX", "ESACC", "EBLINK")
        }
        messages = _words(table.rows(previous + np.flatnonzero(first[previous:end] == "MSG")))
        ids = [" ".join(words[words.index("TRIALID") + 1 :]) for words in messages if "TRIALID" in words]
        name = ids[0] if ids and ids[0] and ids[0] not in used else f"block {number}"
        used.add(name)
        yield _block(name, lines, table.rows(start + np.flatnonzero(is_sample[start:end])))
        previous = end


def _words(rows: Table) -> list[list[str]]:
    return [
        rows.cells[start : start + width].to_pylist()
        for start, width in zip(rows.starts, rows.widths, strict=True)
    ]


def _block(name: str, lines: dict[str, Table], samples: Table) -> GazeTrial:
    for kind in ("SAMPLES", "EVENTS"):
        if any("GAZE" not in words for words in _words(lines[kind])):
            raise bad_gaze(
                lines[kind].place(0), "not in screen coordinates; convert the EDF with gaze positions"
            )
    eye_count = max(len({"LEFT", "RIGHT"} & set(_words(lines["START"])[0])), 1)
    clock = samples.times(0)
    zero = clock[0] if len(clock) else lines["START"].times(1)[0]
    if (short := samples.widths < 1 + 3 * eye_count).any():
        raise bad_gaze(samples.place(short.argmax()), "the line is cut short")
    # At 2 kHz, whole milliseconds give two samples the same time.
    time = (clock - zero + 0.5 * (np.diff(clock, prepend=np.nan) == 0)) / MILLISECONDS
    x, y = mean_of_eyes([(samples.numbers(1 + 3 * n), samples.numbers(2 + 3 * n)) for n in range(eye_count)])

    def spans(rows: Table) -> np.ndarray:
        return (np.column_stack([rows.times(2, False), rows.times(3, False)]) - zero).clip(0) / MILLISECONDS

    eyes = [np.column_stack([spans(e), e.numbers(5), e.numbers(6)]) for _, e in lines["EFIX"].by_trial(1)]
    if not eyes:
        return GazeTrial(name, time, x, y)
    fixations = shared_fixations(eyes[:2])
    events = {SACCADE: spans(lines["ESACC"]), FIXATION: fixations, BLINK: spans(lines["EBLINK"])}
    return GazeTrial(name, time, x, y, labels_from_events(time, events), fixations)
