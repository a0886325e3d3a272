"""The measure `bits`: how much a speaker's content words surprise a model that has heard the words before them."""

import math
from collections.abc import Sequence

import numpy as np
import torch
from torch.nn import functional as F
from torch.nn.utils import parametrize

from pipeline.captioning.batches import Examples, on_device
from pipeline.captioning.model import Captioner
from pipeline.captioning.vocabulary import END
from pipeline.hardware.devices import mixed_precision

CAPTIONS_AT_ONCE = 64


@torch.no_grad()
@parametrize.cached()
def content_bits(
    model: Captioner, examples: Examples, function_words: Sequence[int]
) -> tuple[np.ndarray, np.ndarray]:
    """For each example, the summed surprisal of its content words, and how many they are.

    The probabilities are renormalised over content words, so knowing when one is due earns nothing. A word
    outside the vocabulary is not scored.
    """
    device, rng = model.embedding.weight.device, np.random.default_rng(0)
    content = torch.arange(model.shape.words, device=device) > END
    content[list(function_words)] = False
    order = np.argsort([-len(caption) for caption in examples.encoded], kind="stable")
    groups = [order[start : start + CAPTIONS_AT_ONCE] for start in range(0, len(order), CAPTIONS_AT_ONCE)]
    bits, counts = np.zeros(len(examples)), np.zeros(len(examples), int)
    for rows, batch in zip(groups, on_device((examples.batch(g, rng) for g in groups), device), strict=True):
        with mixed_precision(device, model.shape.settings.precision):
            logits = model.logits(batch)
        scored = content[batch.targets]
        logits = logits[scored].float().masked_fill_(~content, -torch.inf)
        nats = F.cross_entropy(logits, batch.targets[scored], reduction="none")
        owners = rows[batch.live[1][scored].cpu().numpy()]
        np.add.at(bits, owners, nats.cpu().numpy() / math.log(2))
        np.add.at(counts, owners, 1)
    return bits, counts
