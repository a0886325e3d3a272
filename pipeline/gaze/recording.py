"""One trial of an eye tracker's file, whatever its format."""

from dataclasses import dataclass, field, replace
from pathlib import Path, PureWindowsPath
from typing import Self

import numpy as np

from pipeline.common.errors import TrialError

UNLABELLED, FIXATION, SACCADE, BLINK = range(4)
MAX_SECONDS = 4 * 3600
MEDIA_SUFFIXES = (".jpg", ".jpeg", ".png", ".bmp", ".gif", ".tif", ".tiff", ".webp", ".avi", ".mp4", ".wmv")


def empty() -> np.ndarray:
    return np.zeros(0)


def stimulus_name(text: str) -> str:
    """`C:\\stimuli\\Cat.JPG` and `cat.png` are the same stimulus."""
    path = PureWindowsPath(text.strip().casefold())
    return path.stem if path.suffix in MEDIA_SUFFIXES else path.name


@dataclass(frozen=True)
class GazeTrial:
    """Times are seconds from the first sample, and positions are screen pixels, NaN where the track is lost.

    `labels` are the tracker's, per sample. `fixations` are the tracker's own [start, end, x, y] rows, and
    `stimuli` says what came on screen when.
    """

    name: str
    time: np.ndarray = field(default_factory=empty)
    x: np.ndarray = field(default_factory=empty)
    y: np.ndarray = field(default_factory=empty)
    labels: np.ndarray | None = None
    fixations: np.ndarray | None = None
    stimuli: tuple[tuple[str, float], ...] = ()
    px_per_degree: float | None = None

    @property
    def period(self) -> float:
        return float(np.median(np.diff(self.time))) if len(self.time) > 1 else 0.0

    def between(self, start: float, end: float) -> Self:
        """A part of the trial, whose time zero is its own first sample."""
        part = slice(*np.searchsorted(self.time, [start, end]))
        zero = self.time[part][0] if len(self.time[part]) else start
        fixations = self.fixations
        if fixations is not None:
            fixations = fixations[(fixations[:, 1] > zero) & (fixations[:, 0] < end)]
            fixations[:, :2] = fixations[:, :2].clip(zero, end) - zero
        labels = None if self.labels is None else self.labels[part]
        samples = {"time": self.time[part] - zero, "x": self.x[part], "y": self.y[part], "labels": labels}
        return replace(self, **samples, fixations=fixations, stimuli=())


def bad_gaze(place: object, cause: str) -> TrialError:
    return TrialError("bad_gaze", f"{place}: {cause}")


def mean_of_eyes(eyes: list[tuple[np.ndarray, np.ndarray]]) -> tuple[np.ndarray, np.ndarray]:
    """The mean of the eyes that are tracked. Trackers write a lost eye as (0, 0), or leave it out."""
    positions = np.array(eyes)
    tracked = np.isfinite(positions).all(axis=1) & positions.any(axis=1)
    with np.errstate(invalid="ignore"):
        x, y = np.where(tracked[:, None], positions, 0).sum(axis=0) / tracked.sum(axis=0)
    return x, y


def label_codes(names: list[str]) -> np.ndarray:
    kinds = {"fix": FIXATION, "sac": SACCADE, "bli": BLINK}
    return np.array([kinds.get(name.strip().casefold()[:3], UNLABELLED) for name in names], np.int8)


def agreed_labels(eyes: list[np.ndarray]) -> np.ndarray:
    """A fixation only where every eye has one; otherwise the worst that any eye has."""
    labels = np.array(eyes)
    worst = labels.max(axis=0)
    return np.where((worst == FIXATION) & (labels.min(axis=0) != FIXATION), UNLABELLED, worst)


def shared_fixations(eyes: list[np.ndarray]) -> np.ndarray:
    """The stretches in which every recorded eye is in a fixation, at the mean of their positions."""
    eyes = [eye[np.argsort(eye[:, 0], kind="stable")] for eye in eyes if len(eye)]
    if len(eyes) < 2:
        return eyes[0] if eyes else np.zeros((0, 4))
    left, right = eyes
    first = np.searchsorted(right[:, 1], left[:, 0], "right")
    last = np.searchsorted(right[:, 0], left[:, 1], "left")
    pairs = np.array([(i, j) for i in range(len(left)) for j in range(first[i], last[i])], int).reshape(-1, 2)
    a, b = left[pairs[:, 0]], right[pairs[:, 1]]
    x, y = mean_of_eyes([(a[:, 2], a[:, 3]), (b[:, 2], b[:, 3])])
    return np.column_stack([np.maximum(a[:, 0], b[:, 0]), np.minimum(a[:, 1], b[:, 1]), x, y])


def labels_from_events(time: np.ndarray, events: dict[int, np.ndarray]) -> np.ndarray:
    """Each kind's [start, end] rows label the samples inside them; later kinds win."""
    labels = np.full(len(time), UNLABELLED, np.int8)
    for kind, rows in events.items():
        starts, ends = np.searchsorted(time, rows[:, 0] - 1e-9), np.searchsorted(time, rows[:, 1] + 1e-9)
        for start, end in zip(starts, ends, strict=True):
            labels[start:end] = kind
    return labels


def checked(trial: GazeTrial, path: Path) -> GazeTrial:
    fixations = np.zeros((0, 4)) if trial.fixations is None else trial.fixations
    times = np.concatenate([trial.time, fixations[:, :2].ravel()])
    if not np.abs(times).max(initial=0) <= MAX_SECONDS:
        raise TrialError(
            "too_long",
            f"{path}: trial {trial.name} runs past the limit of {MAX_SECONDS // 3600} hours from its start",
        )
    if (fixations[:, 1] < fixations[:, 0]).any():
        raise bad_gaze(path, f"a fixation of trial {trial.name} ends before it starts")
    if len(trial.time) > 2 and (np.diff(trial.time) <= 0).mean() > 0.5:
        raise bad_gaze(
            path, "most samples share their time with the next; a spreadsheet may have rounded the times"
        )
    return trial
