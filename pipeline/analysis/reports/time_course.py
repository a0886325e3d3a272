"""The share of gaze on each area of interest, moment by moment from a time zero."""

import json
import logging
import re
from pathlib import Path
from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from pipeline import tables
from pipeline.analysis import curves
from pipeline.analysis.design import ALL, IDS
from pipeline.analysis.reports.output import read_measured, share_in_words, write_summary, write_trial_rows
from pipeline.analysis.zeros import in_words
from pipeline.common.wording import count_of
from pipeline.settings.analysis import Analysis
from pipeline.settings.label import Label
from pipeline.writing.exports import write_csv
from pipeline.writing.figures import figure

log = logging.getLogger(__name__)
MAX_DRAWN = 6
LONG = [*IDS, "label", "role", "area", "aligned_to", "time_s", "on_area_s", "fixation_s", "is_on_area"]
LONG += ["is_fixating", "share", "samples_on_area", "samples"]
SHORT = [*curves.KEYS, "share", "low", "high", "participants", "trials_on_area", "trials_fixating"]
SHORT += ["trials", "trials_ended", "samples_on_area", "samples"]


def draw_curve(axes: Any, rows: pd.DataFrame, name: object, number: int) -> None:
    """The line is dotted where fewer than half of its trials still have gaze."""
    colour, is_thin = f"C{number}", rows.trials < rows.trials.max() / 2
    axes.plot(rows.time_s, rows.share, ":", color=colour, linewidth=1)
    axes.plot(
        rows.time_s, rows.share.mask(is_thin), color=colour, label=re.sub("^_", " _", str(name))
    )  # _ would hide it
    axes.fill_between(rows.time_s, rows.low, rows.high, color=colour, alpha=0.2, linewidth=0)


def _draw(canvas: Figure, table: pd.DataFrame, settings: Analysis) -> None:
    """A panel for each area if there are conditions to compare; otherwise the areas share one."""
    panels, lines = ("area", "condition") if table.condition.nunique() > 1 else ("condition", "area")
    zeros = [zero for zero in settings.time_zeros if zero in set(table.aligned_to)] or [""]
    names, shown = (list(table[key].unique()) or [""] for key in (panels, lines))
    columns = min(len(names), 3)
    height = -(-len(names) // columns)
    canvas.set_size_inches(2.5 + 4 * columns, 0.8 + 3.2 * height * len(zeros))
    first, legend, top = (
        None,
        dict[str, Any](),
        min(1.02, 1.15 * table.share.max() + 0.05) if len(table) else 1,
    )
    for (zero, name), rows in table.groupby(["aligned_to", panels]):
        place = zeros.index(zero) * height * columns + names.index(name) + 1
        axes = canvas.add_subplot(height * len(zeros), columns, place, sharey=first)
        first = first or axes
        axes.axvline(0, color="0.4", linewidth=0.8)
        for curve, own in rows.groupby(lines):
            draw_curve(axes, own, curve, shown.index(curve))
        axes.set(xlabel=f"Seconds from {in_words(zero)}", ylabel="Share of gaze on the area", ylim=(0, top))
        axes.set_title(name if name != ALL else "")
        legend |= {text: line for line, text in zip(*axes.get_legend_handles_labels(), strict=True)}
    title = "Area" if lines == "area" else " / ".join(settings.by)
    beside: Any = "outside right upper"
    canvas.legend(list(legend.values()), list(legend), loc=beside, frameon=False, title=title)


def write_time_course(
    bins: Path,
    by_area: Path,
    trial_info: Path,
    settings: Analysis,
    label: Label,
    table: Path,
    by_trial: Path,
    area_report: list[Path],
    picture: list[Path],
) -> None:
    """From the `bins`, writes the `table` and its long form `by_trial`, under these `settings`. `area_report`
    counts the namings of each area in `by_area`.
    """
    targets, rows, notes = read_measured(by_area), tables.read_table(bins), tables.read_notes(bins)
    long = curves.with_counts(rows).assign(share=curves.share(rows).round(4)).round(6)
    write_trial_rows(by_trial, long[LONG], trial_info, label)
    course = curves.mean_shares(rows, curves.KEYS).round(4)
    write_csv(table, course[SHORT].assign(**label.columns))
    never = _write_areas(targets, "name" in settings.time_zeros, label, area_report)
    common = list(rows.area.value_counts().index)
    caption = f"{label.caption}. Bands: 95% intervals over participants."
    caption += f"\nThe {MAX_DRAWN} most frequent of {len(common)} areas." * (len(common) > MAX_DRAWN)
    caption += f"\nAreas that were never named: {never}, listed in areas.csv." * bool(never)
    reading = [
        "Each line shows how much of the gaze is on an area at each moment.",
        share_in_words(bins, settings.denominator),
        "A trial leaves the curve while its gaze is lost, and once it has ended. A line is dotted where fewer than "
        "half of its trials remain.",
        *(
            f"The curves from {in_words(zero)} leave out {count_of(count, 'trial')} without it."
            for zero, count in json.loads(notes["without_zero"]).items()
            if count
        ),
    ]
    with figure(picture, caption, title="Gaze on each area over time", reading=" ".join(reading)) as canvas:
        _draw(canvas, course[course.area.isin(common[:MAX_DRAWN])], settings)


def _write_areas(targets: pd.DataFrame, needs_names: bool, label: Label, report: list[Path]) -> int:
    rows = targets.assign(named=targets.word.notna(), fixated=targets.looks > 0)
    table = rows.groupby(["image", "label", "role", "words"]).agg(
        trials=("trial", "size"), trials_named=("named", "sum"), trials_fixated=("fixated", "sum")
    )
    table = table.reset_index().sort_values("trials_named", kind="stable")
    never = table[table.trials_named == 0]
    notes = [
        f"The table lists the {len(never)} of {len(table)} areas that no word named. areas.csv has them all.",
        "An area is left out of the time course around its name in each trial that does not name it. If speakers "
        "used another word, add it to the area's words.",
    ]
    write_summary(report, table, "Areas that were never named", notes, label, never)
    if len(never) and needs_names:
        log.warning("gazecap: no word names %d of %d areas; %s lists them", len(never), len(table), report[1])
    return len(never) * needs_names
