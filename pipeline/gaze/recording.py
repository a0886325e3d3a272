"""One trial of an eye tracker's file, whatever its format."""

import math
import re
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path, PureWindowsPath
from typing import Any, NamedTuple, Self

import numpy as np

from pipeline.common.errors import TrialError
from pipeline.gaze.account import GazeAccount
from pipeline.gaze.clocks import TypicalStep

UNLABELLED, FIXATION, SACCADE, BLINK = range(4)
MAX_SAMPLES = 16_000_000
MEDIA_SUFFIXES = (".jpg", ".jpeg", ".png", ".bmp", ".gif", ".tif", ".tiff", ".webp", ".avi", ".mp4", ".wmv")
PICTURE = re.compile(
    rf"""(?<![^\s\\/:"])[^\s\\/:"]+(?:{"|".join(map(re.escape, MEDIA_SUFFIXES))})\b""", re.IGNORECASE
)
# A sample stands for the time until the next, but for no longer than this many periods.
LONGEST_PERIODS = 3.0
WORD_ONSET = "WORD_ONSET"  # the message at time zero, where a format counts from a word
Messages = tuple[tuple[float, str], ...]


class Rectangle(NamedTuple):
    left: float
    top: float
    right: float
    bottom: float
    label: str = ""

    def holds(self, x: Any, y: Any) -> Any:
        return (self.left <= x) & (x <= self.right) & (self.top <= y) & (y <= self.bottom)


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

    Where a format counts its times from the screen's onset, they stand, and the gaze may `begin` at another time.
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
    unknown_start: str = ""  # why the audio cannot be taken to start at the trial's zero
    noisy: bool = False  # too much so for the fixations that were detected in it
    participant: str = ""  # as the file has it
    cells: Mapping[str, str] = field(default_factory=dict)  # a table's further columns, as variables
    areas: tuple[Rectangle, ...] = ()
    coded: Rectangle | None = None  # the picture in which gaze that was coded by area was given positions
    begin: float = 0.0
    unstated: Mapping[str, TypicalStep] = field(default_factory=dict)  # of each column of time without a unit
    onset: float = math.nan  # the picture's, where the format's time zero is something else
    # For an area that is not shown throughout, the times of the first and last sample of each stretch in which it is.
    area_spans: Mapping[str, np.ndarray] = field(default_factory=dict)
    lists_areas: bool = False  # the file says which areas it shows, so it has none of the other trials'
    account: GazeAccount | None = None  # of the whole file

    @cached_property
    def period(self) -> float:
        return float(np.median(np.diff(self.time[:100_000]))) if len(self.time) > 1 else 0.0

    @property
    def own_fixations(self) -> np.ndarray:
        return np.zeros((0, 4)) if self.fixations is None else self.fixations

    @property
    def seconds(self) -> float:
        return float(np.append(self.time[-1:], self.own_fixations[:, 1]).max(initial=self.begin))

    @property
    def pictures(self) -> list[str]:
        """The stimuli that the file names for this trial."""
        texts = [self.name, *(text for _, text in self.messages), *self.variables.values()]
        named = [name for name, _ in self.stimuli if name]
        named += [name for text in texts for name in (*PICTURE.findall(text), *[text] * is_picture(text))]
        return list(dict.fromkeys(map(stimulus_name, named)))

    def named(self, attempt: int, among_others: bool) -> Self:
        """Called `who/name` in a file of several participants, and `name#2` if it is the second `attempt`."""
        own = [f"{self.name}#{attempt}" if attempt else self.name, self.name]
        full = [f"{self.participant}/{name}" for name in own] if self.participant else []
        name, *aliases = dict.fromkeys([*full, *own] if among_others else [*own, *full])
        return replace(self, name=name, aliases=tuple(aliases))

    def timed_from_a_word(self) -> Self:
        """Its time zero is a word's onset, and its picture is taken to be there from the first sample on."""
        first = float(self.time[0])
        return replace(self, begin=first, onset=min(first, 0.0), messages=(*self.messages, (0.0, WORD_ONSET)))

    def moved(self, move: Callable[[Any, Any], tuple[Any, Any]]) -> Self:
        """With `move` applied to each x and y: of the samples, the fixations and the areas."""
        (x, y), fixations = move(self.x, self.y), self.fixations
        if fixations is not None:
            fixations = np.column_stack([fixations[:, :2], *move(*fixations[:, 2:].T)])
        areas = tuple(Rectangle(*move(a.left, a.top), *move(a.right, a.bottom), a.label) for a in self.areas)
        return replace(self, x=x, y=y, fixations=fixations, areas=areas)

    def sample_ends(self) -> np.ndarray:
        following = np.append(self.time[1:], self.time[-1:] + self.period)
        return np.where(
            following - self.time > LONGEST_PERIODS * self.period, self.time + self.period, following
        )

    def within(self, start: float, end: float) -> Self:
        """A part of the trial, on the same clock. A fixation that crosses a bound is cut there."""
        part, fixations = slice(*np.searchsorted(self.time, [start - 1e-9, end - 1e-9])), self.fixations
        if fixations is not None:
            fixations = fixations[
                ((fixations[:, 1] > start) | (fixations[:, 0] >= start)) & (fixations[:, 0] < end)
            ]
            fixations[:, :2] = fixations[:, :2].clip(start, end)
        labels = None if self.labels is None else self.labels[part]
        hidden = {
            label
            for label, spans in self.area_spans.items()
            if not ((spans[:, 0] < end - 1e-9) & (spans[:, 1] >= start - 1e-9)).any()
        }
        return replace(
            self,
            time=self.time[part],
            x=self.x[part],
            y=self.y[part],
            labels=labels,
            fixations=fixations,
            areas=tuple(area for area in self.areas if area.label not in hidden),
        )

    def between(self, start: float, end: float) -> Self:
        """A part of the trial as a trial, whose time zero is its own first sample."""
        part = self.within(start, end)
        zero = float(part.time[0]) if len(part.time) else start
        if (fixations := part.within(zero, end).fixations) is not None:
            fixations[:, :2] -= zero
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
            begin=0.0,
            area_spans={label: spans - zero for label, spans in self.area_spans.items()},
        )


def by_participant(trials: Iterable[GazeTrial]) -> dict[str, list[GazeTrial]]:
    people: dict[str, list[GazeTrial]] = {}
    for trial in trials:
        people.setdefault(trial.participant, []).append(trial)
    return people


def attempts(names: Sequence[Hashable]) -> Iterator[int]:
    """Counts the trials of one name from 1. A name that comes only once gets 0."""
    total, seen = Counter(names), Counter[Hashable]()
    for name in names:
        seen[name] += 1
        yield seen[name] if total[name] > 1 else 0


def bad_gaze(place: object, cause: str) -> TrialError:
    return TrialError("bad_gaze", f"{place}: {cause}")


def require_few_samples(path: Path, count: int) -> None:
    if count > MAX_SAMPLES:
        raise TrialError("too_long", f"{path}: has more than the limit of {MAX_SAMPLES:,} samples; split it")


def label_code(name: str) -> int:
    kinds = {"fix": FIXATION, "vis": FIXATION, "sac": SACCADE, "bli": BLINK}  # BeGaze says Visual Intake
    return kinds.get(name.casefold()[:3], UNLABELLED)


def labels_from_events(time: np.ndarray, events: dict[int, np.ndarray]) -> np.ndarray:
    """Each kind's [start, end] rows label the samples inside them; later kinds win."""
    labels = np.full(len(time), UNLABELLED, np.int8)
    for kind, rows in events.items():
        starts, ends = np.searchsorted(time, rows[:, 0] - 1e-9), np.searchsorted(time, rows[:, 1] + 1e-9)
        for start, end in zip(starts, ends, strict=True):
            labels[start:end] = kind
    return labels
