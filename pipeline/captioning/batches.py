"""Captions with what their speakers saw, and batches of them."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import torch
from torch import Tensor

from pipeline.captioning.vocabulary import PAD

BLACK = 0
# From the examples' numbers to their [examples, regions, features]. Stand-ins are drawn with the generator.
RegionSource = Callable[[np.ndarray, np.random.Generator], np.ndarray]


@dataclass(frozen=True)
class Batch:
    """Caption i has the maps `gaze[gaze_rows[i]]`. `looked` is false for the row of `gaze` that means no gaze.

    For the word prior, `pictures` has a vector for each caption, and `views` one for each row of `gaze`.
    """

    words: Tensor
    regions: Tensor
    gaze: Tensor
    gaze_rows: Tensor
    looked: Tensor
    live: Tensor  # [2, words]: the step and the caption of every word that is predicted
    live_counts: list[int]
    pictures: Tensor | None = None
    views: Tensor | None = None

    @property
    def targets(self) -> Tensor:
        return self.words[self.live[1], self.live[0] + 1]

    def moved(self, move: Callable[[Tensor], Tensor]) -> Self:
        return replace(self, **{k: move(v) for k, v in vars(self).items() if isinstance(v, Tensor)})  # type: ignore[arg-type]


@dataclass(frozen=True)
class Examples:
    """`gaze_rows` has, for each example, the rows of `gaze` that are its maps, in order. Any later map is black."""

    images: Sequence[str]
    encoded: Sequence[Sequence[int]]
    regions: RegionSource
    gaze: np.ndarray
    gaze_rows: Sequence[Sequence[int]]
    sequential: bool = False
    pictures: np.ndarray | None = None
    views: np.ndarray | None = None

    def __len__(self) -> int:
        return len(self.encoded)

    def batch(self, rows: np.ndarray, rng: np.random.Generator, steps: int | None = None) -> Batch:
        lengths = np.array([len(self.encoded[row]) - 1 for row in rows])
        words = _padded([self.encoded[row] for row in rows], lengths.max() + 1, PAD)
        columns = (steps or lengths.max()) if self.sequential else 1
        maps = _padded([self.gaze_rows[row] for row in rows], columns, BLACK)
        distinct, inverse = np.unique(maps, return_inverse=True)
        live = np.arange(lengths.max())[:, None] < lengths
        return Batch(
            words=torch.from_numpy(words),
            regions=torch.from_numpy(self.regions(rows, rng)).float(),
            gaze=torch.from_numpy(self.gaze[distinct]).float(),
            gaze_rows=torch.from_numpy(inverse.reshape(maps.shape)),
            looked=torch.from_numpy(distinct != BLACK),
            live=torch.from_numpy(np.array(live.nonzero())),
            live_counts=live.sum(axis=1).tolist(),
            pictures=None if self.pictures is None else torch.from_numpy(self.pictures[rows]).float(),
            views=None if self.views is None else torch.from_numpy(self.views[distinct]).float(),
        )

    def epoch(self, batch_size: int, rng: np.random.Generator, uniform: bool = False) -> Iterator[Batch]:
        """Shuffled batches. Unless `uniform`, a batch's captions are of similar length, which saves steps."""
        lengths = np.array([len(caption) for caption in self.encoded])
        order = rng.permutation(len(lengths)) if uniform else by_length(np.arange(len(lengths)), lengths, rng)
        groups = [order[start : start + batch_size] for start in range(0, len(order), batch_size)]
        for number in rng.permutation(len(groups)):
            rows = groups[number]
            yield self.batch(rows[np.argsort(-lengths[rows], kind="stable")], rng)


def by_length(rows: np.ndarray, lengths: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Roughly from short to long. The noise keeps a batch from ending all its captions in one step."""
    return rows[np.argsort(np.log(lengths[rows]) + rng.normal(0, 0.25, len(rows)))]


def _padded(rows: Sequence[Sequence[int]], width: int, filler: int) -> np.ndarray:
    array = np.full((len(rows), width), filler)
    for number, row in enumerate(rows):
        array[number, : len(row)] = row[:width]
    return array


def on_device(batches: Iterable[Batch], device: torch.device) -> Iterator[Batch]:
    """For a GPU, the next batch is built and pinned while this one is in use."""
    if device.type == "cpu":
        yield from batches
        return
    for batch in prefetched(b.moved(Tensor.pin_memory) if device.type == "cuda" else b for b in batches):
        yield batch.moved(lambda tensor: tensor.to(device, non_blocking=device.type == "cuda"))


def prefetched(batches: Iterator[Batch]) -> Iterator[Batch]:
    with ThreadPoolExecutor(1) as pool:
        upcoming = pool.submit(next, batches, None)
        while (batch := upcoming.result()) is not None:
            upcoming = pool.submit(next, batches, None)
            yield batch
