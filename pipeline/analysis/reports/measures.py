"""The measures of each trial and area, and which trials the analysis uses."""

from pathlib import Path

import pandas as pd

from pipeline import tables
from pipeline.analysis.curves import over_units
from pipeline.analysis.design import IDS
from pipeline.analysis.reports.output import read_measured, share_in_words, write_summary, write_trial_rows
from pipeline.common.wording import count_of
from pipeline.settings.label import Label

MEASURES = ["fixations", "dwell_s", "dwell_share", "looks", "first_look_latency_s", "first_look_duration_s"]


def methods_sentence(rules: pd.DataFrame, trials: pd.DataFrame) -> str:
    used = trials[trials.left_out == ""]
    usable = f"{len(trials)} usable trials of {trials.participant.nunique()} participants"
    if rules.empty:
        return f"All {usable} entered the analysis."
    parts = [
        f"{r.trials_removed} ({r.trials_removed / len(trials):.1%}) in which {r.rule}"
        for r in rules.itertuples()
    ]
    return (
        f"Of the {usable}, we removed {'; then '.join(parts)}. That left {len(used)} trials of "
        f"{used.participant.nunique()} participants, on {used['item'].nunique()} items."
    )


def write_trial_measures(
    by_trial: Path, selection: Path, trial_info: Path, label: Label, table: Path, report: list[Path]
) -> None:
    """Exports `by_trial` as the `table`, and reports what each rule of the `selection` removed."""
    trials, rules = tables.read_table(by_trial), tables.read_table(selection)
    write_trial_rows(table, trials.round(4), trial_info, label)
    notes = [
        methods_sentence(rules, trials),
        "The rules apply in this order, and a trial counts under the first that removes it. The column left_out of "
        "trial_measures.csv gives each trial's rule.",
        *["A flagged trial comes back once you have checked or corrected it: run gazecap audit --edit."]
        * any(rule.startswith("the flag") for rule in rules.rule),
        *(
            f"Not in every curve: {count_of(len(own), 'trial')}, such as {own.iloc[0]}, because {cause}. The column "
            "no_curve of trial_measures.csv lists them."
            for cause, own in trials[trials.no_curve != ""].groupby("no_curve").trial
        ),
    ]
    write_summary(report, rules, "Trials chosen for the analysis", notes, label)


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
