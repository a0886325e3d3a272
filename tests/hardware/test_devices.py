"""The GPU paths without a GPU: on fake tensors, which know their device but hold no values, and on stubs."""

from contextlib import ExitStack, nullcontext
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from torch._subclasses.fake_tensor import FakeTensorMode

from pipeline.captioning import adam, batches, trainer
from pipeline.captioning.adam import Adam
from pipeline.captioning.beam import decode
from pipeline.captioning.prior import weighted_rows
from pipeline.captioning.surprisal import content_bits
from pipeline.common.errors import GazecapError
from pipeline.hardware import arithmetic, devices, machine, slots
from pipeline.settings.learning import Backbone, Decoding, Training
from pipeline.vision import backbone
from tests.captioning.toy import BASIC, toy
from tests.hardware.pretend_gpu import pretend_gpu


@pytest.fixture(autouse=True)
def forget_gpus():
    devices.usable_gpus.cache_clear()
    yield
    devices.usable_gpus.cache_clear()


@pytest.mark.parametrize("device", ["cuda", "mps"])
def test_the_weights_of_a_fake_gpu_are_updated(device):
    with FakeTensorMode():
        weight = torch.empty(3, device=device)
        weight.grad = torch.empty(3, device=device)
        (optimizer := Adam([weight], 0.1)).step(5)
    assert weight.grad is None and {part.device.type for part in optimizer.state[0]} == {device}


@pytest.mark.parametrize("kind", BASIC)
def test_training_and_decoding_on_a_pretend_gpu_equal_the_cpu_s(kind, monkeypatch):
    monkeypatch.setattr(arithmetic, "has_bfloat16", lambda _: False)
    # Adam's first steps go by a gradient's sign, which rounding can turn.
    monkeypatch.setattr(
        adam, "adam", lambda ws, gs, *_, **__: [w.sub_(0.1 * g) for w, g in zip(ws, gs, strict=True)]
    )
    monkeypatch.setattr(batches, "prefetched", iter)  # another thread would not know the device

    def run(device):
        model, examples = toy(kind, prior=kind != "gaze-seq")
        model.to(device)
        progress = trainer.fit(model, examples, lambda: {"bits": 1.0}, Training(epochs=1, dropout=0), 0)
        return (
            progress.curve[0]["loss"],
            decode(model, examples, Decoding(max_steps=6)),
            content_bits(model, examples, [4])[0],
        )

    expected = run("cpu")
    with pretend_gpu() as device:
        loss, captions, bits = run(device)
    assert (loss, captions, list(bits)) == (
        pytest.approx(expected[0], rel=1e-4),
        expected[1],
        pytest.approx(list(expected[2]), rel=1e-3),
    )


def test_the_backbone_on_a_pretend_gpu_equals_the_cpu_s(random_resnet, monkeypatch):
    monkeypatch.setattr(backbone, "has_bfloat16", lambda _: False)
    settings, pixels = (
        Backbone(architecture="resnet18", weights=str(random_resnet)),
        [np.ones((64, 64, 3), "f4") / 3],
    )
    expected = backbone.Encoder(settings, torch.device("cpu")).grid(pixels)
    network = backbone.load_resnet(settings)
    monkeypatch.setattr(backbone, "load_resnet", lambda _: network)
    with pretend_gpu() as device:
        found = backbone.Encoder(settings, device)._feature_maps(pixels).cpu()
    np.testing.assert_allclose(found.mean((2, 3)), expected.mean(1), rtol=1e-3, atol=1e-4)


def cards(monkeypatch, count, fault=""):
    monkeypatch.setattr(machine, "nvidia_cards", lambda: 1)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: count > 0)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: count)
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: False)

    def ones(*size, device):
        if fault:
            raise RuntimeError(fault)
        return torch.zeros(size)

    monkeypatch.setattr(torch, "ones", ones)


@pytest.mark.parametrize(
    ("count", "fault", "why"),
    [
        (0, "", "there is an NVIDIA card, but"),
        (1, "CUDA error: no kernel image is available\nmore", "no kernel image"),
    ],
)
def test_a_card_that_cannot_compute_costs_one_line(monkeypatch, caplog, count, fault, why):
    cards(monkeypatch, count, fault)
    with devices.claim("auto") as device:
        assert device.type == "cpu"
    (line,) = caplog.messages
    assert why in line and "pytorch.org" in line and "\n" not in line
    with pytest.raises(GazecapError, match=why):
        devices.available("cuda")


def test_small_jobs_share_large_cards_and_a_large_job_waits(monkeypatch):
    cards(monkeypatch, 2)
    monkeypatch.setattr(
        torch.cuda,
        "get_device_properties",
        lambda gpu: SimpleNamespace(total_memory=12_000 << 20, uuid=gpu.index),
    )
    slots.GPU_LOCKS.mkdir(parents=True)
    gpus, free_mb = devices.usable_gpus()[0], [12_000, 12_000]
    monkeypatch.setattr(torch.cuda, "mem_get_info", lambda gpu: (free_mb[gpu.index] << 20, 12_000 << 20))
    with ExitStack() as held:
        assert [slots.reserve(gpus, 2000, held).index for _ in range(6)] == [0, 1] * 3
        assert slots.reserve(gpus, 8000, held) is None
    with ExitStack() as held:
        assert slots.reserve(gpus, 80_000, held).index == 0
    free_mb[:] = 1000, 4000  # another program holds the rest
    with ExitStack() as held:
        assert slots.reserve(gpus, 6000, held).index == 1
    free_mb[1] = 1000
    with ExitStack() as held, pytest.raises(GazecapError, match="Other programs hold"):
        slots.reserve(gpus, 2000, held)


def test_jobs_that_each_see_their_card_as_number_0_do_not_wait_for_each_other(monkeypatch):
    cards(monkeypatch, 1)
    card = SimpleNamespace(total_memory=12_000 << 20, uuid="first")
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "0")
    monkeypatch.setattr(torch.cuda, "get_device_properties", lambda _: card)
    monkeypatch.setattr(torch.cuda, "mem_get_info", lambda _: (card.total_memory, card.total_memory))
    slots.GPU_LOCKS.mkdir(parents=True)
    gpus = devices.usable_gpus()[0]
    with ExitStack() as held:
        assert slots.reserve(gpus, 12_000, held) and not slots.reserve(gpus, 12_000, held)
        card.uuid = "second"
        assert slots.reserve(gpus, 12_000, held)


def test_float32_on_a_card_is_not_tf32(monkeypatch):
    cards(monkeypatch, 1)
    monkeypatch.setattr(slots, "reserve", lambda gpus, *_: gpus[0])
    monkeypatch.setattr(torch.cuda, "device", lambda _: nullcontext())
    monkeypatch.setattr(torch, "use_deterministic_algorithms", lambda *_, **__: None)
    kinds = (torch.backends.cudnn.conv, torch.backends.cudnn.rnn)
    with devices.claim("cuda"):
        chosen = [kind.fp32_precision for kind in kinds]
    for kind in kinds:
        kind.fp32_precision = "tf32"  # PyTorch's default, for the other tests
    assert chosen == ["ieee", "ieee"]


def test_the_word_prior_needs_no_embedding_bag_on_other_gpus(monkeypatch):
    torch.manual_seed(0)
    table, rows, weights = torch.randn(9, 5), torch.randint(9, (4, 3)), torch.randn(4, 3)
    expected = weighted_rows(table, rows, weights)
    monkeypatch.delattr(torch.nn.functional, "embedding_bag")
    with pretend_gpu() as device:
        summed = weighted_rows(table.to(device), rows.to(device), weights.to(device)).cpu()
    torch.testing.assert_close(summed, expected)
