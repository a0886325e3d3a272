"""The region stages: 36 vectors for each image of the corpus, and for each pre-training image."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import torch
from PIL import Image

from pipeline import tables
from pipeline.common.errors import GazecapError
from pipeline.common.files import file_digest
from pipeline.common.usage import used
from pipeline.corpus.images import coco_id, decode, read_picture, stored_images
from pipeline.hardware.devices import claim
from pipeline.settings.learning import Backbone, Regions
from pipeline.tables import chunks
from pipeline.vision.backbone import Encoder, resized
from pipeline.vision.bottom_up import read_bottom_up, read_with_boxes
from pipeline.vision.cache import FeatureCache
from pipeline.vision.detections import BOX_COLUMNS, REGION_COUNT, detection_boxes, grid_boxes
from pipeline.vision.detector import Detector
from pipeline.vision.store import feature_rows, write_array

SHARD_SIZE = 32
Picture = Callable[[], Image.Image]


class RegionFinder:
    """Computes regions from pixels: with the backbone's grid if it is given, or else with the detector."""

    def __init__(self, settings: Regions, backbone: Backbone | None, device: torch.device) -> None:
        self.prepare: Callable[[Image.Image], np.ndarray]
        network: Encoder | Detector
        if backbone:
            network = Encoder(backbone, device)
            self.prepare, self.encode, self.weights = resized, network.grid, network.weights
        else:
            network = Detector(settings.detector, device)
            self.prepare, self.encode, self.weights = network.prepare, network.detect, settings.detector
        self.batch_size, self.recipe = network.batch_size, network.recipe | {"source": settings.source}
        self.notes = self.recipe | {"regions": settings.model_dump_json()}
        if backbone:
            self.notes["backbone"] = backbone.model_dump_json()

    def boxes(self, regions: np.ndarray) -> np.ndarray:
        """Where one image's regions lie, from their vectors as they are stored."""
        return (
            grid_boxes() if "backbone" in self.notes else detection_boxes(regions.reshape(REGION_COUNT, -1))
        )

    def cached(self, folder: Path, pictures: Iterable[tuple[str, Picture]]) -> FeatureCache:
        def load(picture: Picture) -> np.ndarray:
            return self.prepare(picture())

        cache = FeatureCache(folder, self.recipe)
        items = ((digest, partial(load, picture)) for digest, picture in pictures)
        cache.fill(items, self.encode, self.batch_size, SHARD_SIZE)
        return cache


def _write(features: Path, rows: Iterable[tuple[str, np.ndarray]], notes: dict[str, str]) -> None:
    parts = (zip(*part, strict=True) for part in chunks(rows, 64))
    batches = (feature_rows(keys, np.stack(vectors)) for keys, vectors in parts)
    tables.write_batches(features, batches, tables.FEATURES, **notes)


def _write_boxes(path: Path, images: pd.Series, boxes: list[np.ndarray]) -> None:
    rows = pd.DataFrame(np.concatenate(boxes), columns=BOX_COLUMNS)
    ids = {"image": images.to_numpy().repeat(REGION_COUNT), "region": rows.index % REGION_COUNT}
    tables.write_table(path, rows.assign(**ids), tables.REGION_BOXES)


def write_regions(
    images: Path,
    settings: Regions,
    backbone: Backbone | None,
    device: str,
    features: Path,
    boxes: Path,
    cache: Path,
    bottom_up: Path | None = None,
) -> None:
    """Writes the regions' `features` and `boxes`, from the file `bottom_up` or from the pictures under these
    `settings`.
    """
    stimuli = tables.read_table(images, ["image", "coco_id", "sha256"])
    if bottom_up:
        found = {image: rest for image, *rest in read_with_boxes(bottom_up, set(stimuli.coco_id))}
        if missing := list(stimuli.image[~stimuli.coco_id.isin(found)]):
            raise GazecapError(f"{bottom_up} has no features for {len(missing)} images, such as {missing[0]}")
        vectors, places = zip(*map(found.__getitem__, stimuli.coco_id), strict=True)
        _write(features, zip(stimuli.image, vectors, strict=True), {"source": settings.source})
        _write_boxes(boxes, stimuli.image, list(places))
        return
    with claim(device) as processor:
        finder = RegionFinder(settings, backbone, processor)
        pictures = ((row["sha256"], partial(decode, row["content"])) for row in stored_images(images))
        store = finder.cached(cache, pictures)
    _write(features, zip(stimuli.image, map(store.__getitem__, stimuli.sha256), strict=True), finder.notes)
    _write_boxes(boxes, stimuli.image, [finder.boxes(store[digest]) for digest in stimuli.sha256])


def write_coco_regions(
    captions: Path,
    settings: Regions,
    backbone: Backbone | None,
    device: str,
    folder: Path | None,
    array: Path,
    row_keys: Path,
    cache: Path,
    bottom_up: Path | None = None,
) -> None:
    """Writes the `array` of regions and its `row_keys` for the images of the `captions`.

    They come from the file `bottom_up`, or from the pictures in `folder` under these `settings`.
    """
    wanted = set(tables.read_table(captions, ["image", "split"]).query("split != 'test'").image)
    if bottom_up:
        write_array(
            array, row_keys, _some(read_bottom_up(bottom_up, wanted), bottom_up), source=settings.source
        )
        return
    if not folder or not used(folder).is_dir():
        raise GazecapError(f"coco.images: {folder} is not a folder")
    files = {coco_id(path.name): path for path in sorted(folder.rglob("*")) if coco_id(path.name) in wanted}
    digests = {image: file_digest(path) for image, path in files.items()}
    with claim(device) as processor:
        finder = RegionFinder(settings, backbone, processor)
        pictures = ((digests[image], partial(read_picture, path)) for image, path in files.items())
        store = finder.cached(cache, pictures)
    write_array(
        array, row_keys, _some(((image, store[digests[image]]) for image in files), folder), **finder.notes
    )


def _some(rows: Iterator[tuple[str, np.ndarray]], origin: Path) -> Iterator[tuple[str, np.ndarray]]:
    if (first := next(rows, None)) is None:
        raise GazecapError(f"{origin} has none of the images that the translated captions describe")
    yield first
    yield from rows
