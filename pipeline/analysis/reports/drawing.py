"""What a study's figures share: the order, the colour and the panel of each condition."""

import json
import re
from collections.abc import Collection
from itertools import product
from pathlib import Path
from typing import Any

import pandas as pd

from pipeline import tables
from pipeline.analysis.design import ALL
from pipeline.reading.sheets import loosely
from pipeline.settings.analysis import Figures

# Okabe and Ito's, which readers with colour blindness can tell apart, and then some more.
PALETTE = [
    "#0072B2",
    "#D55E00",
    "#009E73",
    "#CC79A7",
    "#E69F00",
    "#56B4E9",
    "#7B3294",
    "#8C564B",
    "#999933",
    "0.3",
]
MAX_PANELS = 6  # of a second factor


class Style:
    """From the notes of a `measured` table, so that it is the same in every figure."""

    def __init__(self, measured: Path, figures: Figures) -> None:
        notes = tables.read_notes(measured)
        self.levels: dict[str, list[str]] = json.loads(notes["levels"])
        self._parts: dict[str, list[str]] = {" / ".join(own): own for own in json.loads(notes["conditions"])}
        self._chosen = {loosely(name): colour for name, colour in figures.colours.items()}
        names = [*(level for own in self.levels.values() for level in own), *json.loads(notes["areas"])]
        self._known, self.label = list(dict.fromkeys(map(loosely, names))), figures.label

    def first_level(self, condition: str) -> str:
        return self._parts.get(condition, [condition])[0]

    def later_levels(self, condition: str) -> list[str]:
        return self._parts[condition][1:]

    def colour(self, name: str) -> str:
        """Of a condition, a level or an area. A condition has that of its first factor's level."""
        own, level = loosely(name), loosely(self.first_level(name))
        if level == ALL and level not in self._known:
            return self._chosen.get(level, "0.3")
        self._known += [level] * (level not in self._known)
        usual = PALETTE[self._known.index(level) % len(PALETTE)]
        return self._chosen.get(own, self._chosen.get(level, usual))

    def panels(self, conditions: Collection[str]) -> dict[str, dict[str, str]]:
        """By each panel's title, its conditions and their names in the legend. The later factors make the panels."""
        present = {name: parts for name, parts in self._parts.items() if name in conditions} or {ALL: [ALL]}
        later, used = list(self.levels)[1:], {tuple(parts[1:]) for parts in present.values()}
        if not 1 < len(used) <= MAX_PANELS:
            return {"": {name: self.label(name) for name in present}}
        found = {}
        for levels in filter(used.__contains__, product(*map(self.levels.__getitem__, later))):
            title = ", ".join(f"{self.label(a)}: {self.label(b)}" for a, b in zip(later, levels, strict=True))
            found[title] = {
                name: self.label(own[0]) for name, own in present.items() if (*own[1:],) == levels
            }
        return found

    def legend_title(self, conditions: Collection[str]) -> str:
        return self.label(" / ".join(list(self.levels)[: 1 if len(self.panels(conditions)) > 1 else None]))


def add_legend(canvas: Any, title: str) -> None:
    """One for all the panels. Above them, it leaves a narrow figure its width."""
    lines = {
        text: line
        for axes in canvas.axes
        for line, text in zip(*axes.get_legend_handles_labels(), strict=True)
    }
    place = (
        {"loc": "outside upper center", "ncols": min(len(lines), 4)}
        if len(lines) <= 8
        else {"loc": "outside right upper"}
    )
    if lines and list(lines) != [ALL]:
        canvas.legend(list(lines.values()), list(lines), frameon=False, title=title, **place)


def for_legend(name: str) -> str:
    return re.sub("^_", " _", name)  # Matplotlib would hide it


def draw_curve(axes: Any, rows: pd.DataFrame, name: str, colour: str, line: str = "-") -> None:
    """The line is dotted where fewer than half of its trials still have gaze."""
    is_thin = rows.trials < rows.trials.max() / 2
    axes.plot(
        rows.time_s, rows.share.where(is_thin.rolling(3, 1, True).max() > 0), ":", color=colour, linewidth=1
    )
    axes.plot(rows.time_s, rows.share.mask(is_thin), line, color=colour, label=for_legend(name))
    axes.fill_between(rows.time_s, rows.low, rows.high, color=colour, alpha=0.2, linewidth=0)
    axes.locator_params("x", nbins=6)


def top_of(shares: pd.Series) -> float:
    return min(1.02, 1.15 * shares.max() + 0.05) if shares.count() else 1
