"""Which trials the analysis uses, and what each rule and each cell of the design has lost."""

from pathlib import Path

import pandas as pd

from pipeline import tables
from pipeline.analysis import design
from pipeline.analysis.reports.output import read_cells, write_summary, write_trial_rows
from pipeline.common.wording import count_of
from pipeline.settings.label import Label

UNEVEN = 0.1  # between the shares that two conditions keep
MAX_COLUMNS = 12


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


def _write_losses(
    outcomes: pd.Series, conditions: pd.Series, rules: list[str], label: Label, report: list[Path]
) -> None:
    counts = pd.crosstab(outcomes.rename("outcome"), conditions).reindex(
        ["unusable", *rules, "kept"], fill_value=0
    )
    shares, recorded = counts / counts.sum(), counts.sum().to_frame("recorded").T
    table = pd.DataFrame(
        {"trials": counts.unstack(), "share_of_recorded": shares.unstack().round(4)}
    ).reset_index()
    notes = [
        "The table shows what became of each condition's trials. If the conditions lose different shares, the loss "
        "itself can make an effect or hide one.",
        "A trial whose gaze could not be read has no trial variables, so its condition may count as (empty).",
    ]
    kept = shares.loc["kept"][lambda own: own > 0]
    if kept.max() - kept.min() > UNEVEN:
        notes[0] += (
            f" THE LOSS IS UNEVEN: {kept.idxmin()} keeps {kept.min():.0%}, and {kept.idxmax()} {kept.max():.0%}."
        )
    notes += [f"No trial is left of {name}." for name in counts.columns.difference(kept.index)[:MAX_COLUMNS]]
    notes += [f"These are the first {MAX_COLUMNS} conditions."] * (counts.shape[1] > MAX_COLUMNS)
    shown = pd.concat([recorded, counts.astype(str) + shares.map(" ({:.0%})".format)]).iloc[:, :MAX_COLUMNS]
    shown = (
        shown.add_suffix(" ").rename_axis("outcome").reset_index()
    )  # with the space, a heading stays as it is
    write_summary(report, table, "Trials lost in each condition", notes, label, shown)


def write_trial_measures(
    by_trial: Path,
    selection: Path,
    trial_info: Path,
    exclusions: Path,
    by: list[str],
    label: Label,
    table: Path,
    report: list[Path],
    loss_report: list[Path],
    sheet_info: Path | None = None,
) -> None:
    """Exports `by_trial` as the `table`, and reports what each rule of the `selection` removed.

    `loss_report` counts that in each condition of `by`, with the trials that `sheet_info` has but were unusable.
    """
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
    unusable = tables.read_tables([sheet_info] if sheet_info else [], tables.SHEET_INFO)
    everyone = pd.concat(
        [read_cells(by_trial, trial_info), design.cells(tables.read_table(exclusions), unusable)]
    )
    outcomes = (
        trials.set_index("trial").left_out.replace("", "kept").reindex(everyone.index, fill_value="unusable")
    )
    _write_losses(outcomes, design.conditions(everyone.fillna(""), by), list(rules.rule), label, loss_report)
