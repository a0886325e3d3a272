"""The products that are split between two libraries, against the same in float64."""

import numpy as np
import pytest
import torch
from torch.nn import functional as F

from pipeline.captioning import products
from tests.captioning.toy import BASIC, batch_of, toy


@pytest.mark.parametrize("seed", range(12))
def test_a_linear_layer_and_its_gradients_are_as_exact_as_float32(seed, monkeypatch):
    monkeypatch.setattr(products, "onednn_is_faster", lambda: True)
    rows = [1, 15, 16, 17, 127, 128, 129, 256, 300, 517, 40, 3][seed]
    size, width = (2048, 1024) if seed > 9 else np.random.default_rng(seed).integers(350, 500, 2).tolist()
    torch.manual_seed(seed)
    shape = (rows, size) if seed % 2 else (1, rows, size)
    ours = [torch.randn(part, requires_grad=True) for part in (shape, (width, size), (width,))]
    exact = [part.detach().double().requires_grad_() for part in ours]
    found, expected = products.linear(*ours), F.linear(*exact)
    gradient = torch.randn_like(found)
    found.backward(gradient)
    expected.backward(gradient.double())
    for one, other in [(found, expected), *((a.grad, b.grad) for a, b in zip(ours, exact, strict=True))]:
        assert (one - other).norm() / other.norm() < 2e-6  # bfloat16 would be off by 2e-3


@pytest.mark.parametrize("kind", BASIC)
def test_a_model_s_gradients_do_not_depend_on_the_split(kind, monkeypatch):
    monkeypatch.setattr(products, "SMALL_BLOCK", 4)
    monkeypatch.setattr(products, "LEAST_WORK", 1)

    def gradients(is_split):
        monkeypatch.setattr(products, "onednn_is_faster", lambda: is_split)
        model, examples = toy(kind, prior=True)
        model(batch_of(examples)).sum().backward()
        return {name: part.grad for name, part in model.named_parameters() if part.grad is not None}

    torch.testing.assert_close(gradients(True), gradients(False), atol=1e-3, rtol=1e-3)
