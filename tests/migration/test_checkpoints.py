"""Each release's checkpoints still open, and describe as they did."""

import json
import sys

import numpy as np
import pytest

from pipeline.captioning.batches import Examples
from pipeline.captioning.beam import decode
from pipeline.migration.checkpoints import open_checkpoint
from pipeline.settings.learning import Decoding
from tests.helpers import RELEASES, sh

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
            decode(open_checkpoint(path).model, examples, Decoding(**search)), before, strict=True
        ):
            assert now == then or not then  # an empty caption was a fault
            compared += bool(then)
    assert compared > 70
