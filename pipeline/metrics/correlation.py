"""Rank correlation between two distance matrices, by the paper's test and by Mantel's."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import stats


class Correlation(NamedTuple):
    """Both tests are one-tailed. `p` treats the pairs as independent, which they are not; `p_mantel` does not."""

    rho: float
    p: float
    p_mantel: float


def correlate(
    first: np.ndarray, second: np.ndarray, orders: np.ndarray, held: Sequence[np.ndarray] = ()
) -> Correlation:
    """Spearman's ρ over the pairs, with the `held` matrices partialled out. `orders` are permutations, by row."""
    rows, columns = np.triu_indices(len(first), 1)
    # Rounded, so that distances that differ only by rounding error tie.
    a, b, *controls = (stats.rankdata(matrix[rows, columns].round(9)) for matrix in (first, second, *held))
    design = np.column_stack([np.ones(len(a)), *controls])
    a, b = (ranks - design @ np.linalg.lstsq(design, ranks)[0] for ranks in (a, b))
    freedom = len(a) - 2 - len(held)
    if min(np.linalg.norm(a), np.linalg.norm(b)) < 1e-6 or freedom < 1:
        return Correlation(np.nan, np.nan, np.nan)
    a, b = a / np.linalg.norm(a), b / np.linalg.norm(b)
    rho = float(np.clip(a @ b, -1, 1))
    square = np.zeros(first.shape)
    square[rows, columns] = square[columns, rows] = b
    parts = np.array_split(orders, 1 + len(orders) * len(a) // (1 << 22))
    as_large = sum(int((square[part[:, rows], part[:, columns]] @ a >= rho - 1e-12).sum()) for part in parts)
    p = stats.t.sf(rho * np.sqrt(freedom / max(1 - rho**2, 1e-15)), freedom)
    return Correlation(rho, float(p), (1 + as_large) / (1 + len(orders)))
