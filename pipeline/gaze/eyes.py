"""From two eyes to one gaze."""

import numpy as np

from pipeline.gaze.recording import FIXATION, UNLABELLED

FARTHEST_PX = 100_000  # EyeLink writes lost gaze as 1e8


def mean_of_eyes(eyes: list[tuple[np.ndarray, np.ndarray]]) -> tuple[np.ndarray, np.ndarray]:
    """The mean of the eyes that are tracked. Trackers write a lost eye as (0, 0), or leave it out."""
    total, count = np.zeros((2, len(eyes[0][0]))), np.zeros(len(eyes[0][0]), np.int8)
    for x, y in eyes:
        tracked = (np.abs(x) < FARTHEST_PX) & (np.abs(y) < FARTHEST_PX) & ((x != 0) | (y != 0))
        for axis, values in zip(total, (x, y), strict=True):
            np.add(axis, values, out=axis, where=tracked)
        count += tracked
    with np.errstate(invalid="ignore"):
        total /= count
    return total[0], total[1]


def agreed_labels(eyes: list[np.ndarray], tracked: list[np.ndarray] | None = None) -> np.ndarray:
    """A fixation only where every eye has one; otherwise the worst that any eye has.

    With `tracked`, an eye has no say while it is lost and the other is in a fixation.
    """
    labels = np.array(eyes)
    if tracked:
        seen = np.array(tracked)
        labels = np.where(~seen & (seen & (labels == FIXATION)).any(axis=0), FIXATION, labels)
    worst = labels.max(axis=0)
    return np.where((worst == FIXATION) & (labels.min(axis=0) != FIXATION), UNLABELLED, worst).astype(np.int8)


def shared_fixations(eyes: list[np.ndarray], one_is_enough: bool = False) -> np.ndarray:
    """The stretches in which every recorded eye is in a fixation, at the mean of their positions.

    With `one_is_enough`, a fixation stands as it is if the other eye has none for most of it.
    """
    eyes = [eye[np.argsort(eye[:, 0], kind="stable")] for eye in eyes if len(eye)]
    if len(eyes) < 2:
        return eyes[0] if eyes else np.zeros((0, 4))
    left, right = eyes
    first = np.searchsorted(right[:, 1], left[:, 0], "right")
    last = np.searchsorted(right[:, 0], left[:, 1], "left")
    pairs = np.array([(i, j) for i in range(len(left)) for j in range(first[i], last[i])], int).reshape(-1, 2)
    a, b = left[pairs[:, 0]], right[pairs[:, 1]]
    x, y = mean_of_eyes([(a[:, 2], a[:, 3]), (b[:, 2], b[:, 3])])
    shared = np.column_stack([np.maximum(a[:, 0], b[:, 0]), np.minimum(a[:, 1], b[:, 1]), x, y])
    if not one_is_enough:
        return shared
    alone = [
        np.bincount(pairs[:, n], shared[:, 1] - shared[:, 0], len(eye)) < (eye[:, 1] - eye[:, 0]) / 2
        for n, eye in enumerate(eyes)
    ]
    rows = np.vstack(
        [shared[~alone[0][pairs[:, 0]] & ~alone[1][pairs[:, 1]]], left[alone[0]], right[alone[1]]]
    )
    rows = rows[np.argsort(rows[:, 0], kind="stable")]
    rows[1:, 0] = np.maximum(rows[1:, 0], np.maximum.accumulate(rows[:-1, 1]))
    return rows[rows[:, 1] > rows[:, 0]]
