"""A study's results as one small file, which `dvc metrics diff` compares between commits."""

from pathlib import Path
from typing import Any

import pandas as pd

from pipeline.common.files import write_json

# Text that does not say which row it is. Some of it changes with the result.
NO_LABEL = (
    r"corpus|gaze|verdict.*|higher|aligned_to|.*_design|notice|sentence|unit|status|formula|note|fitted_with"
)


def _numbers(table: pd.DataFrame, by: list[str]) -> dict[str, Any]:
    numbers = table.apply(pd.to_numeric, errors="coerce")
    is_text = (numbers.isna() & (table != "")).any() | table.columns.isin(
        [*by, "area", "window", "contrast", "term", "growth"]
    )
    labels = table.loc[:, is_text & ~table.columns.str.fullmatch(NO_LABEL)]
    found: dict[str, Any] = {}
    for row, values in numbers.loc[:, ~is_text].iterrows():
        name = " ".join(filter(None, labels.loc[row])) or "all"
        found[f"{name} (row {row + 1})" if name in found else name] = values[
            values.abs() < float("inf")
        ].to_dict()
    return found


def write_study_metrics(summaries: list[Path], by: list[str], metrics: Path) -> None:
    """`metrics` gets each number of the `summaries`, under its table, its row's labels and its column.

    The columns that the analysis goes `by` are labels, even if they hold numbers.
    """
    tables = {path.stem: pd.read_csv(path, dtype=str, keep_default_na=False) for path in summaries}
    write_json(metrics, {name: _numbers(table, by) for name, table in tables.items() if len(table)})
