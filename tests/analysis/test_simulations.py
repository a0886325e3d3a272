"""How often each test is wrong in GENERATED studies. docs/accuracy.md quotes what these print with `pytest -s`."""

from functools import cache

import numpy as np
import pandas as pd
import pytest

from pipeline.analysis import growth
from pipeline.analysis.contrasts import compare_curves
from pipeline.analysis.curves import share
from pipeline.analysis.effects import CELL, FITTED, Design, estimate
from pipeline.settings.analysis import Analysis
from tests.analysis import factorial
from tests.analysis.simulated import ONSET_S
from tests.helpers import needs_r

pytestmark = [pytest.mark.slow, needs_r]
MAIN, STUDIES, PLANTED, MOST = ["within", "between", "mixed"], 1000, 100, 0.065


def fitted(studies, with_means=False):
    found = pd.concat(dict(enumerate(estimate(studies, with_means))), names=["study", None])
    found = found[found.term != CELL]
    first = found.groupby("study").first()
    print(
        f"\nfitted {(first.status == FITTED).mean():.3f}, singular {first.note.str.contains('singular').mean():.3f},"
    )
    print(f"warned {first.note.str.contains('warned').mean():.3f}: {first.formula.mode()[0]}")
    assert (first.status == FITTED).mean() > 0.99
    return found


def check_alarms(found):
    rates = (found.p < 0.05).groupby([found.term, found.difference], sort=False).mean()
    print(rates.to_string())
    assert rates.max() <= MOST


def check_sizes(found, truth):
    """`truth` has each row's true effect."""
    judged = found.assign(
        truth=truth, holds=(found.low <= truth) & (truth <= found.high), found=found.p < 0.05
    )
    each = judged.groupby(["term", "difference"], sort=False)
    table = each[["truth", "estimate", "holds", "found"]].mean().assign(error=each.estimate.sem())
    print(table.round(4).to_string())
    assert ((table.estimate - table.truth).abs() < 4 * table.error).all() and table.holds.mean() > 0.92


@cache
def measures(seed, design, planted):
    bins, trials = factorial.gaze(seed, design, planted)
    late = bins[bins.time_s.between(ONSET_S, 1.1)].groupby("trial")[["on_area_s", "fixation_s"]].sum()
    return {"window": share(late), **growth.weights(growth.trial_shares(bins), 2)}, trials


def measured(seed, design, measure, planted=(0, 0, 0)):
    values, trials = measures(seed, design, planted)
    return values[measure], trials


@pytest.mark.parametrize("design", MAIN)
@pytest.mark.parametrize("measure", ["window", "linear", "quadratic", "mean"])
def test_false_alarms_of_shares_and_growth_curves(design, measure):
    check_alarms(fitted([measured(seed, design, measure) for seed in range(STUDIES)]))


@pytest.mark.parametrize("design", MAIN)
def test_false_alarms_with_three_levels_and_a_covariate(design):
    check_alarms(fitted([factorial.latencies(seed, design) for seed in range(STUDIES)], with_means=True))


def with_few_items(seed):
    """Three items against three, which differ only a little."""
    rng = np.random.default_rng(seed)
    rows = factorial.trials(rng, "between items", items=6)
    values = pd.Series(factorial.own(rng, rows, 0.25) + rng.normal(size=len(rows)), rows.index)
    return values, Design(rows, ["a"], [])


def test_false_alarms_with_few_items():
    check_alarms(fitted([with_few_items(seed) for seed in range(STUDIES)]))


@pytest.mark.parametrize("design", MAIN)
@pytest.mark.parametrize("measure", ["window", "linear"])
def test_planted_shares_and_growth_curves_are_found_at_their_size(design, measure):
    curves = factorial.true_effects(planted := (0.5, 0, 0.8))
    truth = curves.loc[ONSET_S:1.1].mean() if measure == "window" else growth.weights(curves.T, 2)[measure]
    found = fitted([measured(seed, design, measure, planted) for seed in range(PLANTED)])
    check_sizes(found, found.term.map(truth))


@pytest.mark.parametrize("design", MAIN)
def test_planted_latencies_are_found_at_their_size(design):
    found = fitted([factorial.latencies(seed, design, (0.15, 0.2, -0.05)) for seed in range(PLANTED)])
    sizes = found.term.map({"a": 0.15, "b": 0.2 / 3, "a:b": 0.2, "frequency": -0.05})
    check_sizes(found, sizes * ~found.difference.str.contains("a2 minus a1"))


def cluster_alarms(design, planted, studies, sides=lambda side: side):
    found = []
    for seed in range(studies):
        bins = factorial.gaze(seed, design, planted)[0]
        found.append(compare_curves(bins.assign(side=sides(bins.side)), None, Analysis(), 400, seed).summary)
    table = pd.DataFrame(found)
    rates = (table[["p_participants", "p_items"]] < 0.05).assign(both=table.verdict == "differ").mean()
    print(f"\n{rates.to_dict()}")
    return rates


@pytest.mark.parametrize("design", factorial.DESIGNS)
def test_false_alarms_of_the_cluster_test_of_an_interaction(design):
    """With a large main effect, which must not pass for an interaction."""
    assert cluster_alarms(design, (0.6, 0, 0), STUDIES).max() <= MOST


def test_false_alarms_of_the_cluster_test_of_one_factor_in_a_mixed_design():
    assert cluster_alarms("mixed", (0, 0.6, 0), STUDIES, lambda side: side % 2).max() <= MOST


@pytest.mark.parametrize("design", factorial.DESIGNS)
def test_the_cluster_test_finds_an_interaction(design):
    assert cluster_alarms(design, (0.6, 0, 2.0), PLANTED).both > 0.5
