"""Each measure's mean in each cell of the design."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from pipeline.analysis.curves import over_units
from pipeline.analysis.reports.drawing import Style, add_legend, for_legend
from pipeline.analysis.reports.output import read_values
from pipeline.analysis.values import Measure
from pipeline.settings.analysis import Analysis, Figures
from pipeline.settings.label import Label
from pipeline.writing.exports import write_csv
from pipeline.writing.figures import figure
from pipeline.writing.headings import heading

COLUMNS = ["measure", "condition", "mean", "low", "high", "unit", "participants", "trials"]
MAX_DRAWN = 12
READING = (
    "Each point is the mean of the participants' own means in one condition, with its 95% interval. Two intervals may "
    "overlap although the participants all differ in one direction, so read the tests from the table of effects."
)


def _draw(axes: Any, measure: Measure, means: pd.DataFrame, style: Style, conditions: set[str]) -> None:
    """With two factors, the second runs along the axis, and a line joins each level of the first."""
    panels = style.panels(conditions)
    lines = list(dict.fromkeys(name for own in panels.values() for name in own.values()))
    is_crossed = len(panels) > 1
    for number, line in enumerate(lines):
        cells = {
            x: cell for x, own in enumerate(panels.values()) for cell, name in own.items() if name == line
        }
        places = (
            np.array(list(cells)) + 0.3 * (number + 0.5 - len(lines) / 2) / len(lines)
            if is_crossed
            else [number]
        )
        rows, first = means.reindex(list(cells.values())), next(iter(cells.values()))
        colours = list(map(style.colour, rows.index))
        name = for_legend(line) if is_crossed else None
        axes.plot(places, rows["mean"], color=style.colour(style.first_level(first)), label=name)
        axes.vlines(places, rows.low, rows.high, colours)
        axes.scatter(places, rows["mean"], 20, colours, zorder=3)
    ticks = (
        [style.label(" / ".join(style.later_levels(next(iter(own))))) for own in panels.values()]
        if is_crossed
        else lines
    )
    axes.set_xticks(range(len(ticks)), ticks, rotation=45 * (len(ticks) > 4))
    title = style.label(measure.name)
    title = heading(title) if title == measure.name else title
    factors = list(style.levels)[is_crossed:]
    axes.set(
        xlim=(-0.5, len(ticks) - 0.5),
        xlabel=style.label(" / ".join(factors)),
        title=title,
    )
    axes.set_ylabel("Seconds" if measure.unit == "s" else "Share of gaze")


def write_cell_means(
    measured: list[Path], analysis: Analysis, figures: Figures, label: Label, table: Path, picture: list[Path]
) -> None:
    """From the `measured` tables to the `table` of means, and its figure."""
    (trials, measures), style, means = read_values(measured, analysis), Style(measured[0], figures), {}
    for each, values in measures.items():
        rows = trials.loc[values.index].assign(value=values)
        found = over_units(rows.groupby(["condition", "participant"]).value.mean(), ["condition"])
        means[each] = found.assign(measure=each.name, unit=each.unit, trials=rows.condition.value_counts())
    long = pd.concat([rows.reset_index() for rows in means.values()] or [pd.DataFrame(columns=COLUMNS)])
    write_csv(table, long[COLUMNS].round(6).assign(**label.columns))
    drawn, conditions = list(means)[:MAX_DRAWN], set(long.condition)
    columns = max(1, min(len(drawn), 4, int(figures.width_of(picture[0], 30) / 5.5)))
    height = max(1, -(-len(drawn) // columns))
    caption = f"{label.caption}. Lines: 95% intervals over participants."
    caption += f" The first {MAX_DRAWN} of {len(means)} measures." * (len(means) > MAX_DRAWN)
    size = (max(4.5, 2.9 * columns), 0.8 + 2.6 * height)
    with figure(picture, caption, size, "The means of each condition", READING, style=figures) as canvas:
        for number, each in enumerate(drawn, 1):
            _draw(canvas.add_subplot(height, columns, number), each, means[each], style, conditions)
        add_legend(canvas, style.legend_title(conditions))
