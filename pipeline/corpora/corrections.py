"""The auditor's sheets that list trials: gaze to shift, and trials that have been checked."""

from collections.abc import Collection, Iterator
from pathlib import Path

import pandas as pd

from pipeline.common import tables
from pipeline.common.errors import GazecapError
from pipeline.common.sheets import Columns, Row, match_id, read_sheet

SHIFTS = {"shift_s": ["shift_ms"], "shift_x_px": ["shift_x"], "shift_y_px": ["shift_y"]}


def listed_trials(
    path: Path, trials: Collection[str], columns: Columns | None = None
) -> Iterator[tuple[str, Row]]:
    for row in read_sheet(path, {"trial": []}, columns) if path.exists() else []:
        if (trial := match_id(row["trial"], trials)) is None:
            raise GazecapError(
                f"{row.place}: there is no trial {row['trial']!r}; ids are <participant>_<image>"
            )
        yield trial, row


def read_shifts(path: Path, trials: Collection[str]) -> dict[str, tuple[float, float, float]]:
    shifts: dict[str, tuple[float, float, float]] = {}
    for trial, row in listed_trials(path, trials, SHIFTS):
        if trial in shifts or not row.cells.keys() & SHIFTS.keys():
            raise GazecapError(
                f"{row.place}: a trial has one row, under the columns trial, {', '.join(SHIFTS)}"
            )
        later, right, down = (row.seconds(name) if row[name] else 0.0 for name in SHIFTS)
        shifts[trial] = (later, right, down)
    return shifts


def write_shifts(recordings: list[Path], dropped: Path, corrections: Path, shards: list[Path]) -> list[Path]:
    """Deals the sheet `corrections` out into `shards`, so that a change reruns one participant. It may name
    `dropped` trials.
    """
    own = [tables.read_table(path, ["trial"]).trial for path in recordings]
    shifts = read_shifts(corrections, set(pd.concat([*own, tables.read_table(dropped).trial])))
    for trials, shard in zip(own, shards, strict=True):
        rows = [(trial, *shifts[trial]) for trial in trials if trial in shifts]
        tables.write_table(shard, pd.DataFrame(rows, columns=tables.SHIFTS.names), tables.SHIFTS)
    return [corrections]
