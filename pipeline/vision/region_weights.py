"""How much of each map's gaze goes to each of its image's regions."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa

from pipeline import tables
from pipeline.common.errors import GazecapError
from pipeline.gaze.saliency import SIZE, from_cells
from pipeline.vision.detections import BOX_COLUMNS, REGION_COUNT
from pipeline.vision.store import BLACK_KEY, feature_rows

# Keeps gaze that is on no confident region from being scaled up to a full look.
SLACK = 0.01


def region_weights(maps: np.ndarray, boxes: np.ndarray) -> np.ndarray:
    """[maps, regions]: a region's score times the squared cosine of its box with the map, summing to about 1."""
    edges = np.arange(SIZE + 1) / SIZE

    def covered(low: np.ndarray, high: np.ndarray) -> np.ndarray:
        return (SIZE * np.diff(edges.clip(low[:, None], high[:, None]))).astype(np.float32)

    left, top, right, bottom, score = boxes.T
    across, down, maps = covered(left, right), covered(top, bottom), maps.astype(np.float32)
    overlap = np.einsum("myr,ry->mr", maps @ across.T, down)
    norms = np.outer(np.einsum("myx,myx->m", maps, maps), (across**2).sum(1) * (down**2).sum(1))
    weights = score * overlap**2 / np.maximum(norms, 1e-9)
    return weights / (weights.sum(axis=1, keepdims=True) + SLACK)


def write_region_weights(maps: Path, region_boxes: Path, weights: Path) -> None:
    """`weights` gets each map's share on each of the `region_boxes`. The maps table has one row group for each
    image.
    """
    boxes, rasters = tables.read_table(region_boxes), tables.open_table(maps)
    values, rows_of = boxes[BOX_COLUMNS].to_numpy(), boxes.groupby("image").indices
    if len(unknown := boxes.image[np.isnan(values).any(axis=1)]):
        raise GazecapError(
            f"regions.bottom_up: the line of image {unknown.iloc[0]} has no readable size and boxes, "
            "which gaze-regions needs; take that model out of models"
        )

    def batches() -> Iterator[pa.Table]:
        yield feature_rows([BLACK_KEY], np.zeros((1, REGION_COUNT)))
        for group in map(rasters.read_row_group, range(rasters.num_row_groups)):
            cells = np.stack([from_cells(raster) for raster in group["cells"].to_pylist()])
            own = values[rows_of[group["image"][0].as_py()]]
            yield feature_rows(group["map"].to_pylist(), region_weights(cells, own))

    tables.write_batches(weights, batches(), tables.FEATURES)
