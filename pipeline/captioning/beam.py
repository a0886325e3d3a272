"""Beam search over many captions at once."""

import numpy as np
import torch
from torch.nn.utils import parametrize

from pipeline.captioning.batches import Batch, Examples, on_device
from pipeline.captioning.model import Captioner, State
from pipeline.captioning.vocabulary import END, START
from pipeline.hardware.devices import mixed_precision
from pipeline.settings.learning import Decoding

ROWS_AT_ONCE = 640


@torch.no_grad()
@parametrize.cached()
def beam_search(model: Captioner, batch: Batch, decoding: Decoding) -> list[list[int]]:
    """A hypothesis that ends leaves the beam, which shrinks by one. If none ends, the best open one is used.

    The empty caption never wins.
    """
    regions, keys, context = model.see(batch)
    count, width, device = len(regions), decoding.beam, regions.device
    constant = None if model.kind.sequential else model.read_context(context[:, 0])
    advance, state = model.stepper(), model.first_state(regions)
    weigh = model.prior.reader(batch) if model.prior else None

    # One row for each open hypothesis, sorted by caption and then from best to worst.
    caption, rank = torch.arange(count, device=device), torch.zeros(count, dtype=torch.long, device=device)
    history = torch.full((count, 1), START, device=device)
    score = torch.zeros(count, device=device)
    room = torch.full((count, 1), width, device=device)
    best_score = torch.full((count,), -torch.inf, device=device)
    best: dict[int, list[int]] = {}

    for step in range(decoding.max_steps):
        captions, slot = caption.unique_consecutive(return_inverse=True)
        numbers = model.map_numbers(history)[:, -1] if constant is None else 0
        now = context[caption, numbers]
        gates = model.read_context(now) if constant is None else constant[caption]
        state = advance(gates + model.read_words(history[:, -1]), regions[caption], keys[caption], state)
        logits = model.predict(state.language_h, now)
        if weigh:
            maps = batch.gaze_rows[caption, numbers]
            logits = weigh(logits, state.language_h, caption, maps, history[:, -1], history)
        logprobs = logits.float().log_softmax(dim=1)
        if step == 0 and width == 1:  # the empty caption would take the only place
            logprobs[:, END] = -torch.inf
        if decoding.block_repeats:
            rows, earlier = (history[:, :-1] == history[:, -1:]).nonzero(as_tuple=True)
            logprobs[rows, history[rows, earlier + 1]] = -torch.inf
        logprobs = logprobs[:, END:]  # no <unk> or padding
        choices = min(width, logprobs.shape[1])
        top, words = logprobs.topk(choices, dim=1)

        grid = torch.full((len(captions), width, choices), -torch.inf, device=device)
        grid[slot, rank] = score[:, None] + top
        totals, picks = grid.flatten(1).topk(width, dim=1)
        admitted = (torch.arange(width, device=device) < room[captions]) & (totals > -torch.inf)
        which, place = admitted.nonzero(as_tuple=True)
        pick, score = picks[which, place], totals[which, place]
        parent = torch.searchsorted(slot, which) + pick // choices
        word, caption = words[parent, pick % choices] + END, captions[which]

        ended = word == END
        finals = score[ended] + decoding.word_bonus * step
        for number, final, ids in zip(
            caption[ended].tolist(), finals.tolist(), history[parent[ended], 1:].tolist(), strict=True
        ):
            room[number] -= 1
            if ids and final > best_score[number]:
                best_score[number], best[number] = final, ids

        # Scores only fall, so a caption is settled once no open hypothesis could catch up.
        hopeful = ~ended & (score + decoding.word_bonus * decoding.max_steps > best_score[caption])
        keep = ~ended & torch.isin(caption, caption[hopeful])
        parent, caption, score = parent[keep], caption[keep], score[keep]
        history = torch.cat([history[parent], word[keep, None]], dim=1)
        state = State(*(part[parent] for part in state))
        rank = torch.arange(len(caption), device=device) - torch.searchsorted(caption, caption)
        if not len(caption):
            break

    leaders = rank == 0
    unfinished = dict(zip(caption[leaders].tolist(), history[leaders, 1:].tolist(), strict=True))
    return [best[number] if number in best else unfinished[number] for number in range(count)]


def decode(model: Captioner, examples: Examples, decoding: Decoding) -> list[list[int]]:
    """A caption for each example. Examples with the same image and gaze are decoded once."""
    inputs = [(image, *rows) for image, rows in zip(examples.images, examples.gaze_rows, strict=True)]
    first = {key: row for row, key in reversed(list(enumerate(inputs)))}
    rows, size = np.array(sorted(first.values())), max(ROWS_AT_ONCE // decoding.beam, 1)
    rng, device = np.random.default_rng(0), model.embedding.weight.device
    batches = (examples.batch(rows[n : n + size], rng, decoding.max_steps) for n in range(0, len(rows), size))
    with mixed_precision(device, model.shape.settings.precision):
        found = [ids for batch in on_device(batches, device) for ids in beam_search(model, batch, decoding)]
    by_row = dict(zip(rows, found, strict=True))
    return [by_row[first[key]] for key in inputs]
