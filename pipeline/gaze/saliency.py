"""Saliency maps from fixations, as rasters over the whole image.

A Gaussian is separable, so a map is one small matrix product. The raster has the size of the backbone's
input, and each cell is the exact map's value at that cell's centre.
"""

from collections.abc import Iterable

import numpy as np
from scipy.special import ndtr

SIZE = 224
EDGES = ["left_px", "top_px", "right_px", "bottom_px"]


class Canvas:
    """Draws the maps of one image, shown at `width` × `height` screen pixels."""

    def __init__(self, width: float, height: float, sigma: float, size: int = SIZE) -> None:
        self.width, self.height, self.sigma = width, height, sigma
        self.xs = (np.arange(size) + 0.5) * width / size
        self.ys = (np.arange(size) + 0.5) * height / size

    def points(self, x: np.ndarray, y: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """The sum of Gaussians at the centroids, weighted by duration."""
        across = np.exp(-0.5 * ((self.xs - x[:, None]) / self.sigma) ** 2)
        down = np.exp(-0.5 * ((self.ys - y[:, None]) / self.sigma) ** 2)
        return (down.T * weights) @ across

    def region(self, boxes: np.ndarray, inside: np.ndarray) -> np.ndarray:
        """The blurred uniform distribution over what lies in every box marked `inside`, and in no other.

        The boxes' edges cut the image into rectangles, and a blurred rectangle has a closed form. Where no
        rectangle fits the description (rounding, at an edge), those that disagree with the fewest boxes do.
        """
        xs = np.unique(np.clip([0, self.width, *boxes[:, 0], *boxes[:, 2]], 0, self.width))
        ys = np.unique(np.clip([0, self.height, *boxes[:, 1], *boxes[:, 3]], 0, self.height))
        middle_x, middle_y = (xs[1:] + xs[:-1]) / 2, (ys[1:] + ys[:-1]) / 2
        in_x = (boxes[:, :1] < middle_x) & (middle_x < boxes[:, 2:3])
        in_y = (boxes[:, 1:2] < middle_y) & (middle_y < boxes[:, 3:])
        agreement = (in_y.T * np.where(inside, 1.0, -1.0)) @ in_x
        cells = agreement == agreement.max()
        across = np.diff(ndtr((xs[:, None] - self.xs) / self.sigma), axis=0)
        down = np.diff(ndtr((ys[:, None] - self.ys) / self.sigma), axis=0)
        return down.T @ cells @ across / (np.diff(ys) @ cells @ np.diff(xs))


def scaled(values: np.ndarray) -> np.ndarray:
    """To [0, 1]. A flat map, which comes from a fixation that could lie anywhere, is all ones."""
    low, high = values.min(), values.max()
    if high - low <= 1e-9 * high:
        return np.full(values.shape, float(high > 0))
    return (values - low) * (1 / (high - low))


def aggregated(participants: Iterable[np.ndarray]) -> np.ndarray:
    """The sum of the participants' own scaled maps, scaled again."""
    return scaled(sum(map(scaled, participants), np.zeros((SIZE, SIZE))))


def to_cells(values: np.ndarray) -> bytes:
    return (values * 255 + 0.5).astype(np.uint8).tobytes()


def from_cells(cells: bytes) -> np.ndarray:
    return np.frombuffer(cells, np.uint8).reshape(SIZE, SIZE)
