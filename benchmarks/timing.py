"""What every benchmark shares."""

import multiprocessing
import statistics
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Generic, TypeVar

from pipeline.common.errors import GazecapError
from pipeline.hardware.machine import peak_memory_mb
from pipeline.settings.learning import Backbone

Result = TypeVar("Result")


@dataclass(frozen=True)
class Inputs:
    backbone: Backbone
    device: str
    trials: Path
    images: Path
    maps: Path
    word_maps: Path
    vectors: Path
    audit: Path


@dataclass(frozen=True)
class Timed(Generic[Result]):
    seconds: float
    result: Result
    peak_mb: int


@dataclass(frozen=True)
class Row:
    """`ours` and `theirs` are rates in `unit`, so more is better."""

    stage: str
    baseline: str
    ours: float
    theirs: float
    unit: str
    peak_mb: int
    note: str = ""


def timed(work: Callable[[], Result], repeats: int = 1) -> Timed[Result]:
    """The median of the repeats. Ours runs before its baseline, so that the peak memory so far is its own."""
    seconds = []
    for _ in range(repeats):
        start = time.perf_counter()
        result = work()
        seconds.append(time.perf_counter() - start)
    return Timed(statistics.median(seconds), result, peak_memory_mb())


def in_fresh_process(work: Callable[..., Result], *arguments: object) -> Result:
    """So that the peak memory is that of this work alone."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        return process.submit(work, *arguments).result()


def require_agreement(stage: str, agrees: object) -> None:
    if not agrees:
        raise GazecapError(f"The benchmark {stage} disagrees with its baseline, so its timing means nothing")


def report_files(name: str) -> list[Path]:
    return [Path(f"reports/{name}.{kind}") for kind in ("csv", "md", "tex")]
