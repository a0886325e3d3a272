"""CSV files for people, in which users' text stays text."""

import re
from pathlib import Path

import pandas as pd

from pipeline.common.files import write_text


def csv_text(frame: pd.DataFrame) -> str:
    """CSV in which text that a spreadsheet would run as a formula starts with an apostrophe."""

    def defuse(value: object) -> object:
        is_formula = isinstance(value, str) and re.match(r"\s*[=+\-@]|[\t\r]", value)
        return f"'{value}" if is_formula else value

    texts = {name: frame[name].map(defuse) for name in frame.select_dtypes(exclude=["number", "bool"])}
    return frame.assign(**texts).to_csv(index=False, lineterminator="\n", float_format="%.10g")


def write_csv(path: Path, frame: pd.DataFrame) -> None:
    write_text(path, csv_text(frame))
