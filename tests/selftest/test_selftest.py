"""`gazecap selftest` passes on a sound device, and notices faults that are planted in one."""

import os
import re
import subprocess
import sys
import time
from pathlib import Path

import pytest
import torch

from pipeline.captioning import adam, batches, recurrence
from pipeline.captioning.model import Captioner
from pipeline.commands.cli import main
from pipeline.hardware import arithmetic
from pipeline.hardware.devices import available
from pipeline.selftest import checks, report
from pipeline.selftest.checks import CPU, Effort
from pipeline.selftest.generated import PAPER, SMALL
from pipeline.selftest.hours import Speeds, preset_hours
from pipeline.selftest.turns import Work, in_turns
from pipeline.vision import backbone
from tests.hardware.pretend_gpu import pretend_gpu
from tests.helpers import ENVIRONMENT, sh

ONCE = Effort(rounds=1, enough_s=0)


def test_the_command_needs_no_project_and_no_download_and_leaves_nothing():
    offline = {"HF_HUB_OFFLINE": "1", "HF_HOME": "none", "TORCH_HOME": "none"}
    command = [sys.executable, "-m", "pipeline.commands.cli", "selftest", "--small", "--device", "cpu"]
    output = sh(Path(), *command, env=offline)
    assert re.findall(r"(?m)^ok +(.*)", output) == ["masked features", "training step", "beam search"]
    assert output.count("times as fast") == output.count("peak memory") == 3
    assert "GENERATED" in output and "Hours" not in output and not list(Path().iterdir())
    assert output.endswith("All 3 checks passed on the CPU. No GPU was tried.\n")


def test_a_missing_gpu_is_told_with_the_versions(capsys):
    missing = "mps" if available("auto") == "cuda" else "cuda"
    assert main(["selftest", "--device", missing]) == 2
    output, errors = capsys.readouterr()
    assert torch.__version__ in output and f"device is {missing}, but" in errors


def test_a_check_s_process_ends_when_the_self_test_is_killed():
    script = "from pipeline.selftest.isolation import *; in_fresh_process(exec, 'print(flush=True); import time; time.sleep(600)')"
    parent = subprocess.Popen([sys.executable, "-c", script], env=ENVIRONMENT, stdout=subprocess.PIPE)
    parent.stdout.readline()
    parent.kill()
    assert (
        parent.communicate(timeout=60)[0] == b""
    )  # the pipe closes only when the check's process has gone too


@pytest.mark.slow
def test_at_the_paper_s_size_on_this_machine_s_best_device():
    output = sh(Path(), sys.executable, "-m", "pipeline.commands.cli", "selftest")
    assert f"Device: {available('auto')}" in output and "resnet101" in output and "20 fine-tunings" in output


def differs(check):
    return not check.run(SMALL, CPU, ONCE).difference <= check.allowed


def test_features_in_fewer_bits_are_noticed(monkeypatch):
    monkeypatch.setattr(backbone, "_precision", lambda *_: "bfloat16")
    assert differs(report.FEATURES)


@pytest.mark.parametrize("fault", ["gradient", "optimiser", "NaN"])
def test_a_wrong_training_step_is_noticed(monkeypatch, fault):
    if fault == "gradient":  # the loss is right, but the LSTMs learn nothing
        monkeypatch.setattr(recurrence, "weight_gradient", lambda gradient, inputs: 0 * gradient.T @ inputs)
    elif fault == "optimiser":
        monkeypatch.setattr(adam, "adam", lambda *_, **__: None)
    else:
        monkeypatch.setattr(adam, "adam", lambda weights, *_, **__: weights[0].fill_(torch.nan))
    assert differs(report.TRAINING)


def test_a_search_that_reads_another_caption_s_gaze_is_noticed(monkeypatch):
    read = Captioner.read_context
    monkeypatch.setattr(Captioner, "read_context", lambda model, context: read(model, context.flip(0)))
    assert differs(report.BEAM)


def test_bfloat16_passes_its_own_check_but_not_that_of_float32(monkeypatch):
    monkeypatch.setattr(arithmetic, "training_precision", lambda *_: "bfloat16")
    assert (
        report.TRAINING.allowed
        < report.MIXED_TRAINING.run(SMALL, CPU, ONCE).difference
        < report.MIXED_TRAINING.allowed
    )


@pytest.mark.parametrize(
    "check", [report.FEATURES, report.TRAINING, report.BEAM], ids=lambda check: check.name
)
def test_each_check_keeps_the_two_devices_apart(check, monkeypatch):
    monkeypatch.setattr(batches, "prefetched", iter)  # another thread would not know the device
    monkeypatch.setattr(backbone, "GPU_BATCH", 8)
    monkeypatch.setattr(checks, "BATCHES_ON_GPU", 1)
    monkeypatch.setattr(checks, "STEPS_ON_GPU", 2)
    with pretend_gpu() as device:
        assert check.run(SMALL, device, ONCE).difference <= check.allowed


def raises(*_):
    raise RuntimeError("CUDA error: out of memory\nmore")


def dies(*_):
    os._exit(1)


def hangs(*_):
    time.sleep(600)


def test_a_fault_costs_only_its_own_check_and_the_time_is_limited(monkeypatch, capsys):
    monkeypatch.setattr(os, "environ", os.environ.copy())
    monkeypatch.setattr(report, "LIMIT_S", 20)
    for name, run in (("FEATURES", raises), ("TRAINING", dies), ("BEAM", hangs)):
        monkeypatch.setattr(report, name, getattr(report, name)._replace(run=run))
    assert main(["selftest", "--device", "cpu"]) == 1
    output = capsys.readouterr().out
    assert "masked features: RuntimeError: CUDA error: out of memory\n" in output
    assert (
        "training step: its process crashed" in output and "beam search: the ten minutes are over" in output
    )
    assert "Hours" not in output and "bug report" in output


def test_the_hours_equal_a_sum_by_hand():
    hours = preset_hours(PAPER.settings(), Speeds(pictures=500, trained_captions=1000, written_captions=250))
    pretraining_h, epoch_h = (591.753 + 10) / 3600, 20 * (3.658 + 1.776) / 3600
    expected = [(110 / 3600,) * 2, (21 * pretraining_h, 100 * pretraining_h), (51 * epoch_h, 100 * epoch_h)]
    expected.append(tuple(map(sum, zip(*expected, strict=True))))
    assert [part[1:] for part in hours] == [pytest.approx(pair) for pair in expected]


def test_the_two_sides_take_turns_and_a_drift_cancels(monkeypatch):
    clock, calls = [0.0], []

    def side(name, seconds):
        def run():
            clock[0] += seconds * (1 + len(calls) // 2)  # the machine gets slower with each round
            calls.append(name)

        return run

    monkeypatch.setattr(time, "perf_counter", lambda: clock[0])
    rates = in_turns(Work(side("ours", 1), 6), Work(side("theirs", 2), 3), rounds=5, enough_s=10)
    assert (calls, rates.ratios, rates.our_median) == (["ours", "theirs"] * 3, [4, 4, 4], 3)
