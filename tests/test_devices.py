"""The GPU paths without a GPU: on fake tensors, which know their device but hold no values, and on stubs."""

from contextlib import ExitStack
from types import SimpleNamespace

import pytest
import torch
from torch._subclasses.fake_tensor import FakeTensorMode

from pipeline.captioning.trainer import make_optimizer, train_step
from pipeline.common import devices, machine
from pipeline.common.errors import GazecapError
from pipeline.settings.learning import Training
from tests.captioning.toy import BASIC, batch_of, toy


@pytest.fixture(autouse=True)
def forget_gpus():
    devices.usable_gpus.cache_clear()
    yield
    devices.usable_gpus.cache_clear()


@pytest.mark.parametrize("kind", BASIC)
@pytest.mark.parametrize("device", ["cuda", "mps"])
def test_a_training_step_stays_on_its_device(kind, device):
    model, examples = toy(kind, design="default")
    batch = batch_of(examples)
    with FakeTensorMode(allow_non_fake_inputs=True):
        for module in model.modules():
            for name, value in module.named_parameters(recurse=False):
                setattr(module, name, torch.nn.Parameter(torch.empty(value.shape, device=device)))
            for name, value in module.named_buffers(recurse=False):
                setattr(module, name, torch.empty(value.shape, dtype=value.dtype, device=device))
        batch = batch.moved(lambda tensor: torch.empty(tensor.shape, dtype=tensor.dtype, device=device))
        model.shape.settings.__dict__["precision"] = "float32"
        loss = train_step(model, make_optimizer(model, Training()), batch, Training())
    assert loss.device.type == device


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
        torch.cuda, "get_device_properties", lambda _: SimpleNamespace(total_memory=12_000 << 20)
    )
    devices.GPU_LOCKS.mkdir(parents=True)
    gpus = devices.usable_gpus()[0]
    with ExitStack() as held:
        assert [devices._reserve(gpus, 2000, held).index for _ in range(6)] == [0, 1] * 3
        assert devices._reserve(gpus, 8000, held) is None
    with ExitStack() as held:
        assert devices._reserve(gpus, 80_000, held).index == 0
