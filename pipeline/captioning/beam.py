"""Beam search over many captions at once. A hypothesis is one way in which a caption could begin."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.utils import parametrize

from pipeline.captioning.batches import Batch, Examples, in_groups, on_device
from pipeline.captioning.model import Captioner, State
from pipeline.captioning.prior import Steps
from pipeline.captioning.vocabulary import END, START
from pipeline.hardware.arithmetic import mixed_precision
from pipeline.settings.learning import Decoding

ROWS_AT_ONCE = 640  # hypotheses that are decoded together, which bounds the memory


class Hypotheses(NamedTuple):
    """One row for each open hypothesis, sorted by caption and then from best to worst."""

    caption: Tensor
    history: Tensor  # its words so far, from <start> on
    score: Tensor  # the sum of their log probabilities
    state: State

    def ranks(self) -> Tensor:
        """Each row's place among those of its caption, from 0."""
        rows = torch.arange(len(self.caption), device=self.caption.device)
        first_row_of_caption = torch.searchsorted(self.caption, self.caption)
        return rows - first_row_of_caption


class Extensions(NamedTuple):
    """Hypotheses with one more word, in the same kind of order. `parent` is the row that each grew from."""

    caption: Tensor
    parent: Tensor
    word: Tensor
    score: Tensor


class _Predictor:
    """The model, with all that it can work out about a batch before the first word."""

    def __init__(self, model: Captioner, batch: Batch) -> None:
        self._model = model
        self._gaze_rows = batch.gaze_rows
        self._seen = model.see(batch)
        self._constant_gates = None
        if not model.kind.sequential:
            self._constant_gates = model.read_context(self._seen.context[:, 0])
        self._advance = model.stepper()
        self._prior = model.prior.for_batch(batch) if model.prior else None

    def start(self) -> Hypotheses:
        """One hypothesis for each caption, which has only <start>."""
        regions = self._seen.regions
        return Hypotheses(
            caption=torch.arange(len(regions), device=regions.device),
            history=torch.full((len(regions), 1), START, device=regions.device),
            score=torch.zeros(len(regions), device=regions.device),
            state=self._model.first_state(regions),
        )

    def next_words(self, hypotheses: Hypotheses) -> tuple[Tensor, State]:
        """Each hypothesis's log probability of each next word, and its state once it has read its last word."""
        model = self._model
        caption = hypotheses.caption
        last_word = hypotheses.history[:, -1]
        map_number: Tensor | int
        if self._constant_gates is None:
            map_number = model.map_numbers(hypotheses.history)[:, -1]
            context = self._seen.context[caption, map_number]
            gates = model.read_context(context)
        else:
            map_number = 0
            context = self._seen.context[caption, map_number]
            gates = self._constant_gates[caption]
        gates = gates + model.read_words(last_word)
        state = self._advance(gates, self._seen.regions[caption], self._seen.keys[caption], hypotheses.state)
        logits = model.predict(state.language_h, context)
        if self._prior:
            gaze_row = self._gaze_rows[caption, map_number]
            steps = Steps(state.language_h, caption, gaze_row, last_word, hypotheses.history)
            logits = self._prior.add_bonus(logits, steps)
        return logits.float().log_softmax(dim=1), state


class _Finished:
    """For each caption, the best hypothesis that has ended, and how many places its beam still has."""

    def __init__(self, caption_count: int, width: int, device: torch.device) -> None:
        self.room = torch.full((caption_count, 1), width, device=device)
        self.best_score = torch.full((caption_count,), -torch.inf, device=device)
        self.best_words: dict[int, list[int]] = {}

    def add(self, captions: Tensor, scores: Tensor, words: Tensor) -> None:
        for caption, score, ids in zip(captions.tolist(), scores.tolist(), words.tolist(), strict=True):
            self.room[caption] -= 1
            if ids and score > self.best_score[caption]:
                self.best_score[caption] = score
                self.best_words[caption] = ids


def _forbid_repeated_pairs(logprobs: Tensor, history: Tensor) -> None:
    """Rules out each word that has followed a hypothesis's last word before."""
    rows, earlier_place = (history[:, :-1] == history[:, -1:]).nonzero(as_tuple=True)
    logprobs[rows, history[rows, earlier_place + 1]] = -torch.inf


def _best_extensions(hypotheses: Hypotheses, logprobs: Tensor, room: Tensor, width: int) -> Extensions:
    """For each caption, the best ways to add a word to its hypotheses: as many as its beam has `room` for."""
    device = logprobs.device
    logprobs = logprobs[:, END:]  # no <unk> or padding
    choices = min(width, logprobs.shape[1])
    top_logprobs, top_words = logprobs.topk(choices, dim=1)

    # Captions differ in their number of hypotheses. A grid with a line for each lets one topk serve them all.
    open_captions, line_of_row = hypotheses.caption.unique_consecutive(return_inverse=True)
    grid = torch.full((len(open_captions), width, choices), -torch.inf, device=device)
    grid[line_of_row, hypotheses.ranks()] = hypotheses.score[:, None] + top_logprobs
    scores, cells = grid.flatten(1).topk(width, dim=1)

    has_room = torch.arange(width, device=device) < room[open_captions]
    line, place = (has_room & (scores > -torch.inf)).nonzero(as_tuple=True)
    cell = cells[line, place]  # the hypothesis's rank × choices + the word's place among its choices
    first_row_of_line = torch.searchsorted(line_of_row, line)
    parent = first_row_of_line + cell // choices
    word = top_words[parent, cell % choices] + END
    return Extensions(open_captions[line], parent, word, scores[line, place])


def _still_open(extensions: Extensions, finished: _Finished, decoding: Decoding) -> Extensions:
    """Scores only fall, so a caption is settled once no open hypothesis could catch up."""
    goes_on = extensions.word != END
    highest_possible = extensions.score + decoding.word_bonus * decoding.max_steps
    is_hopeful = goes_on & (highest_possible > finished.best_score[extensions.caption])
    keep = goes_on & torch.isin(extensions.caption, extensions.caption[is_hopeful])
    return Extensions(*(column[keep] for column in extensions))


@torch.no_grad()
@parametrize.cached()
def beam_search(model: Captioner, batch: Batch, decoding: Decoding) -> list[list[int]]:
    """A hypothesis that ends leaves the beam, which shrinks by one. If none ends, the best open one is used.

    The empty caption never wins.
    """
    predictor = _Predictor(model, batch)
    hypotheses = predictor.start()
    caption_count = len(hypotheses.caption)
    finished = _Finished(caption_count, decoding.beam, hypotheses.caption.device)

    for step in range(decoding.max_steps):
        logprobs, state = predictor.next_words(hypotheses)
        if step == 0 and decoding.beam == 1:  # the empty caption would take the only place
            logprobs[:, END] = -torch.inf
        if decoding.block_repeats:
            _forbid_repeated_pairs(logprobs, hypotheses.history)
        extensions = _best_extensions(hypotheses, logprobs, finished.room, decoding.beam)

        ended = extensions.word == END
        final_scores = extensions.score[ended] + decoding.word_bonus * step
        final_words = hypotheses.history[extensions.parent[ended], 1:]
        finished.add(extensions.caption[ended], final_scores, final_words)

        kept = _still_open(extensions, finished, decoding)
        history = torch.cat([hypotheses.history[kept.parent], kept.word[:, None]], dim=1)
        hypotheses = Hypotheses(kept.caption, history, kept.score, state.of_rows(kept.parent))
        if not len(hypotheses.caption):
            break

    leads = hypotheses.ranks() == 0
    open_captions = hypotheses.caption[leads].tolist()
    words_by_caption = dict(zip(open_captions, hypotheses.history[leads, 1:].tolist(), strict=True))
    words_by_caption.update(finished.best_words)
    return [words_by_caption[caption] for caption in range(caption_count)]


def _first_alike(examples: Examples) -> list[int]:
    """For each example, the row of the first one that has the same image and the same gaze."""
    first_row_of: dict[tuple[str, tuple[int, ...]], int] = {}
    first_rows = []
    for row, (image, maps) in enumerate(zip(examples.images, examples.gaze_rows, strict=True)):
        first_rows.append(first_row_of.setdefault((image, tuple(maps)), row))
    return first_rows


def decode(model: Captioner, examples: Examples, decoding: Decoding) -> list[list[int]]:
    """A caption for each example. Examples with the same image and gaze are decoded once."""
    first_alike = _first_alike(examples)
    distinct_rows = np.array(sorted(set(first_alike)))
    groups = in_groups(distinct_rows, max(ROWS_AT_ONCE // decoding.beam, 1))
    rng = np.random.default_rng(0)
    batches = (examples.batch(rows, rng, decoding.max_steps) for rows in groups)

    captions: list[list[int]] = []
    with mixed_precision(model.device, model.shape.settings.precision):
        for batch in on_device(batches, model.device):
            captions += beam_search(model, batch, decoding)
    caption_of_row = dict(zip(distinct_rows, captions, strict=True))
    return [caption_of_row[row] for row in first_alike]
