"""CSV files for people, in which users' text stays text."""

import re
from pathlib import Path
from typing import Any

import pandas as pd

from pipeline.common.files import write_text


def defused(value: Any) -> Any:
    """Text that a spreadsheet would run as a formula gets an apostrophe. A negative number is no such text."""
    is_formula = isinstance(value, str) and re.match(r"(?!-\d+(?:[.,]\d+)?\Z)(?:\s*[=+\-@]|[\t\r])", value)
    return f"'{value}" if is_formula else value


def csv_text(frame: pd.DataFrame) -> str:
    texts = {}
    for name, column in frame.select_dtypes(exclude=["number", "bool"]).items():
        if any(defused(value) is not value for value in column.unique()):
            texts[name] = column.map(defused)
    return (
        frame.assign(**texts)
        .rename(columns=defused)
        .to_csv(index=False, lineterminator="\n", float_format="%.10g")
    )


def write_csv(path: Path, frame: pd.DataFrame) -> None:
    write_text(path, csv_text(frame))
