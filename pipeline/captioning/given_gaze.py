"""The gaze that is given with a new image: its fixations, each with the position of a word."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from pipeline.common.errors import GazecapError
from pipeline.corpus.tokens import MAX_WORDS
from pipeline.reading.sheets import Row, match_id, read_sheet
from pipeline.reading.userfiles import parse_number

SECONDS_PER_WORD = 0.4
AFTER_LAST_WORD = -1  # the position of a fixation that has no word
TRIALS_SHOWN = 3


class Fixation(NamedTuple):
    position: float
    duration_s: float
    x_px: float
    y_px: float


def _fixation(row: Row) -> Fixation:
    def number(column: str, if_empty: str = "") -> float:
        return parse_number(row[column] or if_empty, f"{row.place}, {column}")

    return Fixation(
        position=number("position", if_empty=str(AFTER_LAST_WORD)),
        duration_s=number("duration_s", if_empty="1"),
        x_px=number("x_px"),
        y_px=number("y_px"),
    )


def _chosen_trial(path: Path, rows: list[Row], trial: str) -> str:
    """The file's name for the `trial` that was asked for. A file of one trial needs no asking."""
    names = list(dict.fromkeys(row["trial"] for row in rows))
    chosen = None
    if trial and any(names):
        chosen = match_id(trial, names)
    elif len(names) == 1:
        chosen = names[0]
    if chosen is None:
        cause = f"has no trial {trial!r}" if trial else f"has {len(names)} trials"
        examples = ", ".join(names[:TRIALS_SHOWN])
        raise GazecapError(f"{path}: {cause}; choose one with --trial, such as {examples}")
    return chosen


def read_word_gaze(path: Path, trial: str) -> pd.DataFrame:
    """One trial's rows of reports/word_gaze.csv, with the columns of a `Fixation`."""
    rows = read_sheet(path, {"position": [], "x_px": [], "y_px": []}, {"duration_s": [], "trial": []})
    chosen = _chosen_trial(path, rows, trial)
    rows = [row for row in rows if row["trial"] == chosen]
    if not any(row["x_px"] or row["y_px"] for row in rows):
        raise GazecapError(
            f"{path}: this trial's gaze has no x_px and y_px, as gaze that is known only by object or area has none. "
            "A caption needs positions; give a tracker's file, or a table with position, x_px and y_px"
        )
    gaze = pd.DataFrame([_fixation(row) for row in rows])
    has_valid_positions = gaze.position.isin(range(AFTER_LAST_WORD, MAX_WORDS)).all()
    if not (has_valid_positions and (gaze.duration_s > 0).all()):
        raise GazecapError(f"{path}: a position counts words from 0, and a duration_s is above 0")
    return gaze


def pace(fixations: np.ndarray) -> pd.DataFrame:
    """Nobody has spoken yet, so fixations go to words at an even pace of speech."""
    start, _end, duration, x, y = fixations.T
    position = (start - start[0]) // SECONDS_PER_WORD
    return pd.DataFrame({"position": position, "duration_s": duration, "x_px": x, "y_px": y})
