"""Ordering-based Sequence Similarity (Gómez-Alonso and Valls 2008), which despite its name is a distance."""

from collections import Counter
from collections.abc import Sequence

import numpy as np


def oss_matrix(paths: Sequence[Sequence[str]]) -> np.ndarray:
    """(f + g) / (|A| + |B|) for all pairs. The k-th occurrence of a label in A is paired with its k-th in B.

    f sums the pairs' position differences over the longer length, and g counts the tokens left unpaired.
    """
    columns: dict[tuple[str, int], int] = {}
    cells = []
    for row, path in enumerate(paths):
        seen = Counter[str]()
        for position, label in enumerate(path):
            seen[label] += 1
            cells.append((row, columns.setdefault((label, seen[label]), len(columns)), position))
    positions = np.full((len(paths), len(columns)), np.nan)
    for row, column, position in cells:
        positions[row, column] = position
    present = np.isfinite(positions).astype(float)
    lengths = present.sum(axis=1)
    shifts = np.array([np.nansum(np.abs(positions - own), axis=1) for own in positions])
    total = lengths[:, None] + lengths
    unpaired = total - 2 * present @ present.T
    return (shifts / np.maximum(np.maximum.outer(lengths, lengths), 1) + unpaired) / np.maximum(total, 1)
