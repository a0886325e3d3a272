"""A tracker's timestamps: their unit where nothing states it, and stamps that are not the samples' true times."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

SECONDS_PER = {"s": 1.0, "ms": 1e-3, "us": 1e-6, "ns": 1e-9}
# Samples that arrive together are stamped less than this apart, and the next ones come within the second.
WITHIN_BURST_S, BETWEEN_BURSTS_S = 0.002, 0.099


class Pace(NamedTuple):
    """The seconds that a typical step can last, and the most that it usually does."""

    shortest_s: float
    longest_s: float
    usual_s: float


class TypicalStep(NamedTuple):
    """A file's typical step in its own unit, and how many of them a trial has."""

    size: float
    per_trial: float = math.inf


# Real webcams fall below 1 Hz on a slow computer.
SAMPLES, FIXATIONS = Pace(0.00015, 5.0, 0.4), Pace(0.002, 60.0, 20.0)
SHORTEST_TRIAL_S = 0.05


def typical_step(steps: np.ndarray) -> float | None:
    """The median, or the mean if that is larger, as it is where samples come in bursts. Long gaps do not count."""
    if not (steps := steps[steps >= 0]).any():
        return None
    usual = steps[steps <= np.quantile(steps, 0.95, method="lower")]
    return float(max(np.median(steps[steps > 0]), usual.mean()))


def likeliest_unit(files: Sequence[TypicalStep], pace: Pace) -> str:
    """The unit in which most of these files are possible, and of two such the more usual one."""
    own = [next((u for u, s in SECONDS_PER.items() if size * s <= pace.usual_s), "ns") for size, _ in files]

    def is_possible(steps: TypicalStep, seconds: float) -> bool:
        # Six steps of 500 are a slow webcam's milliseconds, and not a fast tracker's microseconds.
        is_brief = seconds < 1e-3 and steps.size * seconds * steps.per_trial < SHORTEST_TRIAL_S
        return pace.shortest_s <= steps.size * seconds < pace.longest_s and not is_brief

    def support(unit: str) -> tuple[int, int]:
        return sum(is_possible(steps, SECONDS_PER[unit]) for steps in files), own.count(unit)

    return max(SECONDS_PER, key=support)


def unit_by_size(steps: np.ndarray, pace: Pace) -> str | None:
    return likeliest_unit([TypicalStep(step)], pace) if (step := typical_step(steps)) else None


def part_repeats(time: np.ndarray) -> np.ndarray:
    """At 2 kHz, whole milliseconds give two samples the same time."""
    return time + np.append(0, 0.0005 * (time[1:] == time[:-1]))[: len(time)]


def share_ties(time: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The times, with samples of one time spread until the next, and the numbers of the samples that were moved.

    Otherwise the last of them would stand for all. Where most are tied, the times are wrong, and stay so to be refused.
    """
    steps = np.diff(time)
    tied = np.flatnonzero(steps == 0) + 1
    if not len(tied) or 2 * len(tied) > len(steps):
        return time, tied[:0]
    firsts = np.flatnonzero(np.append(True, steps != 0))
    sizes = np.diff(firsts, append=len(time))
    usual = np.median(steps[steps != 0])
    room = np.minimum(np.diff(time[firsts], append=np.inf), usual)
    place_in_tie = np.arange(len(time)) - firsts.repeat(sizes)
    return time + place_in_tie * (room / sizes).repeat(sizes), tied


def without_bursts(time: np.ndarray) -> np.ndarray:
    """A program that fetches samples in batches stamps them as they arrive. They were taken evenly, before that."""
    steps = np.diff(time)
    is_close = steps < WITHIN_BURST_S
    if 5 * np.count_nonzero(is_close) < 2 * len(steps):
        return time
    between = steps[~is_close & (steps < BETWEEN_BURSTS_S)]
    lasts = np.append(np.flatnonzero(~is_close), len(steps))
    sizes = np.diff(lasts, prepend=-1)
    # A fast tracker's gaps part its samples too, but into stretches that last longer than the gaps.
    if len(between) < max(len(lasts) / 2, 3) or steps[is_close].sum() > between.sum() / 4:
        return time
    spans = np.diff(time[lasts], prepend=-np.inf)
    unbroken = spans < np.median(between) * 2.5
    period = spans[unbroken].sum() / max(sizes[unbroken].sum(), 1)
    each = np.where(unbroken, spans / sizes, np.minimum(spans / sizes, period))
    to_come = lasts.repeat(sizes) - np.arange(len(time))
    return time[lasts].repeat(sizes) - to_come * each.repeat(sizes)
