"""Tiny random models and examples."""

import numpy as np
import torch

from pipeline.captioning.batches import Examples
from pipeline.captioning.inputs import region_source
from pipeline.captioning.model import Captioner, Shape
from pipeline.captioning.vocabulary import END, START
from pipeline.settings.learning import Model

KINDS = ["no-gaze", "gaze-agg", "gaze-seq", "gaze-2seq", "gaze-agg+mean", "gaze-seq+mean", "gaze-2seq+mean"]


def toy(kind, words=9, seed=0, compact=True):
    """`compact` is the default architecture; otherwise it is the paper's."""
    rng, count, sequential = np.random.default_rng(seed), 6, "seq" in kind
    encoded = [[START, *rng.integers(END + 1, words, length).tolist(), END] for length in (7, 5, 5, 3, 1, 0)]
    rows = [rng.integers(0, 5, len(caption) - 1 if sequential else 1).tolist() for caption in encoded]
    regions = region_source(rng.normal(size=(count, 36 * 6)), np.arange(count), False)
    examples = Examples(list("abcdef"), encoded, regions, rng.normal(size=(5, 6)), rows, sequential)
    torch.manual_seed(seed)
    settings = Model(hidden=8, embedding=5, attention=4, projection=7 * compact, tie_weights=compact)
    model = Captioner(Shape(kind, words, 6, 6, settings))
    for parameter in model.parameters():
        torch.nn.init.normal_(parameter, std=0.7)
    return model, examples


def batch_of(examples, rows=None, steps=None):
    return examples.batch(
        np.arange(len(examples)) if rows is None else np.array(rows), np.random.default_rng(0), steps
    )
