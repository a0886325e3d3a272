"""What each release stored still opens, and means the same."""

import json
import re
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from pipeline.captioning.batches import Examples
from pipeline.captioning.beam import decode
from pipeline.captioning.checkpoint import load_checkpoint
from pipeline.settings.differences import differences
from pipeline.settings.learning import Decoding
from pipeline.settings.load import flat, load_settings
from tests.helpers import RELEASES, TABLE2, gazecap, planned, sh, snakemake

TOY_CHECKPOINTS = """
import json, sys, numpy as np
from pathlib import Path
from pipeline.captioning.beam import decode
from pipeline.captioning.checkpoint import Checkpoint, save_checkpoint
from pipeline.captioning.vocabulary import Vocabulary
from pipeline.settings.learning import Decoding
from tests.captioning import toy
designs = [{"design": name} for name in getattr(toy, "DESIGNS", ())] or [{"compact": True}, {"compact": False}]
for kind in toy.KINDS:
    for number, design in enumerate(designs):
        model, e = toy.toy(kind, 30, **design)
        path = Path(sys.argv[1], f"{kind}{number}.safetensors")
        save_checkpoint(path, Checkpoint(model, Vocabulary(map(str, range(30))), {}))
        inputs = [e.regions(np.arange(6), None).tolist(), e.gaze.tolist(), e.gaze_rows, e.sequential]
        search = Decoding(max_steps=9)
        path.with_suffix(".json").write_text(json.dumps([*inputs, search.model_dump(), decode(model, e, search)]))
"""


@pytest.mark.parametrize("commit", RELEASES)
def test_checkpoints_give_the_same_captions(released, commit, tmp_path):
    sh(released(commit).root, sys.executable, "-c", TOY_CHECKPOINTS, tmp_path, env=released(commit).env)
    compared = 0
    for path in tmp_path.glob("*.safetensors"):
        regions, gaze, rows, sequential, search, before = json.loads(path.with_suffix(".json").read_text())
        source = np.array(regions)
        examples = Examples(
            list("abcdef"), [[1, 3]] * 6, lambda r, _, s=source: s[r], np.array(gaze), rows, sequential
        )
        for now, then in zip(
            decode(load_checkpoint(path).model, examples, Decoding(**search)), before, strict=True
        ):
            assert now == then or not then  # an empty caption was a fault
            compared += bool(then)
    assert compared > 70


@pytest.mark.parametrize("preset", ["none", "paper"])
@pytest.mark.parametrize("commit", RELEASES)
def test_params_yaml_gives_the_same_values(released, commit, preset):
    release, first = released(commit), commit == RELEASES[0]
    Path("params.yaml").write_text(
        (release.root / "params.yaml").read_text().replace("preset: none", f"preset: {preset}")
    )
    script = "from pipeline.settings.load import load_settings; print(load_settings().model_dump_json())"
    then = flat(json.loads(sh(Path(), sys.executable, "-c", script, env=release.env).splitlines()[-1]))
    settings = load_settings()
    now = flat(settings.model_dump(mode="json"))
    # The preset now has the authors' float32, and never read the scales.
    corrected = {"backbone.precision", "model.gaze_scale", "model.aggregated_scale"}
    now |= {"keep": [], "saliency.sigma_px": settings.sigma_px}
    then["training.gaze_gaps"] = then.get("training.gaze_gaps", "black").replace("auto", "fill")
    assert {name for name, value in then.items() if now[name] != value} == (
        corrected if first and preset == "paper" else set()
    )
    assert bool(differences(settings)) == (preset == "none")
    Path("params.yaml").write_text(re.sub(r"(?m)^version: .*", "", Path("params.yaml").read_text()))
    assert load_settings() == settings
    if commit == RELEASES[2]:
        return
    assert (settings.prior.model, settings.fills_gaps, settings.min_spoken_count) == (None, False, 1)
    later = (now["backbone.masking"] == "features", now["model.context_to_output"], settings.simulates_gaze)
    assert set(later) == {not first and preset == "none"}


def test_what_the_third_release_kept_from_a_preset_is_still_kept(released):
    text = (released(RELEASES[2]).root / "params.yaml").read_text()
    Path("params.yaml").write_text(text.replace("keep: []", "keep: [model.hidden]"))
    model = load_settings(overrides={"preset": "paper"}).model
    assert (model.hidden, model.embedding) == (128, 1024)


@pytest.mark.slow
def test_a_project_of_the_second_release_gives_the_same_table(
    released, random_resnet, tmp_path, capsys, monkeypatch
):
    release, old = released(RELEASES[1]), tmp_path / "old"
    changes = {"models": ["gaze-2seq"], "seeds": [1], "coco.source": "none", "pretraining.regions": "none"}
    changes |= {"backbone.weights": str(random_resnet)}
    script = f"from pathlib import Path; from pipeline.demo.project import make_demo; make_demo(Path('old'), 5, 2, {changes})"
    sh(tmp_path, sys.executable, "-P", "-c", script, env=release.env)
    snakemake(old, TABLE2, "reports/word_gaze.csv", env=release.env)
    before = pd.read_csv(old / TABLE2)

    monkeypatch.chdir(old)
    said = pd.read_parquet("artifacts/models/main/gaze-2seq/seed1/hypotheses.parquet").iloc[-1]
    options = ["--gaze", "reports/word_gaze.csv", "--trial", said.trial]
    assert gazecap(capsys, "caption", f"images/{said.trial[4:]}.png", *options)[1] == said.caption + "\n"
    assert not [rule for rule in planned(snakemake(old, TABLE2, "-n")) if "prior" in rule]
    sh(old, "dvc", "repro")
    trained = before.selected_by != "none"  # the retrieval row was weak, and has been corrected
    pd.testing.assert_frame_equal(pd.read_csv(old / TABLE2)[list(before)][trained], before[trained])
