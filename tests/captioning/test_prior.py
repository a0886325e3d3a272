"""The word prior, against its definition in plain loops."""

import math
from collections import Counter
from dataclasses import replace
from itertools import pairwise, product
from pathlib import Path

import numpy as np
import pytest
import torch

from pipeline.captioning import prior
from pipeline.captioning.batches import BLACK
from pipeline.captioning.beam import decode
from pipeline.captioning.checkpoint import Checkpoint, save_checkpoint
from pipeline.captioning.vocabulary import END, START, Vocabulary
from pipeline.migration.checkpoints import open_checkpoint
from pipeline.settings.learning import Decoding
from tests.captioning.toy import BASIC, PRIOR_VECTORS, PRIOR_WORDS, batch_of, toy


def standard_scores(vectors, training):
    """Each word's cosine less the vector's mean over words, then standardised over the training vectors."""
    ours, theirs = (
        v @ PRIOR_VECTORS.T - (v @ PRIOR_VECTORS.T).mean(1, keepdims=True) for v in (vectors, training)
    )
    return (ours - theirs.mean(axis=0)) / theirs.std(axis=0)


def neighbours_pairs(examples, picture):
    centre = examples.pictures.mean(axis=0)
    units = [(v - centre) / np.linalg.norm(v - centre) for v in (picture, *examples.pictures)]
    likeness = {
        n: units[0] @ unit for n, unit in enumerate(units[1:]) if (examples.pictures[n] != picture).any()
    }
    say = {n: math.exp(prior.SHARPNESS * likeness[n]) for n in sorted(likeness, key=likeness.get)[-3:]}
    counts = Counter()
    for n, weight in say.items():
        for pair in pairwise(examples.encoded[n]):
            counts[pair] += weight / sum(say.values())
    return counts


@pytest.mark.parametrize("held_out", [False, True])
@pytest.mark.parametrize("kind", BASIC)
def test_the_bonus_equals_its_definition(kind, held_out, monkeypatch):
    monkeypatch.setattr(prior, "NEIGHBOURS", 3)
    model, training = toy(kind, prior=True)
    examples = replace(training, pictures=training.pictures + 0.5) if held_out else training
    batch, found = batch_of(examples), {}
    model.prior.weights.register_forward_hook(lambda _, __, weights: found.update(weights=weights.tolist()))
    with_prior, model.prior = model.logits(batch), None
    bonus = (with_prior - model.logits(batch)).detach().numpy()

    fits = standard_scores(examples.pictures, training.pictures)
    seen = sorted({row for rows in training.gaze_rows for row in rows} - {BLACK})
    for (step, row), weights, ours in zip(batch.live.T.tolist(), found["weights"], bonus, strict=True):
        said, expected = examples.encoded[row][: step + 1], np.zeros(9)
        expected[PRIOR_WORDS] = weights[2] * fits[row] + weights[3] * np.maximum(fits[row] - 1, 0)
        expected[PRIOR_WORDS] += weights[0] * np.array([said.count(word) for word in PRIOR_WORDS])
        pairs = neighbours_pairs(training, examples.pictures[row])
        expected += [weights[1] * math.log1p(pairs[said[-1], word] / prior.RARE_PAIR) for word in range(9)]
        number = sum(word not in model.shape.waits_at for word in said[1:]) * model.kind.sequential
        if model.uses_gaze and (looked := examples.gaze_rows[row][number]) != BLACK:
            expected[PRIOR_WORDS] += (
                weights[4] * standard_scores(examples.views, training.views[seen])[looked]
            )
        expected[START] = ours[START]  # which is never predicted
        np.testing.assert_allclose(ours, expected, atol=0.02)


@pytest.mark.parametrize("kind", ["no-gaze", "gaze-agg", "gaze-2seq"])
def test_a_wide_beam_finds_the_caption_that_training_scores_best(kind):
    model, examples = toy(kind, seed=1, prior=True)
    found = decode(model, examples, Decoding(beam=100, max_steps=3, word_bonus=3, block_repeats=False))
    captions = [list(ids) for n in (1, 2) for ids in product(range(END + 1, 9), repeat=n)]
    for row in range(3):

        def score(ids, row=row):
            batch = batch_of(replace(examples, encoded=[[START, *ids, END]] * 6), [row])
            return 3 * len(ids) - model(batch).sum().item()

        assert found[row] == max(captions, key=score)


def test_the_prior_survives_its_checkpoint():
    model, examples = toy("gaze-2seq", prior=True)
    save_checkpoint(path := Path("m.safetensors"), Checkpoint(model, Vocabulary("abcdefghi"), {}))
    batch = batch_of(examples)
    torch.testing.assert_close(open_checkpoint(path).model(batch), model(batch), atol=0, rtol=0)
