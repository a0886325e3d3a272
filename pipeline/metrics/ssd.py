"""Semantic and Sequential Distance (Takmaz et al. 2020, section 4 and appendix B)."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from pipeline.metrics.subsequence import Sentences
from pipeline.metrics.vectors import WordVectors
from pipeline.tables import chunks

WORST_COST = 2.0
# A word's match is the least (cosine distance, gap in position). Both go into one integer, the distance in
# the high bits, so that one minimum finds it and equally close words tie exactly.
DISTANCE_STEPS = 1 << 36
GAP_BITS = 20
BLOCK = 1 << 22
GROUP = 16
Words = Sequence[str]


def _steps(vectors: np.ndarray, others: np.ndarray) -> np.ndarray:
    distance = 1 - np.clip(vectors @ others.T, 0, 1)
    return np.rint(distance * DISTANCE_STEPS).astype(np.int64) << GAP_BITS


def directed(sentences: Sequence[Words], vectors: WordVectors) -> np.ndarray:
    """[i, j] is the cost of sentence i's words in sentence j: gr, if i is generated and j the reference."""
    flat = Sentences.encode(sentences)
    lengths, filled = flat.lengths, np.flatnonzero(flat.lengths)
    costs = np.outer(lengths, lengths == 0) * WORST_COST
    if not len(filled):
        return costs
    # In the order of first use, as Sentences numbers them.
    units = vectors.units(list(dict.fromkeys(word for sentence in sentences for word in sentence)))
    gaps = np.abs(np.arange(lengths.max())[:, None] - flat.position)
    per_block = max(BLOCK // (len(flat.tokens) * lengths.max()), 1)
    for first in range(0, len(filled), per_block):
        block = filled[first : first + per_block]
        rows = slice(flat.starts[block[0]], flat.starts[block[-1]] + lengths[block[-1]])
        kinds, kind_of_row = np.unique(flat.tokens[rows], return_inverse=True)
        keys = _steps(units[kinds], units).take(flat.tokens, axis=1)[kind_of_row]
        keys += gaps[flat.position[rows]]
        best = np.minimum.reduceat(keys, flat.starts[filled], axis=1)
        longer = np.maximum(lengths[flat.owner[rows], None], lengths[filled])
        words = (best >> GAP_BITS) / DISTANCE_STEPS + (best & ((1 << GAP_BITS) - 1)) / longer
        costs[block[:, None], filled] = np.add.reduceat(words, flat.starts[block] - rows.start)
    return costs


def all_pairs(sentences: Sequence[Words], vectors: WordVectors) -> np.ndarray:
    costs = directed(sentences, vectors)
    return (costs + costs.T) / 2


def ssd(generated: Words, reference: Words, vectors: WordVectors) -> float:
    return float(all_pairs([generated, reference], vectors)[0, 1])


def to_references(
    hypotheses: Sequence[Words],
    keys: Sequence[str],
    references: Mapping[str, Sequence[Words]],
    vectors: WordVectors,
) -> np.ndarray:
    """Each hypothesis's SSD to each reference of its key, hypothesis by hypothesis."""
    items: dict[str, list[int]] = {}
    for item, key in enumerate(keys):
        items.setdefault(key, []).append(item)
    rows: dict[int, np.ndarray] = {}
    for key, own in items.items():
        # All pairs of a few sentences cost less than one pair at a time, but grow with the square.
        for few in chunks(own, GROUP):
            parts = [
                all_pairs([*(hypotheses[i] for i in few), *some], vectors)
                for some in chunks(references[key], GROUP)
            ]
            rows.update(zip(few, np.hstack([part[: len(few), len(few) :] for part in parts]), strict=True))
    return np.concatenate([rows[item] for item in range(len(keys))])


@dataclass(frozen=True)
class Match:
    target: int
    cosine: float
    position: float


def matches(source: Words, target: Words, vectors: WordVectors) -> list[Match]:
    """How one direction's cost is made up, word by word. Neither sentence may be empty."""
    steps = _steps(vectors.units(source), vectors.units(target))
    gaps = np.abs(np.arange(len(source))[:, None] - np.arange(len(target)))
    longer = max(len(source), len(target))
    return [
        Match(int(j), (steps[i, j] >> GAP_BITS) / DISTANCE_STEPS, gaps[i, j] / longer)
        for i, j in enumerate((steps + gaps).argmin(axis=1))
    ]
