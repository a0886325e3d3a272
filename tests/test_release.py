"""What the release of format 1 stored still opens, and means the same."""

import json
import sys
from pathlib import Path

import numpy as np
import pytest
import yaml

from pipeline.captioning.batches import Examples
from pipeline.captioning.beam import decode
from pipeline.captioning.checkpoint import load_checkpoint
from pipeline.settings.differences import differences
from pipeline.settings.learning import Decoding
from pipeline.settings.load import flat, load_settings
from tests.helpers import sh

TOY_CHECKPOINTS = """
import json, sys, numpy as np
from pathlib import Path
from pipeline.captioning.beam import decode
from pipeline.captioning.checkpoint import Checkpoint, save_checkpoint
from pipeline.captioning.vocabulary import Vocabulary
from pipeline.settings.learning import Decoding
from tests.captioning.toy import KINDS, toy
for kind in KINDS:
    for compact in (True, False):
        model, e = toy(kind, 30, compact=compact)
        path = Path(sys.argv[1], f"{kind}{compact}.safetensors")
        save_checkpoint(path, Checkpoint(model, Vocabulary(map(str, range(30))), {}))
        inputs = [e.regions(np.arange(6), None).tolist(), e.gaze.tolist(), e.gaze_rows, e.sequential]
        path.with_suffix(".json").write_text(json.dumps([*inputs, decode(model, e, Decoding(max_steps=9))]))
"""


def test_checkpoints_give_the_same_captions(release, tmp_path):
    sh(release.root, sys.executable, "-c", TOY_CHECKPOINTS, tmp_path, env=release.env)
    compared = 0
    for path in tmp_path.glob("*.safetensors"):
        regions, gaze, rows, sequential, before = json.loads(path.with_suffix(".json").read_text())
        source = np.array(regions)
        examples = Examples(
            list("abcdef"), [[1, 3]] * 6, lambda r, _, s=source: s[r], np.array(gaze), rows, sequential
        )
        for now, then in zip(
            decode(load_checkpoint(path).model, examples, Decoding(max_steps=9)), before, strict=True
        ):
            assert now == then or not then  # an empty caption was a fault
            compared += bool(then)
    assert compared > 70


@pytest.mark.parametrize("preset", ["none", "paper"])
def test_params_yaml_gives_the_same_values(release, preset):
    Path("params.yaml").write_text(
        (release.root / "params.yaml").read_text().replace("preset: none", f"preset: {preset}")
    )
    script = "from pipeline.settings.load import load_settings; print(load_settings().model_dump_json())"
    then = flat(yaml.safe_load(sh(Path(), sys.executable, "-c", script, env=release.env)))
    now = flat(load_settings().model_dump(mode="json"))
    # The preset now has the authors' float32, and never read the scales.
    corrected = (
        {"backbone.precision", "model.gaze_scale", "model.aggregated_scale"} if preset == "paper" else set()
    )
    assert {name for name, value in then.items() if now[name] != value} == corrected
    assert (now["backbone.masking"], now["model.context_to_output"], now["pretraining.simulated_gaze"]) == (
        "pixels",
        False,
        False,
    )
    assert bool(differences(load_settings())) == (preset == "none")
