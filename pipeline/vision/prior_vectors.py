"""The stages behind the word prior: SigLIP's vectors of the words, the pictures, and the pictures under gaze."""

from collections import Counter
from collections.abc import Iterator
from functools import partial
from itertools import chain
from pathlib import Path

import numpy as np
import pyarrow as pa

from pipeline import tables
from pipeline.common.errors import GazecapError
from pipeline.corpus.images import decode, stored_images
from pipeline.gaze.saliency import from_cells
from pipeline.hardware.devices import claim
from pipeline.hardware.threads import one_thread
from pipeline.settings.learning import PRIOR_MIN_COUNT
from pipeline.vision.cache import FeatureCache
from pipeline.vision.siglip import Siglip
from pipeline.vision.store import BLACK_KEY, feature_rows, vectors_in

WORDS_A_PICTURE = 16  # a batch has so many times more words than it would have pictures
WORDS_A_SHARD = 256
PICTURES_A_SHARD = 32


def write_word_vectors(
    trials: Path, network: str, precision: str, device: str, features: Path, cache: Path
) -> None:
    """`features` gets the `network`'s vector of each word that any fold could use, computed in this `precision`.

    A vector depends on nothing but its word, and each fold takes only those of its own training split.
    """
    counts = Counter(chain.from_iterable(tables.read_table(trials, ["words"]).words))
    words = sorted(word for word, count in counts.items() if count >= PRIOR_MIN_COUNT)
    if not words:
        raise GazecapError(
            f"No word of the descriptions occurs {PRIOR_MIN_COUNT} times; set prior.model to null"
        )
    with claim(device) as processor:
        siglip = Siglip(network, processor, precision)
        store = FeatureCache(cache, siglip.recipe)
        inputs = ((word, partial(str, word)) for word in words)  # a word is its own key, and needs no loading
        store.fill(inputs, siglip.words, WORDS_A_PICTURE * siglip.batch_size, WORDS_A_SHARD, processor)
    rows = feature_rows(words, np.stack([store[word] for word in words]))
    tables.write_table(features, rows, tables.FEATURES, network=network, **siglip.recipe)


def write_picture_vectors(
    images: Path, network: str, precision: str, device: str, features: Path, patches: Path, cache: Path
) -> None:
    """`features` gets the `network`'s vector of each picture, and `patches` the vectors that it is pooled from.

    They are computed in this `precision`.
    """
    stimuli = tables.read_table(images, ["image", "sha256"])
    with claim(device) as processor:
        siglip = Siglip(network, processor, precision)

        def load(content: bytes | None) -> np.ndarray:
            return siglip.prepare(decode(content))

        store = FeatureCache(cache, siglip.recipe)
        pictures = ((row["sha256"], partial(load, row["content"])) for row in stored_images(images))
        store.fill(pictures, siglip.patches, siglip.batch_size, PICTURES_A_SHARD, processor)
        with one_thread():
            pooled = np.concatenate([siglip.pooled(store[digest]) for digest in stimuli.sha256])
    notes = {"network": network, **siglip.recipe}
    images_and_digests = zip(stimuli.image, stimuli.sha256, strict=True)
    groups = (feature_rows([image], store[digest]) for image, digest in images_and_digests)
    tables.write_batches(patches, groups, tables.FEATURES, **notes)
    tables.write_table(features, feature_rows(list(stimuli.image), pooled), tables.FEATURES, **notes)


def write_view_vectors(patches: Path, maps: Path, network: str, device: str, features: Path) -> None:
    """`features` gets the `network`'s vector of each map's picture as seen through it.

    The `patches` and the maps both have one row group for each image, in the same order.
    """
    pictures = tables.open_table(patches)
    rasters = tables.open_table(maps)

    def batches(siglip: Siglip) -> Iterator[pa.Table]:
        for number in range(rasters.num_row_groups):
            (picture_patches,) = vectors_in(pictures.read_row_group(number))
            group = rasters.read_row_group(number, ["map", "cells"])
            picture_maps = np.stack([from_cells(cells) for cells in group["cells"].to_pylist()])
            vectors = siglip.pooled(picture_patches, picture_maps)
            if number == 0:  # the black map comes first, but only now is its size known
                yield feature_rows([BLACK_KEY], np.zeros(vectors.shape[1]))
            yield feature_rows(group["map"].to_pylist(), vectors)

    with claim(device) as processor, one_thread():
        siglip = Siglip(network, processor, "float32")  # pooling is little work
        tables.write_batches(features, batches(siglip), tables.FEATURES, network=network, **siglip.recipe)
