"""Our alignments against the authors'."""

from pathlib import Path

import pandas as pd

from pipeline import tables
from pipeline.common.errors import GazecapError
from pipeline.settings.label import Label
from pipeline.writing.exports import write_csv
from pipeline.writing.summaries import write_report


def compare_alignments(words: Path, imported: Path, label: Label, report: list[Path], by_trial: Path) -> None:
    """Compares our words with the `imported` ones. `by_trial` gets the same figures for each trial."""
    ours, theirs = tables.read_table(words), tables.read_table(imported)
    said, listed = (table.groupby("trial").word.agg(" ".join) for table in (ours, theirs))
    same = said.index[said == listed.reindex(said.index)]
    both = ours[ours.trial.isin(same)].merge(theirs, on=["trial", "position"])
    if both.empty:
        raise GazecapError(f"No trial has the same words in {words} and {imported}")
    errors = (1000 * (both.start_s_x - both.start_s_y)).abs().round(3)

    def summary(ms: pd.Series) -> dict[str, float]:
        shares = {f"within_{limit}_ms": round(100 * (ms <= limit).mean(), 1) for limit in (50, 100, 250)}
        return {"words": len(ms), "median_ms": ms.median(), "max_ms": ms.max()} | shares

    table = pd.DataFrame([{"trials": len(same)} | summary(errors)])
    notes = [
        "The table shows how close our word onsets lie to the authors'.",
        "Differences between word onsets, and the percentage within each limit. The authors' alignments are "
        f"automatic too. {len(said) - len(same)} trials are left out, because the authors changed their words.",
    ]
    write_report(report, table, "Our alignments against the authors'", notes, label=label)
    trials = pd.DataFrame({"trial": trial} | summary(ms) for trial, ms in errors.groupby(both.trial))
    write_csv(by_trial, trials.sort_values("max_ms", ascending=False))
