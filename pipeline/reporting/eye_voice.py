"""The eye–voice span: from the start of the last look at an object to the onset of its name."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import pandas as pd

from pipeline.common.exports import write_csv
from pipeline.gaze.detection import runs
from pipeline.reporting.looks import Looks, over_participants, read_looks
from pipeline.reporting.render import figure, write_report
from pipeline.reporting.trial_columns import ALL, conditions, with_trial_columns
from pipeline.settings.label import Label

COLUMNS = ["trial", "participant", "label", "word", "onset_s", "span_s", "first_look_span_s", "image", "role"]
NOTES = [
    "The table shows how many seconds before naming an object people start to look at it.",
    "The span runs from the start of the last look at an object to the onset of its first naming. A look is an "
    "unbroken run of fixations in its areas. Objects named without an earlier look are left out.",
]


def spans(looks: Iterable[Looks]) -> Iterator[dict[str, Any]]:
    """One row for each object's first naming in a trial that comes after a look at it."""
    for found in looks:
        starts, onset = found.spans[runs(found.on)[:, 0], 0], found.named_s
        if len(before := starts[starts < onset]):
            times = {"onset_s": onset, "span_s": onset - before[-1], "first_look_span_s": onset - before[0]}
            yield found.ids | {"word": found.word} | times


def _by_condition(found: pd.DataFrame) -> pd.DataFrame:
    rows, keys = pd.concat([found.assign(role=ALL), found[found.role != ""]]), ["condition", "role"]
    table = over_participants(rows.groupby([*keys, "participant"]).span_s.mean(), keys)
    table = table.rename(columns={"mean": "mean_s", "low": "low_s", "high": "high_s"})
    return table.join(rows.groupby(keys).span_s.agg(median_s="median", namings="size")).round(3).reset_index()


def write_eye_voice(
    word_gaze: Path,
    words: Path,
    boxes: Path,
    trial_info: Path,
    language: str,
    by: list[str],
    label: Label,
    report: list[Path],
    condition_report: list[Path],
    namings: Path,
    picture: list[Path],
) -> None:
    """`namings` gets each span, and `condition_report` their means by the variables in `by`."""
    found = pd.DataFrame(spans(read_looks(word_gaze, words, boxes, language, label)), columns=COLUMNS)
    found = found.astype(dict.fromkeys(COLUMNS[4:7], float)).sort_values(
        ["trial", "onset_s"], ignore_index=True
    )
    notes = (
        NOTES + ["No object is fixated and then named. Give each area the words that name it."] * found.empty
    )
    write_csv(namings, with_trial_columns(found.round(4), trial_info, label))
    groups = pd.concat([found.assign(label=ALL), found.sort_values("label")]).groupby("label", sort=False)
    table = groups.span_s.agg(namings="size", median_s="median", mean_s="mean", std_s="std")
    table = table.assign(first_look_median_s=groups.first_look_span_s.median()).round(3).reset_index()
    write_report(report, table.assign(**label.columns), f"Eye–voice span ({label.caption})", notes, table)

    found = found.join(conditions(trial_info, by), on="trial")
    table, method = (
        _by_condition(found),
        "The mean is over the participants' own means, and so is its 95% interval.",
    )
    title = f"Eye–voice span by condition ({label.caption})"
    write_report(condition_report, table.assign(**label.columns), title, [*notes, method], table)
    with figure(picture, label.caption, (7, 3.6)) as canvas:
        axes, reach = canvas.subplots(), (0, max(2, found.span_s.quantile(0.99)))
        for number, (condition, own) in enumerate(found.groupby("condition").span_s):
            name, colour = (
                f"{condition}: " * (condition != ALL) + f"median {own.median():.2f} s",
                f"C{number}",
            )
            axes.hist(own, bins=60, range=reach, color=colour, alpha=0.55, label=name)
            axes.axvline(own.median(), color=colour)
        axes.set(xlabel="From looking at an object to naming it (s)", ylabel="Namings")
        if len(found):
            axes.legend(frameon=False)
