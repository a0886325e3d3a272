"""The word-aligned gaze, as CSV."""

from pathlib import Path

from pipeline.common import tables
from pipeline.common.exports import write_csv
from pipeline.settings.label import Label


def export_word_gaze(
    word_gaze: Path, words: Path, exclusions: Path, label: Label, table: Path, dropped: Path
) -> None:
    """For a spreadsheet or R: each fixation beside its word's times, and the trials that are left out."""
    timed = tables.read_table(words).rename(columns={"start_s": "word_start_s", "end_s": "word_end_s"})
    gaze = tables.read_table(word_gaze).astype({"position": "Int64"})
    gaze = gaze.merge(timed.drop(columns="word"), how="left", on=["trial", "position"])
    lists = {name: gaze[name].map("|".join) for name in ("objects", "labels")}
    write_csv(table, gaze.assign(**lists, **label.columns))
    write_csv(dropped, tables.read_table(exclusions).assign(**label.columns))
