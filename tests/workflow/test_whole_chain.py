"""The `paper` preset from the archives to Table 2, on GENERATED recordings and gaze, against what was planted.

By itself this uses a few images. To use all of DIDEC, make a project with generated_project.py, and name its
folder in GAZECAP_WHOLE_CHAIN.
"""

import os
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from tests.helpers import ENVIRONMENT, TABLE2, sh, snakemake
from tests.workflow.generated_project import SHOWN, generate

pytestmark = pytest.mark.slow
FULL_SIZE = os.environ.get("GAZECAP_WHOLE_CHAIN")
# A log of each stage, in the order of the chain, and a line in it that shows the stage at work.
STAGES = {
    "locate_recordings": "Running", "lexicon": "Running", "align/*": "Running", "windows/*": "Running",
    "word_gaze": "Running", "saliency": "Running", "masked_features": "Encoded", "vectors/*": "Running",
    "coco_regions": "Running", "pretrain": "epoch 1", "train/*": "epoch 1", "score/*": "Running",
}  # fmt: skip


def at_work(folder, stages, since):
    for stage in stages:
        for log in folder.glob(f"logs/{stage}.log"):
            text = log.read_text() if log.exists() and log.stat().st_mtime > since else ""
            if STAGES[stage] in text and "Done in" not in text:
                return stage
    return None


@pytest.fixture(scope="module")
def chain(mirror, tmp_path_factory):
    """The project, after a run that was killed once in each stage."""
    folder = Path(FULL_SIZE) if FULL_SIZE else tmp_path_factory.mktemp("chain")
    if not FULL_SIZE:
        generate(folder, mirror, images_per_split=2, coco_images=100)
    spared = set() if (folder / TABLE2).exists() else set(STAGES)
    while spared:
        since = time.time()
        run = subprocess.Popen(["snakemake", TABLE2], cwd=folder, env=ENVIRONMENT, start_new_session=True)
        while run.poll() is None and not (stage := at_work(folder, spared, since)):
            time.sleep(0.1)
        assert run.poll() is None, f"the run ended before it was killed in {spared}"
        os.killpg(run.pid, signal.SIGKILL)
        run.wait()
        spared.remove(stage)
    snakemake(folder, TABLE2)
    return folder


def aligned_words(chain):
    planted, found = (
        pd.read_parquet(chain / f"{name}/words.parquet") for name in ("planted", "artifacts/aligned")
    )
    return planted.merge(found, on=["trial", "position", "word"], suffixes=("", "_found"))


def test_the_killed_run_ends_whole_and_is_labelled_as_generated(chain):
    assert "0 with a problem" in sh(chain, "gazecap", "verify")
    assert "GENERATED" in (chain / "reports/table2.md").read_text()
    table = pd.read_csv(chain / TABLE2)
    assert table.corpus.str.endswith("(generated)").all()
    assert table.cider.min() > (10 if FULL_SIZE else -1) and table.ssd.dropna().gt(0).all()
    planted = set(pd.read_parquet(chain / "planted/words.parquet").trial)
    kept, dropped = (
        set(pd.read_parquet(chain / f"artifacts/aligned/{n}.parquet").trial) for n in ("trials", "exclusions")
    )
    print(f"{len(kept)} of {len(planted)} trials are kept")
    assert planted <= kept | dropped and len(kept) > 0.99 * len(planted)


def test_the_words_begin_where_they_were_planted(chain):
    words = aligned_words(chain)
    error = (words.start_s_found - words.start_s).abs()
    print(
        f"{len(words)} onsets: median error {error.median():.3f} s, {(error < 0.1).mean():.1%} within 0.1 s"
    )
    assert error.median() < 0.03 and (error < 0.1).mean() > 0.9


def planted_and_found(chain):
    found = pd.read_parquet(chain / "artifacts/aligned/word_gaze.parquet")
    planted = pd.read_parquet(chain / "planted/fixations.parquet")
    planted = planted[(planted.x_px > 0) & planted.trial.isin(found.trial)]
    assert len(planted) == len(found)
    return planted.sort_values(["trial", "start_s"], ignore_index=True), found.sort_values(
        ["trial", "start_s"], ignore_index=True
    )


def test_each_word_has_the_fixations_that_were_planted_before_it(chain):
    planted, found = planted_and_found(chain)
    np.testing.assert_allclose(found[["start_s", "end_s"]], planted[["start_s", "end_s"]], atol=0.005)
    np.testing.assert_allclose(found[["x_px", "y_px"]], planted[["x_px", "y_px"]], atol=1)
    words, agreeing = aligned_words(chain).groupby("trial"), {}
    for column in ("start_s", "start_s_found"):
        onsets = words[column].agg(list).to_dict()
        expected = [
            next((n for n, onset in enumerate(onsets[trial]) if onset > round(start, 6)), -1)
            for trial, start in zip(found.trial, found.start_s, strict=True)
        ]
        agreeing[column] = (found.position.fillna(-1) == expected).mean()
    print(f"{len(found)} fixations: {agreeing['start_s']:.1%} are with their planted word")
    assert agreeing["start_s_found"] == 1 and agreeing["start_s"] > 0.88


def test_each_word_s_map_is_its_planted_fixations_blurred(chain):
    planted, found = planted_and_found(chain)
    names = pd.read_parquet(chain / "artifacts/vision/word_maps.parquet")
    groups = planted.groupby([found.trial, found.position]).indices
    assert len(names) == len(groups)
    chosen = names[names.image.isin(names.image.drop_duplicates().sample(5, random_state=0))]
    maps = pd.read_parquet(
        chain / "artifacts/vision/maps.parquet", filters=[("image", "in", set(chosen.image))]
    )
    cells, worst = dict(zip(maps["map"], maps.cells, strict=True)), 0
    y, x = (np.mgrid[:224, :224] + 0.5) / 224 * SHOWN[::-1, None, None]
    for word in chosen.itertuples():
        exact = sum(
            (f.end_s - f.start_s) * np.exp(-((x - f.x_px) ** 2 + (y - f.y_px) ** 2) / (2 * 44**2))
            for f in planted.iloc[groups[word.trial, word.position]].itertuples()
        )
        stored = np.frombuffer(cells[word.map], np.uint8).reshape(224, 224) / 255
        worst = max(worst, np.abs(stored - exact / exact.max()).max())
    print(f"{len(chosen)} of {len(names)} maps: no cell is off by more than {worst:.3f}")
    assert worst < 0.03


@pytest.mark.skipif(not FULL_SIZE, reason="needs all the images")
def test_a_model_finds_the_planted_link_and_none_in_shuffled_gaze(chain):
    """Shuffled gaze is another speaker's, and its rival is a third speaker's."""
    files = [
        f"artifacts/effect/recorded/effect1/gaze-seq{run}.parquet"
        for run in ("", ".other-speaker", ".third-speaker")
    ]
    snakemake(chain, *files)
    own, other, third = (pd.read_parquet(chain / file).groupby("image").bits.mean() for file in files)
    tests = {"planted": stats.ttest_rel(own, other), "shuffled": stats.ttest_rel(other, third)}
    for name, test in tests.items():
        print(name, f"over {len(own)} images: bits differ by", np.round(test.confidence_interval(), 3))
    assert tests["planted"].statistic < 0 and tests["planted"].pvalue < 0.01 < 0.05 < tests["shuffled"].pvalue
