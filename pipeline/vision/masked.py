"""The masked-image stage: each distinct map times its image, through the backbone."""

from collections.abc import Callable, Iterator
from functools import cache, partial
from pathlib import Path

import numpy as np

from pipeline import tables
from pipeline.corpora.images import decode, stored_images
from pipeline.devices import claim
from pipeline.gaze.saliency import SIZE, from_cells
from pipeline.settings.learning import Backbone
from pipeline.tables import chunks
from pipeline.vision.backbone import Encoder, masked, resized
from pipeline.vision.cache import FeatureCache
from pipeline.vision.store import BLACK_KEY, feature_rows

Loader = Callable[[], np.ndarray]
SHARD_SIZE = 256


def masked_inputs(images: Path, maps: Path) -> Iterator[tuple[str, Loader]]:
    """The maps table has one row group for each image, in the images' order."""

    def pixels(content: bytes) -> Loader:
        return cache(lambda: resized(decode(content)))

    def load(picture: Loader, cells: bytes) -> np.ndarray:
        return masked(picture(), from_cells(cells))

    yield BLACK_KEY, lambda: np.zeros((SIZE, SIZE, 3), np.float32)
    rasters = tables.open_table(maps)
    for number, image in enumerate(stored_images(images)):
        picture = pixels(image["content"])
        for row in rasters.read_row_group(number, ["map", "cells"]).to_pylist():
            yield row["map"], partial(load, picture, row["cells"])


def write_masked_features(
    images: Path, maps: Path, backbone: Backbone, device: str, features: Path
) -> list[Path]:
    with claim(device) as processor:
        encoder = Encoder(backbone, processor)
        store = FeatureCache(encoder.recipe)
        store.fill(masked_inputs(images, maps), encoder.pool, encoder.batch_size, SHARD_SIZE)
    keys = dict.fromkeys([BLACK_KEY, *tables.read_table(maps, ["map"])["map"]])
    batches = (feature_rows(part, np.stack([store[key] for key in part])) for part in chunks(keys, 1024))
    tables.write_batches(
        features, batches, tables.FEATURES, backbone=backbone.model_dump_json(), **encoder.recipe
    )
    return [Path(backbone.weights)]
