"""The mixed models against lme4 called by hand, and on designs that leave little to fit. The data are GENERATED."""

import io
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from pipeline.analysis import formulas, growth
from pipeline.analysis.effects import CELL, FITTED, NO_R, Design, estimate
from pipeline.common import r
from pipeline.common.errors import GazecapError
from pipeline.settings.analysis import Analysis
from tests.analysis import factorial
from tests.helpers import needs_r

pytestmark = pytest.mark.xdist_group("effects")
ODD = 'system("touch hacked") ~ {x}'
BY_HAND = """
suppressMessages(library(lmerTest))
show <- function(model, terms) write.table(coef(summary(model))[terms, , drop = FALSE], col.names = FALSE, row.names = FALSE)
d <- read.csv("two.csv")
d$A <- ifelse(d$a == "a2", 0.5, -0.5); d$B <- ifelse(d$b == "b2", 0.5, -0.5); d$f <- d$frequency - mean(d$frequency)
show(lmer(value ~ A * B + f + (1 + A + f || participant) + (1 + A * B || item), d), c("A", "B", "A:B", "f"))
show(lmer(value ~ A + B + A:f + f + (1 + A | participant) + (1 | item), d), c("A", "B", "f", "A:f"))
d <- read.csv("three.csv")
show(lmer(value ~ a + (1 | participant) + (1 | participant:a) + (1 | item) + (1 | item:a), d), c("aa2", "aa3"))
d <- read.csv("bins.csv")
d$A <- ifelse(d$a == "a2", 0.5, -0.5)
d[c("ot1", "ot2")] <- poly(unique(d$time_s), 2)[match(d$time_s, unique(d$time_s)), ]
show(lmer(share ~ (ot1 + ot2) * A + (ot1 + ot2 || participant) + (ot1 + ot2 || trial), d), c("A", "ot1:A", "ot2:A"))
"""


def design_of(rows, **settings):
    return Design.of(rows.astype(str), Analysis(**settings))


def unbalanced():
    rng = np.random.default_rng(1)
    rows = factorial.trials(rng, "mixed")
    rows = rows[rng.random(len(rows)) > 0.5 * ((rows.a == "a2") & (rows.b == "b2"))]
    gain = factorial.gains(rng, rows, (0.3, 0, 1)) + factorial.own(rng, rows, 0.5) + 0.2 * rows.frequency
    return rows.assign(value=gain + rng.normal(0, 0.3, len(rows)))


def complete_bins():
    rng = np.random.default_rng(2)
    rows = pd.MultiIndex.from_product([range(8), range(6), np.arange(7) / 10]).to_frame(
        False, ["participant", "item", "time_s"]
    )
    rows = rows.assign(trial=rows.index // 7, a=np.where((rows.participant + rows["item"]) % 2, "a2", "a1"))
    share = rng.random(len(rows)) * (0.5 + (rows.a == "a2") * rows.time_s**2)
    return rows.assign(share=share, on_area_s=share / 10, fixation_s=0.1)


@pytest.fixture(scope="module")
def fits(tmp_path_factory):
    """All in one process of R, which takes over a second to start."""
    two, bins, both = unbalanced(), complete_bins(), {"by": ["a", "b"]}
    values, design = factorial.latencies(0, "within")
    three = design.rows.assign(value=values)
    odd = two.assign(a=two.a.map({"a1": "q()", "a2": "`;'\""})).rename(columns={"a": ODD})
    full = two[(two.a == "a1") | (two.b == "b1")]
    cases = {
        "two": (two.value, design_of(two, **both, covariates=["frequency"])),
        "expert": (two.value, design_of(two, **both, covariates=["frequency"], formula="a + b + a:Frequency + frequency + (1 + a | participant) + (1 | item)")),
        "three": (three.value, design_of(three, by=["a"])),
        "odd": (two.value, design_of(odd, by=[ODD, "b"], covariates=["frequency"], levels={ODD: ["`;'\"", "q()"]})),
        "empty cell": (full.value, design_of(full, **both)),
        "constant": (two.value * 0 + 1, design_of(two, **both)),
        "of the stimulus": (two["item"] + (two.a == "a2") * 0.5, design_of(two, by=["a"])),
        "covariates": (two.value, design_of(two.assign(c=1, d=two.b.cat.codes), **both, covariates=["c", "d"])),
        "too much": (two.value, design_of(two.assign(own=two.index), by=["a"], formula="a + (1 | own)")),
        "one level": (two.value, design_of(two.assign(b="b1", a=two.a.astype(str).mask(two.index < 3, "NA")), **both)),
    }  # fmt: skip
    trials = design_of(bins.groupby("trial").first(), by=["a"])
    cases |= {term: (own, trials) for term, own in growth.weights(growth.trial_shares(bins), 2).items()}
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(tmp_path_factory.mktemp("fits"))
        found = dict(zip(cases, estimate(list(cases.values())), strict=True))
        for name, rows in (("two", two), ("three", three), ("bins", bins)):
            rows.to_csv(f"{name}.csv")
        Path("hand.R").write_text(BY_HAND)
        said = subprocess.run([r.find_r()[0], "hand.R"], capture_output=True, text=True, check=True).stdout
    return found, pd.read_csv(io.StringIO(said), sep=" ", names=["estimate", "se", "df", "t", "p"])


@needs_r
def test_effects_equal_lme4_s_in_unbalanced_data(fits):
    found, theirs = fits
    ours = pd.concat([found["two"], found["expert"], found["three"][:2]])
    assert list(ours.term) == ["a", "b", "a:b", "frequency", "a", "b", "frequency", "a:frequency", "a", "a"]
    np.testing.assert_allclose(
        ours[["estimate", "se", "df"]], theirs[["estimate", "se", "df"]][:10], rtol=0.005, atol=1e-5
    )
    np.testing.assert_allclose(ours.p, theirs.p[:10], atol=0.001)
    two = found["two"]
    assert (two.low < [0.3, 0, 1, 0.2]).all() and (two.high > [0.3, 0, 1, 0.2]).all() and two.low[2] > 0
    assert list(two.difference[[0, 2]]) == ["a2 minus a1", "(a2 minus a1) at b = b2, minus the same at b1"]


@needs_r
def test_growth_curves_equal_mirman_s_model_when_no_gaze_is_lost(fits):
    found, theirs = fits
    np.testing.assert_allclose(
        [found[term].estimate[0] for term in growth.TERMS[:3]], theirs.estimate[10:], atol=1e-6
    )


@needs_r
def test_names_are_no_code_and_the_order_of_levels_only_turns_the_sign(fits):
    odd, two = fits[0]["odd"], fits[0]["two"]
    assert odd.term[2] == f"{ODD}:b" and odd.difference[0] == "q() minus `;'\""
    np.testing.assert_allclose(
        odd[["estimate", "p"]],
        two.assign(estimate=two.estimate * [-1, 1, -1, 1])[["estimate", "p"]],
        atol=1e-4,
    )


@needs_r
@pytest.mark.parametrize(
    ("case", "statuses", "note"),
    [
        ("empty cell", [FITTED, FITTED, "not estimable"], "only where b is b1"),
        ("constant", ["not tested"] * 3, ""),
        ("of the stimulus", ["not tested"], ""),
        ("covariates", [FITTED, "not estimable", FITTED, "not estimable", "not estimable"], ""),
        ("too much", ["failed"], ""),
        ("one level", ["not estimable", FITTED], "3 trials without a value"),
    ],
)
def test_what_cannot_be_tested_says_why_and_has_no_p(fits, case, statuses, note):
    found = fits[0][case]
    assert [status.partition(":")[0] for status in found.status] == statuses and note in found.note[0]
    assert list(found.p.notna()) == [status == FITTED for status in statuses]
    assert case != "too much" or all(
        word in found.status[0] for word in ("nloptwrap", "bobyqa", "number of levels")
    )


@needs_r
def test_a_kept_fit_is_used_again_only_for_the_same_data(tmp_path):
    rows = unbalanced()
    design = design_of(rows, by=["a"], formula="a + (1 | item)")
    [first] = estimate([(rows.value, design)], True, cache := tmp_path / "cache")
    [kept] = cache.iterdir()
    again, doubled = estimate([(rows.value, design), (rows.value * 2, design)], True, cache)
    assert first.equals(again) and len(set(cache.iterdir()) - {kept}) == 1
    np.testing.assert_allclose(doubled.estimate, 2 * first.estimate, rtol=1e-4)
    assert np.diff(first.estimate[first.term == CELL])[0] == pytest.approx(first.estimate[1])


def test_without_r_each_row_says_so(monkeypatch):
    monkeypatch.setattr(r, "find_r", lambda: None)
    assert set(estimate([factorial.latencies(0, "within")])[0].status) == {NO_R}


@pytest.mark.parametrize(
    ("design", "change", "random"),
    [
        (
            "within",
            "",
            "1|participant a|participant b|participant a:b|participant 1|item a|item b|item a:b|item",
        ),
        ("between", "", "1|participant b|participant 1|item a|item"),
        ("between items", "", "1|participant a|participant b|participant a:b|participant 1|item"),
        (
            "within",
            "one trial a cell",
            "1|participant a|participant b|participant 1|item a|item b|item a:b|item",
        ),
        ("mixed", "each trial its own item", "1|participant a|participant"),
        ("between items", "one trial a cell", "1|participant a|participant b|participant"),
        ("mixed", "levels that no trial has", "1|participant a|participant 1|item a|item b|item a:b|item"),
        ("between", "twice", "1|participant b|participant 1|item a|item 1|participant:item"),
    ],
)
def test_each_design_gets_the_slopes_that_it_allows(design, change, random):
    rows = factorial.trials(np.random.default_rng(0), design, items=4 if change == "one trial a cell" else 16)
    rows = {"each trial its own item": rows.assign(item=rows.index), "twice": pd.concat([rows, rows])}.get(
        change, rows
    )
    rows = rows.assign(b=rows.b.cat.add_categories(range(20 * (change == "levels that no trial has"))))
    found = formulas.for_design(rows, ["a", "b"], [])
    assert [
        term.strip(")").replace("0 + ", "").replace(" ", "") for term in str(found).split(" + (")[1:]
    ] == random.split()
    assert ("only one item" in " ".join(found.notes)) == (
        (design, change) == ("between items", "one trial a cell")
    )


@pytest.mark.parametrize(
    "text",
    [
        "a + system('ls')", "log(a)", "a(b)", "(a)(b)", "a + c", "a; b", "a + (1 | a", "a +", "a b", "0 + a", "a - 1",
        "a | item", "log(value) ~ a", "a + (1 | school)", "a::b", "a + `q`()", "a ** b", "a + ()", "a / b", "10", "",
    ],
)  # fmt: skip
def test_a_formula_that_is_more_than_a_model_is_refused(text):
    with pytest.raises(GazecapError, match=r"analysis\.formula"):
        formulas.parse(text, ["a", "b"], ["participant", "item"])


def test_lost_gaze_does_not_bend_a_trial_s_curve():
    bins = complete_bins()
    bins = bins.assign(on_area_s=(bins.time_s**2 + bins.trial / 100) / 10)
    lost = (bins.time_s > 0.45) & (bins.trial % 2 == 0) | (bins.time_s > 0.15) & (bins.trial == 0)
    whole, found = (
        growth.weights(growth.trial_shares(own), 2) for own in (bins, bins.assign(fixation_s=0.1 * ~lost))
    )
    np.testing.assert_allclose(found, whole[1:], atol=0.005)
