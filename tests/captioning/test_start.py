from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch

from pipeline.captioning.checkpoint import Checkpoint, save_checkpoint
from pipeline.captioning.model import Captioner
from pipeline.captioning.start import project_like_regions, start_from
from pipeline.captioning.vocabulary import SPECIALS, Vocabulary
from tests.captioning.toy import KINDS, batch_of, toy

BEFORE, AFTER = (Vocabulary([*SPECIALS, *words]) for words in ("abcde", "xedcbay"))
PATH = Path("pretrained.safetensors")


def pair(kind, tied):
    """A pre-trained model, and a fresh one with other words in another order."""
    models = []
    for name, words, seed in (("gaze-regions", BEFORE, 1), (kind, AFTER, 2)):
        shape = toy(name, len(words), design="default")[0].shape
        torch.manual_seed(seed)
        models.append(
            Captioner(
                replace(
                    shape, settings=shape.settings.model_copy(update={"tie_weights": tied, "keep_mean": tied})
                )
            )
        )
    for parameter in models[0].parameters():
        torch.nn.init.normal_(parameter)
    save_checkpoint(PATH, Checkpoint(models[0], BEFORE, {}))
    assert start_from(models[1], AFTER, PATH)
    return models


@pytest.mark.parametrize("tied", [True, False])
@pytest.mark.parametrize("kind", KINDS)
def test_every_pretrained_weight_arrives(kind, tied):
    pretrained, model = pair(kind, tied)
    arrived, shared = model.state_dict(), AFTER.find(BEFORE.words)
    for name, weights in pretrained.state_dict().items():
        if (
            name.startswith("context_" if not model.shape.keeps_mean else "beside_")
            and not model.beside_gates
        ):
            continue  # the context that this model does not have
        found = arrived[name if model.beside_gates else name.replace("beside_", "context_")]
        torch.testing.assert_close(found if found.shape == weights.shape else found[shared], weights)


def test_no_gaze_starts_as_the_pretrained_model_without_gaze():
    pretrained, model = pair("no-gaze", True)
    examples = toy("gaze-regions")[1]
    examples = replace(examples, gaze=0 * examples.gaze)
    renumbered = [AFTER.find(BEFORE.decode(ids)) for ids in examples.encoded]
    found = model.logits(batch_of(replace(examples, encoded=renumbered)))[:, AFTER.find(BEFORE.words)]
    torch.testing.assert_close(found, pretrained.logits(batch_of(examples)), atol=1e-3, rtol=1e-3)


def test_masked_images_that_tell_the_weights_give_the_context_of_the_weighted_regions(monkeypatch):
    monkeypatch.setattr("pipeline.captioning.start.GAZE_RIDGE", 0.001)
    (by_regions, weights), (model, masked) = toy("gaze-regions"), toy("gaze-seq")
    same_image = np.random.default_rng(0).normal(size=(1, 36, 6))
    weights = replace(weights, regions=lambda rows, _: same_image.repeat(len(rows), 0))
    masked = replace(weights, gaze=masked.gaze)
    model.project_regions = by_regions.project_regions
    project_like_regions(model, masked, weights)
    batch = batch_of(masked)
    ours, theirs = model.see(batch)[2][..., 7:], by_regions.see(batch_of(weights))[2][..., 7:]
    assert torch.cosine_similarity(ours, theirs, dim=2)[batch.looked[batch.gaze_rows]].min() > 0.95
