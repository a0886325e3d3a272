"""Which processor does the work."""

import logging
import os
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from typing import Any, NamedTuple

import torch

from pipeline.common.errors import GazecapError
from pipeline.hardware import machine, slots

log = logging.getLogger(__name__)
INSTALL = "install the build of PyTorch that https://pytorch.org/get-started names for your card and driver"


class Gpus(NamedTuple):
    """The GPUs that PyTorch can really compute on, and what is wrong with the machine's others, if anything."""

    usable: list[torch.device]
    problem: str


def _listed_gpus() -> list[torch.device]:
    gpus = []
    if torch.cuda.is_available():
        gpus += [torch.device("cuda", number) for number in range(torch.cuda.device_count())]
    if torch.backends.mps.is_available():
        gpus.append(torch.device("mps"))
    return gpus


def _why_it_fails(gpu: torch.device) -> str:
    """A card can be listed and still fail at its first operation, if it is older than the build supports."""
    try:
        product = torch.ones(2, 2, device=gpu) @ torch.ones(2, 2, device=gpu)
        product.relu().sum().item()  # a GPU reports a fault only when its result is fetched
    except (RuntimeError, AssertionError) as error:
        first_line = str(error).strip().splitlines()[0]
        return f"{gpu} cannot compute ({first_line}); {INSTALL}"
    return ""


def _why_card_is_not_listed() -> str:
    if cuda_version := torch.version.cuda:
        cause = f"the driver does not run CUDA {cuda_version}; update it, or"
    else:
        cause = "this PyTorch has no CUDA;"
    return f"there is an NVIDIA card, but {cause} {INSTALL}"


@cache
def usable_gpus() -> Gpus:
    # For repeatable results. It is read at the first product.
    os.environ.setdefault("CUBLAS_WORKSPACE_CONFIG", ":4096:8")
    usable = []
    problems = []
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # a page of text for an old driver or card, in place of our one line
        listed = _listed_gpus()
        for gpu in listed:
            if problem := _why_it_fails(gpu):
                problems.append(problem)
            else:
                usable.append(gpu)
    if not listed and machine.nvidia_cards():
        problems.append(_why_card_is_not_listed())
    return Gpus(usable, problems[0] if problems else "")


def available(setting: str) -> str:
    """The kind of device that the setting `device` stands for on this machine: cpu, cuda or mps."""
    if setting == "cpu":
        return "cpu"
    gpus = usable_gpus()
    kinds = [gpu.type for gpu in gpus.usable]
    if setting != "auto":
        if setting not in kinds:
            cause = gpus.problem or "PyTorch finds no such GPU here. Use a machine that has one"
            raise GazecapError(f"device is {setting}, but {cause}. Or set it to cpu.")
        return setting
    if kinds:
        return kinds[0]
    if gpus.problem:
        log.warning("Using the CPU: %s", gpus.problem)
    return "cpu"


def make_cuda_repeatable() -> None:
    torch.use_deterministic_algorithms(True, warn_only=True)
    # Or cuDNN would compute float32 in TF32, which has 10 bits of precision in place of 23.
    cudnn: Any = torch.backends.cudnn  # PyTorch has no types for these two
    cudnn.conv.fp32_precision = "ieee"
    cudnn.rnn.fp32_precision = "ieee"


@contextmanager
def claim(setting: str, memory_mb: int = 2 * slots.SLOT_MB) -> Iterator[torch.device]:
    """The device for a job. On a GPU, the job waits until this much of its memory is not promised to others."""
    kind = available(setting)
    if kind == "cpu":
        yield torch.device("cpu")
        return
    candidates = [gpu for gpu in usable_gpus().usable if gpu.type == kind]
    with ExitStack() as held:
        gpu = slots.wait_for_room(candidates, memory_mb, held)
        if kind == "cuda":
            make_cuda_repeatable()
            held.enter_context(torch.cuda.device(gpu))
        yield gpu
