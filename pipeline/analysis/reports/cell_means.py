"""Each measure's mean in each cell of the design."""

from __future__ import annotations

import math
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from pipeline.analysis.curves import over_participants
from pipeline.analysis.modelled import Modelled, modelled_outcomes
from pipeline.analysis.reports.drawing import Style, add_legend, for_legend
from pipeline.analysis.reports.output import read_columns, read_measured, write_rows
from pipeline.analysis.stored import MeasuredFiles
from pipeline.common.files import with_ending
from pipeline.settings.analysis import Analysis, Figures
from pipeline.settings.label import Label
from pipeline.writing.figures import figure
from pipeline.writing.headings import heading

if TYPE_CHECKING:
    from matplotlib.axes import Axes

COLUMNS = ["measure", "condition", "mean", "low", "high", "unit", "participants", "trials"]
MAX_DRAWN = 12
MAX_ACROSS = 4
PANEL_CM = 5.5
READING = (
    "Each point is the mean of the participants' own means in one condition, with its 95% interval. Two intervals may "
    "overlap although the participants all differ in one direction, so read the tests from the table of effects."
)


def _means(outcome: Modelled, trials: pd.DataFrame) -> pd.DataFrame:
    values = outcome.response.values
    rows = trials.loc[values.index, ["condition", "participant"]].assign(value=values)
    by_participant = rows.groupby(["condition", "participant"]).value.mean()
    means = over_participants(by_participant, ["condition"])
    return means.assign(measure=outcome.name, unit=outcome.unit.name, trials=rows.condition.value_counts())


def _draw_line(axes: Axes, places: np.ndarray, means: pd.DataFrame, name: str | None, style: Style) -> None:
    """`means` has a row for each of the line's conditions."""
    colours = [style.colour(condition) for condition in means.index]
    line_colour = style.colour(style.first_level(means.index[0]))
    axes.plot(places, means["mean"], color=line_colour, label=name)
    axes.vlines(places, means.low, means.high, colours)
    axes.scatter(places, means["mean"], 20, colours, zorder=3)


def _draw(axes: Axes, outcome: Modelled, means: pd.DataFrame, style: Style, conditions: set[str]) -> None:
    """With two factors, the second runs along the axis, and a line joins each level of the first."""
    groups = list(style.panels(conditions).values())
    is_crossed = len(groups) > 1
    lines: dict[str, dict[int, str]] = {}  # each line's condition at each place on the axis
    for place, group in enumerate(groups):
        for condition, name in group.items():
            lines.setdefault(name, {})[place] = condition

    for number, (name, condition_at) in enumerate(lines.items()):
        rows = means.reindex(list(condition_at.values()))
        if is_crossed:
            sidestep = 0.3 * (number + 0.5 - len(lines) / 2) / len(lines)  # keeps the intervals apart
            _draw_line(axes, np.array(list(condition_at)) + sidestep, rows, for_legend(name), style)
        else:
            _draw_line(axes, np.array([number]), rows, None, style)

    ticks = list(lines)
    factors = list(style.levels)
    if is_crossed:
        first_conditions = [next(iter(group)) for group in groups]
        ticks = [style.label(" / ".join(style.later_levels(condition))) for condition in first_conditions]
        factors = factors[1:]
    axes.set_xticks(range(len(ticks)), ticks, rotation=45 if len(ticks) > 4 else 0)
    title = style.label(outcome.name)
    if title == outcome.name:
        title = heading(title)
    axes.set(xlim=(-0.5, len(ticks) - 0.5), xlabel=style.label(" / ".join(factors)), title=title)
    axes.set_ylabel(outcome.unit.axis)


def write_cell_means(
    measured_files: MeasuredFiles,
    trial_info: Path,
    analysis: Analysis,
    figures: Figures,
    label: Label,
    table: Path,
    picture: list[Path],
) -> None:
    """From the `measured_files` to the `table` of means, and its figure."""
    measured = read_measured(measured_files)
    outcomes = modelled_outcomes(measured, read_columns(measured_files.by_trial, trial_info), analysis)
    means_by_outcome = {outcome.name: _means(outcome, measured.usable) for outcome in outcomes}
    parts = [means.reset_index() for means in means_by_outcome.values()]
    all_means = pd.concat(parts) if parts else pd.DataFrame(columns=COLUMNS)
    write_rows(table, all_means[COLUMNS].round(6), label)

    drawn = outcomes[:MAX_DRAWN]
    room_for = int(figures.width_of(with_ending(picture, ".png"), usual_cm=30) / PANEL_CM)
    across = max(1, min(len(drawn), MAX_ACROSS, room_for))
    down = max(1, math.ceil(len(drawn) / across))
    size = (max(4.5, 2.9 * across), 0.8 + 2.6 * down)
    caption = f"{label.caption}. Lines: 95% intervals over participants."
    if len(means_by_outcome) > MAX_DRAWN:
        caption += f" The first {MAX_DRAWN} of {len(means_by_outcome)} measures."
    style = Style(measured_files.by_trial, figures)
    conditions = set(all_means.condition)
    with figure(picture, caption, size, "The means of each condition", READING, style=figures) as canvas:
        for number, outcome in enumerate(drawn, 1):
            axes = canvas.add_subplot(down, across, number)
            _draw(axes, outcome, means_by_outcome[outcome.name], style, conditions)
        add_legend(canvas, style.legend_title(conditions))
