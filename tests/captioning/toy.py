"""Tiny random models and examples."""

from dataclasses import replace

import numpy as np
import torch

from pipeline.captioning.batches import Examples
from pipeline.captioning.inputs import region_source
from pipeline.captioning.model import Captioner, Shape
from pipeline.captioning.start import with_prior
from pipeline.captioning.vocabulary import END, START
from pipeline.settings import kinds
from pipeline.settings.learning import Model

KINDS = list(kinds.KINDS)
BASIC = KINDS[:5]
PRIOR_WORDS, PRIOR_VECTORS = [5, 8, 7], np.random.default_rng(9).normal(size=(3, 4))
# Today's default; that with gaze that waits at function words; format 1's; and the paper's.
DESIGNS = {
    "default": {},
    "waiting": {},
    "scaled": {"keep_mean": False, "context_to_output": False},
    "paper": {"projection": 0, "keep_mean": False, "tie_weights": False, "context_to_output": False},
}


def toy(kind, words=9, seed=0, design="waiting", prior=False):
    rng, count, sequential = np.random.default_rng(seed), 6, kinds.KINDS[kind].sequential
    encoded = [[START, *rng.integers(END + 1, words, length).tolist(), END] for length in (7, 5, 5, 3, 2, 1)]
    rows = [rng.integers(0, 5, len(caption) - 1 if sequential else 1).tolist() for caption in encoded]
    regions = region_source(rng.normal(size=(count, 36 * 6)), np.arange(count), False)
    gaze = (
        rng.dirichlet(np.full(36, 0.1), 5) if kinds.KINDS[kind].gaze == "regions" else rng.normal(size=(5, 6))
    )
    examples = Examples(list("abcdef"), encoded, regions, gaze, rows, sequential)
    torch.manual_seed(seed)
    settings = Model(**{"hidden": 8, "embedding": 5, "attention": 4, "projection": 7} | DESIGNS[design])
    waits_at = list(range(END + 1, words, 2)) if design == "waiting" and sequential else []
    shape = Shape(
        kinds.KINDS[kind], words, 6, gaze.shape[1], settings, waits_at, fixed_scale=design == "scaled"
    )
    if prior:
        views = rng.normal(size=(5, 4)) if shape.kind.gaze else None
        examples = replace(examples, pictures=rng.normal(size=(count, 4)), views=views)
    model = with_prior(shape, PRIOR_WORDS, PRIOR_VECTORS, examples) if prior else Captioner(shape)
    for parameter in model.parameters():
        torch.nn.init.normal_(parameter, std=0.7)
    return model, examples


def batch_of(examples, rows=None, steps=None):
    return examples.batch(
        np.arange(len(examples)) if rows is None else np.array(rows), np.random.default_rng(0), steps
    )
