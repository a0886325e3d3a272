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
from pipeline.vision.bottom_up import ImageRegions, read_bottom_up, read_with_boxes
from pipeline.vision.cache import FeatureCache
from pipeline.vision.detections import BOX_COLUMNS, REGION_COUNT, detection_boxes, grid_boxes
from pipeline.vision.detector import Detector
from pipeline.vision.store import feature_rows, write_array

SHARD_SIZE = 32
IMAGES_A_GROUP = 64
LoadPicture = Callable[[], Image.Image]
ImageVectors = tuple[str, np.ndarray]  # an image's id, and its regions


class RegionFinder:
    """Computes regions from pixels: with the backbone's grid if it is given, or else with the detector."""

    def __init__(self, settings: Regions, backbone: Backbone | None, device: torch.device) -> None:
        self.prepare: Callable[[Image.Image], np.ndarray]
        self._is_grid = backbone is not None
        self._device = device
        network: Encoder | Detector
        if backbone:
            network = Encoder(backbone, device)
            self.prepare = resized
            self.encode = network.grid
            self.weights = network.weights
        else:
            network = Detector(settings.detector, device)
            self.prepare = network.prepare
            self.encode = network.detect
            self.weights = settings.detector
        self.batch_size = network.batch_size
        self.recipe = network.recipe | {"source": settings.source}
        # The notes go into checkpoints, so that a new image can get its regions in the same way.
        self.notes = self.recipe | {"regions": settings.model_dump_json()}
        if backbone:
            self.notes["backbone"] = backbone.model_dump_json()

    def boxes(self, regions: np.ndarray) -> np.ndarray:
        """Where one image's regions lie, from their vectors as they are stored."""
        if self._is_grid:
            return grid_boxes()
        return detection_boxes(regions.reshape(REGION_COUNT, -1))

    def cached(self, folder: Path, pictures: Iterable[tuple[str, LoadPicture]]) -> FeatureCache:
        """A cache that has the regions of these `pictures`, each under its checksum."""

        def prepared(load: LoadPicture) -> np.ndarray:
            return self.prepare(load())

        cache = FeatureCache(folder, self.recipe)
        inputs = ((digest, partial(prepared, load)) for digest, load in pictures)
        cache.fill(inputs, self.encode, self.batch_size, SHARD_SIZE, self._device)
        return cache


def _write_features(
    path: Path, images: pd.Series, regions: Iterable[np.ndarray], notes: dict[str, str]
) -> None:
    groups = zip(chunks(images, IMAGES_A_GROUP), chunks(regions, IMAGES_A_GROUP), strict=True)
    batches = (feature_rows(keys, np.stack(vectors)) for keys, vectors in groups)
    tables.write_batches(path, batches, tables.FEATURES, **notes)


def _write_boxes(path: Path, images: pd.Series, boxes: list[np.ndarray]) -> None:
    rows = pd.DataFrame(np.concatenate(boxes), columns=BOX_COLUMNS)
    rows["image"] = images.to_numpy().repeat(REGION_COUNT)
    rows["region"] = rows.index % REGION_COUNT
    tables.write_table(path, rows, tables.REGION_BOXES)


def _bottom_up_regions(path: Path, stimuli: pd.DataFrame) -> list[ImageRegions]:
    """In the order of the `stimuli`."""
    by_coco_id = {regions.image: regions for regions in read_with_boxes(path, set(stimuli.coco_id))}
    missing = list(stimuli.image[~stimuli.coco_id.isin(by_coco_id)])
    if missing:
        raise GazecapError(f"{path} has no features for {len(missing)} images, such as {missing[0]}")
    return [by_coco_id[image] for image in stimuli.coco_id]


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
        given = _bottom_up_regions(bottom_up, stimuli)
        vectors = [regions.features for regions in given]
        _write_features(features, stimuli.image, vectors, {"source": settings.source})
        _write_boxes(boxes, stimuli.image, [regions.boxes for regions in given])
        return
    with claim(device) as processor:
        finder = RegionFinder(settings, backbone, processor)
        pictures = ((row["sha256"], partial(decode, row["content"])) for row in stored_images(images))
        store = finder.cached(cache, pictures)
    _write_features(features, stimuli.image, (store[digest] for digest in stimuli.sha256), finder.notes)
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
        rows = read_bottom_up(bottom_up, wanted)
        write_array(array, row_keys, _at_least_one(rows, bottom_up), source=settings.source)
        return
    if not folder or not used(folder).is_dir():
        raise GazecapError(f"coco.images: {folder} is not a folder")
    files = {coco_id(path.name): path for path in sorted(folder.rglob("*")) if coco_id(path.name) in wanted}
    digests = {image: file_digest(path) for image, path in files.items()}
    with claim(device) as processor:
        finder = RegionFinder(settings, backbone, processor)
        pictures = ((digests[image], partial(read_picture, path)) for image, path in files.items())
        store = finder.cached(cache, pictures)
    rows = ((image, store[digest]) for image, digest in digests.items())
    write_array(array, row_keys, _at_least_one(rows, folder), **finder.notes)


def _at_least_one(rows: Iterable[ImageVectors], origin: Path) -> Iterator[ImageVectors]:
    """The same rows, or an error if there are none."""
    is_empty = True
    for row in rows:
        is_empty = False
        yield row
    if is_empty:
        raise GazecapError(f"{origin} has none of the images that the translated captions describe")
