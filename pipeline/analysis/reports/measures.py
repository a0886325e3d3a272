"""The measures of each trial and area."""

from pathlib import Path

import pandas as pd

from pipeline.analysis.curves import over_units
from pipeline.analysis.design import IDS
from pipeline.analysis.reports.output import read_measured, share_in_words, write_summary, write_trial_rows
from pipeline.settings.label import Label

MEASURES = ["fixations", "dwell_s", "dwell_share", "looks", "first_look_latency_s", "first_look_duration_s"]


def write_area_measures(
    by_area: Path, trial_info: Path, denominator: str, label: Label, table: Path, report: list[Path]
) -> None:
    """Exports `by_area` as the `table`, and reports its means. A share is of the `denominator`."""
    rows, keys = read_measured(by_area), ["area", "condition"]
    exported = rows[[*IDS, "label", "role", *MEASURES, "name_onset_s", "name_latency_s"]].round(4)
    write_trial_rows(table, exported, trial_info, label)
    people = rows.groupby([*keys, "participant"])[MEASURES].mean()
    means = pd.DataFrame({name: over_units(people[name], keys)["mean"] for name in MEASURES})
    means = means.assign(participants=people.groupby(keys).size()).round(3).reset_index()
    notes = [
        "The table shows how much each area is looked at over the whole trial, as the mean of the participants' means.",
        "Dwell is the time that the gaze is on the area. The first look's latency counts from the picture's onset, in "
        "the trials that have a look. Where a role has several labels, each counts by itself here.",
        share_in_words(by_area, denominator),
    ]
    write_summary(report, means, "Looks at each area", notes, label)
