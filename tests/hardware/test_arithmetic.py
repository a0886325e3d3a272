"""Which library and number format each kind of processor gets, and the threads of frozen networks."""

import time
from contextlib import contextmanager
from pathlib import Path

import pytest
import torch

from pipeline.hardware import arithmetic, machine
from pipeline.hardware.threads import each_batch, loaded_once
from tests.helpers import read_json

CPU = torch.device("cpu")


@pytest.fixture
def pretend(monkeypatch):
    def processor(is_amd, flags, capability):
        monkeypatch.setattr(machine, "is_amd", lambda: is_amd)
        monkeypatch.setattr(machine, "processor_flags", lambda: flags)
        monkeypatch.setattr(torch.backends.cpu, "get_cpu_capability", lambda: capability)
        arithmetic.onednn_is_faster.cache_clear()

    yield processor
    arithmetic.onednn_is_faster.cache_clear()


@pytest.mark.parametrize(
    ("processor", "bfloat16"),
    [
        ((True, ["avx2"], "AVX2"), False),
        ((True, ["avx512_bf16"], "AVX2"), False),
        ((False, ["avx512f"], "AVX512"), False),
        ((False, ["avx512_bf16", "amx_bf16"], "AVX512"), True),
        ((False, [], "DEFAULT"), False),
    ],
)
def test_other_processors_keep_their_usual_products(pretend, processor, bfloat16):
    pretend(*processor)
    with arithmetic.fast_products():
        assert torch.backends.mkldnn.matmul.fp32_precision != "bf16"
    assert arithmetic.has_bfloat16(CPU) == bfloat16 and "oneDNN" not in arithmetic.device_name(CPU)


@pytest.mark.parametrize("rounds", [False, True])
def test_onednn_is_not_used_if_it_would_round(pretend, monkeypatch, rounds):
    @contextmanager
    def onednn():
        with monkeypatch.context() as patch:
            if rounds:
                patch.setattr(torch.Tensor, "__matmul__", lambda a, b: a.bfloat16().float().mm(b))
            yield

    pretend(True, ["avx512_bf16"], "AVX512")
    monkeypatch.setattr(arithmetic, "_through_onednn", onednn)
    assert arithmetic.onednn_is_faster() != rounds


def test_batches_come_back_in_order_from_one_thread_each_and_the_network_is_loaded_once():
    class Network:
        loads = 0

        @loaded_once
        def weights(self):
            self.loads += 1
            time.sleep(0.05)
            return 10

    network, taken, before = Network(), [], torch.get_num_threads()
    switch = torch.backends.mkldnn.matmul.fp32_precision

    def work(batch):
        time.sleep(0.01 * (batch % 3))
        return batch * network.weights, torch.get_num_threads()

    torch.set_num_threads(3)
    results = each_batch(work, (taken.append(n) or n for n in range(30)), CPU)
    first, read_ahead = next(results), len(taken)
    assert [first, *results] == [(10 * n, 1) for n in range(30)]
    after = torch.get_num_threads()
    torch.set_num_threads(before)
    assert (network.loads, after, read_ahead) == (1, 3, 7)
    assert torch.backends.mkldnn.matmul.fp32_precision == switch


def test_each_record_says_which_arithmetic_was_used(project):
    name = arithmetic.device_name(CPU)
    by_rule = {record["rule"]: record for record in map(read_json, Path(project).rglob("_provenance/*.json"))}
    assert (
        by_rule["train"]["arithmetic"] == [f"float32 on {name}"] and by_rule["word_gaze"]["arithmetic"] == []
    )
    assert by_rule["regions"]["arithmetic"] == [f"{by_rule['regions']['weights']['precision']} on {name}"]
    assert by_rule["table2"]["made_from"]["arithmetic"]["train"] == [f"float32 on {name}"]
