"""Plain versions of the stages, written straight from the method. Tests use them as oracles."""

from collections.abc import Sequence

import numpy as np
from scipy.ndimage import gaussian_filter

from pipeline.metrics.vectors import WordVectors


def saliency_map(
    fixations: np.ndarray, sigma: float, screen: tuple[int, int], area: tuple[int, int, int, int]
) -> np.ndarray:
    """One blur of the whole screen for each [x, y, duration], cut to the image's area and scaled to [0, 1]."""
    left, top, width, height = area
    total = np.zeros(screen[::-1])
    for x, y, duration in fixations:
        spot = np.zeros(screen[::-1])
        spot[top + int(y), left + int(x)] = duration
        total += gaussian_filter(spot, sigma, mode="constant")
    total = total[top : top + height, left : left + width]
    return (total - total.min()) / (total.max() - total.min())


def ssd(generated: Sequence[str], reference: Sequence[str], vectors: WordVectors) -> float:
    def direction(source: np.ndarray, target: np.ndarray) -> float:
        total, longer = 0.0, max(len(source), len(target))
        for i, word in enumerate(source):
            options = [
                (round(1 - min(max(float(word @ other), 0), 1), 10), abs(i - j))
                for j, other in enumerate(target)
            ]
            cosine, gap = min(options, default=(2.0, 0))
            total += cosine + gap / longer
        return total

    first, second = vectors.units(generated), vectors.units(reference)
    return (direction(first, second) + direction(second, first)) / 2
