"""The decoder as it is usually written: nn.LSTMCells in a loop that does everything in every step."""

import copy
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional as F
from torch.nn.utils import parametrize
from torch.nn.utils.parametrizations import weight_norm

from pipeline.captioning.batches import Batch
from pipeline.captioning.model import Captioner
from pipeline.captioning.vocabulary import END, START

STATE_PARTS = 6  # h and c of the attention, language and gaze LSTMs


class _Gaze(NamedTuple):
    """The map that each caption has reached, and whether that has any gaze on it."""

    vectors: Tensor
    looked: Tensor


def _cell(inputs: list[Tensor], recurrent: Tensor, input_bias: Tensor, recurrent_bias: Tensor) -> nn.LSTMCell:
    weight = torch.cat(inputs, dim=1)
    cell = nn.LSTMCell(weight.shape[1], recurrent.shape[1])
    cell.load_state_dict(
        {"weight_ih": weight, "weight_hh": recurrent, "bias_ih": input_bias, "bias_hh": recurrent_bias}
    )
    return cell


def _plain_copy(layer: nn.Linear) -> nn.Linear:
    """As PyTorch's own class, which multiplies in the usual way."""
    plain = nn.Linear(layer.in_features, layer.out_features, bias=layer.bias is not None)
    if parametrize.is_parametrized(layer):
        weight_norm(plain)
    plain.load_state_dict(layer.state_dict())
    return plain


class PlainDecoder(nn.Module):
    """A copy of a Captioner's weights. Like the authors' code, it drops finished captions from the batch."""

    def __init__(self, fast: Captioner) -> None:
        super().__init__()
        self.shape = fast.shape
        self.kind = fast.kind
        self.hidden = fast.shape.settings.hidden
        self.advances = nn.Buffer(fast.advances.clone())
        self.embedding = copy.deepcopy(fast.embedding)
        self.project_regions = copy.deepcopy(fast.project_regions)
        self.project_gaze = copy.deepcopy(fast.project_gaze)
        self.keys = _plain_copy(fast.keys)
        self.query = _plain_copy(fast.query)
        self.relevance = _plain_copy(fast.relevance)
        self.output = _plain_copy(fast.output)
        self.output_bias = copy.deepcopy(fast.output_bias)
        direct_layers = [layer for layer in (fast.context_output, fast.beside_output) if layer]
        self.direct = nn.ModuleList(_plain_copy(layer) for layer in direct_layers)
        self.gaze_output = _plain_copy(fast.gaze_output) if fast.gaze_output else None
        self._copy_lstms(fast)

    def _copy_lstms(self, fast: Captioner) -> None:
        from_language, recurrent = fast.attention_lstm.weight.chunk(2, dim=1)
        from_contexts = [layer.weight for layer in (fast.context_gates, fast.beside_gates) if layer]
        inputs = [from_language, *from_contexts, fast.word_gates.weight]
        self.attention_lstm = _cell(inputs, recurrent, fast.word_gates.bias, fast.attention_lstm.bias)

        from_attention = fast.language_lstm.weight[:, : -self.hidden]
        recurrent = fast.language_lstm.weight[:, -self.hidden :]
        self.language_lstm = _cell([from_attention], recurrent, fast.language_lstm.bias, fast.language_bias)

        self.gaze_lstm = None
        if fast.gaze_gates and fast.gaze_lstm:
            self.gaze_lstm = _cell(
                [fast.gaze_gates.weight], fast.gaze_lstm.weight, fast.gaze_gates.bias, fast.gaze_lstm.bias
            )

    def _gaze_context(self, gaze: _Gaze, regions: Tensor) -> Tensor:
        if self.kind.gaze == "regions":
            context = (gaze.vectors[..., None] * regions).sum(dim=1)
            strength = gaze.vectors.sum(dim=1)
        else:
            context = self.project_gaze(gaze.vectors)
            strength = gaze.looked
        if not self.shape.standardised:
            return context
        return F.layer_norm(context, context.shape[-1:]) * strength[:, None]

    def _step(
        self, words: Tensor, embedded: Tensor, regions: Tensor, gaze: _Gaze, state: Tensor, dropout: float = 0
    ) -> tuple[Tensor, Tensor]:
        """The logits and the next state. A state is [captions, STATE_PARTS, hidden]."""
        attention_h, attention_c, language_h, language_c, gaze_h, gaze_c = state.unbind(1)
        regions = self.project_regions(regions)
        mean = regions.mean(dim=1)
        if self.shape.settings.projection:
            mean = F.layer_norm(mean, mean.shape[-1:])

        context = self._gaze_context(gaze, regions)
        if self.gaze_lstm and self.gaze_output:
            # The gaze LSTM steps only when the gaze has moved on.
            has_moved = (words == START) | (self.advances[words] > 0)
            new_h, new_c = self.gaze_lstm(context, (gaze_h, gaze_c))
            gaze_h = new_h.where(has_moved[:, None], gaze_h)
            gaze_c = new_c.where(has_moved[:, None], gaze_c)
            history = self.gaze_output(gaze_h)
            context = history + context if self.shape.standardised else history
        contexts = []
        if self.shape.keeps_mean:
            contexts.append(mean)
        if self.kind.gaze:
            contexts.append(context)

        attention_input = torch.cat([language_h, *contexts, embedded], dim=1)
        attention_h, attention_c = self.attention_lstm(attention_input, (attention_h, attention_c))
        match = F.relu(self.keys(regions) + self.query(attention_h)[:, None])
        weights = self.relevance(F.dropout(match, dropout)).softmax(dim=1)
        attended = (weights * regions).sum(dim=1)
        language_input = torch.cat([attended, attention_h], dim=1)
        language_h, language_c = self.language_lstm(language_input, (language_h, language_c))

        logits = self.output(language_h)
        for layer, read in zip(self.direct, contexts, strict=False):
            logits = logits + layer(read)
        if self.output_bias is not None:
            logits = logits @ self.embedding.weight.T + self.output_bias
        next_state = torch.stack([attention_h, attention_c, language_h, language_c, gaze_h, gaze_c], dim=1)
        return logits, next_state

    def _gaze(self, batch: Batch, rows: Tensor, words: Tensor) -> _Gaze:
        """For the captions in these `rows`, after these `words`, which follow <start>."""
        map_number = self.advances[words].sum(dim=1) if self.kind.sequential else 0
        maps = batch.gaze_rows[rows, map_number]
        return _Gaze(batch.gaze[maps], batch.looked[maps])

    def forward(self, batch: Batch, dropout: float = 0) -> Tensor:
        """The loss of each word, in the Captioner's order."""
        state = batch.regions.new_zeros(len(batch.words), STATE_PARTS, self.hidden)
        embedded = self.embedding(batch.words)
        losses = []
        for step, live in enumerate(batch.live_counts):
            words = batch.words[:live]
            rows = torch.arange(live, device=words.device)
            gaze = self._gaze(batch, rows, words[:, 1 : step + 1])
            logits, state = self._step(
                words[:, step], embedded[:live, step], batch.regions[:live], gaze, state[:live], dropout
            )
            losses.append(F.cross_entropy(logits, words[:, step + 1], reduction="none"))
        return torch.cat(losses)

    @torch.no_grad()
    @parametrize.cached()
    def beam_search(self, batch: Batch, row: int, width: int, max_steps: int) -> list[int]:
        """One caption. A hypothesis that ends leaves the beam, until none is left."""
        captions = batch.words.new_full((1, 1), START)
        scores = batch.regions.new_zeros(1)
        state = batch.regions.new_zeros(1, STATE_PARTS, self.hidden)
        finished: list[tuple[float, list[int]]] = []
        for _ in range(max_steps):
            rows = captions.new_full((len(captions),), row)
            regions = batch.regions[row].expand(len(captions), -1, -1)
            gaze = self._gaze(batch, rows, captions[:, 1:])
            last_words = captions[:, -1]
            logits, state = self._step(last_words, self.embedding(last_words), regions, gaze, state)

            totals = scores[:, None] + logits.log_softmax(dim=1)[:, END:]
            room = min(width - len(finished), totals.numel())
            scores, cells = totals.flatten().topk(room)
            parents = cells // totals.shape[1]
            words = cells % totals.shape[1] + END
            captions = torch.cat([captions[parents], words[:, None]], dim=1)

            ends = words == END
            finished += zip(scores[ends].tolist(), captions[ends, 1:-1].tolist(), strict=True)
            captions = captions[~ends]
            scores = scores[~ends]
            state = state[parents[~ends]]
            if not len(captions):
                break
        finished = [(score, ids) for score, ids in finished if ids]
        if not finished:
            return captions[0, 1:].tolist()
        _, best = max(finished)
        return best
