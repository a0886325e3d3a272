"""Gaze that is coded by area: a column with the area's name, or a column of true and false for each area.

So that everything later can treat it like other gaze, each set of areas that is looked at gets a strip of the
picture, and its gaze lies in the middle of that. No export has these positions.
"""

from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from pipeline.gaze.account import GazeAccount
from pipeline.gaze.eyes import mean_of_eyes
from pipeline.gaze.readers import area_columns
from pipeline.gaze.readers.area_columns import AreaColumns, TrialRows
from pipeline.gaze.readers.area_labels import NOWHERE, named_areas
from pipeline.gaze.readers.columns import Columns, Rows, positions
from pipeline.gaze.readers.gaze_input import GazeInput
from pipeline.gaze.readers.roles import Roles
from pipeline.gaze.recording import FIXATION, UNLABELLED, GazeTrial, Rectangle

CONTRADICTED = "rows that give one moment different areas (counted as lost gaze)"


class Strips:
    """Gives the rows a `strip`: an x in a picture that is one high and as wide as there are strips."""

    def __init__(self, source: GazeInput, read: Columns, found: Roles, trials: TrialRows) -> None:
        rows = read.rows
        self.columns = AreaColumns()
        if found.layout.area:
            self.columns = area_columns.of_plain_table(read, found, trials, source.path)
        elif found.hit_titles:
            self.columns = area_columns.of_tracker(read, found, source.path)
        columns = self.columns.by_name
        named = named_areas(read, found, trials, source.account)

        lost = named.lost | (rows.get("track_loss", 0) == 1) | rows.get("lost_event", False)
        if found.has_positions:
            lost |= np.isnan(mean_of_eyes(positions(rows))[0])
        elif found.layout.area and not found.names_areas:
            lost |= ~np.any([column.is_filled for column in columns.values()], axis=0)

        # Gaze rests for many rows, so only those at which it moves on are compared.
        moves_on = np.diff(named.area, prepend=NOWHERE - 1) != 0
        for column in columns.values():
            moves_on[1:] |= column.on[1:] != column.on[:-1]
        numbers: dict[frozenset[str], int] = {}
        strips = []
        for row in np.flatnonzero(moves_on).tolist():
            labels = {name for name, column in columns.items() if column.on[row]}
            if named.area[row] != NOWHERE:
                labels.add(named.names[named.area[row]])
            strips.append(numbers.setdefault(frozenset(labels), len(numbers)))
        self._labels = list(numbers)
        self._hides_areas = not found.names_areas and not all(
            column.shown.all() for column in columns.values()
        )
        rows["strip"] = np.where(lost, np.nan, np.array(strips)[np.cumsum(moves_on) - 1] + 0.5)
        for role in ("own_x", "own_y"):  # or the tracker's fixations would keep their pixels
            rows.pop(role, None)

    def is_on_an_area(self, strips: np.ndarray) -> bool:
        return any(self._labels[int(strip)] for strip in np.unique(strips[np.isfinite(strips)]))

    def with_areas(self, trial: GazeTrial, rows: np.ndarray | slice) -> GazeTrial:
        """The trial of these `rows`. An area that is shown in none of them is not one of its areas."""
        shown = {name: column.shown[rows] for name, column in self.columns.by_name.items()}
        trial = with_looks(trial, self._labels, [name for name in shown if shown[name].any()])
        spans = {}
        for name, is_shown in shown.items():
            if len(trial.time) and is_shown.any() and not is_shown.all():
                edges = np.flatnonzero(np.diff(is_shown, prepend=False, append=False)).reshape(-1, 2)
                spans[name] = np.column_stack([trial.time[edges[:, 0]], trial.time[edges[:, 1] - 1]])
        return replace(trial, area_spans=spans, lists_areas=self._hides_areas)


def without_contradictions(rows: Rows, account: GazeAccount) -> np.ndarray:
    """A trial's strips, lost at any moment for which two rows differ."""
    strips, is_tied = rows["strip"], np.diff(rows["time"]) == 0
    if not (differs := is_tied & (np.diff(np.nan_to_num(strips)) != 0)).any():
        return strips
    in_doubt = np.isin(rows["time"], rows["time"][1:][differs])
    account.count_lines(CONTRADICTED, rows["line"][in_doubt])
    return np.where(in_doubt, np.nan, strips)


def with_looks(trial: GazeTrial, labels: Sequence[Collection[str]], shown: Collection[str]) -> GazeTrial:
    """`labels` are the areas of each strip, and those that are `shown` count even if nobody looks at them.

    A look, which is a run of samples on the same areas, stands for a fixation. Where the tracker marks its own
    fixations, a look lies within one.
    """
    looks = trial.fixations
    if len(trial.time):
        tracked = np.isfinite(trial.x)
        kinds = np.where(tracked, FIXATION, UNLABELLED) if trial.labels is None else trial.labels
        ends = trial.sample_ends()
        goes_on = (trial.x[1:] == trial.x[:-1]) & (kinds[1:] == kinds[:-1]) & (ends[:-1] >= trial.time[1:])
        is_first = np.append(True, ~goes_on)
        is_last = np.append(~goes_on, True)
        looks = np.column_stack([trial.time[is_first], ends[is_last], trial.x[is_last], trial.y[is_last]])
        looks = looks[(tracked & (kinds == FIXATION))[is_last]]
        trial = replace(trial, labels=kinds.astype(np.int8), fixations=looks)
    strips = trial.x if len(trial.time) else trial.own_fixations[:, 2]
    seen = np.unique(strips[np.isfinite(strips)]).astype(int).tolist()
    areas = [Rectangle(n, 0, n + 1, 1, label) for n in seen for label in sorted(labels[n])]
    unseen = sorted(set(shown) - {area.label for area in areas})
    width = len(labels)
    areas += [Rectangle(width, 0, width + 1, 1, label) for label in unseen]
    return replace(trial, areas=tuple(areas), coded=Rectangle(0, 0, width + 1, 1))
