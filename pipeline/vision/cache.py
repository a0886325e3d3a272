"""Features keyed by what was encoded and how, in shards that survive a killed run."""

import logging
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import lru_cache
from pathlib import Path
from typing import TypeVar

import numpy as np

from pipeline import tables
from pipeline.common.errors import GazecapError
from pipeline.common.files import file_digest, value_digest
from pipeline.tables import chunks
from pipeline.vision.store import feature_rows, read_features

log = logging.getLogger(__name__)
Item = TypeVar("Item")


class FeatureCache:
    """A shard's name is its checksum, so a damaged one is noticed, dropped and computed again.

    `root` is the job's cache folder, which the runner changes whenever the job's code does.
    """

    def __init__(self, root: Path, recipe: Mapping[str, str]) -> None:
        self.folder = root / value_digest(recipe)[:24]
        self._shard_of: dict[str, Path] = {}
        self._read = lru_cache(maxsize=16)(read_features)
        for shard in sorted(self.folder.glob("*.parquet")):
            if file_digest(shard) == shard.stem:
                self._shard_of |= dict.fromkeys(tables.read_table(shard, ["key"]).key, shard)
            else:
                log.warning("%s is damaged; its features are computed again", shard)
                shard.unlink()

    def __contains__(self, key: str) -> bool:
        return key in self._shard_of

    def __getitem__(self, key: str) -> np.ndarray:
        shard = self._read(self._shard_of[key])
        return shard.matrix[shard.row_of[key]]

    def fill(
        self,
        items: Iterable[tuple[str, Callable[[], Item]]],
        encode: Callable[[list[Item]], np.ndarray],
        batch_size: int,
        shard_size: int,
    ) -> int:
        """Encode the items, each a key and a way to load its input, that are not here yet. Returns how many."""
        count = 0
        for shard in chunks(self._new(items), shard_size):
            vectors = np.concatenate(
                [encode([load() for _, load in batch]) for batch in chunks(shard, batch_size)]
            )
            if not np.abs(vectors).max() < np.finfo(np.float16).max:
                raise GazecapError("The network's features are not finite; its weights may be damaged")
            keys, scratch = [key for key, _ in shard], self.folder / f"{value_digest(shard[0][0])}.new"
            tables.write_table(scratch, feature_rows(keys, vectors), tables.FEATURES)
            self._shard_of |= dict.fromkeys(
                keys, scratch.replace(self.folder / f"{file_digest(scratch)}.parquet")
            )
            count += len(keys)
            log.info("Encoded %d so far", count)
        log.info("Encoded %d new inputs; the cache holds %d", count, len(self._shard_of))
        return count

    def _new(self, items: Iterable[tuple[str, Item]]) -> Iterator[tuple[str, Item]]:
        seen = set(self._shard_of)
        for key, item in items:
            if key not in seen:
                seen.add(key)
                yield key, item
