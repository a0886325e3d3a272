"""The share of gaze on each area of interest, moment by moment from a time zero."""

import json
import logging
from itertools import product
from pathlib import Path
from typing import Any

import pandas as pd

from pipeline import tables
from pipeline.analysis import curves
from pipeline.analysis.design import IDS
from pipeline.analysis.reports.drawing import Style, add_legend, draw_curve, top_of
from pipeline.analysis.reports.output import read_measured, share_in_words, write_summary, write_trial_rows
from pipeline.analysis.zeros import in_words
from pipeline.common.wording import count_of
from pipeline.settings.analysis import Analysis, Figures
from pipeline.settings.label import Label
from pipeline.writing.exports import write_csv
from pipeline.writing.figures import figure

log = logging.getLogger(__name__)
MAX_DRAWN = 6
LONG = [*IDS, "label", "role", "area", "aligned_to", "time_s", "on_area_s", "fixation_s", "is_on_area"]
LONG += ["is_fixating", "share", "samples_on_area", "samples"]
SHORT = [*curves.KEYS, "share", "low", "high", "participants", "trials_on_area", "trials_fixating"]
SHORT += ["trials", "trials_ended", "samples_on_area", "samples"]


def _draw(canvas: Any, table: pd.DataFrame, zeros: list[str], style: Style) -> None:
    """With conditions to compare, a panel for each area and level of a second factor. Otherwise the areas share one."""
    areas, conditions = list(table.area.unique()), set(table.condition)
    levels, zeros = style.panels(conditions), [zero for zero in zeros if zero in set(table.aligned_to)]
    panels = [("", [(area, cell, style.label(area), area) for area in areas for cell in conditions])]
    if len(conditions) > 1:
        panels = [
            (
                ", ".join(filter(None, [style.label(area), title])),
                [(area, c, name, c) for c, name in own.items()],
            )
            for area in areas
            for title, own in levels.items()
        ]
    columns = len(levels) if len(levels) > 1 else min(len(panels), 3)
    height, first = -(-len(panels) // columns), None
    canvas.set_size_inches(1.5 + 4 * columns, 1.0 + 3 * height * max(len(zeros), 1))
    curves = dict(iter(table.groupby(["aligned_to", "area", "condition"])))
    for (row, zero), (number, (title, lines)) in product(enumerate(zeros), enumerate(panels)):
        axes = canvas.add_subplot(
            height * len(zeros), columns, row * height * columns + number + 1, sharey=first
        )
        first = first or axes
        axes.axvline(0, color="0.4", linewidth=0.8)
        for area, condition, name, coloured_as in lines:
            if (zero, area, condition) in curves:
                draw_curve(axes, curves[zero, area, condition], name, style.colour(coloured_as))
        axes.set(xlabel=f"Seconds from {in_words(zero)}", ylim=(0, top_of(table.share)), title=title)
        axes.set_ylabel("Share of gaze on the area" * (number % columns == 0))
    add_legend(canvas, style.legend_title(conditions) if len(conditions) > 1 else "Area")


def write_time_course(
    bins: Path,
    by_area: Path,
    trial_info: Path,
    analysis: Analysis,
    figures: Figures,
    label: Label,
    table: Path,
    by_trial: Path,
    area_report: list[Path],
    picture: list[Path],
) -> None:
    """From the `bins`, writes the `table` and its long form `by_trial`. `area_report`
    counts the namings of each area in `by_area`.
    """
    targets, rows, notes = read_measured(by_area), tables.read_table(bins), tables.read_notes(bins)
    long = curves.with_counts(rows).assign(share=curves.share(rows).round(4)).round(6)
    write_trial_rows(by_trial, long[LONG], trial_info, label)
    course = curves.mean_shares(rows, curves.KEYS).round(4)
    write_csv(table, course[SHORT].assign(**label.columns))
    never = _write_areas(targets, "name" in analysis.time_zeros, label, area_report)
    common = list(rows.area.value_counts().index)
    caption = f"{label.caption}. Bands: 95% intervals over participants."
    caption += f"\nThe {MAX_DRAWN} most frequent of {len(common)} areas." * (len(common) > MAX_DRAWN)
    caption += f"\nAreas that were never named: {never}, listed in areas.csv." * bool(never)
    reading = [
        "Each line shows how much of the gaze is on an area at each moment.",
        share_in_words(bins, analysis.denominator),
        "A trial leaves the curve while its gaze is lost, and once it has ended. A line is dotted where fewer than "
        "half of its trials remain.",
        *(
            f"The curves from {in_words(zero)} leave out {count_of(count, 'trial')} without it."
            for zero, count in json.loads(notes["without_zero"]).items()
            if count
        ),
    ]
    with figure(
        picture, caption, title="Gaze on each area over time", reading=" ".join(reading), style=figures
    ) as canvas:
        _draw(canvas, course[course.area.isin(common[:MAX_DRAWN])], analysis.time_zeros, Style(bins, figures))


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
