"""Tables 4 and 5: the size of each split."""

from pathlib import Path

import pandas as pd

from pipeline.common import tables
from pipeline.reporting import published
from pipeline.reporting.render import write_report
from pipeline.settings.label import Label

SPLITS = ("train", "val", "test", "all")


def write_split_table(trials: Path, number: int, label: Label, report: list[Path]) -> None:
    """The paper's table of this `number`: 4 or 5."""
    corpus = tables.read_table(trials, ["image", "split"])
    counts = {
        split: corpus.image[(corpus.split == split) | (split == "all")].value_counts() for split in SPLITS
    }
    rows, paper, title = {
        4: ({"images": len, "captions": sum}, published.TABLE4, "images and captions"),
        5: (
            {"mean": pd.Series.mean, "min": pd.Series.min, "max": pd.Series.max},
            published.TABLE5,
            "captions per image",
        ),
    }[number]
    table = pd.DataFrame({split: {name: how(n) for name, how in rows.items()} for split, n in counts.items()})
    if label.is_didec:
        table = table.join(
            pd.DataFrame.from_dict(paper, orient="index", columns=[f"paper_{s}" for s in SPLITS])
        )
    table = table.round(2).rename_axis("measure").reset_index()
    write_report(
        report,
        table.assign(**label.columns),
        f"Table {number}: {title} ({label.caption})",
        ["The table shows how the images and descriptions are divided among the splits."],
        table,
    )
