"""The saliency stage: every word's map and every image's aggregated map, each distinct one stored once."""

import hashlib
import json
import shutil
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypedDict

import numpy as np
import pandas as pd
import pyarrow as pa

from pipeline import tables
from pipeline.common.files import file_digest, value_digest, write_json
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


class Drawn(TypedDict):
    """One image's rows of the two small tables."""

    words: list[dict[str, Any]]
    image: dict[str, str]


def _draw(image: Any, fixations: pd.DataFrame, boxes: pd.DataFrame, sigma: float) -> tuple[pa.Table, Drawn]:
    paint = painter(fixations, boxes, Canvas(image.shown_width_px, image.shown_height_px, sigma))
    ids, rasters = {"image": image.image}, {}

    def keep(values: np.ndarray) -> str:
        """A map is named by its own content and its image's, so equal names mean equal masked images."""
        cells = to_cells(values)
        name = hashlib.sha256(image.sha256.encode() + cells).hexdigest()[:24]
        rasters[name] = ids | {"map": name, "height": SIZE, "width": SIZE, "cells": cells}
        return name

    words = [
        ids | {"trial": trial, "position": int(position), "map": keep(scaled(paint(rows)))}
        for (trial, position), rows in fixations.groupby(["trial", "position"]).indices.items()
        if not pd.isna(position)
    ]
    whole = keep(np.ones((SIZE, SIZE)))
    overall = keep(aggregated(map(paint, fixations.groupby("trial").indices.values())))
    drawn = Drawn(words=words, image=ids | {"map": overall, "unmasked": whole})
    return tables.to_arrow(list(rasters.values()), tables.MAPS), drawn


def write_maps(
    word_gaze: Path,
    images: Path,
    boxes: Path,
    sigma_px: float | None,
    maps: Path,
    word_maps: Path,
    image_maps: Path,
    cache: Path,
    sigma_deg: float = 1.0,
    stated: Path | None = None,
) -> None:
    """Blurs the fixations by `sigma_px`, or else by `sigma_deg`. `image_maps` gets each image's aggregated map.

    An image whose gaze is as it was keeps its maps. The `cache` only says where they are in the last file.
    """
    sigma = sigma_px or sigma_deg * Screen().or_stated(stated).px_per_degree
    columns = ["trial", "image", "position", "x_px", "y_px", "duration_s", "objects"]
    gaze = tables.read_table(word_gaze, columns)
    box_table = tables.read_table(boxes, ["image", "object", *EDGES])
    gaze["objects"] = gaze.objects.map(list)
    gaze_rows, box_rows = gaze.groupby("image").indices, box_table.groupby("image").indices
    shown = tables.read_table(images, ["image", "sha256", "shown_width_px", "shown_height_px"])
    before: dict[str, Drawn] = {}
    with suppress(OSError, ValueError):
        before = json.loads((cache / f"{file_digest(maps)}.json").read_bytes())
    last, drawn = tables.open_table(maps) if before else None, dict[str, Drawn]()
    group_of = {key: number for number, key in enumerate(before)}  # each image's maps are a row group

    def rasters() -> Iterator[pa.Table]:
        for image in shown.itertuples(index=False):
            own = gaze.iloc[gaze_rows.get(image.image, [])], box_table.iloc[box_rows.get(image.image, [])]
            key = value_digest(repr([sigma, image, *(part.to_dict("list") for part in own)]))
            if last and key in before:
                group, drawn[key] = last.read_row_group(group_of[key]), before[key]
            else:
                group, drawn[key] = _draw(image, *own, sigma)
            yield group

    notes = {key: text for key, text in tables.read_notes(word_gaze).items() if key == "coded"}
    tables.write_batches(maps, rasters(), tables.MAPS)
    tables.write_table(
        word_maps, [row for rows in drawn.values() for row in rows["words"]], tables.WORD_MAPS, **notes
    )
    tables.write_table(image_maps, [rows["image"] for rows in drawn.values()], tables.IMAGE_MAPS)
    shutil.rmtree(cache, ignore_errors=True)
    write_json(cache / f"{file_digest(maps)}.json", drawn)
