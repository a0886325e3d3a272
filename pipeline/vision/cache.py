"""Features keyed by what was encoded and how, in shards that survive a killed run."""

import logging
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import lru_cache
from pathlib import Path
from typing import TypeVar

import numpy as np
import torch

from pipeline import tables
from pipeline.common.errors import GazecapError
from pipeline.common.files import file_digest, value_digest
from pipeline.hardware.threads import each_batch
from pipeline.tables import chunks
from pipeline.vision.store import feature_rows, read_features

log = logging.getLogger(__name__)
FOLDER_NAME_LENGTH = 24
SHARDS_IN_MEMORY = 16
Input = TypeVar("Input")
# What is to be encoded: its key, and a way to load it if it turns out to be new.
Keyed = tuple[str, Callable[[], Input]]


class FeatureCache:
    """A shard's name is its checksum, so a damaged one is noticed, dropped and computed again.

    `root` is the job's cache folder, which the runner changes whenever the job's code does.
    """

    def __init__(self, root: Path, recipe: Mapping[str, str]) -> None:
        self.folder = root / value_digest(recipe)[:FOLDER_NAME_LENGTH]
        self._shard_of: dict[str, Path] = {}
        self._read = lru_cache(maxsize=SHARDS_IN_MEMORY)(read_features)
        for shard in sorted(self.folder.glob("*.parquet")):
            if file_digest(shard) == shard.stem:
                self._register(tables.read_table(shard, ["key"]).key, shard)
            else:
                log.warning("%s is damaged; its features are computed again", shard)
                shard.unlink()

    def __contains__(self, key: str) -> bool:
        return key in self._shard_of

    def __getitem__(self, key: str) -> np.ndarray:
        return self._read(self._shard_of[key]).vector(key)

    def fill(
        self,
        inputs: Iterable[Keyed[Input]],
        encode: Callable[[list[Input]], np.ndarray],
        batch_size: int,
        shard_size: int,
        device: torch.device,
    ) -> int:
        """Encodes the `inputs` that are not here yet. Returns how many."""

        def with_keys(batch: dict[str, Input]) -> dict[str, np.ndarray]:
            vectors = encode(list(batch.values()))
            return dict(zip(batch, vectors, strict=True))

        batches = (dict(batch) for batch in chunks(self._load_new(inputs), batch_size))
        # A shard has whole batches, so that a resumed run makes the same batches.
        batches_a_shard = max(shard_size // batch_size, 1)
        count = 0
        for encoded_batches in chunks(each_batch(with_keys, batches, device), batches_a_shard):
            shard: dict[str, np.ndarray] = {}
            for encoded in encoded_batches:
                shard.update(encoded)
            keys = list(shard)
            self._write_shard(keys, np.stack(list(shard.values())))
            count += len(keys)
            log.info("Encoded %d so far", count)
        log.info("Encoded %d new inputs; the cache holds %d", count, len(self._shard_of))
        return count

    def _load_new(self, inputs: Iterable[Keyed[Input]]) -> Iterator[tuple[str, Input]]:
        seen = set(self._shard_of)
        for key, load in inputs:
            if key not in seen:
                seen.add(key)
                yield key, load()

    def _write_shard(self, keys: list[str], vectors: np.ndarray) -> None:
        if not np.abs(vectors).max() < np.finfo(np.float16).max:  # written so that NaN fails too
            raise GazecapError("The network's features are not finite; its weights may be damaged")
        # The checksum, and so the name, is known only once the file is written.
        scratch = self.folder / f"{value_digest(keys[0])}.new"
        tables.write_table(scratch, feature_rows(keys, vectors), tables.FEATURES)
        shard = scratch.replace(self.folder / f"{file_digest(scratch)}.parquet")
        self._register(keys, shard)

    def _register(self, keys: Iterable[str], shard: Path) -> None:
        self._shard_of.update(dict.fromkeys(keys, shard))
