"""A coder's sheet: what a person has decided of each trial by ear."""

import math
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from pipeline.common.errors import GazecapError
from pipeline.corpus.corrections import listed_trials
from pipeline.reading.sheets import Columns, Row, loosely
from pipeline.responses.scoring import RESPONSES

OwnCodes = Mapping[str, Sequence[str]]  # the values of each of a lab's own codes


class Code(NamedTuple):
    """What the coder has left open is the empty string, or NaN."""

    response: str = ""
    onset_s: float = math.nan
    own: Mapping[str, str] = {}


def sheet_columns(own_codes: OwnCodes) -> Columns:
    """The first is the one that the sheet must have."""
    return {"trial": [], "response": [], "onset_s": ["onset_ms"], **{name: [] for name in own_codes}}


def _one_of(row: Row, column: str, values: Sequence[str]) -> str:
    if not row[column]:
        return ""
    for value in values:
        if loosely(value) == loosely(row[column]):
            return value
    raise GazecapError(
        f"{row.place}: {column} is {row[column]!r}, but it should be one of {', '.join(values)}"
    )


def read_codes(path: Path, trials: Collection[str], own_codes: OwnCodes) -> dict[str, Code]:
    """By trial. A sheet that does not exist has none."""
    optional = {name: aliases for name, aliases in sheet_columns(own_codes).items() if name != "trial"}
    codes: dict[str, Code] = {}
    for trial, row in listed_trials(path, trials, optional):
        if len(row.cells) == 1:
            raise GazecapError(f"{path}: has none of the columns {', '.join(optional)}")
        if trial in codes:
            raise GazecapError(f"{row.place}: {trial} has a row already")
        onset_s = row.seconds("onset_s") if row["onset_s"] else math.nan
        if onset_s < 0:
            raise GazecapError(
                f"{row.place}: onset_s is seconds in the audio file, and so cannot be negative"
            )
        own = {name: _one_of(row, name, values) for name, values in own_codes.items()}
        codes[trial] = Code(_one_of(row, "response", RESPONSES), onset_s, own)
    return codes
