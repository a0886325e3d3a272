"""The word prior: a bonus for each word by how well it fits the picture, and the place that is looked at."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from pipeline.captioning.batches import Batch
from pipeline.captioning.products import linear
from pipeline.captioning.vocabulary import PAD

NEIGHBOURS = 10
SHARPNESS = 20.0  # how much more say a more similar neighbour gets
SAME_PICTURE = 0.9995  # two pictures with a higher cosine are one
NO_NEIGHBOUR = -2  # below any cosine
RARE_PAIR = 0.02  # a pair's weighted count at which it starts to matter
VERY_GOOD_FIT = 1  # in standard deviations
LEAST_SPREAD = 1e-6  # a word whose fit varies less tells nothing
# The kinds of evidence, in the order of their weights: a word that was said, a neighbour's pair, and then the
# fits. Those are a fit to the picture, a very good fit to it, and with gaze a fit to the place that is looked at.
SAID, PAIR, FIRST_FIT = range(3)
START_WEIGHTS = (-1.5, 0.3, 0.6, 0.1)
START_WEIGHTS_WITH_GAZE = (-1.5, 0.3, 0.2, 0.1, 0.4)


@dataclass(frozen=True)
class PriorShape:
    """It covers `words`, with vectors of `size`, and remembers `length` words on each of so many training `images`."""

    words: Sequence[int]
    size: int
    images: int
    length: int
    with_gaze: bool


class Steps(NamedTuple):
    """One row for each next word that is to be predicted."""

    language_h: Tensor
    caption: Tensor
    gaze_row: Tensor
    last_word: Tensor
    said: Tensor  # all the caption's words so far


class Pairs(NamedTuple):
    """Words that follow each other. The keys are sorted.

    A key is a number of three digits in base `vocabulary`: the caption's place in the batch, the first word and the
    second. So all the pairs of one caption that begin with one word lie side by side.
    """

    keys: Tensor
    strengths: Tensor


def weighted_rows(table: Tensor, rows: Tensor, weights: Tensor) -> Tensor:
    """For each line of `rows`, the sum of those rows of the `table`, each times its weight."""
    # On Apple's GPUs, PyTorch 2.9 has no embedding_bag, and later ones sum its gradient in a varying order.
    if table.device.type not in ("cpu", "cuda"):
        return (F.embedding(rows, table) * weights[..., None]).sum(dim=1)
    # One pass, where plain arithmetic takes ten.
    return F.embedding_bag(rows, table, per_sample_weights=weights, mode="sum")


class Fit(nn.Module):
    """How much better each word fits a vector than it fits the training vectors, in standard deviations."""

    def __init__(self, words: int, size: int) -> None:
        super().__init__()
        self.centre = nn.Buffer(torch.zeros(size))
        self.scale = nn.Buffer(torch.ones(words))

    def calibrate(self, training: Tensor, words: Tensor) -> None:
        self.centre.copy_(training.mean(dim=0))
        fits = linear(training - self.centre, words)
        spread = fits.square().mean(dim=0).sqrt()
        self.scale.copy_(torch.where(spread > LEAST_SPREAD, 1 / spread, 0))

    def forward(self, vectors: Tensor, words: Tensor) -> Tensor:
        fits = linear(vectors - self.centre, words)
        return fits.float() * self.scale


class WordPrior(nn.Module):
    """The decoder's state says how much each kind of evidence counts at this point of the sentence."""

    def __init__(self, shape: PriorShape, hidden: int, vocabulary: int) -> None:
        super().__init__()
        words = torch.tensor(shape.words, dtype=torch.long)
        self.vocabulary_size = vocabulary
        self.words = nn.Buffer(words, persistent=False)
        self.covered = nn.Buffer(torch.isin(torch.arange(vocabulary), words), persistent=False)
        self.vectors = nn.Buffer(torch.zeros(len(words), shape.size, dtype=torch.float16))
        self.pictures = nn.Buffer(torch.zeros(shape.images, shape.size))
        self.descriptions = nn.Buffer(torch.zeros(shape.images, shape.length, dtype=torch.int32))
        self.picture_fit = Fit(len(words), shape.size)
        self.gaze_fit = Fit(len(words), shape.size) if shape.with_gaze else None

        start_weights = START_WEIGHTS_WITH_GAZE if shape.with_gaze else START_WEIGHTS
        self.weights = nn.Linear(hidden, len(start_weights))
        nn.init.zeros_(self.weights.weight)
        self.weights.bias.data.copy_(torch.tensor(start_weights))

        # Each picture's neighbours' pairs, which every epoch needs again.
        self._known_pairs: dict[tuple[bytes, torch.device], Pairs] = {}
        self.register_load_state_dict_post_hook(lambda prior, _: prior._known_pairs.clear())

    def calibrate(self, words: Tensor, pictures: Tensor, descriptions: Tensor, views: Tensor | None) -> None:
        """With the training split. `descriptions` has those of each picture end to end, and then padding."""
        self.vectors.copy_(words - words.mean(dim=0))
        self.picture_fit.calibrate(pictures, self.vectors.float())
        self.pictures.copy_(F.normalize(pictures - self.picture_fit.centre))
        self.descriptions.copy_(descriptions)
        if self.gaze_fit and views is not None and len(views):
            self.gaze_fit.calibrate(views, self.vectors.float())

    def for_batch(self, batch: Batch) -> "BatchPrior":
        """Gathers the evidence that does not depend on the words so far."""
        assert batch.pictures is not None
        return BatchPrior(self, self._fits(batch), self._pairs(batch.pictures), len(batch.pictures))

    def _fits(self, batch: Batch) -> Tensor:
        """Over the whole vocabulary: a row for each caption, then one of its very good fits, then one for each map."""
        words = self.vectors.float()
        to_picture = self.picture_fit(batch.pictures, words)
        kinds = [to_picture, F.relu(to_picture - VERY_GOOD_FIT)]
        if self.gaze_fit:
            to_gaze = self.gaze_fit(batch.views, words)
            kinds.append(to_gaze * batch.looked[:, None])  # the black map fits nothing
        of_covered_words = torch.cat(kinds)
        fits = of_covered_words.new_zeros(len(of_covered_words), self.vocabulary_size)
        return fits.index_copy_(1, self.words, of_covered_words)

    def _neighbours(self, pictures: Tensor) -> tuple[Tensor, Tensor]:
        """The descriptions of the most similar training pictures, and each one's share of the say.

        A training picture is not its own neighbour, or the model would learn to trust them far too much.
        """
        with torch.autocast(pictures.device.type, enabled=False):  # 16 bits cannot tell the same picture
            likeness = F.normalize(pictures - self.picture_fit.centre) @ self.pictures.T
        likeness = likeness.masked_fill(likeness > SAME_PICTURE, NO_NEIGHBOUR)
        highest, neighbours = likeness.topk(min(NEIGHBOURS, len(self.pictures)))
        shares = (SHARPNESS * highest).softmax(dim=1)
        return self.descriptions[neighbours], shares.masked_fill(highest == NO_NEIGHBOUR, 0)

    def _pairs(self, pictures: Tensor) -> Pairs:
        """Those of all the captions in one sorted list: each caption's keys lie above those of the one before."""
        keys = []
        strengths = []
        for caption, vector in enumerate(pictures.cpu().numpy()):
            name = (vector.tobytes(), pictures.device)
            if name not in self._known_pairs:
                descriptions, shares = self._neighbours(pictures[caption, None])
                self._known_pairs[name] = _word_pairs(descriptions[0], shares[0], self.vocabulary_size)
            pairs = self._known_pairs[name]
            keys.append(pairs.keys + caption * self.vocabulary_size**2)
            strengths.append(pairs.strengths)
        return Pairs(torch.cat(keys), torch.cat(strengths))


@dataclass(frozen=True)
class BatchPrior:
    """The word prior, with its evidence on the captions of one batch."""

    prior: WordPrior
    fits: Tensor
    pairs: Pairs
    caption_count: int

    def add_bonus(self, logits: Tensor, steps: Steps) -> Tensor:
        """It may change the `logits` in place, since a copy of them would take longer than the sum."""
        weights = self.prior.weights(steps.language_h).float()
        logits = logits.float()
        logits += weighted_rows(self.fits, self._rows_of_fits(steps), weights[:, FIRST_FIT:])

        # The other two kinds of evidence concern few words, so they are added cell by cell.
        said_row, place = self.prior.covered[steps.said].nonzero(as_tuple=True)
        said_word = steps.said[said_row, place]
        said_bonus = weights[:, SAID][said_row]

        vocabulary = self.prior.vocabulary_size
        lowest_key = (steps.caption * vocabulary + steps.last_word) * vocabulary
        pair_row, pair = _within(self.pairs.keys, lowest_key, vocabulary)
        pair_word = self.pairs.keys[pair] % vocabulary
        pair_bonus = weights[:, PAIR][pair_row] * self.pairs.strengths[pair]

        cells = (torch.cat([said_row, pair_row]), torch.cat([said_word, pair_word]))
        return logits.index_put_(cells, torch.cat([said_bonus, pair_bonus]), accumulate=True)

    def _rows_of_fits(self, steps: Steps) -> Tensor:
        """[steps, kinds of fit]: where `fits` has each step's picture, its very good fits, and its map."""
        rows = [steps.caption, self.caption_count + steps.caption]
        if self.prior.gaze_fit:
            rows.append(2 * self.caption_count + steps.gaze_row)
        return torch.stack(rows, dim=1)


def _word_pairs(descriptions: Tensor, shares: Tensor, vocabulary: int) -> Pairs:
    """The pairs of words in a picture's neighbours. Each use counts as much as its neighbour's share."""
    first = descriptions[:, :-1].long()
    second = descriptions[:, 1:].long()
    is_real = second != PAD
    key_of_use = (first * vocabulary + second)[is_real]
    share_of_use = shares[:, None].expand_as(is_real)[is_real]
    keys, pair_of_use = key_of_use.unique(return_inverse=True)
    counts = shares.new_zeros(len(keys)).index_add_(0, pair_of_use, share_of_use)
    return Pairs(keys, (counts / RARE_PAIR).log1p())


def _within(keys: Tensor, lowest: Tensor, span: int) -> tuple[Tensor, Tensor]:
    """Every (i, j) for which keys[j] is at least lowest[i], and less than `span` above it.

    With the keys 3, 11, 14 and 25, lowest 10 and 20, and span 10, i is 0, 0, 1 and j is 1, 2, 3.
    """
    starts = torch.searchsorted(keys, lowest)
    counts = torch.searchsorted(keys, lowest + span) - starts
    owner = torch.repeat_interleave(counts)
    matches_before = counts.cumsum(dim=0) - counts
    place_within_owner = torch.arange(len(owner), device=keys.device) - matches_before[owner]
    return owner, starts[owner] + place_within_owner
