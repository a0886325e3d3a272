"""The demo is the pipeline's positive control."""

import re

import numpy as np
import pandas as pd
import pytest

from pipeline.demo.corpus import PLANTED_SPAN_S
from tests.helpers import TABLE2, configure, gazecap, sh, snakemake

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("demo")]


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo")
    assert re.search(r"\| gaze-2seq +\| ssd +\|", sh(folder, "gazecap", "demo", "--small"))
    return folder / "gazecap-demo"


def test_the_readme_s_demo_gives_back_the_planted_onsets_fixations_and_span(demo):
    words, planted = (
        pd.read_parquet(demo / "artifacts/aligned/words.parquet"),
        pd.read_csv(demo / "planted/words.csv"),
    )
    both = words.merge(planted, on=["trial", "position", "word"])
    assert len(both) == len(planted) and ((both.start_s_x - both.start_s_y).abs() <= 0.1).mean() > 0.9
    gaze = pd.read_parquet(demo / "artifacts/aligned/word_gaze.parquet")
    looks = pd.read_csv(demo / "planted/fixations.csv").sort_values(["trial", "start_s"])
    np.testing.assert_allclose(gaze[["start_s", "end_s"]], looks[["start_s", "end_s"]], atol=1e-6)
    np.testing.assert_allclose(gaze[["x_px", "y_px"]], looks[["x_px", "y_px"]], atol=1)
    assert pd.read_csv(demo / "reports/eye_voice.csv").median_s[0] == pytest.approx(PLANTED_SPAN_S, abs=0.06)


def test_in_the_readme_s_demo_sequential_gaze_wins_by_far_more_than_the_seeds_differ(demo):
    table = pd.read_csv(demo / TABLE2)
    assert ",".join(table).startswith(
        "model,selected_by,ssd,ssd_std,cider,cider_std,bleu4,bleu4_std,seeds,corpus,gaze"
    )
    assert set(table.corpus) == {"demo (generated)"}
    rows = table.query("selected_by == 'ssd'").set_index("model")
    for model in ("gaze-seq", "gaze-2seq", "gaze-regions"):
        assert rows.ssd["no-gaze"] - rows.ssd[model] > max(0.25, 3 * rows.ssd_std[["no-gaze", model]].mean())


def test_caption_follows_the_gaze_as_it_did_in_the_workflow(demo, capsys, monkeypatch):
    monkeypatch.chdir(demo)
    snakemake(demo, "reports/word_gaze.csv")
    said = pd.read_parquet("artifacts/models/main/gaze-2seq/seed1/hypotheses.parquet").query(
        "selected_by == 'cider'"
    )
    for trial in said[:2].itertuples():
        image = f"images/{trial.trial[4:]}.png"
        assert (
            gazecap(capsys, "caption", image, "--gaze", "reports/word_gaze.csv", "--trial", trial.trial)[1]
            == trial.caption + "\n"
        )
    for options in ([], ["--gaze", f"gaze/{trial.trial} Samples.txt"]):
        assert gazecap(capsys, "caption", image, *options)[1].startswith("ik zie een ")


def test_every_report_builds_and_the_controls_lose_the_gain(demo):
    snakemake(demo)
    assert "GENERATED" in (demo / "reports/index.html").read_text()
    scores = (
        pd.read_csv(demo / "reports/controls.csv")
        .query("metric == 'ssd' and against == 'no-gaze'")
        .set_index("model")
    )
    gain = -scores.difference
    assert max(gain["gaze-seq.other-speaker"], gain["gaze-seq.timing-only"]) < gain["gaze-seq"] / 3


def test_cross_validation_tests_every_image_once_and_a_sweep_ranks(demo):
    configure(
        demo,
        {"folds": 3, "models": ["gaze-seq"], "seeds": [1], "training.epochs": 2, "pretraining.epochs": 2},
    )
    configure(
        demo,
        {"sweep.seeds": [1], "sweep.grid": {"training.learning_rate": [1e-9, 0.01]}, "training.epochs": 6},
    )
    snakemake(demo, TABLE2, "sweep")
    scores = pd.concat(map(pd.read_parquet, demo.glob("artifacts/models/[123]/scores.parquet")))
    tested = scores.query("model == 'gaze-seq' and selected_by == 'ssd'")
    assert (
        len(tested) == tested.trial.nunique() == 100 and (tested.groupby("image").fold.nunique() == 1).all()
    )
    assert len({path.read_bytes() for path in demo.glob("artifacts/text/[123]/vocabulary.parquet")}) == 3
    sweep = pd.read_csv(demo / "reports/sweep.csv")
    assert list(sweep["training.learning_rate"]) == [0.01, 1e-9] and sweep.val_cider.is_monotonic_decreasing
