"""A contrast between two conditions or two areas: its two curves, their tests, and its value in each trial."""

import math
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from pipeline.analysis import design
from pipeline.analysis.clusters import ALPHA, Curves, Regrouped, cluster_test
from pipeline.analysis.curves import mean_shares, share, with_counts, with_logit
from pipeline.analysis.divergence import divergence
from pipeline.settings.analysis import Analysis, Contrast

UNITS = ("participant", "item")


class Tested(NamedTuple):
    """`summary` has the tests' results and the verdict, `clusters` every cluster, and `curves` both sides' means."""

    summary: dict[str, Any]
    clusters: pd.DataFrame
    curves: pd.DataFrame


def sides(rows: pd.DataFrame, own: pd.DataFrame, contrast: Contrast, settings: Analysis) -> pd.DataFrame:
    """The rows of a table of bins or windows that enter the contrast, each with its `side`, 0 or 1.

    `own` is `design.cells`. Two areas are compared in the trials that have both.
    """
    rows = rows[rows.aligned_to == settings.zero_of(contrast)]
    values = design.column(own, contrast.column) if contrast.column else design.conditions(own, settings.by)

    def trials(condition: str) -> pd.Series:
        return rows.trial.isin(own.index[design.among(values, [condition])])

    if contrast.conditions:
        a, b = (
            trials(condition) & (rows.area == str(contrast.area).lower()) for condition in contrast.conditions
        )
    else:
        a, b = (rows.area == area.lower() for area in contrast.areas or ())
        both = rows.trial.isin(set(rows.trial[a].unique()) & set(rows.trial[b].unique()))
        both &= trials(contrast.condition) if contrast.condition else True
        a, b = a & both, b & both
    rows = rows[a | b].assign(side=b.astype(int))
    return rows.assign(on_area_s=rows.on_label_s) if contrast.per_label else rows


def unit_curves(rows: pd.DataFrame, unit: str, times: np.ndarray) -> Curves:
    shares = share(rows.groupby(["side", unit, "time_s"])[["on_area_s", "fixation_s"]].sum())
    grid = pd.MultiIndex.from_product([[0, 1], sorted(rows[unit].unique()), times])
    return Curves.of(*shares.reindex(grid).to_numpy().reshape(2, rows[unit].nunique(), len(times)))


def regrouped(rows: pd.DataFrame, unit: str, group: str, times: np.ndarray) -> Regrouped:
    """The curves of each `unit`, where a `group` has only one side. The few that have both are left out."""
    rows = rows[rows.time_s.isin(times) & (rows.fixation_s > 0)]
    rows = rows[rows.groupby(group).side.transform("nunique") == 1]
    (groups, _), (units, names) = (pd.factorize(rows[name], sort=True) for name in (group, unit))
    cells = groups, units * len(times) + np.searchsorted(times, rows.time_s)
    first = rows.side.groupby(groups).first().to_numpy() == 0
    on_area, tracked = (
        sparse.csr_array((rows[name].to_numpy(float), cells), (len(first), len(names) * len(times)))
        for name in ("on_area_s", "fixation_s")
    )
    return Regrouped((len(names), len(times)), first, on_area, tracked)


def _verdict(summary: dict[str, Any]) -> str:
    significant = [unit for unit in UNITS if summary[f"p_{unit}s"] < ALPHA]
    if len(significant) == 2:
        return "differ"
    if significant:
        return f"differ by {significant[0]}s only"
    return "not tested" if all(math.isnan(summary[f"p_{unit}s"]) for unit in UNITS) else "no difference shown"


def compare_curves(
    rows: pd.DataFrame, window: tuple[float, float] | None, settings: Analysis, resamples: int, seed: int
) -> Tested:
    """`rows` are the `sides` of a table of bins, of which those in the `window` are tested."""
    first, last = window or (-math.inf, math.inf)
    times, half = np.sort(rows.time_s[rows.time_s.between(first, last)].unique()), settings.bin_s / 2
    rng, summary, found = np.random.default_rng(seed), dict[str, Any](), []
    curves = {unit: unit_curves(rows, unit, times) for unit in UNITS}
    for (unit, own), other in zip(curves.items(), UNITS[::-1], strict=True):
        is_grouped = own.is_testable and own.first is None and curves[other].first is not None
        is_grouped &= curves[other].is_testable
        clusters = cluster_test(regrouped(rows, unit, other, times) if is_grouped else own, resamples, rng)
        spans = {"from_s": times[clusters["first"]] - half, "to_s": times[clusters["last"]] + half}
        found.append(pd.DataFrame({"by": f"{unit}s", **spans, "sum_t": clusters.sum_t, "p": clusters.p}))
        summary[f"p_{unit}s"] = clusters.p.to_numpy().min(initial=1) if own.is_testable else math.nan
        summary |= {
            f"{unit}s": len(own.values),
            f"{unit}s_design": "within" if own.first is None else "between",
        }
    summary |= dict.fromkeys(("divergence_s", "low_s", "high_s", "resamples_diverging"), math.nan)
    summary["higher"] = None
    # Noise alone often differs for a few bins in a row, so only a difference that was found is dated.
    if summary["p_participants"] < ALPHA:
        sign = np.sign(found[0].sum_t[found[0].sum_t.abs().idxmax()])
        run = math.ceil(settings.divergence_s / settings.bin_s - 1e-9)
        point = divergence(curves["participant"], times, sign, run, resamples, rng)
        summary |= dict(zip(("divergence_s", "low_s", "high_s", "resamples_diverging"), point, strict=True))
        summary["higher"] = int(sign < 0)
    summary["verdict"] = _verdict(summary)
    return Tested(summary, pd.concat(found, ignore_index=True), mean_shares(rows, ["side", "time_s"]))


def trial_values(rows: pd.DataFrame, contrast: Contrast) -> pd.DataFrame:
    """For a mixed model: from the `sides` of a table of windows, one `value` for each trial and window.

    Between conditions it is the empirical logit, and `x` is +0.5 for the first and -0.5 for the second. Two areas
    compete for the same gaze, so there it is the difference of their shares.
    """
    ids, rows = ["window", "trial", "participant", "item"], with_logit(with_counts(rows))
    if contrast.conditions:
        return rows[ids].assign(measure="elog", x=0.5 - rows.side, value=rows.elog).dropna(subset="value")
    a, b = (rows[rows.side == side].set_index(ids).share for side in (0, 1))
    found = (a - b).dropna().rename("value").reset_index()
    return found[ids].assign(measure="difference", x=np.nan, value=found.value)
