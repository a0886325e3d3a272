"""Sentences as flat arrays, and the longest common subsequences of many pairs at once."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np


def spread(starts: np.ndarray, sizes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The ranges [start, start + size) end to end: which range each element is of, and the element."""
    owner = np.repeat(np.arange(len(sizes)), sizes)
    return owner, np.arange(len(owner)) + (starts - (np.cumsum(sizes) - sizes))[owner]


@dataclass(frozen=True)
class Sentences:
    tokens: np.ndarray
    owner: np.ndarray
    position: np.ndarray
    lengths: np.ndarray
    starts: np.ndarray
    word_count: int

    @classmethod
    def encode(cls, sentences: Sequence[Sequence[str]]) -> Self:
        ids: dict[str, int] = {}
        tokens = np.array([ids.setdefault(word, len(ids)) for s in sentences for word in s], np.int64)
        lengths = np.array([len(sentence) for sentence in sentences], np.int64)
        owner, position = spread(np.zeros_like(lengths), lengths)
        return cls(tokens, owner, position, lengths, np.cumsum(lengths) - lengths, len(ids))


def common_lengths(sentences: Sentences, left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """The LCS length of each pair, by the bit-vector recurrence: one bit for each word on the left."""
    common = np.zeros(len(left), np.int64)
    wide = sentences.lengths[left] > 64
    for pairs, bits in ((np.flatnonzero(~wide), np.uint64), (np.flatnonzero(wide), object)):
        if len(pairs) and len(sentences.tokens):
            pairs = pairs[np.argsort(-sentences.lengths[right[pairs]], kind="stable")]
            common[pairs] = _recurrence(sentences, left[pairs], right[pairs], bits)
    return common


def _recurrence(sentences: Sentences, left: np.ndarray, right: np.ndarray, bits: type) -> np.ndarray:
    """Pairs come sorted by the right side's length, longest first."""
    keys, which = np.unique(sentences.owner * sentences.word_count + sentences.tokens, return_inverse=True)
    places: np.ndarray = np.zeros(len(keys), bits)
    np.bitwise_or.at(places, which, np.ones(1, bits) << sentences.position.astype(bits))

    lengths = sentences.lengths[right]
    state: np.ndarray = ~np.zeros(len(left), bits)
    for step in range(lengths[0]):
        live = np.count_nonzero(lengths > step)
        wanted = left[:live] * sentences.word_count + sentences.tokens[sentences.starts[right[:live]] + step]
        found = np.minimum(np.searchsorted(keys, wanted), len(keys) - 1)
        matched = state[:live] & (places[found] * (keys[found] == wanted))
        state[:live] = (state[:live] + matched) | (state[:live] - matched)
    return np.bitwise_count(~state)
