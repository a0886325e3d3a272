"""The eye–voice span: from the start of the last look at an object to the onset of its name."""

from pathlib import Path

import pandas as pd

from pipeline.analysis.curves import over_units
from pipeline.analysis.design import ALL
from pipeline.analysis.reports.output import read_measured, write_summary, write_trial_rows
from pipeline.settings.label import Label
from pipeline.writing.figures import figure

COLUMNS = ["trial", "participant", "label", "word", "onset_s", "span_s", "first_look_span_s"]
NOTES = [
    "The table shows how many seconds before naming an object people start to look at it.",
    "The span runs from the start of the last look at an object to the onset of its first naming. Gaze anywhere "
    "else ends a look, and so does lost gaze. Objects named without an earlier look are left out.",
]
READING = (
    "Each bar counts the namings that came so long after the look began. The upright lines are the medians."
)


def _by_condition(found: pd.DataFrame) -> pd.DataFrame:
    rows, keys = pd.concat([found.assign(role=ALL), found[found.role != ""]]), ["condition", "role"]
    table = over_units(rows.groupby([*keys, "participant"]).span_s.mean(), keys)
    table = table.rename(columns={"mean": "mean_s", "low": "low_s", "high": "high_s"})
    return table.join(rows.groupby(keys).span_s.agg(median_s="median", namings="size")).round(3).reset_index()


def write_eye_voice(
    by_area: Path,
    trial_info: Path,
    by: list[str],
    label: Label,
    report: list[Path],
    condition_report: list[Path],
    namings: Path,
    picture: list[Path],
) -> None:
    """`namings` gets each span of `by_area`, and `condition_report` their means by the variables in `by`."""
    found = read_measured(by_area).dropna(subset="span_s").rename(columns={"name_onset_s": "onset_s"})
    found = found.sort_values(["trial", "onset_s"], ignore_index=True)
    notes = (
        NOTES + ["No object is fixated and then named. Give each area the words that name it."] * found.empty
    )
    write_trial_rows(namings, found[[*COLUMNS, "image", "role", "item"]].round(4), trial_info, label)
    groups = pd.concat([found.assign(label=ALL), found.sort_values("label")]).groupby("label", sort=False)
    table = groups.span_s.agg(namings="size", median_s="median", mean_s="mean", std_s="std")
    table = table.assign(first_look_median_s=groups.first_look_span_s.median()).round(3).reset_index()
    write_summary(report, table, "Eye–voice span", notes, label)
    method = "The mean is over the participants' own means, and so is its 95% interval."
    write_summary(
        condition_report, _by_condition(found), "Eye–voice span by condition", [*notes, method], label
    )
    with figure(picture, label.caption, (7, 3.6), "Eye–voice spans", READING, namings) as canvas:
        axes, reach = canvas.subplots(), (0, max(2, found.span_s.quantile(0.99)))
        for number, (condition, own) in enumerate(found.groupby("condition").span_s):
            name = f"{condition}: " * (condition != ALL) + f"median {own.median():.2f} s"
            colour = f"C{number}"
            axes.hist(own, bins=60, range=reach, color=colour, alpha=0.55, label=name)
            axes.axvline(own.median(), color=colour)
        axes.set(xlabel="From looking at an object to naming it (s)", ylabel="Namings")
        if len(found):
            axes.legend(frameon=False, title=" / ".join(by) * (found.condition.nunique() > 1))
