"""A coder's sheet: what a person has decided of each trial by ear."""

import math
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from pipeline.common.errors import GazecapError
from pipeline.corpus.corrections import listed_trials
from pipeline.reading.sheets import Columns, Row, loosely
from pipeline.responses.expected import Expectation
from pipeline.responses.scoring import CORRECT, HESITATION, OTHER, RESPONSES

OwnCodes = Mapping[str, Sequence[str]]  # the values of each of a lab's own codes
# The queue notes what each code was given for, so that a code does not outlive that.
GIVEN_FOR = ("recording", "expected", "transcript")


class Code(NamedTuple):
    """What the coder has left open is the empty string, or NaN."""

    response: str = ""
    onset_s: float = math.nan
    own: Mapping[str, str] = {}


def sheet_columns(own_codes: OwnCodes) -> Columns:
    """The first is the one that the sheet must have."""
    further: Columns = {name: [] for name in (*own_codes, *GIVEN_FOR)}
    return {"trial": [], "response": [], "onset_s": ["onset_ms"], **further}


def given_for(expectation: Expectation) -> dict[str, str]:
    """The cells of those columns."""
    return {
        "recording": expectation.recording,
        "expected": "|".join(expectation.names),
        "transcript": expectation.transcript,
    }


def _one_of(row: Row, column: str, values: Sequence[str]) -> str:
    if not row[column]:
        return ""
    for value in values:
        if loosely(value) == loosely(row[column]):
            return value
    raise GazecapError(
        f"{row.place}: {column} is {row[column]!r}, but it should be one of {', '.join(values)}"
    )


def _still_holds(response: str, row: Row, now: Expectation) -> bool:
    """A new name may make another answer right, and a name that has gone may make a right one wrong."""
    if not row["recording"]:  # a row that someone has typed
        return True
    if row["recording"] != now.recording:
        raise GazecapError(
            f"{row.place}: this code is for the recording {row['recording']}, but {now.trial} now has {now.recording}. "
            "A repeated picture's trials are numbered in the order of the sample sheet, so put that back. If only a file "
            "was renamed, empty the column recording"
        )
    if loosely(row["transcript"]) != loosely(now.transcript):
        return False
    names_then = {loosely(name) for name in row["expected"].split("|")}
    names_now = {loosely(name) for name in now.names}
    if response in (CORRECT, HESITATION):
        return names_then <= names_now
    return response != OTHER or names_now <= names_then


def read_codes(
    path: Path, trials: Collection[str], own_codes: OwnCodes, expectations: Mapping[str, Expectation]
) -> dict[str, Code]:
    """By trial. A response that no longer holds is left open, with its onset, and so is scored or heard anew."""
    optional = {name: aliases for name, aliases in sheet_columns(own_codes).items() if name != "trial"}
    codes: dict[str, Code] = {}
    for trial, row in listed_trials(path, trials, optional):
        if row.cells.keys() <= {"trial", *GIVEN_FOR}:
            raise GazecapError(
                f"{path}: has none of the columns {', '.join(['response', 'onset_s', *own_codes])}"
            )
        if trial in codes:
            raise GazecapError(f"{row.place}: {trial} has a row already")
        onset_s = row.seconds("onset_s") if row["onset_s"] else math.nan
        if onset_s < 0:
            raise GazecapError(
                f"{row.place}: onset_s is seconds in the audio file, and so cannot be negative"
            )
        response = _one_of(row, "response", RESPONSES)
        own = {name: _one_of(row, name, values) for name, values in own_codes.items()}
        if trial in expectations and not _still_holds(response, row, expectations[trial]):
            codes[trial] = Code(own=own)
        else:
            codes[trial] = Code(response, onset_s, own)
    return codes
