"""Two faults of a webcam that look like gaze with no loss. `samples` are [start, end, x, y] of the tracked ones."""

import numpy as np

from pipeline.gaze.detection import runs
from pipeline.gaze.tracks import POOR_SHARE

SLOWEST_HZ = 5.0  # below this, a whole fixation can fall between two samples
FASTEST_WEBCAM_HZ = 70.0
SHORTEST_STUCK_S = 1.0


def is_crawling(times: np.ndarray, seconds: float) -> bool:
    """`times` are those of all the samples in so many `seconds`, also of the lost ones. Some webcams work in bursts."""
    return 0 < len(times) < max(SLOWEST_HZ * seconds - 1e-6, 2)


def is_stuck(samples: np.ndarray) -> bool:
    """Eyes and cameras are never quite still. So the same position for long is a picture that has frozen."""
    start, end, x, y = samples.T
    if len(samples) < 2 or len(samples) > FASTEST_WEBCAM_HZ * np.sum(end - start):
        return False
    seconds = end - start
    is_repeat = (np.diff(x) == 0) & (np.diff(y) == 0)
    stuck_s = 0.0
    is_frozen = np.zeros(len(is_repeat), bool)
    for first, last in runs(is_repeat):
        if (lasts_s := seconds[first : last + 1].sum()) >= SHORTEST_STUCK_S - 1e-6:
            stuck_s += lasts_s
            is_frozen[first:last] = True
    if stuck_s <= POOR_SHARE * seconds.sum():
        return False
    if is_frozen.all():
        return True
    # A file that gives each sample the position of its fixation also repeats itself, but it does so throughout.
    moves = ~is_repeat[~is_frozen]
    jumps = len(runs(is_frozen)) - 1
    return bool(moves.mean() > 0.5 and moves.sum() > 2 * jumps)
