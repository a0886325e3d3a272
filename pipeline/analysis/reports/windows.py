"""The share of gaze in named windows of time: by trial, by participant and by condition."""

from pathlib import Path

from pipeline import tables
from pipeline.analysis import curves
from pipeline.analysis.design import IDS
from pipeline.analysis.reports.output import share_in_words, write_summary, write_trial_rows
from pipeline.analysis.zeros import named_windows
from pipeline.settings.analysis import Analysis
from pipeline.settings.label import Label
from pipeline.writing.exports import write_csv

KEYS = ["aligned_to", "window", "from_s", "to_s", "area", "condition"]
VALUES = ["on_area_s", "fixation_s", "samples_on_area", "samples", "share", "elog"]


def write_window_means(
    windows: Path,
    trial_info: Path,
    settings: Analysis,
    label: Label,
    by_trial: Path,
    by_participant: Path,
    report: list[Path],
) -> None:
    """From the gaze in the `windows` of these `settings`, writes the tables `by_trial` and `by_participant`."""
    rows = tables.read_table(windows)
    spans = {zero: named_windows(settings, zero) for zero in settings.time_zeros}
    rows = rows[rows.window.isin(spans[settings.aligned_to[0]])]
    for side, name in enumerate(("from_s", "to_s")):
        rows[name] = [
            spans[zero][window][side] for zero, window in zip(rows.aligned_to, rows.window, strict=True)
        ]
    trials = curves.with_logit(curves.with_counts(rows))[[*IDS, *KEYS[:-1], *VALUES]]
    write_trial_rows(by_trial, trials.round(6), trial_info, label)
    people = curves.with_logit(curves.pooled(rows, [*KEYS, "participant"]))
    write_csv(by_participant, people[["trials", *VALUES]].round(6).reset_index().assign(**label.columns))
    table = curves.mean_shares(rows, KEYS).join(
        curves.over_units(people.elog, KEYS)["mean"].rename("elog"), on=KEYS
    )
    table = table[
        [*KEYS, "share", "low", "high", "elog", "participants", "trials", "samples_on_area", "samples"]
    ].round(4)
    notes = [
        "The table shows the share of gaze on each area in each window of time, as the mean of the participants' shares.",
        share_in_words(windows, settings.denominator),
        "The interval is that of one mean. Two intervals may overlap although the participants all differ in one direction.",
        "The empirical logit is the share on a scale without bounds: 0 is a share of one half.",
    ]
    write_summary(report, table, "Gaze in windows of time", notes, label, table.iloc[:, :-2].round(3))
