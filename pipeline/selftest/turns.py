"""Times two ways to do one piece of work. They take turns, since a machine's speed drifts from minute to minute."""

import math
import statistics
import time
from collections.abc import Callable
from typing import NamedTuple


class Rates(NamedTuple):
    """Work done a second by our way and by the other, with one entry for each round."""

    ours: list[float]
    theirs: list[float]

    @property
    def our_median(self) -> float:
        return statistics.median(self.ours)

    @property
    def their_median(self) -> float:
        return statistics.median(self.theirs)

    @property
    def ratios(self) -> list[float]:
        return [ours / theirs for ours, theirs in zip(self.ours, self.theirs, strict=True)]


class Work(NamedTuple):
    """One call of `run` does so many units, such as pictures. It must not return before its results are there."""

    run: Callable[[], object]
    units: float

    def rate(self) -> float:
        start = time.perf_counter()
        self.run()
        return self.units / (time.perf_counter() - start)


def in_turns(ours: Work, theirs: Work, rounds: int, enough_s: float = math.inf) -> Rates:
    """After `enough_s`, no further round begins. Run each side once before, so that it has loaded what it needs."""
    rates = Rates([], [])
    start = time.perf_counter()
    for _ in range(rounds):
        rates.ours.append(ours.rate())
        rates.theirs.append(theirs.rate())
        if time.perf_counter() - start > enough_s:
            break
    return rates
