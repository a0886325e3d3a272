from dataclasses import replace
from pathlib import Path

import pytest
import torch

from pipeline.captioning.checkpoint import Checkpoint, save_checkpoint
from pipeline.captioning.model import Captioner
from pipeline.captioning.start import start_from
from pipeline.captioning.vocabulary import SPECIALS, Vocabulary
from tests.captioning.toy import KINDS, batch_of, toy

BEFORE, AFTER = (Vocabulary([*SPECIALS, *words]) for words in ("abcde", "xedcbay"))
PATH = Path("pretrained.safetensors")


def pair(kind, tied):
    """A pre-trained model, and a fresh one with other words in another order."""
    models = []
    for name, words, seed in (("no-gaze", BEFORE, 1), (kind, AFTER, 2)):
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
    start_from(models[1], AFTER, PATH)
    return models


@pytest.mark.parametrize("tied", [True, False])
@pytest.mark.parametrize("kind", KINDS)
def test_every_pretrained_weight_arrives(kind, tied):
    pretrained, model = pair(kind, tied)
    arrived, shared = model.state_dict(), AFTER.find(BEFORE.words)
    for name, weights in pretrained.state_dict().items():
        found = arrived[name]
        torch.testing.assert_close(found if found.shape == weights.shape else found[shared], weights)


def test_no_gaze_starts_as_the_pretrained_model():
    pretrained, model = pair("no-gaze", True)
    examples = toy("no-gaze")[1]
    renumbered = [AFTER.find(BEFORE.decode(ids)) for ids in examples.encoded]
    found = model.logits(batch_of(replace(examples, encoded=renumbered)))[:, AFTER.find(BEFORE.words)]
    torch.testing.assert_close(found, pretrained.logits(batch_of(examples)), atol=1e-3, rtol=1e-3)
