"""Which areas of interest hold a point. A point on an area's edge is inside."""

from collections.abc import Sequence
from typing import Any

import numpy as np


def _in_polygon(points: np.ndarray, x: np.ndarray, y: np.ndarray) -> np.ndarray:
    from matplotlib.path import Path

    corners, places, inside = points.reshape(-1, 2), np.column_stack([x, y]), np.zeros(len(x), bool)
    for piece in np.split(corners, np.flatnonzero(np.isnan(corners[:, 0]))):
        outline = Path(piece[~np.isnan(piece[:, 0])])
        # Which sign of the radius widens the outline depends on the way round that it was drawn.
        inside |= outline.contains_points(places, radius=1e-6) | outline.contains_points(places, radius=-1e-6)
    return inside


def holds(area: Any, x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """`area` is a row of the boxes table."""
    inside = (area.left_px <= x) & (x <= area.right_px) & (area.top_px <= y) & (y <= area.bottom_px)
    if area.shape == "ellipse":
        across = (2 * x - area.left_px - area.right_px) / (area.right_px - area.left_px)
        down = (2 * y - area.top_px - area.bottom_px) / (area.bottom_px - area.top_px)
        inside &= across**2 + down**2 <= 1 + 1e-9
    elif area.shape == "polygon" and inside.any():
        inside &= _in_polygon(np.asarray(area.points, float), x, y)
    return inside


def holders(areas: Sequence[Any], x: np.ndarray, y: np.ndarray) -> list[np.ndarray]:
    """For each point, the places in `areas` of those that hold it."""
    held = np.array([holds(area, x, y) for area in areas]).reshape(len(areas), len(x))
    return [np.flatnonzero(column) for column in held.T]
