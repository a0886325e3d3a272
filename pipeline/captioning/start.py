"""The weights that a run starts from."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path

import numpy as np
import pandas as pd
import torch
from torch import Tensor
from torch.nn import functional as F
from torch.nn.utils.rnn import pad_sequence

from pipeline.captioning.batches import BLACK, Examples
from pipeline.captioning.checkpoint import load_tensors, restore
from pipeline.captioning.model import Captioner, CentredLinear, Shape
from pipeline.captioning.prior import PriorShape
from pipeline.captioning.vocabulary import PAD, Vocabulary
from pipeline.metrics.vectors import WordVectors
from pipeline.settings.kinds import Kind
from pipeline.settings.learning import Model

FEATURE_NORM = 4.0
MAX_VIEWS = 4096  # enough to tell each word's mean and spread
RIDGE = 0.03  # the penalty of a regression, relative to the mean variance of its inputs
# These have a row for each word, the last two only if the output layer does not share the embeddings.
BY_WORD = ("embedding.", "output_bias")
BY_OUTPUT = ("output.", "context_output.")


def new_model(
    kind: Kind,
    settings: Model,
    examples: Examples,
    words: Vocabulary,
    vectors: WordVectors,
    seed: int,
    waits_at: Sequence[int],
    detections: bool,
    prior: Mapping[str, np.ndarray] | None = None,
) -> Captioner:
    """`prior` has the vector of each word that the word prior covers."""
    torch.manual_seed(seed)
    rng = np.random.default_rng(0)
    sample = examples.batch(rng.permutation(len(examples))[:256], rng)
    shape = Shape(
        kind, len(words), sample.regions.shape[-1], sample.gaze.shape[-1], settings, waits_at, detections
    )
    model = (
        with_prior(shape, words.find(prior), np.stack(list(prior.values())), examples)
        if prior
        else Captioner(shape)
    )
    for layer in model.project_regions.modules():
        if isinstance(layer, CentredLinear):
            layer.calibrate(sample.regions, FEATURE_NORM)
    if isinstance(model.project_gaze, CentredLinear):
        model.project_gaze.calibrate(sample.gaze, FEATURE_NORM)
    if settings.init_from_vectors:
        known = [number for number, word in enumerate(words.words) if word in vectors.index]
        centred = vectors.units(words.decode(known)) - vectors.units(words.decode(known)).mean(axis=0)
        size = min(settings.embedding, centred.shape[1])
        model.embedding.weight.data[known, :size] = torch.from_numpy(2 * centred[:, :size]).float()
    return model


def with_prior(shape: Shape, words: list[int], vectors: np.ndarray, training: Examples) -> Captioner:
    assert training.pictures is not None
    by_image = pd.Series(training.images).groupby(list(training.images)).indices.values()
    pictures = torch.from_numpy(training.pictures[[rows[0] for rows in by_image]]).float()
    said = [torch.tensor([word for row in rows for word in training.encoded[row]]) for rows in by_image]
    descriptions, views = pad_sequence(said, batch_first=True, padding_value=PAD), None
    if training.views is not None:
        maps = sorted(set(chain.from_iterable(training.gaze_rows)) - {BLACK})
        views = torch.from_numpy(training.views[maps[:: 1 + len(maps) // MAX_VIEWS]]).float()
    prior = PriorShape(words, vectors.shape[1], len(pictures), descriptions.shape[1], views is not None)
    model = Captioner(replace(shape, prior=prior))
    assert model.prior
    model.prior.calibrate(torch.from_numpy(vectors).float(), pictures, descriptions, views)
    return model


def start_from(model: Captioner, words: Vocabulary, pretrained: Path) -> None:
    """Layers that pre-training lacks keep their start."""
    checkpoint, own = restore(*load_tensors(pretrained)), model.state_dict()
    weights = checkpoint.model.state_dict()
    name = "project_regions.0.weight"
    if name in weights:  # stand-ins have no appearance, so its columns start at zero
        weights[name] = F.pad(weights[name], (0, model.shape.region_size - weights[name].shape[1]))

    there = torch.tensor(checkpoint.vocabulary.find(words.words))
    settings = model.shape.settings
    by_word = BY_WORD if settings.tie_weights else BY_WORD + BY_OUTPUT
    for name in own.keys() & weights.keys():
        if name.startswith(by_word):
            start = own[name]
            if name == "output_bias" or (name == "embedding.weight" and settings.init_from_vectors):
                start = _guess_new_words(own["embedding.weight"], there, weights[name])
            weights[name] = start.index_put((there >= 0,), weights[name][there[there >= 0]])
    model.load_state_dict({name: weights.get(name, start) for name, start in own.items()})


def _guess_new_words(vectors: Tensor, there: Tensor, trained: Tensor) -> Tensor:
    """Pre-training has its own vocabulary. Other words get what their vectors predict, by the shared words."""
    vectors = F.pad(vectors, (0, 1), value=1.0)
    inputs, targets = vectors[there >= 0].double(), trained[there[there >= 0]].double()
    gram = inputs.T @ inputs
    penalty = (RIDGE * gram.diagonal().mean() + 1e-9) * torch.eye(len(gram))
    return vectors @ torch.linalg.solve(gram + penalty, inputs.T @ targets).float()
