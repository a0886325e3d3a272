"""How far Table 2's means move with the pre-training's seed, which stands in for another processor."""

from pathlib import Path

import numpy as np
import pandas as pd
from scipy import stats

from pipeline import tables
from pipeline.settings.label import Label
from pipeline.writing.summaries import write_report

NOTES = [
    "The table shows how far each mean of Table 2 moves when nothing changes but the chance in pre-training.",
    "Another processor rounds differently, and pre-training amplifies that much as it does another seed. So a table "
    "whose means lie between low and high is a reproduction. Each of those is a 95% prediction interval for one more "
    "pre-training, so now and then one mean will lie just outside.",
    "Each metric is that of the checkpoints selected by it. table2 is the value in Table 2 itself.",
]


def spread(repeats: list[pd.DataFrame]) -> pd.DataFrame:
    """`repeats` has the trials' scores from each pre-training, of which the first is Table 2's."""
    trials = pd.concat(repeats, keys=range(len(repeats)), names=["repeat"])
    parts = []
    for metric in ("ssd", "cider"):
        means = trials[trials.selected_by == metric].groupby(["model", "repeat"], sort=False)[metric].mean()
        summary = means.groupby("model", sort=False).agg(["first", "mean", "std", "min", "max"])
        parts.append(summary.assign(metric=metric).set_index("metric", append=True))
    table, count = pd.concat(parts).rename(columns={"first": "table2"}), len(repeats)
    margin = stats.t.ppf(0.975, count - 1) * table["std"] * np.sqrt(1 + 1 / count)
    return table.assign(
        low=table["mean"] - margin, high=table["mean"] + margin, pretrainings=count
    ).reset_index()


def write_spread(scores: list[Path], folds: int, label: Label, report: list[Path]) -> None:
    """The scores come in groups of so many `folds`, one group for each pre-training."""
    table = spread(
        [tables.read_tables(paths, tables.SCORES) for paths in tables.chunks(scores, folds)]
    ).round(2)
    title = "Table 2 from other pre-trainings"
    write_report(report, table, title, NOTES, label=label)
