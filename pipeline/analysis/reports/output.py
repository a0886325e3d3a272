"""What a study's tables share: what they read, the label of their data, and their trials' flags and columns."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from pipeline import tables
from pipeline.analysis.design import trial_columns, variables
from pipeline.analysis.measures.outcomes import Measured
from pipeline.analysis.spellings import unified
from pipeline.analysis.stored import MeasuredFiles
from pipeline.common.errors import GazecapError
from pipeline.settings.label import Label
from pipeline.writing.exports import write_csv
from pipeline.writing.summaries import write_report

MAX_SHOWN = 40


def read_areas(by_area: Path) -> pd.DataFrame:
    rows = tables.read_table(by_area)
    if rows.empty:
        raise GazecapError("This report needs areas of interest; name their file in study.boxes")
    return rows


def read_columns(by_trial: Path, trial_info: Path) -> pd.DataFrame:
    return trial_columns(tables.read_table(by_trial), tables.read_table(trial_info))


def read_measured(files: MeasuredFiles) -> Measured:
    """Of the trials that the analysis's rules keep."""
    usable = tables.read_table(files.by_trial).set_index("trial")
    kept = usable[usable.left_out == ""]
    return Measured(kept, tables.read_table(files.by_area), tables.read_table(files.windows), usable)


def share_in_words(measured: Path, denominator: str) -> str:
    counts_samples = tables.read_notes(measured)["source"] == "samples"
    gaze = "gaze samples" if counts_samples else "fixation time"
    if denominator == "areas":
        whole = f"{gaze} on any area"
    else:
        whole = f"tracked {gaze}, on the picture or beside it"
    return f"A share is the part that lies on the area, of all the {whole}."


def write_summary(
    report: list[Path],
    table: pd.DataFrame,
    title: str,
    notes: Sequence[str],
    label: Label,
    shown: pd.DataFrame | None = None,
) -> None:
    """A reader gets what is `shown`. Of a long table of participants' means, that is the rows with the most."""
    if shown is None:
        shown = table
    if "participants" in shown and len(shown) > MAX_SHOWN:
        shown = shown.nlargest(MAX_SHOWN, "participants").sort_index()
        notes = [*notes, f"These are the {MAX_SHOWN} rows with the most participants."]
    write_report(report, table, title, notes, shown, label)


def write_rows(path: Path, table: pd.DataFrame, label: Label) -> None:
    """With the columns that say what data it is from."""
    write_csv(path, table.assign(**label.columns))


def write_rows_with_variables(path: Path, table: pd.DataFrame, info: pd.DataFrame) -> None:
    """Adds the variables that `info` has for each trial. One whose name is taken gets the ending _variable.

    The user's own `item` and `condition` keep their names, since ours are made from them.
    """
    users_columns = variables(info)
    if "item" in table:
        users_columns = users_columns.drop(columns="item", errors="ignore")
    if "condition" in users_columns:
        table = table.drop(columns="condition", errors="ignore")
        users_columns["condition"] = unified(users_columns["condition"])
    write_csv(path, table.join(users_columns, on="trial", rsuffix="_variable"))


def write_trial_rows(path: Path, table: pd.DataFrame, trial_info: Path, label: Label) -> None:
    """Rows of usable trials, with the label, and then each trial's flags and variables."""
    info = tables.read_table(trial_info)
    flags = info.set_index("trial")["flags"].map("|".join)
    table = table.assign(**label.columns).join(flags, on="trial")
    write_rows_with_variables(path, table, info)
