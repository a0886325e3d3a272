"""How a detection is laid out as a region vector."""

import numpy as np

from pipeline.corpus.categories import CLASS_COUNT

REGION_COUNT = 36
# Class scores, class scores × size, then the box's centre, width and height × the score. Appearance follows.
SYMBOLIC_SIZE = 2 * CLASS_COUNT + 4
APPEARANCE_SIZE = 256
BOX_COLUMNS = ["left", "top", "right", "bottom", "score"]


def describe_detections(scores: np.ndarray, boxes: np.ndarray) -> np.ndarray:
    """`scores` is [..., classes] and `boxes` is [..., (x, y, width, height)], in shares of the image."""
    size = np.sqrt(boxes[..., 2:3] * boxes[..., 3:])
    return np.concatenate([scores, 3 * size * scores, boxes * scores.sum(-1, keepdims=True)], -1, dtype="f4")


def detection_boxes(regions: np.ndarray) -> np.ndarray:
    """The way back from region vectors: [..., (left, top, right, bottom, score)]."""
    score = regions[..., :CLASS_COUNT].sum(-1, keepdims=True, dtype="f4")
    boxes = regions[..., 2 * CLASS_COUNT : SYMBOLIC_SIZE] / np.maximum(score, 1e-6)
    corners = np.concatenate([boxes[..., :2] - boxes[..., 2:] / 2, boxes[..., :2] + boxes[..., 2:] / 2], -1)
    return np.concatenate([corners.clip(0, 1), score], -1)


def grid_boxes() -> np.ndarray:
    """The same for the cells of the 6×6 grid, row by row."""
    top, left = np.divmod(np.arange(REGION_COUNT), 6)
    return np.column_stack([left / 6, top / 6, (left + 1) / 6, (top + 1) / 6, np.ones(REGION_COUNT)])
