"""The trials that have a description."""

from pathlib import Path

import pandas as pd

from pipeline import tables


def read_descriptions(trials: Path) -> pd.DataFrame:
    """The rows of a trials table. One without an answer is kept for its gaze, but is no caption to learn or to score."""
    table = tables.read_table(trials)
    return table[table.words.map(len) > 0].reset_index(drop=True)
