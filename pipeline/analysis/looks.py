"""One trial's gaze on its areas: how much of it lies in a span of time, and the looks that it makes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from pipeline.corpus.names import Target
from pipeline.gaze.areas import counts_for
from pipeline.gaze.tracks import COLUMNS

EPSILON_S = 1e-7


@dataclass(frozen=True)
class Gaze:
    """Fixations or samples, in order. `on` says for each which of the trial's targets it is on.

    A fixation weighs as long as it lasts. Samples are counted, each as `period_s`, however unevenly they come.
    """

    start: np.ndarray
    end: np.ndarray
    on: np.ndarray
    period_s: float | None

    @classmethod
    def of(cls, track: Mapping[str, Any], kind: str, boxes: Sequence[Any], targets: Sequence[Target]) -> Self:
        """`track` is a row of the tracks table, and `kind` is fixation or sample."""
        start, end, x, y = (track[f"{kind}_{name}"] for name in COLUMNS)
        on = np.zeros((len(start), len(targets)), bool)
        held = counts_for(boxes, x, y)
        for number, target in enumerate(targets):
            rows = [row for row, box in enumerate(boxes) if box.object in target.objects]
            on[:, number] = held[rows].any(axis=0)
        period = float((end - start).sum() / max(len(start), 1)) or 1e-3
        return cls(start, end, on, period if kind == "sample" else None)

    def seconds(self, weights: np.ndarray, edges: np.ndarray) -> np.ndarray:
        """[bins, columns]: the gaze between each two `edges`, weighted by each column of `weights`."""
        if not len(self.start):
            return np.zeros((len(edges) - 1, weights.shape[1]))
        lengths = np.full(len(self.start), self.period_s) if self.period_s else self.end - self.start
        total = np.vstack([np.zeros(weights.shape[1]), np.cumsum(weights * lengths[:, None], axis=0)])
        begun = np.searchsorted(self.start, edges - EPSILON_S)
        to_come = 0 if self.period_s else ((self.end[begun - 1] - edges).clip(0) * (begun > 0))[:, None]
        return np.diff(total[begun] - to_come * weights[begun - 1], axis=0).round(9).clip(0)

    def at(self, masks: np.ndarray, moments: np.ndarray) -> np.ndarray:
        """[moments, columns]: each column of `masks` for the gaze that goes on at that moment, if any does."""
        if not len(self.start):
            return np.zeros((len(moments), masks.shape[1]), bool)
        last = np.searchsorted(self.start, moments + EPSILON_S) - 1
        return masks[last] & ((last >= 0) & (moments + EPSILON_S < self.end[last]))[:, None]

    def looks(self, target: int, max_gap_s: float) -> np.ndarray:
        """[start, end] of each run of gaze on a target. Gaze anywhere else ends it, and so does a longer gap."""
        own = np.flatnonzero(self.on[:, target])
        if not len(own):
            return np.zeros((0, 2))
        broken = (np.diff(own) > 1) | (self.start[own[1:]] - self.end[own[:-1]] > max_gap_s + EPSILON_S)
        return np.column_stack(
            [self.start[own[np.append(True, broken)]], self.end[own[np.append(broken, True)]]]
        )

    def counted(self, denominator: str) -> np.ndarray:
        """Which of the gaze a share is a share of."""
        return np.asarray(self.on.any(axis=1) | (denominator != "areas"))
