"""The saliency stage: every word's map and every image's aggregated map, each distinct one stored once."""

import hashlib
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from pipeline.common import tables
from pipeline.gaze.saliency import EDGES, SIZE, Canvas, aggregated, scaled, to_cells
from pipeline.settings.gaze import Screen


def painter(
    fixations: pd.DataFrame, boxes: pd.DataFrame, canvas: Canvas
) -> Callable[[np.ndarray], np.ndarray]:
    """A function from row numbers of one image's `fixations` to their unscaled map, at either level of gaze."""
    if fixations.x_px.notna().all():
        x, y, duration = fixations[["x_px", "y_px", "duration_s"]].to_numpy().T
        return lambda rows: canvas.points(x[rows], y[rows], duration[rows])

    edges, ids = boxes[EDGES].to_numpy(), boxes.object.to_numpy()
    held = [tuple(sorted(objects)) for objects in fixations.objects]

    @cache
    def region(objects: tuple[str, ...]) -> np.ndarray:
        return canvas.region(edges, np.isin(ids, objects))

    def paint(rows: np.ndarray) -> np.ndarray:
        # Sorted, so that the same fixations in another order give the same bytes.
        return sum(map(region, sorted(held[row] for row in rows)), np.zeros((SIZE, SIZE)))

    return paint


def write_maps(
    word_gaze: Path,
    images: Path,
    boxes: Path,
    sigma_px: float | None,
    maps: Path,
    word_maps: Path,
    image_maps: Path,
    sigma_deg: float = 1.0,
    stated: Path | None = None,
) -> None:
    """Blurs the fixations by `sigma_px`, or else by `sigma_deg`. `image_maps` gets each image's aggregated map."""
    sigma = sigma_px or sigma_deg * Screen().or_stated(stated).px_per_degree
    columns = ["trial", "image", "position", "x_px", "y_px", "duration_s", "objects"]
    gaze, box_table = tables.read_table(word_gaze, columns), tables.read_table(boxes)
    gaze_rows, box_rows = gaze.groupby("image").indices, box_table.groupby("image").indices
    shown = tables.read_table(images, ["image", "sha256", "shown_width_px", "shown_height_px"])
    word_rows: list[dict[str, Any]] = []
    image_rows = []

    def rasters() -> Iterator[list[dict[str, Any]]]:
        for image, digest, width, height in shown.itertuples(index=False):
            fixations = gaze.iloc[gaze_rows.get(image, [])]
            paint = painter(fixations, box_table.iloc[box_rows.get(image, [])], Canvas(width, height, sigma))
            distinct: dict[str, bytes] = {}
            for (trial, position), rows in fixations.groupby(["trial", "position"]).indices.items():
                if not pd.isna(position):
                    name = _keep(scaled(paint(rows)), digest, distinct)
                    word_rows.append({"trial": trial, "position": int(position), "image": image, "map": name})
            overall = aggregated(map(paint, fixations.groupby("trial").indices.values()))
            whole = _keep(np.ones((SIZE, SIZE)), digest, distinct)
            image_rows.append({"image": image, "map": _keep(overall, digest, distinct), "unmasked": whole})
            size = {"image": image, "height": SIZE, "width": SIZE}
            yield [size | {"map": name, "cells": cells} for name, cells in distinct.items()]

    tables.write_batches(maps, rasters(), tables.MAPS)
    tables.write_table(word_maps, word_rows, tables.WORD_MAPS)
    tables.write_table(image_maps, image_rows, tables.IMAGE_MAPS)


def _keep(values: np.ndarray, image_digest: str, distinct: dict[str, bytes]) -> str:
    """A map is named by its own content and its image's, so equal names mean equal masked images."""
    cells = to_cells(values)
    name = hashlib.sha256(image_digest.encode() + cells).hexdigest()[:24]
    distinct[name] = cells
    return name
