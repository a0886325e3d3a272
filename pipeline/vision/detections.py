"""How a detection is laid out as a region vector."""

import numpy as np

from pipeline.corpora.categories import CLASS_COUNT

REGION_COUNT = 36
# Class scores, class scores × size, then the box's centre, width and height × the score. Appearance follows.
SYMBOLIC_SIZE = 2 * CLASS_COUNT + 4
APPEARANCE_SIZE = 256


def describe_detections(scores: np.ndarray, boxes: np.ndarray) -> np.ndarray:
    """`scores` is [..., classes] and `boxes` is [..., (x, y, width, height)], in shares of the image."""
    size = np.sqrt(boxes[..., 2:3] * boxes[..., 3:])
    return np.concatenate([scores, 3 * size * scores, boxes * scores.sum(-1, keepdims=True)], -1, dtype="f4")
