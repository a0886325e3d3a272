"""What every benchmark shares."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from pipeline.common.errors import GazecapError
from pipeline.selftest.turns import Rates, Work
from pipeline.settings.learning import Backbone

ROUNDS = 7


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
class Row:
    """The `rates` are in `unit`, so more is better. Ours runs before its baseline, so that `peak_mb` is its own."""

    stage: str
    baseline: str
    rates: Rates
    unit: str
    peak_mb: int
    note: str = ""


def repeated(work: Callable[[], object], units: int, times: int) -> Work:
    """Quick work is done several `times` in a round, so that the round is long enough to time."""

    def run() -> None:
        for _ in range(times):
            work()

    return Work(run, units * times)


def require_agreement(stage: str, agrees: object) -> None:
    if not agrees:
        raise GazecapError(f"The benchmark {stage} disagrees with its baseline, so its timing means nothing")


def report_files(name: str) -> list[Path]:
    return [Path(f"reports/{name}.{kind}") for kind in ("csv", "md", "tex")]
