"""The verdicts, on generated runs in which the truth is known."""

from math import inf, nan

import numpy as np
import pandas as pd
import pytest

from pipeline.paper import evidence
from pipeline.paper.claims import GAZE, Claim, caption_claims, coordination_claims, score_claims
from pipeline.paper.claims_report import compared
from pipeline.paper.coordination import NO_IMAGES, STRICTEST, correlations
from pipeline.paper.evidence import Runs
from pipeline.paper.spread import spread
from pipeline.settings.load import build
from pipeline.settings.variants import protocol_notes
from pipeline.significance import Estimate
from tests.helpers import random_vectors

MODELS = ["no-gaze", *GAZE, *(f"{model}+mean" for model in GAZE)]


def generated(rng, gains=None, caption=lambda model, image, speaker: "een hond", images=60):
    rows = pd.DataFrame(
        (model, by, str(image % 5), str(image), f"{image}-{speaker}", caption(model, image, speaker))
        for model in MODELS
        for by in ("ssd", "cider")
        for image in range(images)
        for speaker in range(4)
    ).set_axis(["model", "selected_by", "fold", "image", "trial", "caption"], axis=1)
    level = rows.image.astype(int) + rows.model.map(gains or {}).fillna(0)
    return rows.assign(ssd=level + rng.normal(size=len(rows)), cider=level + rng.normal(size=len(rows)))


@pytest.mark.parametrize(
    ("interval", "above", "below", "verdict"),
    [
        ((1, 2), 0, inf, "held"),
        ((-1, 2), 0, inf, "not shown"),
        ((-2, -1), 0, inf, "did not hold"),
        ((0, 0), 0, inf, "did not hold"),
        ((-0.5, 0.5), -1, 1, "held"),
        ((-2, 2), -1, 1, "not shown"),
        ((1.5, 2), -1, 1, "did not hold"),
        ((nan, nan), 0, inf, "not tested"),
    ],
)
def test_the_rule(interval, above, below, verdict):
    assert Claim("", "", Estimate(0, *interval, 0), above=above, below=below).verdict == verdict


@pytest.mark.parametrize(
    ("interval", "above", "below", "is_near"),
    [
        ((0.9, 5), 0, inf, True),
        ((1.1, 5), 0, inf, False),
        ((-0.9, 3.1), 0, inf, True),
        ((-1.1, 2.9), 0, inf, False),
        ((-3.5, 0.4), 0, inf, True),
        ((-0.2, 0.9), -1, 1, True),
        ((-0.5, 0.5), -1, 1, False),
        ((0, 0), 0, inf, True),
        ((0, 0), -inf, 1, False),
        ((nan, nan), 0, inf, False),
    ],
)
def test_which_verdicts_are_near_their_bound(interval, above, below, is_near):
    assert Claim("", "", Estimate(0, *interval, 0), above=above, below=below).is_near_bound == is_near


def test_two_sets_of_seeds_are_compared_claim_by_claim():
    def claims(*lows):
        return [Claim(str(n), "", Estimate(low + 2, low, low + 4, 0), above=0) for n, low in enumerate(lows)]

    table = compared(claims(3, 0.5, -2), claims(2, -0.5, -5))
    assert table[["first_verdict", "first_near_bound", "verdict", "stays"]].to_numpy().tolist() == [
        ["held", "no", "held", "yes"],
        ["held", "yes", "not shown", "no"],
        ["not shown", "no", "did not hold", "no"],
    ]


def test_luck_in_pre_training_decides_no_claim_if_each_fold_has_its_own():
    """A pre-training may suit one model better than another, on all images alike."""
    rng = np.random.default_rng(2)
    runs = Runs(generated(rng))
    fold = runs.cider.index.get_level_values("fold").astype(int)

    def decided(pretrainings):
        luck = rng.normal(0, 0.5, (pretrainings, len(MODELS)))[fold % pretrainings]
        runs.cider = runs.cider * 0 + rng.normal(size=runs.cider.shape) + luck
        return next(score_claims(runs, None)).verdict != "not shown"

    assert np.mean([decided(1) for _ in range(50)]) > 0.5
    assert np.mean([decided(5) for _ in range(400)]) < 0.08


def test_planted_differences_in_the_scores_get_their_verdicts():
    rng = np.random.default_rng(0)
    runs = Runs(generated(rng, {"gaze-agg": 3, "gaze-2seq": 1} | dict.fromkeys(MODELS[4:], 5)))
    claims = list(score_claims(runs, Runs(generated(rng, {"no-gaze": -20}))))
    assert [claim.verdict for claim in claims] == [
        "held",
        "held",
        "did not hold",
        "held",
        "did not hold",
        "held",
    ]
    assert [claim.estimate.mean for claim in claims] == pytest.approx(
        [3, 2.5, 1, -2.5, 5 - 4 / 3, 20], abs=0.3
    )
    assert [claim.paper for claim in claims[:4]] == pytest.approx([3.29, 2.475, -0.05, -0.115])
    assert list(score_claims(runs, None))[-1].verdict == "not tested"


def test_models_that_do_not_differ_seldom_get_a_verdict():
    rng, decided = np.random.default_rng(1), []
    runs = Runs(generated(rng))
    for _ in range(150):
        runs.ssd, runs.cider = (table * 0 + rng.normal(size=table.shape) for table in (runs.ssd, runs.cider))
        decided += [claim.verdict != "not shown" for claim in list(score_claims(runs, None))[:4]]
    assert 0.01 < np.mean(decided) < 0.065


@pytest.mark.filterwarnings("ignore:Precision loss")  # one group's values are all the same
def test_planted_differences_in_the_captions_get_their_verdicts():
    def caption(model, image, speaker):
        varied = f"uh twee vogels {speaker % (4 if image < 20 else 2 + image % 2)}"
        return {"gaze-2seq": varied, "no-gaze": "een bus en bus"}.get(model, "een bus met bus")

    runs = Runs(generated(np.random.default_rng(0), caption=caption))
    shown = pd.DataFrame({"image": list(map(str, range(60))), "shown_width_px": 100, "shown_height_px": 50})
    boxes = pd.DataFrame(
        [("bus", 0, 0, 80, 50), ("bus", 0, 0, 5, 5), ("bird", 10, 10, 20, 20)],
        columns=["label", "left_px", "top_px", "right_px", "bottom_px"],
    ).merge(shown[["image"]], how="cross")
    sizes = evidence.named_sizes(runs.words, boxes, shown, "nl")
    assert sizes[["no-gaze", "gaze-2seq"]].drop_duplicates().to_numpy().tolist() == [[80, 2]]
    claims = list(caption_claims(runs, set(map(str, range(20))), sizes))
    assert [claim.estimate.mean for claim in claims] == pytest.approx([0, 3, 37.5, 4, -39, 50, 100, 0])
    assert [claim.verdict for claim in claims] == ["held"] * 7 + ["did not hold"]


def test_models_that_write_the_same_captions_decide_no_comparison():
    scores = generated(np.random.default_rng(0)).assign(ssd=5.0, cider=0.0)
    runs = Runs(scores)
    claims = [*score_claims(runs, None), *caption_claims(runs, set(), runs.cider)]
    tested = [claim.text for claim in claims if claim.verdict != "not tested"]
    assert tested == ["gaze-2seq gives an image several captions", "All models repeat themselves"]
    assert set(compared(claims, claims).query("verdict == 'not tested'").stays) == {""}


def test_the_notes_say_which_own_settings_the_protocol_keeps_and_overrules():
    assert protocol_notes(build({}, "")) == []
    kept, overruled = protocol_notes(build({"training.epochs": 3, "model.hidden": 16, "seeds": [9]}, ""))
    assert kept.endswith(": model.hidden is 16.") and overruled.endswith(": training.epochs is 6, and not 3.")


def test_without_areas_the_claims_on_coordination_are_not_tested():
    assert {claim.verdict for claim in coordination_claims(NO_IMAGES)} == {"not tested"}


@pytest.mark.parametrize("gaze", ["on what is named", "anywhere", "anywhere, and lingering"])
def test_the_control_of_table_1_tells_content_from_length(gaze):
    """In every case, long descriptions have long scanpaths."""
    rng, names, rows = np.random.default_rng(3), list("abcdef"), []
    looks = {
        "on what is named": lambda words: np.repeat(words, 2),
        "anywhere": lambda words: rng.choice(names, 2 * len(words)),
        "anywhere, and lingering": lambda words: rng.choice(names, len(words)).repeat(2),
    }[gaze]
    for image in range(40):
        sentences = [rng.choice(names, rng.integers(3, 15)).tolist() for _ in range(10)]
        paths = [looks(words).tolist() for words in sentences]
        found = correlations(sentences, paths, random_vectors(names, size=30), 1, rng)
        rows += [row._asdict() | {"image": image} for row in found]
    images = pd.DataFrame(rows)
    assert images.rho[images.condition == "sequential"].mean() > 0.1
    for condition in ("sequential", STRICTEST):
        gain = evidence.gain_over_shuffled(images, condition)
        assert (gain.low > 0) == (gaze == "on what is named")
        assert (
            gain.high > 0 or "lingering" in gaze
        )  # which the shuffle breaks up, so that it errs on the safe side


def test_the_spread_s_interval_holds_another_pre_training_95_times_in_100():
    rng, models = np.random.default_rng(0), pd.DataFrame({"model": range(2000), "selected_by": "cider"})
    *repeats, another = (models.assign(cider=rng.normal(50, 2, 2000), ssd=0.0) for _ in range(6))
    table = spread(repeats)
    assert list(table.table2) == list(repeats[0].cider)
    assert another.cider.between(table.low, table.high).mean() == pytest.approx(0.95, abs=0.015)
