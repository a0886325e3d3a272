"""The word prior: a bonus for each word by how well it fits the picture, and the place that is looked at."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from pipeline.captioning.batches import Batch
from pipeline.captioning.vocabulary import PAD

NEIGHBOURS, SHARPNESS, SAME_PICTURE = 10, 20.0, 0.9995
RARE_PAIR = 0.02  # a pair's weighted count at which it starts to matter
# Where the weights start: of a word that was said, a neighbour's pair, a fit, a very good fit, and a fit to the gaze.
START = {False: (-1.5, 0.3, 0.6, 0.1), True: (-1.5, 0.3, 0.2, 0.1, 0.4)}
# For each step: its logits, the decoder's state, its caption, its row of the gaze, its word, and all the words so far.
Weigh = Callable[[Tensor, Tensor, Tensor, Tensor, Tensor, Tensor], Tensor]


@dataclass(frozen=True)
class PriorShape:
    """It covers `words`, with vectors of `size`, and remembers `length` words on each of so many training `images`."""

    words: Sequence[int]
    size: int
    images: int
    length: int
    with_gaze: bool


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
        self.centre, self.scale = nn.Buffer(torch.zeros(size)), nn.Buffer(torch.ones(words))

    def calibrate(self, training: Tensor, words: Tensor) -> None:
        self.centre.copy_(training.mean(dim=0))
        spread = ((training - self.centre) @ words.T).square().mean(dim=0).sqrt()
        self.scale.copy_(torch.where(spread > 1e-6, 1 / spread, 0))

    def forward(self, vectors: Tensor, words: Tensor) -> Tensor:
        return ((vectors - self.centre) @ words.T).float() * self.scale


class WordPrior(nn.Module):
    """The decoder's state says how much each kind of evidence counts at this point of the sentence."""

    def __init__(self, shape: PriorShape, hidden: int, vocabulary: int) -> None:
        super().__init__()
        words, start = torch.tensor(shape.words, dtype=torch.long), START[shape.with_gaze]
        self.words = nn.Buffer(words, persistent=False)
        self.covered = nn.Buffer(torch.isin(torch.arange(vocabulary), words), persistent=False)
        self.vectors = nn.Buffer(torch.zeros(len(words), shape.size, dtype=torch.float16))
        self.pictures = nn.Buffer(torch.zeros(shape.images, shape.size))
        self.descriptions = nn.Buffer(torch.zeros(shape.images, shape.length, dtype=torch.int32))
        self.picture_fit = Fit(len(words), shape.size)
        self.gaze_fit = Fit(len(words), shape.size) if shape.with_gaze else None
        self.weights = nn.Linear(hidden, len(start))
        nn.init.zeros_(self.weights.weight)
        self.weights.bias.data.copy_(torch.tensor(start))
        # Each picture's neighbours' pairs, which every epoch needs again.
        self._known_pairs: dict[tuple[bytes, torch.device], tuple[Tensor, Tensor]] = {}
        self.register_load_state_dict_post_hook(lambda prior, _: prior._known_pairs.clear())

    def calibrate(self, words: Tensor, pictures: Tensor, descriptions: Tensor, views: Tensor | None) -> None:
        """With the training split. `descriptions` has those of each picture end to end, and then padding."""
        self.vectors.copy_(words - words.mean(dim=0))
        self.picture_fit.calibrate(pictures, self.vectors.float())
        self.pictures.copy_(F.normalize(pictures - self.picture_fit.centre))
        self.descriptions.copy_(descriptions)
        if self.gaze_fit and views is not None and len(views):
            self.gaze_fit.calibrate(views, self.vectors.float())

    def _fits(self, batch: Batch) -> Tensor:
        """Over the whole vocabulary: a row for each caption, then one of its very good fits, then one for each map."""
        words = self.vectors.float()
        fits = [fit := self.picture_fit(batch.pictures, words), F.relu(fit - 1)]
        if self.gaze_fit:
            fits.append(self.gaze_fit(batch.views, words) * batch.looked[:, None])
        rows = torch.cat(fits)
        return rows.new_zeros(len(rows), len(self.covered)).index_copy_(1, self.words, rows)

    def _neighbours(self, pictures: Tensor) -> tuple[Tensor, Tensor]:
        """The descriptions of the most similar training pictures, and each one's share of the say.

        A training picture is not its own neighbour, or the model would learn to trust them far too much.
        """
        with torch.autocast(pictures.device.type, enabled=False):  # 16 bits cannot tell the same picture
            likeness = F.normalize(pictures - self.picture_fit.centre) @ self.pictures.T
        nearest, which = likeness.masked_fill(likeness > SAME_PICTURE, -2).topk(
            min(NEIGHBOURS, len(self.pictures))
        )
        return self.descriptions[which], (SHARPNESS * nearest).softmax(dim=1) * (nearest > -2)

    def _pairs(self, pictures: Tensor) -> list[tuple[Tensor, Tensor]]:
        names = [(vector.tobytes(), pictures.device) for vector in pictures.cpu().numpy()]
        for row, name in enumerate(names):
            if name not in self._known_pairs:
                descriptions, shares = self._neighbours(pictures[row, None])
                self._known_pairs[name] = _word_pairs(descriptions[0], shares[0], len(self.covered))
        return [self._known_pairs[name] for name in names]

    def reader(self, batch: Batch) -> Weigh:
        assert batch.pictures is not None
        fits, count, vocabulary = self._fits(batch), len(batch.pictures), len(self.covered)
        own_keys, own_strengths = zip(*self._pairs(batch.pictures), strict=True)
        keys = torch.cat([own + caption * vocabulary**2 for caption, own in enumerate(own_keys)])
        strengths = torch.cat(own_strengths)

        def weigh(
            logits: Tensor, state: Tensor, caption: Tensor, maps: Tensor, word: Tensor, said: Tensor
        ) -> Tensor:
            weights = self.weights(state).float()
            rows = torch.stack([caption, count + caption, 2 * count + maps][: weights.shape[1] - 2], dim=1)
            logits = logits + weighted_rows(fits, rows, weights[:, 2:])
            repeating, place = self.covered[said].nonzero(as_tuple=True)
            following, pair = _within(keys, (caption * vocabulary + word) * vocabulary, vocabulary)
            cells = (
                torch.cat([repeating, following]),
                torch.cat([said[repeating, place], keys[pair] % vocabulary]),
            )
            bonus = torch.cat([weights[:, 0][repeating], weights[:, 1][following] * strengths[pair]])
            return logits.index_put_(cells, bonus, accumulate=True)

        return weigh


def _word_pairs(descriptions: Tensor, shares: Tensor, vocabulary: int) -> tuple[Tensor, Tensor]:
    """The pairs of words in a picture's neighbours, as sorted numbers for (first, second), and their strengths."""
    first, second = descriptions[:, :-1].long(), descriptions[:, 1:].long()
    real = second != PAD
    keys, inverse = (first * vocabulary + second)[real].unique(return_inverse=True)
    counts = shares.new_zeros(len(keys)).index_add_(0, inverse, shares[:, None].expand_as(real)[real])
    return keys, (counts / RARE_PAIR).log1p()


def _within(keys: Tensor, lowest: Tensor, span: int) -> tuple[Tensor, Tensor]:
    """Every (i, j) for which keys[j] is at least lowest[i], and less than `span` above it."""
    starts = torch.searchsorted(keys, lowest)
    counts = torch.searchsorted(keys, lowest + span) - starts
    owner = torch.repeat_interleave(counts)
    return owner, torch.arange(len(owner), device=keys.device) + (starts + counts - counts.cumsum(dim=0))[
        owner
    ]
