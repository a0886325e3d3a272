"""The tests of a contrast, against MNE and on simulated studies. docs/accuracy.md quotes what the slow ones print."""

from itertools import combinations, groupby

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from pipeline.analysis.clusters import Curves, cluster_test
from pipeline.analysis.contrasts import compare_curves, notice, notice_of, unit_curves
from pipeline.analysis.curves import share
from pipeline.settings.analysis import Analysis, Contrast
from tests.analysis import factorial
from tests.analysis.simulated import ONSET_S, TIMES, study


def summaries(count, resamples=400, **design):
    return pd.DataFrame(
        compare_curves(study(n, **design), None, Analysis(), resamples, n).summary for n in range(count)
    )


def alarms(found):
    rates = {unit: (found[f"p_{unit}"] < 0.05).mean() for unit in ("participants", "items")}
    return rates | {"both": (found.verdict == "differ").mean()}


@pytest.mark.parametrize("seed", range(3))
def test_the_clusters_and_their_exact_p_equal_mne_s(seed):
    import mne

    values = np.nan_to_num(unit_curves(study(seed, 0.5, participants=12), "participant", TIMES).values)
    ours = cluster_test(Curves(values), 5000, np.random.default_rng(0))
    options = {
        "threshold": stats.t.ppf(0.975, 11),
        "n_permutations": 5000,
        "out_type": "indices",
        "verbose": False,
    }
    t, clusters, p, _ = mne.stats.permutation_cluster_1samp_test(values, **options)
    bins = [np.arange(len(TIMES))[own] for own in clusters]
    theirs = sorted((own[0], own[-1], t[own].sum(), chance) for own, chance in zip(bins, p, strict=True))
    assert len(ours)
    np.testing.assert_allclose(ours, theirs, atol=1e-3)


def test_between_groups_the_t_is_welch_s_and_missing_bins_are_left_out():
    curves = unit_curves(study(0, 1.0, between="participant"), "participant", TIMES)
    curves.values[::5, 20] = np.nan
    t = stats.ttest_ind(
        curves.values[curves.first], curves.values[~curves.first], equal_var=False, nan_policy="omit"
    )
    found = curves.observed()
    assert found[20] and np.allclose(found[found != 0], t.statistic[found != 0])


def test_where_each_item_has_one_condition_the_items_swap_in_the_test_by_participants():
    def largest(first):
        swapped = rows.assign(side=(~rows["item"].isin(first)).astype(int))
        t = unit_curves(swapped, "participant", TIMES).observed()
        return max(abs(sum(run)) for _, run in groupby(t, np.sign))

    rows = study(0, 3.0, between="item", participants=8, items=6)
    chance = np.mean([largest(first) >= largest((0, 2, 4)) - 1e-9 for first in combinations(range(6), 3)])
    found = compare_curves(rows, None, Analysis(), 400, 0)
    assert found.summary["p_participants"] == pytest.approx(chance) and chance < 0.5
    assert found.clusters.query("by == 'participants'").sum_t.abs().max() == pytest.approx(largest((0, 2, 4)))


def test_a_strong_effect_is_found_and_dated():
    found = summaries(5, effect=1.5)
    assert set(found.verdict) == {"differ"} and set(found.higher) == {0}
    assert found.divergence_s.median() == pytest.approx(ONSET_S + 0.025)
    assert (found.low_s <= found.divergence_s).all() and (found.divergence_s <= found.high_s).all()


@pytest.mark.slow
@pytest.mark.parametrize(
    "design", [{}, {"between": "participant"}, {"between": "item"}, {"slopes": 0.2}], ids=str
)
def test_false_alarms(design):
    found = summaries(1000, **design)
    print(rates := alarms(found), "dated:", found.divergence_s.notna().mean())
    assert rates["both"] < 0.065 and 0.03 < rates["participants"] < 0.07 and 0.03 < rates["items"] < 0.07


@pytest.mark.slow
@pytest.mark.parametrize(("effect", "least"), [(0.25, 0.3), (0.5, 0.9), (1.0, 0.99)])
def test_power_and_the_bias_of_the_divergence(effect, least):
    found = summaries(200, effect=effect)
    dated, first = found.dropna(subset="divergence_s"), ONSET_S + 0.025
    covered = ((dated.low_s <= first + 1e-9) & ~(dated.high_s < first - 1e-9)).mean()
    print(rates := alarms(found), f"late by {dated.divergence_s.mean() - first:.3f} s; covered {covered:.2f}")
    assert rates["participants"] > least


@pytest.mark.parametrize("design", factorial.DESIGNS)
def test_an_interaction_s_t_is_that_of_the_difference_of_differences(design):
    rows = factorial.gaze(0, design, (0.6, 0, 3))[0].query("time_s == @TIMES[15]")
    shares = share(rows.groupby(["participant", "side"])[["on_area_s", "fixation_s"]].sum()).unstack()
    a, b, c, d = (shares[side] for side in range(4))
    between = [unit == "participant" for unit in factorial.DESIGNS[design]]
    if all(between):
        t = (shares.mean() @ [1, -1, -1, 1]) / np.sqrt((shares.sem() ** 2).sum())
    elif any(between):
        pair = (a - c, b - d) if between[0] else (a - b, c - d)
        t = stats.ttest_ind(*pair, equal_var=False, nan_policy="omit").statistic
    else:
        t = stats.ttest_1samp(a - b - c + d, 0, nan_policy="omit").statistic
    assert unit_curves(rows, "participant", TIMES[15:16], 4).observed()[0] == pytest.approx(t)


@pytest.mark.parametrize(
    ("first", "second", "least"), [(4, 2, 1 / 15), (3, 3, 1 / 10), (3, 4, 1 / 35), (4, 4, 1 / 35)]
)
def test_too_few_items_are_named_with_the_p_that_a_huge_effect_gets(first, second, least):
    rows = study(0, 6.0, between="item", participants=10, items=8).query(
        "item // 2 < (side == 0) * @first + side * @second"
    )
    summary = compare_curves(rows, None, Analysis(), 1000, 0).summary
    assert [summary["p_participants"], summary["p_items"]] == pytest.approx([least, least])
    assert summary["verdict"] == ("differ" if least < 0.05 else "cannot reach 0.05")
    own = rows.groupby("trial").first().assign(condition=lambda own: own.side.map({0: "a", 1: "b"}))
    said = notice(own, Contrast(conditions=["a", "b"], area="ball"), Analysis(), 1000)
    assert said == notice_of(summary["unreachable"])
    assert (f"with {first} against {second} items, p cannot be below 1/{1 / least:.0f}" in said) == (
        least > 0.05
    )
