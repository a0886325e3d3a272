"""BLEU, ROUGE-L, CIDEr-D and GREEN from one count of the n-grams that hypotheses and references share.

The first three follow pycocoevalcap, in which every hypothesis is a document for the document frequencies.
Values here are fractions (CIDEr-D up to 10); reports multiply them by 100.
"""

from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import chain

import numpy as np
from scipy import sparse

from pipeline.metrics.subsequence import Sentences, common_lengths, spread
from pipeline.settings.scoring import GREEN_WEIGHTS

ORDERS = 4
CIDER_SIGMA = 6.0
ROUGE_BETA = 1.2
PAIRS_AT_ONCE = 20_000  # a pair has far more n-grams than it shares
Words = Sequence[str]


class Comparison:
    """Each hypothesis paired with every reference of its key (usually its image).

    Each metric takes `used`, a mask over the references in their order, to score against only some.
    """

    def __init__(
        self, hypotheses: Sequence[Words], keys: Sequence[str], references: Mapping[str, Sequence[Words]]
    ) -> None:
        distinct: dict[tuple[str, ...], int] = {}
        self.hypothesis = np.array([distinct.setdefault(tuple(h), len(distinct)) for h in hypotheses])
        listed = chain.from_iterable(references.values())
        self.reference = np.array([distinct.setdefault(tuple(r), len(distinct)) for r in listed])
        self.sentences = Sentences.encode(list(distinct))
        sizes = np.array([len(group) for group in references.values()])
        numbers = {key: number for number, key in enumerate(references)}
        self.group_of_item = np.array([numbers[key] for key in keys])
        self.group_of_reference = np.repeat(np.arange(len(sizes)), sizes)
        self.items_in_group = np.bincount(self.group_of_item, minlength=len(sizes))
        # Pairs are sorted by item; `slot` is the reference's place in the order of `used`.
        self.item, self.slot = spread(
            (np.cumsum(sizes) - sizes)[self.group_of_item], sizes[self.group_of_item]
        )
        self.first_pair = np.searchsorted(self.item, np.arange(len(keys)))
        self.left, self.right = self.hypothesis[self.item], self.reference[self.slot]
        self.counts, self.order = _count_ngrams(self.sentences)
        self._weighed_for, self._weighed = np.zeros(0, bool), (np.zeros(0), np.zeros(0))

    @cached_property
    def _shared(self) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
        """For each n-gram that a pair shares: the pair, the n-gram, and its count on either side."""
        parts = []
        for start in range(0, max(len(self.left), 1), PAIRS_AT_ONCE):
            left, right = (
                self.counts[side[start : start + PAIRS_AT_ONCE]] for side in (self.left, self.right)
            )
            product = left.multiply(right).tocoo()
            in_left = left.multiply(right.astype(bool)).data.astype(float)
            parts.append((product.row.astype(np.int64) + start, product.col, in_left, product.data / in_left))
        pair, gram, in_left, in_right = map(np.concatenate, zip(*parts, strict=True))
        return pair, gram, in_left, in_right

    @cached_property
    def _common_lengths(self) -> np.ndarray:
        return common_lengths(self.sentences, self.left, self.right)

    def _mask(self, used: np.ndarray | None) -> np.ndarray:
        return np.ones(len(self.reference), bool) if used is None else used

    def mean_by_item(self, values: np.ndarray, used: np.ndarray | None = None) -> np.ndarray:
        """The mean of the pairs' `values` over each hypothesis's references."""
        active = self._mask(used)[self.slot].astype(float)
        totals = np.add.reduceat(values.T * active, self.first_pair, axis=-1)
        return (totals / np.maximum(np.add.reduceat(active, self.first_pair), 1)).T

    def _cosines(self, products: np.ndarray, used: np.ndarray) -> np.ndarray:
        """Per pair and order: the sum of idf² × `products` over shared n-grams, over the TF-IDF norms."""
        if not np.array_equal(used, self._weighed_for):  # CIDEr and GREEN share this
            self._weighed_for, self._weighed = used.copy(), self._weigh(used)
        weights, norms = self._weighed
        return np.bincount(self._cell, products * weights, norms.size).reshape(norms.shape) / norms

    @cached_property
    def _cell(self) -> np.ndarray:
        pair, gram, _, _ = self._shared
        return pair * ORDERS + self.order[gram]

    def _weigh(self, used: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        members = (np.ones(used.sum(), np.float32), (self.group_of_reference[used], self.reference[used]))
        groups = sparse.csr_array(members, shape=(len(self.items_in_group), self.counts.shape[0]))
        found = groups @ self.counts
        frequency = np.bincount(
            found.indices, np.repeat(self.items_in_group, np.diff(found.indptr)), len(self.order)
        )
        idf2 = np.log(len(self.hypothesis) / np.maximum(frequency, 1)) ** 2
        norms = np.sqrt(self._squares @ idf2).reshape(-1, ORDERS)
        norms[norms == 0] = 1
        return idf2[self._shared[1]], norms.take(self.left, axis=0) * norms.take(self.right, axis=0)

    @cached_property
    def _squares(self) -> sparse.csr_array:
        """Squared counts, with a row for each sentence and order."""
        counts = self.counts.tocoo()
        cells = (counts.row * ORDERS + self.order[counts.col], counts.col)
        return sparse.csr_array(
            (counts.data.astype(float) ** 2, cells), shape=(counts.shape[0] * ORDERS, counts.shape[1])
        )

    def cider_pairs(self, used: np.ndarray | None = None) -> np.ndarray:
        _, _, in_left, in_right = self._shared
        cosines = self._cosines(np.minimum(in_left, in_right) * in_right, self._mask(used))
        bigrams = np.maximum(self.sentences.lengths - 1, 0)
        gap = bigrams[self.left] - bigrams[self.right]
        return 10 * cosines.mean(axis=1) * np.exp(-(gap**2) / (2 * CIDER_SIGMA**2))

    def cider(self, used: np.ndarray | None = None) -> np.ndarray:
        return self.mean_by_item(self.cider_pairs(used), used)

    def green_orders(self, used: np.ndarray | None = None) -> np.ndarray:
        """GREEN_n for each item and order: the mean TF-IDF cosine, without clipping or a length penalty."""
        _, _, in_left, in_right = self._shared
        return self.mean_by_item(self._cosines(in_left * in_right, self._mask(used)), used)

    def green(self, weights: Sequence[float] = GREEN_WEIGHTS) -> np.ndarray:
        return self.green_orders() @ np.array(weights)

    def rouge_l(self, used: np.ndarray | None = None) -> np.ndarray:
        common = self._common_lengths * self._mask(used)[self.slot]
        lengths = np.maximum(self.sentences.lengths, 1)
        precision = np.maximum.reduceat(common / lengths[self.left], self.first_pair)
        recall = np.maximum.reduceat(common / lengths[self.right], self.first_pair)
        beta2 = ROUGE_BETA**2
        return (1 + beta2) * precision * recall / np.maximum(recall + beta2 * precision, 1e-300)

    @cached_property
    def _item_grams(self) -> tuple[np.ndarray, np.ndarray]:
        pair, gram, _, _ = self._shared
        return np.unique(self.item[pair] * len(self.order) + gram, return_inverse=True)

    def bleu_counts(self, used: np.ndarray | None = None) -> np.ndarray:
        """Per item: matched n-grams (4), all n-grams (4), its length, and the closest reference length."""
        active = self._mask(used)[self.slot]
        pair, _, in_left, in_right = self._shared
        item_grams, which = self._item_grams
        clipped = np.zeros(len(item_grams))
        np.maximum.at(clipped, which, np.minimum(in_left, in_right) * active[pair])
        item, gram = np.divmod(item_grams, max(len(self.order), 1))
        matched = np.bincount(item * ORDERS + self.order[gram], clipped, len(self.hypothesis) * ORDERS)

        lengths = self.sentences.lengths
        length, beyond = lengths[self.hypothesis], lengths.max() + 1
        gap = np.where(active, np.abs(lengths[self.right] - lengths[self.left]), beyond)
        closest = np.minimum.reduceat(gap * beyond + lengths[self.right], self.first_pair) % beyond
        totals = np.maximum(length[:, None] - np.arange(ORDERS), 0)
        return np.column_stack([matched.reshape(-1, ORDERS), totals, length, closest]).astype(np.int64)


def bleu(counts: np.ndarray, order: int = ORDERS) -> np.ndarray:
    """BLEU from rows of `bleu_counts`; add the rows up first for a corpus score."""
    tiny, small = 1e-15, 1e-9  # pycocoevalcap's smoothing, which also ranks captions that lack 4-grams
    precisions = (counts[..., :order] + tiny) / (counts[..., ORDERS : ORDERS + order] + small)
    ratio = (counts[..., -2] + tiny) / (counts[..., -1] + small)
    return precisions.prod(axis=-1) ** (1 / order) * np.exp(np.minimum(1 - 1 / ratio, 0))


def _count_ngrams(sentences: Sentences) -> tuple[sparse.csr_array, np.ndarray]:
    """A sentence × n-gram matrix of counts, and each n-gram's order from 0."""
    tokens, at = sentences.tokens, np.arange(len(sentences.tokens))
    grams = np.zeros_like(tokens)
    rows, columns = [], []
    sizes: list[int] = []
    for order in range(ORDERS):
        fits = sentences.position[at] + order < sentences.lengths[sentences.owner[at]]
        at = at[fits]
        kinds, grams = np.unique(grams[fits] * sentences.word_count + tokens[at + order], return_inverse=True)
        rows.append(sentences.owner[at])
        columns.append(grams + sum(sizes))
        sizes.append(len(kinds))
    row, column = np.concatenate(rows), np.concatenate(columns)
    shape = (len(sentences.lengths), sum(sizes))
    counts = sparse.csr_array((np.ones(len(row), np.float32), (row, column)), shape=shape)
    return counts, np.repeat(np.arange(ORDERS), sizes)
