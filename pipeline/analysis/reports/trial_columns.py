"""What every exported table says of its trials: their flags, and the columns that the user gave them."""

from pathlib import Path

import pandas as pd

from pipeline import tables
from pipeline.analysis.design import unified, variables
from pipeline.settings.label import Label


def with_trial_columns(table: pd.DataFrame, trial_info: Path, label: Label) -> pd.DataFrame:
    """A variable that has the name of one of the table's columns gets the ending _variable.

    The user's own `item` and `condition` keep their names, since ours are made from them.
    """
    info, table = tables.read_table(trial_info), table.assign(**label.columns)
    own = variables(info)
    if "flags" in info:
        table = table.join(info.set_index("trial")["flags"].map("|".join), on="trial")
    if "item" in table:
        own = own.drop(columns="item", errors="ignore")
    if "condition" in own:
        table = table.drop(columns="condition", errors="ignore")
        own["condition"] = unified(own["condition"])
    return table.join(own, on="trial", rsuffix="_variable")
