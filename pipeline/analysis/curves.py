"""The share of gaze on each area, in bins or windows of time: by trial, and over participants."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd
from scipy.special import stdtrit  # scipy.stats takes a second longer to import, in every report

from pipeline.analysis.looks import Gaze
from pipeline.corpus.names import Target

# `fixation_s` is the share's denominator, and `on_label_s` the mean over a role's labels. The last is NaN for fixations.
AMOUNTS = ["on_area_s", "on_label_s", "fixation_s", "is_on_area", "is_fixating", "has_ended", "period_s"]
KEYS = ["aligned_to", "area", "condition", "time_s"]
FRAME_S = 0.05  # in the empirical logit of fixations, this much time counts as one observation


def joined(targets: Sequence[Target]) -> dict[str, list[int]]:
    """Each area's targets. Those of one role are one area."""
    found: dict[str, list[int]] = {}
    for number, target in enumerate(targets):
        found.setdefault(target.area, []).append(number)
    return found


def amounts(
    gaze: Gaze, members: list[list[int]], edges: np.ndarray, end_s: float, denominator: str
) -> np.ndarray:
    """[areas, bins, AMOUNTS] for areas that are these `members` of the targets, in a trial that ends at `end_s`."""
    counted, middles = gaze.counted(denominator), (edges[1:] + edges[:-1]) / 2
    masks = np.column_stack([*(gaze.on[:, own].any(axis=1) for own in members), counted])
    seconds = gaze.seconds(
        np.column_stack([masks, *(gaze.on[:, own].mean(axis=1) for own in members)]), edges
    ).T
    now, count = gaze.at(masks, middles).T, len(members)
    parts = (
        seconds[:count],
        seconds[count + 1 :],
        seconds[count],
        now[:count],
        now[count],
        edges[:-1] >= end_s - 1e-7,
    )
    return np.stack(np.broadcast_arrays(*parts, gaze.period_s or np.nan), axis=-1)


def share(rows: pd.DataFrame, on: str = "on_area_s") -> pd.Series:
    return rows[on] / rows.fixation_s.where(rows.fixation_s > 0)


def with_counts(rows: pd.DataFrame) -> pd.DataFrame:
    """Samples on the area and in all, which are empty for fixations."""
    counts = {"samples_on_area": rows.on_area_s, "samples": rows.fixation_s}
    return rows.assign(**{name: (seconds / rows.period_s).round() for name, seconds in counts.items()})


def with_logit(rows: pd.DataFrame) -> pd.DataFrame:
    """The share, and its empirical logit (Barr 2008)."""
    on = rows.samples_on_area.fillna(rows.on_area_s / FRAME_S)
    total = rows.samples.fillna(rows.fixation_s / FRAME_S)
    return rows.assign(share=share(rows), elog=np.log((on + 0.5) / (total - on + 0.5)).where(total > 0))


def pooled(rows: pd.DataFrame, keys: list[str]) -> pd.DataFrame:
    """The gaze of each group's trials, added up. `trials` counts those that have any."""
    sums = ["on_area_s", "fixation_s", "samples_on_area", "samples", "trials"]
    rows = with_counts(rows).assign(trials=(rows.fixation_s > 0).astype(int))
    return rows.groupby(keys, observed=True)[sums].sum(min_count=1)


def over_units(values: pd.Series, keys: list[str]) -> pd.DataFrame:
    """From each participant's value in each group to the group's mean, with a 95% interval by Student's t."""
    found = values.dropna().groupby(keys, observed=True).agg(["mean", "sem", "size"])
    reach = found["sem"] * stdtrit(found["size"] - 1, 0.975)
    bounds = {"low": found["mean"] - reach, "high": found["mean"] + reach}
    return found[["mean"]].assign(**bounds, participants=found["size"])


def mean_shares(rows: pd.DataFrame, keys: list[str]) -> pd.DataFrame:
    """Every participant weighs the same. The counts pool the trials, and a trial without gaze there is in no share."""
    people = pooled(rows, [*keys, "participant"])
    table = over_units(share(people), keys).rename(columns={"mean": "share"})
    moments = rows.groupby(keys, observed=True)[["is_on_area", "is_fixating", "has_ended"]].sum()
    moments.columns = pd.Index(["trials_on_area", "trials_fixating", "trials_ended"])
    counts = people.groupby(keys, observed=True)[["trials", "samples_on_area", "samples"]].sum(min_count=1)
    table = table.join(moments).join(counts)
    return table.assign(low=table.low.clip(0), high=table.high.clip(upper=1)).reset_index()


class Rows:
    """Gathers each trial's `amounts`, and makes one long table of them."""

    def __init__(self, name: str) -> None:
        self._name, self._ids = name, list[tuple]()
        self._steps, self._values = list[np.ndarray](), list[np.ndarray]()

    def add(
        self, trial: str, zero: str, areas: Sequence[tuple[str, ...]], steps: np.ndarray, values: np.ndarray
    ) -> None:
        """`areas` are (label, role, area), and `steps` name the bins."""
        self._ids += [(trial, *area, zero) for area in areas]
        self._steps += [steps] * len(areas)
        self._values.append(values.reshape(-1, len(AMOUNTS)))

    def table(self) -> pd.DataFrame:
        ids = pd.DataFrame(self._ids, columns=["trial", "label", "role", "area", "aligned_to"])
        rows = ids.loc[ids.index.repeat(list(map(len, self._steps)))].reset_index(drop=True)
        values = np.vstack([np.zeros((0, len(AMOUNTS))), *self._values])
        steps = np.concatenate(self._steps) if self._steps else np.zeros(0)
        return rows.assign(**{self._name: steps}, **dict(zip(AMOUNTS, values.T, strict=True)))


def by_zero(zeros: Sequence[float]) -> Iterator[tuple[float, list[int]]]:
    """The areas that share each time zero. One without a zero has no curve."""
    for zero in dict.fromkeys(zero for zero in zeros if not np.isnan(zero)):
        yield zero, [number for number, own in enumerate(zeros) if own == zero]
