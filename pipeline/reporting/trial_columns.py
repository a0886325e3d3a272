"""What every exported table says of its trials: their flags, and the columns that the user gave them."""

import json
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from pipeline.common import tables
from pipeline.common.delimited import column_key
from pipeline.common.errors import GazecapError
from pipeline.settings.label import Label

ALL = "all"


def variables(trial_info: pd.DataFrame) -> pd.DataFrame:
    return pd.DataFrame(map(json.loads, trial_info.variables), index=trial_info.trial, dtype=object).fillna(
        ""
    )


def with_trial_columns(table: pd.DataFrame, trial_info: Path, label: Label) -> pd.DataFrame:
    """A variable that has the name of one of the table's columns gets the ending _variable."""
    info, table = tables.read_table(trial_info), table.assign(**label.columns)
    own = variables(info)
    if "flags" in info:
        table = table.join(info.set_index("trial")["flags"].map("|".join), on="trial")
    return table.join(own, on="trial", rsuffix="_variable")


def conditions(trial_info: Path, by: Sequence[str]) -> pd.Series:
    """Each trial's condition: its values of those variables in `by` that the study has."""
    own = variables(tables.read_table(trial_info))
    keys = {column_key(name): name for name in reversed(own.columns)}
    columns = [keys[key] for key in map(column_key, by) if key in keys]
    if absent := [name for name in by if column_key(name) not in keys and name != "condition"]:
        there = ", ".join(own.columns) or "none"
        raise GazecapError(
            f"analysis.by: no column or trial variable is called {absent[0]}; there are {there}"
        )
    values = [" / ".join(value or "(empty)" for value in row) or ALL for row in own[columns].to_numpy()]
    return pd.Series(values, own.index, name="condition")
