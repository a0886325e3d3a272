"""Gaze that is coded by area: a column with the area's name, or a column of true and false for each area.

It has no positions. So that everything later can treat it like other gaze, each set of areas that is looked at gets
a strip of the picture, and its gaze lies in the middle of that. No export has these positions.
"""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations

import numpy as np

from pipeline.gaze.readers.columns import AREA_COLUMN, TRUTHS, Rows
from pipeline.gaze.readers.roles import Roles
from pipeline.gaze.recording import FIXATION, UNLABELLED, GazeTrial, Rectangle
from pipeline.reading.delimited import Table, column_key

LOST = {"na", "nan", "null", "missing", "trackloss", "lost", "blink"}
ELSEWHERE = {"other", "none", "outside", "elsewhere", "away", "off", "offscreen", "nonaoi", "noaoi"}
NO_AREA = re.compile(r"blink|saccade|fixati|valid|loss|lost|missing|^(?:is)?(?:other|none|outside|away|off)$")


def add_area_columns(found: Roles, first: Table) -> bool:
    """Finds the areas' columns by the `first` rows. False if the table does not look as if it were coded by area."""
    on = {}
    for column, key in enumerate(found.header.keys):
        if key and column not in found.at.values() and not NO_AREA.search(key):
            codes, names = first.categories(column)
            if all(name.casefold() in TRUTHS for name in names) and any(names):
                on[column] = np.array([TRUTHS[name.casefold()] == 1 for name in names], bool)[codes]
    found.at |= {f"{AREA_COLUMN}{column}": column for column in on}
    is_exclusive = any(a.any() and b.any() and not (a & b).any() for a, b in combinations(on.values(), 2))
    return "area" in found.at or (bool(on) and "track_loss" in found.at) or is_exclusive


def _own_columns(rows: Rows, found: Roles, trials: Sequence[np.ndarray | slice]) -> dict[str, np.ndarray]:
    """A column that says something of whole trials, such as `correct`, is true while the gaze is on any area."""
    columns = {role: rows[role] == 1 for role in rows if role.startswith(AREA_COLUMN)}
    changing = [
        role for role, on in columns.items() if any(on[own].any() and not on[own].all() for own in trials)
    ]
    taken = np.any([columns[role] for role in changing], axis=0)
    return {
        re.sub(r"(?i)^[ar]oi[\W_]+(?=\w)", "", found.header.names[found.at[role]]): rows[role]
        for role, on in columns.items()
        if role in changing or not ("area" in rows or (on & taken).any())
    }


class Strips:
    """Gives the rows a position, in a picture that is one high and as wide as there are strips."""

    def __init__(
        self, rows: Rows, found: Roles, texts: list[str], trials: Sequence[np.ndarray | slice]
    ) -> None:
        columns, count = _own_columns(rows, found, trials), len(rows["line"])
        names = ["" if column_key(text) in {"", *LOST, *ELSEWHERE} else text.lower() for text in texts]
        named = rows.get("area", np.full(count, -1))
        lost = rows.get("track_loss", np.zeros(count)) == 1
        if "area" in rows:
            is_empty = [not text and "track_loss" not in rows for text in texts]
            lost |= (np.array([column_key(text) in LOST for text in texts]) | is_empty)[named]
        elif columns:
            lost |= np.isnan(list(columns.values())).all(axis=0)
        strip = named.astype(np.int64) + 1
        for values in columns.values():
            strip = np.unique(2 * strip + (values == 1), return_inverse=True)[1]
        _, firsts, strip = np.unique(strip, return_index=True, return_inverse=True)
        self._columns = {name.lower() for name in columns}
        self._labels = [{name.lower() for name, on in columns.items() if on[row] == 1} for row in firsts]
        for labels, code in zip(self._labels, named[firsts], strict=True):
            labels.update([names[code]] if code >= 0 and names[code] else [])
        rows["x0"], rows["y0"] = np.where(lost, np.nan, strip + 0.5), np.full(count, 0.5)

    def with_areas(self, trial: GazeTrial) -> GazeTrial:
        """A look, which is a run of samples on the same areas, stands for a fixation."""
        looks = trial.fixations
        if len(trial.time):
            ends = trial.sample_ends()
            is_last = np.append((trial.x[1:] != trial.x[:-1]) | (ends[:-1] < trial.time[1:]), True)
            is_first, tracked = np.roll(is_last, 1), np.isfinite(trial.x)
            looks = np.column_stack([trial.time[is_first], ends[is_last], trial.x[is_last], trial.y[is_last]])
            looks = looks[tracked[is_last]]
            trial = replace(trial, labels=np.where(tracked, FIXATION, UNLABELLED).astype(np.int8))
        seen = np.unique(looks[:, 2]).astype(int).tolist() if looks is not None else []
        areas = [Rectangle(n, 0, n + 1, 1, label) for n in seen for label in sorted(self._labels[n])]
        unseen = sorted(self._columns - {area.label for area in areas})
        width = len(self._labels)
        areas += [Rectangle(width, 0, width + 1, 1, label) for label in unseen]
        return replace(trial, fixations=looks, areas=tuple(areas), coded=Rectangle(0, 0, width + 1, 1))
