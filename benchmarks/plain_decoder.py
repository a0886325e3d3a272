"""The decoder as it is usually written: nn.LSTMCells in a loop that does everything in every step."""

import copy

import torch
from torch import Tensor, nn
from torch.nn import functional as F
from torch.nn.utils import parametrize

from pipeline.captioning.batches import Batch
from pipeline.captioning.model import Captioner
from pipeline.captioning.vocabulary import END, START


def _cell(inputs: list[Tensor], recurrent: Tensor, biases: tuple[Tensor, Tensor]) -> nn.LSTMCell:
    weight = torch.cat(inputs, dim=1)
    cell = nn.LSTMCell(weight.shape[1], recurrent.shape[1])
    cell.load_state_dict(
        {"weight_ih": weight, "weight_hh": recurrent, "bias_ih": biases[0], "bias_hh": biases[1]}
    )
    return cell


class PlainDecoder(nn.Module):
    """A copy of a Captioner's weights. Like the authors' code, it drops finished captions from the batch."""

    def __init__(self, fast: Captioner) -> None:
        super().__init__()
        self.shape, self.kind, self.advances = fast.shape, fast.kind, nn.Buffer(fast.advances.clone())
        self.direct = nn.ModuleList(
            copy.deepcopy([d for d in (fast.context_output, fast.beside_output) if d])
        )
        hidden = self.hidden = fast.shape.settings.hidden
        self.embedding, self.output, self.output_bias = copy.deepcopy(
            (fast.embedding, fast.output, fast.output_bias)
        )
        self.keys, self.query, self.relevance = copy.deepcopy((fast.keys, fast.query, fast.relevance))
        self.project_regions, self.project_gaze = copy.deepcopy((fast.project_regions, fast.project_gaze))
        self.gaze_output = copy.deepcopy(fast.gaze_output)
        from_language, own = fast.attention_lstm.weight.chunk(2, dim=1)
        contexts = [layer.weight for layer in (fast.context_gates, fast.beside_gates) if layer]
        inputs = [from_language, *contexts, fast.word_gates.weight]
        self.attention_lstm = _cell(inputs, own, (fast.word_gates.bias, fast.attention_lstm.bias))
        weight = fast.language_lstm.weight
        self.language_lstm = _cell(
            [weight[:, :-hidden]], weight[:, -hidden:], (fast.language_lstm.bias, fast.language_bias)
        )
        self.gaze_lstm = None
        if fast.gaze_gates and fast.gaze_lstm:
            biases = (fast.gaze_gates.bias, fast.gaze_lstm.bias)
            self.gaze_lstm = _cell([fast.gaze_gates.weight], fast.gaze_lstm.weight, biases)

    def step(
        self, words: Tensor, regions: Tensor, gaze: Tensor, looked: Tensor, state: Tensor, dropout: float = 0
    ) -> tuple[Tensor, Tensor]:
        """`state` is [captions, 6, hidden]: h and c of the attention, language and gaze LSTMs."""
        h1, c1, h2, c2, h3, c3 = state.unbind(1)
        regions = self.project_regions(regions)
        mean = regions.mean(dim=1)
        if self.shape.settings.projection:
            mean = F.layer_norm(mean, mean.shape[-1:])
        by_regions = self.kind.gaze == "regions"
        context = (gaze[..., None] * regions).sum(dim=1) if by_regions else self.project_gaze(gaze)
        if self.shape.standardised:
            strength = gaze.sum(dim=1) if by_regions else looked
            context = F.layer_norm(context, context.shape[-1:]) * strength[:, None]
        if self.gaze_lstm and self.gaze_output:
            # The gaze LSTM steps only when the gaze has moved on.
            moved = ((words == START) | (self.advances[words] > 0))[:, None]
            h, c = self.gaze_lstm(context, (h3, c3))
            h3, c3 = h.where(moved, h3), c.where(moved, c3)
            context = self.gaze_output(h3) + context if self.shape.standardised else self.gaze_output(h3)
        contexts = [mean] * self.shape.keeps_mean + [context] * (self.kind.gaze is not None)
        h1, c1 = self.attention_lstm(torch.cat([h2, *contexts, self.embedding(words)], dim=1), (h1, c1))
        match = F.dropout(F.relu(self.keys(regions) + self.query(h1)[:, None]), dropout)
        attended = (self.relevance(match).softmax(dim=1) * regions).sum(dim=1)
        h2, c2 = self.language_lstm(torch.cat([attended, h1], dim=1), (h2, c2))
        logits = self.output(h2)
        for layer, values in zip(self.direct, contexts, strict=False):
            logits = logits + layer(values)
        if self.output_bias is not None:
            logits = logits @ self.embedding.weight.T + self.output_bias
        return logits, torch.stack([h1, c1, h2, c2, h3, c3], dim=1)

    def _gaze(self, batch: Batch, rows: Tensor, words: Tensor) -> tuple[Tensor, Tensor]:
        """The map that each caption has reached after these words, which follow <start>."""
        maps = batch.gaze_rows[rows, self.advances[words].sum(dim=1) if self.kind.sequential else 0]
        return batch.gaze[maps], batch.looked[maps]

    def forward(self, batch: Batch, dropout: float = 0) -> Tensor:
        state, losses = batch.regions.new_zeros(len(batch.words), 6, self.hidden), []
        for t, live in enumerate(batch.live_counts):
            gaze = self._gaze(batch, torch.arange(live), batch.words[:live, 1 : t + 1])
            logits, state = self.step(
                batch.words[:live, t], batch.regions[:live], *gaze, state[:live], dropout
            )
            losses.append(F.cross_entropy(logits, batch.words[:live, t + 1], reduction="none"))
        return torch.cat(losses)

    @torch.no_grad()
    @parametrize.cached()
    def beam_search(self, batch: Batch, row: int, width: int, max_steps: int) -> list[int]:
        """One caption. A hypothesis that ends leaves the beam, until none is left."""
        captions: list[list[int]] = [[START]]
        finished: list[tuple[float, list[int]]] = []
        scores, state = batch.regions.new_zeros(1), batch.regions.new_zeros(1, 6, self.hidden)
        for _ in range(max_steps):
            gaze = self._gaze(
                batch, torch.full((len(captions),), row), batch.words.new_tensor(captions)[:, 1:]
            )
            words = batch.words.new_tensor([caption[-1] for caption in captions])
            logits, state = self.step(words, batch.regions[row].expand(len(captions), -1, -1), *gaze, state)
            totals = scores[:, None] + logits.log_softmax(dim=1)[:, END:]
            scores, picks = totals.flatten().topk(min(width - len(finished), totals.numel()))
            parents, chosen = picks // totals.shape[1], picks % totals.shape[1] + END
            grown = [
                [*captions[parent], word]
                for parent, word in zip(parents.tolist(), chosen.tolist(), strict=True)
            ]
            finished += [
                (score, ids[1:-1])
                for score, ids in zip(scores.tolist(), grown, strict=True)
                if ids[-1] == END
            ]
            captions, scores, state = (
                [ids for ids in grown if ids[-1] != END],
                scores[chosen != END],
                state[parents[chosen != END]],
            )
            if not captions:
                break
        finished = [(score, ids) for score, ids in finished if ids]
        return max(finished)[1] if finished else captions[0][1:]
