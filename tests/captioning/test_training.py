from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch

from pipeline.captioning.batches import prefetched
from pipeline.captioning.beam import decode
from pipeline.captioning.checkpoint import Checkpoint, save_checkpoint
from pipeline.captioning.retrieval import retrieve
from pipeline.captioning.standins import StandIns, balanced
from pipeline.captioning.trainer import fit
from pipeline.captioning.vocabulary import Vocabulary
from pipeline.common.errors import GazecapError
from pipeline.hardware.arithmetic import mixed_precision
from pipeline.hardware.devices import available
from pipeline.migration.checkpoints import open_checkpoint
from pipeline.settings.learning import Decoding, Fitting
from tests.captioning.toy import toy

SETTINGS = Fitting(epochs=5, patience=5, batch_size=4, attention_dropout=0.3)
SCORES = [{"ssd": s, "cider": c} for s, c in ((5, 1), (3, 2), (4, 9), (4, 2), (6, 1))]


def train(scores, settings=SETTINGS, resume=None):
    model, examples = toy("gaze-2seq", prior=True)
    return fit(model, examples, iter(scores).__next__, settings, 1, resume)


def assert_same(a, b):
    assert a.curve == b.curve
    torch.testing.assert_close(a.best, b.best, atol=0, rtol=0)


def test_each_metric_keeps_its_own_epoch_and_patience_stops_the_run():
    progress = train(SCORES)
    assert (progress.best_epoch("ssd"), progress.best_epoch("cider")) == (2, 3)
    assert not torch.equal(*(weights["embedding.weight"] for weights in progress.best.values()))
    assert len(train(SCORES, SETTINGS.model_copy(update={"patience": 1})).curve) == 4


@pytest.mark.parametrize("damage", [None, "cut", "flipped"])
def test_a_resumed_run_equals_an_undisturbed_one(damage):
    with pytest.raises(StopIteration):
        train(SCORES[:2], resume=(path := Path("resume.safetensors")))
    content = path.read_bytes()
    path.write_bytes(
        {
            None: content,
            "cut": content[:-9],
            "flipped": content[:-9] + bytes([content[-9] ^ 1]) + content[-8:],
        }[damage]
    )
    assert_same(train(SCORES if damage else SCORES[2:], resume=path), train(SCORES))


def test_a_diverging_loss_is_an_error():
    with pytest.raises(GazecapError, match=r"diverged in epoch 1.*learning_rate"):
        train(SCORES, SETTINGS.model_copy(update={"learning_rate": 1e4}))


@pytest.mark.parametrize("device", ["cpu", "gpu"])
def test_a_model_learns_its_captions_and_survives_its_checkpoint(device):
    if device == "gpu" and available("auto") == "cpu":
        pytest.skip("needs CUDA or MPS")
    model, examples = toy("gaze-2seq", design="paper")
    settings = Fitting(epochs=150, patience=150, learning_rate=0.05, dropout=0)
    fit(
        model.to(available("auto") if device == "gpu" else "cpu"), examples, lambda: {"cider": 0}, settings, 1
    )
    search, expected = (
        Decoding(word_bonus=0, block_repeats=False),
        [caption[1:-1] for caption in examples.encoded],
    )
    assert decode(model, examples, search) == expected
    save_checkpoint(Path("m.safetensors"), Checkpoint(model, Vocabulary("abcdefghi"), {"seed": 1}))
    loaded = open_checkpoint(Path("m.safetensors"))
    assert (decode(loaded.model, examples, search), loaded.vocabulary.words[-1], loaded.settings) == (
        expected,
        "i",
        {"seed": 1},
    )


def test_uniform_shuffling_mixes_lengths_and_float32_turns_mixed_precision_off(monkeypatch):
    examples = replace(toy("no-gaze")[1], encoded=[[1, *[4] * n, 3] for n in (1, 1, 1, 40, 40, 40)])

    def mixed(uniform):
        epochs = (examples.epoch(3, np.random.default_rng(seed), uniform) for seed in range(100))
        return np.mean([len(set(next(batches).live_counts)) > 1 for batches in epochs])

    assert (mixed(False), mixed(True)) == (0, pytest.approx(0.9, abs=0.1))  # 18 of the 20 ways to deal them
    monkeypatch.setattr(torch.cuda, "get_device_name", lambda _: "a card")
    assert isinstance(mixed_precision(torch.device("cuda"), "float32"), nullcontext)


def test_prefetching_keeps_the_order():
    assert list(prefetched(iter("abc"))) == list("abc")


def test_stand_ins_come_from_the_other_captions_only():
    source = StandIns(["i", "i"], [["een", "hond"], ["twee", "katten"]], "nl")
    draws = np.concatenate([source(np.array([0]), np.random.default_rng(seed)) for seed in range(20)])
    cat = 17
    assert (draws[:, :2, :91].argmax(axis=2) == cat).all()  # a plural gives at least two, and they come first


def test_balancing_thins_out_only_the_common_class():
    captions = pd.DataFrame(
        [(f"{word}{n}", [word]) for word, count in (("pizza", 9), ("boot", 2)) for n in range(count)] * 2,
        columns=["image", "words"],
    )
    assert sorted(image[:4] for image in balanced(captions, 3, "nl")) == ["boot"] * 2 + ["pizz"] * 3


def test_retrieval_takes_the_consensus_of_the_nearest_image():
    said = {
        "dogs": ["a brown dog", "a brown dog runs", "brown dog", "hm"],
        "cats": ["two cats", "two cats", "oh"],
    }
    training = pd.DataFrame(
        [(image, text.split()) for image in said for text in said[image]], columns=["image", "words"]
    )
    features = {"dogs": [1, 0], "cats": [0, 5], "x": [3, 1], "y": [1, 2]}
    assert retrieve(training, ["x", "y"], features, 1) == {"x": ["a", "brown", "dog"], "y": ["two", "cats"]}


def test_the_gpu_s_mixed_precision_runs_here_on_the_cpu(monkeypatch):
    for module in ("trainer", "beam"):
        monkeypatch.setattr(f"pipeline.captioning.{module}.mixed_precision", lambda *_: torch.autocast("cpu"))
    losses = [row["loss"] for row in train(SCORES).curve]
    assert len(decode(*toy("gaze-2seq", prior=True), Decoding())) == 6
    monkeypatch.undo()
    assert losses == pytest.approx([row["loss"] for row in train(SCORES).curve], rel=0.1)


def test_our_use_of_adam_equals_pytorch_s_class():
    from pipeline.captioning.adam import Adam

    torch.manual_seed(0)
    start, gradients = torch.randn(2, 5), 3 * torch.randn(6, 5)
    ours, theirs = ([row.clone().requires_grad_() for row in start] for _ in range(2))
    optimizer, reference = Adam(ours, 0.1), torch.optim.Adam(theirs, 0.1, fused=True)
    for gradient in gradients:  # the second weight never gets one
        ours[0].grad, theirs[0].grad = gradient.clone(), gradient.clone()
        optimizer.step(5)
        torch.nn.utils.clip_grad_norm_(theirs, 5)
        reference.step()
    torch.testing.assert_close(ours, theirs, atol=0, rtol=0)
