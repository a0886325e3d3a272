"""A study's design: each trial's item and condition."""

import json
from collections.abc import Collection, Mapping

import pandas as pd

from pipeline.reading.delimited import column_key
from pipeline.reading.sheets import loosely, match_id

ALL, EMPTY = "all", "(empty)"
IDS = ["trial", "participant", "item", "image", "condition"]
SAME = {"true": "1", "false": "0", EMPTY: ""}
ANSWERS = SAME | {"yes": "1", "on": "1", "no": "0", "off": "0"}
NO_VALUE = ("", ".", "-", "na", "n/a", "nan", "none", "null", "undefined", "undefinednull")


def variables(trial_info: pd.DataFrame) -> pd.DataFrame:
    """The sample sheet's further columns and the tracker's variables, as text, by trial."""
    return pd.DataFrame(map(json.loads, trial_info.variables), index=trial_info.trial, dtype=object).fillna(
        ""
    )


def column(own: pd.DataFrame, name: str) -> pd.Series | None:
    return next((own[found] for found in own if column_key(found) == column_key(name)), None)


def _keys(values: pd.Series, wanted: Collection[str] = ()) -> dict[str, str]:
    """For each spelling in a column, and each that a setting has `wanted` of it, the value that it stands for.

    Yes and no are 1 and 0 only where the column has nothing else, since no prime is not a prime of 0 ms.
    """

    def key(text: str, same: Mapping[str, str]) -> str:
        parts = (loosely(part.strip()) for part in text.split(" / "))
        return " / ".join(same.get(part, part) for part in parts)

    own = list(values.unique())
    same = ANSWERS if {key(text, ANSWERS) for text in own} <= {"0", "1", *NO_VALUE} else SAME
    keys = {text: key(text, same) for text in own}
    if values.name in ("participant", "image"):  # the sample sheet has told those apart already
        return {text: text for text in own} | {text: match_id(text, own) or text for text in wanted}
    for text in set(wanted) - keys.keys():
        alike = {keys[other] for other in own if key(other, ANSWERS) == key(text, ANSWERS)}
        keys[text] = alike.pop() if len(alike) == 1 else key(text, same)
    return keys


def among(values: pd.Series, wanted: Collection[str]) -> pd.Series:
    keys = _keys(values, wanted)
    return values.map(keys).isin([keys[text] for text in wanted])


def unified(values: pd.Series) -> pd.Series:
    """Each value in its most frequent spelling."""
    keys, counts = _keys(values), values.value_counts()
    spelling = {keys[text]: text for text in sorted(keys, key=lambda text: (counts[text], text))}
    return values.map(lambda text: spelling[keys[text]])


def cells(trials: pd.DataFrame, trial_info: pd.DataFrame) -> pd.DataFrame:
    """Every column that a setting may name, by trial. `item` is the image unless the user gives one."""
    own, ids = (
        variables(trial_info).reindex(trials.trial),
        trials.set_index("trial")[["participant", "image"]],
    )
    given = column(own, "item")
    item = ids.image if given is None else unified(given.fillna("")).where(given != "", ids.image)
    own = own.drop(columns=[name for name in own if column_key(name) in ("item", "participant", "image")])
    return own.assign(participant=ids.participant, image=ids.image, item=item)


def conditions(own: pd.DataFrame, by: list[str]) -> pd.Series:
    """Each trial's values of those columns in `by` that the study has."""
    found = [unified(values) for name in by if (values := column(own, name)) is not None]
    joined = [" / ".join(value or EMPTY for value in row) for row in zip(*found, strict=True)]
    return pd.Series(joined or ALL, own.index, name="condition", dtype=object)
