"""The share of gaze in named windows of time: by trial, by participant and by condition."""

import math
from pathlib import Path

import pandas as pd

from pipeline import tables
from pipeline.analysis import curves, events
from pipeline.analysis.design import IDS
from pipeline.analysis.measures.declaring import Scope
from pipeline.analysis.measures.table import measures_of
from pipeline.analysis.reports.output import share_in_words, write_rows, write_summary, write_trial_rows
from pipeline.analysis.zeros import named_windows
from pipeline.settings.analysis import Analysis
from pipeline.settings.label import Label

WINDOW = ["aligned_to", "window"]
BOUNDS = ["from_s", "to_s"]
KEYS = [*WINDOW, "area", "condition"]
SAMPLE_COUNTS = ["samples_on_area", "samples"]
AMOUNTS = ["on_area_s", "fixation_s", *SAMPLE_COUNTS]


def _bounds(settings: Analysis) -> pd.DataFrame:
    """A row for each window to report. The contrasts' own are not among them, and one between events has no bounds."""
    rows = []
    for zero in settings.time_zeros:
        for name, (first, last) in named_windows(settings, zero).items():
            rows.append((zero, name, first, last))
    for name, (start, end) in settings.event_windows.items():
        rows.append((events.title(start, end), name, math.nan, math.nan))
    return pd.DataFrame(rows, columns=[*WINDOW, *BOUNDS])


def _with_bounds(table: pd.DataFrame, bounds: pd.DataFrame) -> pd.DataFrame:
    """They stand after the window's name."""
    columns = list(table.columns)
    place = columns.index("window") + 1
    return table.merge(bounds, on=WINDOW)[[*columns[:place], *BOUNDS, *columns[place:]]]


def _measures(amounts: pd.DataFrame) -> pd.DataFrame:
    measures = measures_of(Scope.WINDOW, own_measures={})
    return pd.DataFrame({measure.column: measure.compute(amounts) for measure in measures})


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
    bounds = _bounds(settings)
    rows = curves.with_counts(tables.read_table(windows).merge(bounds[WINDOW], on=WINDOW))
    trials = rows[[*IDS, *WINDOW, "area", *AMOUNTS]].join(_measures(rows))
    write_trial_rows(by_trial, _with_bounds(trials, bounds).round(6), trial_info, label)

    pooled = curves.pooled(rows, [*KEYS, "participant"])
    participants_measures = _measures(pooled)
    participants = pooled[["trials", *AMOUNTS]].join(participants_measures)
    write_rows(by_participant, _with_bounds(participants.round(6).reset_index(), bounds), label)

    means = curves.mean_shares(rows, KEYS)
    others = list(participants_measures.columns.drop("share"))  # which is there already, with its interval
    for name in others:
        mean = curves.over_participants(participants[name], KEYS)["mean"]
        means = means.join(mean.rename(name), on=KEYS)
    means = means[[*KEYS, "share", "low", "high", *others, "participants", "trials", *SAMPLE_COUNTS]]
    means = _with_bounds(means, bounds).round(4)
    notes = [
        "The table shows the share of gaze on each area in each window of time, as the mean of the participants' shares.",
        share_in_words(windows, settings.denominator),
        "The interval is that of one mean. Two intervals may overlap although the participants all differ in one direction.",
        "The empirical logit is the share on a scale without bounds: 0 is a share of one half.",
    ]
    shown = means.drop(columns=SAMPLE_COUNTS).round(3)
    write_summary(report, means, "Gaze in windows of time", notes, label, shown)
