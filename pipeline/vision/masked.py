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
SHARD_SIZE = 256  # maps
PICTURES_A_SHARD = 32
ROWS_A_GROUP = 1024


def _pixels(content: bytes | None) -> np.ndarray:
    return resized(decode(content))


def _black_picture() -> np.ndarray:
    return np.zeros((SIZE, SIZE, 3), np.float32)


def _masked_pixels(load_pixels: Loader, cells: bytes) -> np.ndarray:
    return masked(load_pixels(), from_cells(cells))


def masked_inputs(images: Path, maps: Path) -> Iterator[tuple[str, Loader]]:
    """Each map's name, and a way to load its masked image.

    The maps table has one row group for each image, in the images' order.
    """
    yield BLACK_KEY, _black_picture
    rasters = tables.open_table(maps)
    for number, image in enumerate(stored_images(images)):
        # A picture is decoded only if one of its maps is loaded, and then only once.
        load_pixels = lru_cache(partial(_pixels, image["content"]))
        for row in rasters.read_row_group(number, ["map", "cells"]).to_pylist():
            yield row["map"], partial(_masked_pixels, load_pixels, row["cells"])


def _by_pixels(encoder: Encoder, images: Path, maps: Path, cache: Path) -> Iterator[pa.Table]:
    """A pass through the backbone for each map."""
    store = FeatureCache(cache, encoder.recipe)
    store.fill(masked_inputs(images, maps), encoder.pool, encoder.batch_size, SHARD_SIZE, encoder.device)
    map_names = tables.read_table(maps, ["map"])["map"]
    distinct_keys = dict.fromkeys([BLACK_KEY, *map_names])
    for keys in chunks(distinct_keys, ROWS_A_GROUP):
        yield feature_rows(keys, np.stack([store[key] for key in keys]))


def _by_features(encoder: Encoder, images: Path, maps: Path, cache: Path) -> Iterator[pa.Table]:
    """A pass through the backbone for each image."""
    store = FeatureCache(cache, encoder.recipe | {"masking": "features"})
    pictures = ((image["sha256"], partial(_pixels, image["content"])) for image in stored_images(images))
    store.fill(pictures, encoder.cells, encoder.batch_size, PICTURES_A_SHARD, encoder.device)

    # The cache keeps flat vectors, so one more pass tells their shape: [rows, columns, features].
    shape = encoder.cells([_black_picture()]).shape[1:]
    yield feature_rows([BLACK_KEY], np.zeros(shape[-1]))
    rasters = tables.open_table(maps)
    written = {BLACK_KEY}
    for number, digest in enumerate(tables.read_table(images, ["sha256"]).sha256):
        rows = rasters.read_row_group(number, ["map", "cells"]).to_pylist()
        cells_of_new_map = {row["map"]: row["cells"] for row in rows if row["map"] not in written}
        written.update(cells_of_new_map)
        for keys in chunks(cells_of_new_map, SHARD_SIZE):
            cells = np.stack([from_cells(cells_of_new_map[key]) for key in keys])
            feature_map = store[digest].reshape(shape)
            yield feature_rows(keys, masked_cells(feature_map, cells))


def write_masked_features(
    images: Path, maps: Path, backbone: Backbone, device: str, features: Path, cache: Path
) -> None:
    """`features` gets one vector for each map."""
    with claim(device) as processor:
        encoder = Encoder(backbone, processor)
        if backbone.masking == "pixels":
            batches = _by_pixels(encoder, images, maps, cache)
        else:
            batches = _by_features(encoder, images, maps, cache)
        tables.write_batches(
            features, batches, tables.FEATURES, backbone=backbone.model_dump_json(), **encoder.recipe
        )
