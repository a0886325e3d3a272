"""One trial of an eye tracker's file, whatever its format."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path, PureWindowsPath
from typing import Self

import numpy as np

from pipeline.common.errors import TrialError

UNLABELLED, FIXATION, SACCADE, BLINK = range(4)
MAX_SECONDS, MAX_SAMPLES = 4 * 3600, 16_000_000
SECONDS_PER = {"s": 1.0, "ms": 1e-3, "us": 1e-6, "ns": 1e-9}
MEDIA_SUFFIXES = (".jpg", ".jpeg", ".png", ".bmp", ".gif", ".tif", ".tiff", ".webp", ".avi", ".mp4", ".wmv")
PICTURE = re.compile(rf"[^\s\\/:]+(?:{'|'.join(map(re.escape, MEDIA_SUFFIXES))})\b", re.IGNORECASE)
# Trackers round an event's end, and may close the last fixation after the last sample.
OVERLAP_S, OVERRUN_S = 0.02, 0.5
Messages = tuple[tuple[float, str], ...]


def empty() -> np.ndarray:
    return np.zeros(0)


def is_picture(text: str) -> bool:
    return text.casefold().endswith(MEDIA_SUFFIXES)


def stimulus_name(text: str) -> str:
    """`C:\\stimuli\\Cat.JPG` and `cat.png` are the same stimulus."""
    path = PureWindowsPath(text.strip().casefold())
    return path.stem if path.suffix in MEDIA_SUFFIXES else path.name


@dataclass(frozen=True)
class GazeTrial:
    """Times are seconds from the first sample, and positions are screen pixels, NaN where the track is lost.

    `labels` are the tracker's, per sample. `fixations` are the tracker's own [start, end, x, y] rows, and
    `stimuli` says what came on screen when. `messages` are the trial's own. `session` has all the file's, on the
    file's clock, on which the trial starts at `zero`. A trial with a `fault` is listed but cannot be used.
    """

    name: str
    time: np.ndarray = field(default_factory=empty)
    x: np.ndarray = field(default_factory=empty)
    y: np.ndarray = field(default_factory=empty)
    labels: np.ndarray | None = None
    fixations: np.ndarray | None = None
    stimuli: tuple[tuple[str, float], ...] = ()
    px_per_degree: float | None = None
    own_px_per_degree: float | None = None  # the tracker's estimate, for a study that gives none
    messages: Messages = ()
    zero: float = 0.0
    session: Messages = ()
    variables: Mapping[str, str] = field(default_factory=dict)
    resolution: tuple[int, int] | None = None
    aliases: tuple[str, ...] = ()
    fault: str = ""
    on_picture: bool = False  # the positions are pixels of a reference image, and not of the screen
    starts_late: bool = False  # the file does not say when its recording began, so zero is its first fixation
    noisy: bool = False  # too much so for the fixations that were detected in it

    @cached_property
    def period(self) -> float:
        return float(np.median(np.diff(self.time[:100_000]))) if len(self.time) > 1 else 0.0

    @property
    def seconds(self) -> float:
        ends = empty() if self.fixations is None else self.fixations[:, 1]
        return float(max(self.time[-1:].max(initial=0), ends.max(initial=0)))

    @property
    def pictures(self) -> list[str]:
        """The stimuli that the file names for this trial."""
        texts = [self.name, *(text for _, text in self.messages), *self.variables.values()]
        named = [name for name, _ in self.stimuli if name]
        named += [name for text in texts for name in (*PICTURE.findall(text), *[text] * is_picture(text))]
        return list(dict.fromkeys(map(stimulus_name, named)))

    def within(self, start: float, end: float) -> Self:
        """A part of the trial, on the same clock. A fixation that crosses a bound is cut there."""
        part, fixations = slice(*np.searchsorted(self.time, [start - 1e-9, end - 1e-9])), self.fixations
        if fixations is not None:
            fixations = fixations[
                ((fixations[:, 1] > start) | (fixations[:, 0] >= start)) & (fixations[:, 0] < end)
            ]
            fixations[:, :2] = fixations[:, :2].clip(start, end)
        labels = None if self.labels is None else self.labels[part]
        return replace(
            self, time=self.time[part], x=self.x[part], y=self.y[part], labels=labels, fixations=fixations
        )

    def between(self, start: float, end: float) -> Self:
        """A part of the trial as a trial, whose time zero is its own first sample."""
        part = self.within(start, end)
        zero = float(part.time[0]) if len(part.time) else start
        fixations = None if part.fixations is None else part.within(zero, end).fixations - [zero, zero, 0, 0]  # type: ignore[operator]
        messages = tuple(
            (at - zero, text) for at, text in self.messages if (at >= start or start <= 0) and at < end
        )
        return replace(
            part,
            time=part.time - zero,
            fixations=fixations,
            stimuli=(),
            messages=messages,
            zero=self.zero + zero,
        )


def bad_gaze(place: object, cause: str) -> TrialError:
    return TrialError("bad_gaze", f"{place}: {cause}")


def require_few_samples(path: Path, count: int) -> None:
    if count > MAX_SAMPLES:
        raise TrialError("too_long", f"{path}: has more than the limit of {MAX_SAMPLES:,} samples; split it")


def unit_by_size(steps: np.ndarray, longest_s: float) -> str | None:
    """The largest unit in which the typical step lasts at most so long."""
    if not len(steps := steps[steps > 0]):
        return None
    return next(
        (unit for unit, seconds in SECONDS_PER.items() if np.median(steps) * seconds <= longest_s), "ns"
    )


def part_repeats(time: np.ndarray) -> np.ndarray:
    """At 2 kHz, whole milliseconds give two samples the same time."""
    return time + np.append(0, 0.0005 * (time[1:] == time[:-1]))[: len(time)]


def label_codes(names: list[str]) -> np.ndarray:
    kinds = {"fix": FIXATION, "vis": FIXATION, "sac": SACCADE, "bli": BLINK}  # BeGaze says Visual Intake
    return np.array([kinds.get(name.strip().casefold()[:3], UNLABELLED) for name in names], np.int8)


def labels_from_events(time: np.ndarray, events: dict[int, np.ndarray]) -> np.ndarray:
    """Each kind's [start, end] rows label the samples inside them; later kinds win."""
    labels = np.full(len(time), UNLABELLED, np.int8)
    for kind, rows in events.items():
        starts, ends = np.searchsorted(time, rows[:, 0] - 1e-9), np.searchsorted(time, rows[:, 1] + 1e-9)
        for start, end in zip(starts, ends, strict=True):
            labels[start:end] = kind
    return labels


def _impossible(trial: GazeTrial, fixations: np.ndarray) -> str:
    start, end = fixations[np.argsort(fixations[:, 0], kind="stable"), :2].T
    if (wrong := end < start).any():
        return f"the fixation at {start[wrong.argmax()]:g} s ends before it starts"
    if (wrong := start[1:] < end[:-1] - max(OVERLAP_S, 1.5 * trial.period)).any():
        first, second = start[wrong.argmax() :][:2]
        return (
            f"the fixations at {first:g} and {second:g} s overlap; check the units, and export only one eye"
        )
    if len(trial.time) and end.max(initial=0) > trial.time[-1] + max(OVERRUN_S, 3 * trial.period):
        return f"a fixation ends at {end.max():g} s, but the samples at {trial.time[-1]:g} s; check the units"
    return ""


def checked(trial: GazeTrial, path: Path) -> GazeTrial:
    """The net under all formats: what cannot be true makes the trial's `fault`."""
    fixations = np.zeros((0, 4)) if trial.fixations is None else trial.fixations
    times = np.concatenate([trial.time[:1], trial.time[-1:], fixations[:, :2].ravel()])
    if not np.abs(times).max(initial=0) <= MAX_SECONDS:
        raise TrialError(
            "too_long",
            f"{path}: trial {trial.name} runs past the limit of {MAX_SECONDS // 3600} hours from its start",
        )
    if len(trial.time) > 2 and (trial.time[1:] <= trial.time[:-1]).mean() > 0.5:
        raise bad_gaze(
            path, "most samples share their time with the next; a spreadsheet may have rounded the times"
        )
    cause = _impossible(trial, fixations) if len(fixations) else ""
    return replace(trial, fault=trial.fault or f"{path}, trial {trial.name}: {cause}") if cause else trial
