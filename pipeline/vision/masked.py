"""The masked-image stage: the backbone's features of an image under each of its maps."""

from collections.abc import Callable, Iterator
from functools import lru_cache, partial
from pathlib import Path

import numpy as np
import pyarrow as pa

from pipeline import tables
from pipeline.corpus.images import decode, stored_images
from pipeline.gaze.saliency import SIZE, from_cells
from pipeline.hardware.devices import claim
from pipeline.settings.learning import Backbone
from pipeline.tables import chunks
from pipeline.vision.backbone import Encoder, masked, masked_cells, resized
from pipeline.vision.cache import FeatureCache
from pipeline.vision.store import BLACK_KEY, feature_rows

Loader = Callable[[], np.ndarray]
SHARD_SIZE = 256


def masked_inputs(images: Path, maps: Path) -> Iterator[tuple[str, Loader]]:
    """The maps table has one row group for each image, in the images' order."""

    def pixels(content: bytes) -> Loader:
        return lru_cache(lambda: resized(decode(content)))

    def load(picture: Loader, cells: bytes) -> np.ndarray:
        return masked(picture(), from_cells(cells))

    yield BLACK_KEY, lambda: np.zeros((SIZE, SIZE, 3), np.float32)
    rasters = tables.open_table(maps)
    for number, image in enumerate(stored_images(images)):
        picture = pixels(image["content"])
        for row in rasters.read_row_group(number, ["map", "cells"]).to_pylist():
            yield row["map"], partial(load, picture, row["cells"])


def _by_pixels(encoder: Encoder, images: Path, maps: Path, cache: Path) -> Iterator[pa.Table]:
    """A pass through the backbone for each map."""
    store = FeatureCache(cache, encoder.recipe)
    store.fill(masked_inputs(images, maps), encoder.pool, encoder.batch_size, SHARD_SIZE)
    for keys in chunks(dict.fromkeys([BLACK_KEY, *tables.read_table(maps, ["map"])["map"]]), 1024):
        yield feature_rows(keys, np.stack([store[key] for key in keys]))


def _by_features(encoder: Encoder, images: Path, maps: Path, cache: Path) -> Iterator[pa.Table]:
    """A pass through the backbone for each image."""

    def load(content: bytes) -> np.ndarray:
        return resized(decode(content))

    store = FeatureCache(cache, encoder.recipe | {"masking": "features"})
    pictures = ((image["sha256"], partial(load, image["content"])) for image in stored_images(images))
    store.fill(pictures, encoder.cells, encoder.batch_size, 32)
    shape = encoder.cells([np.zeros((SIZE, SIZE, 3), np.float32)]).shape[1:]
    yield feature_rows([BLACK_KEY], np.zeros(shape[-1]))
    rasters, seen = tables.open_table(maps), {BLACK_KEY}
    for number, digest in enumerate(tables.read_table(images, ["sha256"]).sha256):
        rows = rasters.read_row_group(number, ["map", "cells"]).to_pylist()
        new = {row["map"]: row["cells"] for row in rows if row["map"] not in seen}
        seen |= new.keys()
        for keys in chunks(new, SHARD_SIZE):
            cells = np.stack([from_cells(new[key]) for key in keys])
            yield feature_rows(keys, masked_cells(store[digest].reshape(shape), cells))


def write_masked_features(
    images: Path, maps: Path, backbone: Backbone, device: str, features: Path, cache: Path
) -> None:
    """`features` gets one vector for each map."""
    with claim(device) as processor:
        encoder = Encoder(backbone, processor)
        batches = (_by_pixels if backbone.masking == "pixels" else _by_features)(encoder, images, maps, cache)
        tables.write_batches(
            features, batches, tables.FEATURES, backbone=backbone.model_dump_json(), **encoder.recipe
        )
