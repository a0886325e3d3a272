from dataclasses import replace
from itertools import pairwise, product

import pytest
import torch

from pipeline.captioning.beam import beam_search, decode
from pipeline.captioning.vocabulary import END, START
from pipeline.selftest.plain_decoder import PlainDecoder
from pipeline.settings.learning import Decoding
from tests.captioning.toy import BASIC, DESIGNS, batch_of, toy


def search(**settings):
    return Decoding(**{"word_bonus": 0, "block_repeats": False} | settings)


def repeats(ids):
    return len(set(pairwise(ids))) < len(ids) - 1


@pytest.mark.parametrize(("bonus", "block"), [(0, False), (2.5, False), (2.5, True)])
@pytest.mark.parametrize("kind", ["no-gaze", "gaze-2seq", "gaze-regions"])
def test_a_wide_beam_equals_exhaustive_search(kind, bonus, block):
    model, examples = toy(kind, words=6, seed=1)
    reference = PlainDecoder(model)
    found = decode(model, examples, search(beam=100, max_steps=5, word_bonus=bonus, block_repeats=block))
    captions = [
        list(ids) for n in range(1, 5) for ids in product((4, 5), repeat=n) if not (block and repeats(ids))
    ]
    for row in range(3):

        def score(ids, row=row):
            batch = batch_of(replace(examples, encoded=[[START, *ids, END]] * 6), [row])
            return bonus * len(ids) - reference(batch).sum().item()

        assert found[row] == max(captions, key=score)


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("kind", BASIC)
def test_a_batch_equals_one_caption_at_a_time(kind, seed):
    model, examples = toy(kind, words=30, seed=seed, design=list(DESIGNS)[seed % 4])
    batch, reference = batch_of(examples, steps=8), PlainDecoder(model)
    expected = [reference.beam_search(batch, row, 3, 8) for row in range(len(examples))]
    assert beam_search(model, batch, search(beam=3, max_steps=8)) == expected
    assert beam_search(model, batch_of(examples, [4, 0, 2], 8), search(beam=3, max_steps=8)) == [
        expected[n] for n in (4, 0, 2)
    ]


def test_a_model_that_never_ends_gives_its_best_open_caption():
    model, examples = toy("gaze-seq")
    with torch.no_grad():
        model.output_bias[END] = -torch.inf
    batch = batch_of(examples, steps=6)
    found = beam_search(model, batch, search(beam=3, max_steps=6))
    assert found == [PlainDecoder(model).beam_search(batch, row, 3, 6) for row in range(6)]
    assert {len(ids) for ids in found} == {6}


@pytest.mark.parametrize("beam", [1, 2, 5])
def test_a_model_that_would_rather_be_silent_says_a_word(beam):
    model, examples = toy("gaze-seq")
    with torch.no_grad():
        model.output_bias[END] = 100
    assert {len(ids) for ids in decode(model, examples, search(beam=beam))} == {1}
