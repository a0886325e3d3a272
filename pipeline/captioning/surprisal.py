"""The measure `bits`: how much a speaker's content words surprise a model that has heard the words before them."""

import math
from collections.abc import Sequence

import numpy as np
import torch
from torch.nn import functional as F
from torch.nn.utils import parametrize

from pipeline.captioning.batches import Examples, in_groups, on_device
from pipeline.captioning.model import Captioner
from pipeline.captioning.vocabulary import END
from pipeline.hardware.arithmetic import mixed_precision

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
    is_content = torch.arange(model.shape.words, device=model.device) > END
    is_content[list(function_words)] = False
    longest_first = np.argsort([-len(caption) for caption in examples.encoded], kind="stable")
    groups = in_groups(longest_first, CAPTIONS_AT_ONCE)
    rng = np.random.default_rng(0)
    batches = on_device((examples.batch(rows, rng) for rows in groups), model.device)

    bits = np.zeros(len(examples))
    counts = np.zeros(len(examples), int)
    for rows, batch in zip(groups, batches, strict=True):
        with mixed_precision(model.device, model.shape.settings.precision):
            logits = model.logits(batch)
        is_scored = is_content[batch.targets]
        content_logits = logits[is_scored].float().masked_fill_(~is_content, -torch.inf)
        nats = F.cross_entropy(content_logits, batch.targets[is_scored], reduction="none")
        _, caption_of_word = batch.live
        example_of_word = rows[caption_of_word[is_scored].cpu().numpy()]
        np.add.at(bits, example_of_word, nats.cpu().numpy() / math.log(2))
        np.add.at(counts, example_of_word, 1)
    return bits, counts
