"""Runs the checks within a time limit, and puts what they found into lines of text."""

import logging
import os
import platform
import statistics
import time
import traceback
from collections.abc import Callable
from concurrent.futures import BrokenExecutor
from functools import partial
from typing import NamedTuple

import psutil
import torch
from tabulate import tabulate

from pipeline import __version__
from pipeline.hardware import machine
from pipeline.hardware.arithmetic import device_name, training_precision
from pipeline.hardware.devices import available, make_cuda_repeatable, usable_gpus
from pipeline.selftest import checks
from pipeline.selftest.checks import Effort, Outcome
from pipeline.selftest.generated import PAPER, Size
from pipeline.selftest.hours import Speeds, preset_hours
from pipeline.selftest.isolation import in_fresh_process

log = logging.getLogger(__name__)
LIMIT_S = 570  # with starting up, that is under ten minutes
EFFORT = Effort(rounds=5, enough_s=20)
BUSY_PERCENT = 40  # of all the cores' time
BUSY_PROBE_S = 0.5


class Check(NamedTuple):
    """It passes if its difference from the CPU's result is at most `allowed`."""

    name: str
    unit: str
    run: Callable[[Size, torch.device, Effort], Outcome]
    allowed: float


FEATURES = Check("masked features", "pictures/s", checks.masked_features, allowed=0.001)
TRAINING = Check("training step", "captions/s", checks.training, allowed=0.01)
# Rounding may break a tie in one caption.
BEAM = Check("beam search", "captions/s", checks.beam, allowed=1 / checks.COMPARED)
MIXED_TRAINING = Check(
    "training step in bfloat16", "captions/s", partial(checks.training, precision="auto"), allowed=0.5
)


def _first_device(kind: str) -> torch.device:
    """Unlike a job, this does not wait until other jobs leave room on a GPU."""
    if kind == "cpu":
        return torch.device("cpu")
    return next(gpu for gpu in usable_gpus().usable if gpu.type == kind)


def _as_a_job(check: Check, size: Size, kind: str) -> Outcome:
    """With the settings and the threads that the workflow would give this work."""
    device = _first_device(kind)
    if kind == "cuda":
        torch.cuda.set_device(device)
        make_cuda_repeatable()
    job_threads = machine.MOST_VISION_THREADS if check == FEATURES else size.settings().training.threads
    torch.set_num_threads(min(job_threads, torch.get_num_threads()))
    return check.run(size, device, EFFORT)


def _cause(error: Exception, size: Size) -> str:
    smaller = " --small needs less." if size == PAPER else ""
    if isinstance(error, TimeoutError):
        return f"the ten minutes are over. Try it when the machine is idle.{smaller}"
    if isinstance(error, BrokenExecutor):
        return f"its process crashed or was killed, perhaps for lack of memory.{smaller}"
    return traceback.format_exception_only(error)[-1].strip().splitlines()[0]


def _number(value: float, digits: int = 3) -> str:
    """With so many digits that count, and without an exponent for a large one."""
    rounded = float(f"{value:.{digits}g}")
    return f"{rounded:,g}"


def _outcome_lines(check: Check, outcome: Outcome) -> list[str]:
    rates = outcome.rates
    ratios = rates.ratios
    spread = "one round"
    if len(ratios) > 1:
        spread = f"{min(ratios):.1f} to {max(ratios):.1f} in {len(ratios)} rounds"
    return [
        f"difference from the CPU's plain version: {outcome.difference:.2g} (allowed: {check.allowed:g})",
        f"{_number(rates.our_median)} {check.unit}, against the plain version's {_number(rates.their_median)}: "
        f"{statistics.median(ratios):.1f} times as fast ({spread})",
        f"peak memory: {outcome.peak_mb:,} MB",
    ]


def _machine_lines() -> list[str]:
    python = platform.python_version()
    lines = [
        f"gazecap {__version__}, PyTorch {torch.__version__}, Python {python}, {platform.platform()}",
        f"Machine: {machine.processor()}, cores: {machine.cores()}, memory: {machine.memory_mb():,} MB",
        f"NVIDIA cards that the driver lists: {machine.nvidia_cards()}. This PyTorch's CUDA: {torch.version.cuda or 'none'}",
    ]
    if psutil.cpu_percent(interval=BUSY_PROBE_S) > BUSY_PERCENT:
        lines.append(
            "Other programs are keeping this machine busy, so the rates and hours below may be far off."
        )
    return lines


def _device_lines(device: torch.device, setting: str, size: Size) -> list[str]:
    settings = size.settings()
    name = device_name(device)
    if device.type == "cuda":
        memory_mb = torch.cuda.get_device_properties(device).total_memory // machine.BYTES_A_MB
        name += f", {memory_mb:,} MB, cuDNN {torch.backends.cudnn.version()}"
    if setting == "auto" and device.type == "cpu":
        name += ", since the device is auto and no GPU can be used"
    return [
        f"Device: {device.type}, {name}",
        f"All pictures, captions and weights are GENERATED: a {settings.backbone.network}, and gaze-2seq with "
        f"{settings.model.hidden:,} units and {size.words:,} words.",
        "",
    ]


def _hours_lines(passed: dict[Check, Outcome], size: Size) -> list[str]:
    if size != PAPER:
        return [
            "These networks are smaller than the paper's, so they do not tell how long its preset would take."
        ]
    speeds = Speeds(
        pictures=passed[FEATURES].rates.our_median,
        trained_captions=passed[TRAINING].rates.our_median,
        written_captions=passed[BEAM].rates.our_median,
    )
    rows = []
    for hours in preset_hours(size.settings(), speeds):
        rows.append([hours.part, _number(hours.least, digits=2), _number(hours.most, digits=2)])
    headings = ["Hours for the paper preset", "Earliest stop", "All epochs"]
    table = tabulate(rows, headings, disable_numparse=True, colalign=("left", "right", "right"))
    return [
        table,
        "These are rough, and for one job at a time. They leave out aligning, scoring and reading files.",
    ]


def run_checks(setting: str, size: Size, show: Callable[[str], None]) -> bool:
    """Whether all passed on the device that this `setting` stands for. Each line is shown as soon as it is known."""
    deadline = time.monotonic() + LIMIT_S
    show("\n".join(_machine_lines()))  # first, since a report of a GPU that is not found needs them too
    kind = available(setting)
    device = _first_device(kind)
    show("\n".join(_device_lines(device, setting, size)))
    wanted = [FEATURES, TRAINING, BEAM]
    if training_precision(device, "auto") == "bfloat16":  # the default models train so on this GPU
        wanted.append(MIXED_TRAINING)

    os.environ.update(machine.ALLOCATOR)  # for the checks' processes, as for the workflow's jobs
    passed = {}
    for check in wanted:
        try:
            left_s = max(deadline - time.monotonic(), 0)
            outcome = in_fresh_process(_as_a_job, check, size, kind, limit_s=left_s)
        except Exception as error:  # a driver can raise anything, and the other checks still say something
            show(f"FAILED  {check.name}: {_cause(error, size)}")
            if error.__cause__:  # the traceback from the check's own process, for a bug report
                log.warning("%s", error.__cause__)
            continue
        if outcome.difference <= check.allowed:  # which NaN is not
            passed[check] = outcome
            show(f"ok      {check.name}")
        else:
            show(f"FAILED  {check.name}: its result is not the CPU's")
        for line in _outcome_lines(check, outcome):
            show(f"          {line}")

    show("")
    if len(passed) < len(wanted):
        show("Do not start a long job on this device. Please send this output with a bug report.")
        return False
    show("\n".join(_hours_lines(passed, size)))
    where = "the CPU. No GPU was tried" if kind == "cpu" else str(device)
    show(f"All {len(passed)} checks passed on {where}.")
    return True
