"""Tables 4 and 5: the size of each split."""

from pathlib import Path

import pandas as pd

from pipeline import tables
from pipeline.paper import published
from pipeline.settings.label import Label
from pipeline.writing.summaries import write_report

SPLITS = ("train", "val", "test", "all")


def split_table(trials: pd.DataFrame, number: int) -> pd.DataFrame:
    counts = {
        split: trials.image[(trials.split == split) | (split == "all")].value_counts() for split in SPLITS
    }
    rows = {4: {"images": "size", "captions": "sum"}, 5: {"mean": "mean", "min": "min", "max": "max"}}[number]
    return pd.DataFrame(
        {split: {name: n.agg(how) for name, how in rows.items()} for split, n in counts.items()}
    ).round(2)


def write_split_table(trials: Path, number: int, label: Label, report: list[Path]) -> None:
    """The paper's table of this `number`: 4 or 5."""
    paper, title = {
        4: (published.TABLE4, "images and captions"),
        5: (published.TABLE5, "captions per image"),
    }[number]
    table = split_table(tables.read_table(trials, ["image", "split"]), number)
    if label.is_didec:
        table = table.join(
            pd.DataFrame.from_dict(paper, orient="index", columns=[f"paper_{s}" for s in SPLITS])
        )
    table = table.rename_axis("measure").reset_index()
    write_report(
        report,
        table,
        f"Table {number}: {title}",
        ["The table shows how the images and descriptions are divided among the splits."],
        label=label,
    )
