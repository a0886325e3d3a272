"""The sweep and the ablation, on validation data."""

from pathlib import Path
from typing import Any

import pandas as pd

from pipeline import tables
from pipeline.settings.label import Label
from pipeline.writing.summaries import write_report


def rank_variants(
    curves: list[Path], study: str, variants: list[dict[str, Any]], label: Label, report: list[Path]
) -> None:
    """The `study` is sweep or ablation. `curves` has the seeds of each of its `variants`, one after the other."""
    rows = []
    for columns, paths in zip(variants, tables.chunks(curves, len(curves) // len(variants)), strict=True):
        epochs = tables.read_tables(paths, tables.CURVES)
        cider, ssd = epochs.groupby("seed").val_cider.max(), epochs.groupby("seed").val_ssd.min()
        scores = {
            "val_cider": cider.mean(),
            "val_cider_std": cider.std(),
            "val_ssd": ssd.mean(),
            "val_ssd_std": ssd.std(),
        }
        bits = epochs.groupby("seed").val_bits.min()
        rows.append(
            columns
            | {name: round(value, 2) for name, value in scores.items()}
            | {"seeds": len(paths)}
            | {"val_bits": round(bits.mean(), 3), "val_bits_std": round(bits.std(), 3)}
        )
    table = pd.DataFrame(rows)
    if study == "sweep":
        table = table.sort_values("val_cider", ascending=False, kind="stable")
        table.insert(0, "rank", range(1, len(table) + 1))
    else:
        table.insert(3, "cider_change", (table.val_cider - table.val_cider[0]).round(2))
    notes = [
        "The table shows how a model scores on the validation images under other settings.",
        f"{epochs.model[0]}, each run at its best epoch, so these values flatter. The test split is not used.",
        "Bits is the mean surprisal of content words: lower is better, and it is far less noisy than CIDEr.",
    ]
    write_report(report, table, f"The {study} on validation data", notes, label=label)
