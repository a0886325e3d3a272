"""The word-aligned gaze and the words, as CSV for a spreadsheet or R."""

from pathlib import Path

from pipeline import tables
from pipeline.analysis.reports.output import write_trial_rows
from pipeline.settings.label import Label
from pipeline.writing.exports import write_csv


def export_word_gaze(
    word_gaze: Path,
    words: Path,
    exclusions: Path,
    trial_info: Path,
    label: Label,
    table: Path,
    dropped: Path,
    sheet_info: Path | None = None,
) -> None:
    """`table` gets each fixation beside its word, and `dropped` the excluded trials with their columns from
    `sheet_info`.
    """
    timed = tables.read_table(words).rename(columns={"start_s": "word_start_s", "end_s": "word_end_s"})
    gaze = tables.read_table(word_gaze).astype({"position": "Int64"})
    gaze = gaze.merge(timed.drop(columns="word"), how="left", on=["trial", "position"])
    lists = {name: gaze[name].map("|".join) for name in ("objects", "labels")}
    write_trial_rows(table, gaze.assign(**lists), trial_info, label)
    left_out = tables.read_table(exclusions)
    if sheet_info:
        write_trial_rows(dropped, left_out, sheet_info, label)
    else:
        write_csv(dropped, left_out.assign(**label.columns))


def export_words(
    trials: Path, words: Path, word_gaze: Path, trial_info: Path, label: Label, table: Path
) -> None:
    """`table` gets every word, with or without a fixation."""
    rows = tables.read_table(trials, ["trial", "participant", "image"]).merge(
        tables.read_table(words), on="trial"
    )
    counts = tables.read_table(word_gaze, ["trial", "position"]).value_counts().rename("fixations")
    rows = rows.join(counts, on=["trial", "position"]).fillna({"fixations": 0}).astype({"fixations": int})
    rows = rows.merge(tables.read_table(trial_info, ["trial", "image_onset_s", "image_offset_s"]), on="trial")
    write_trial_rows(table, rows, trial_info, label)
