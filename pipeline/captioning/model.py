"""Anderson et al.'s up-down decoder, with a choice of context: all the models in one class."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional as F
from torch.nn.utils.parametrizations import weight_norm
from torch.nn.utils.rnn import pad_sequence

from pipeline.captioning.batches import Batch
from pipeline.captioning.dropout import NO_DROPOUT, Dropout, dropped
from pipeline.captioning.prior import PriorShape, WordPrior
from pipeline.captioning.recurrence import StepLinear, lstm_step
from pipeline.common.errors import GazecapError
from pipeline.common.plugins import load_plugin
from pipeline.settings.kinds import Kind
from pipeline.settings.learning import Model
from pipeline.vision.detections import SYMBOLIC_SIZE


@dataclass(frozen=True)
class Shape:
    """The gaze moves on to its next map after every word but those in `waits_at`.

    `detections` says that a region starts with a detector's class scores and box. Only a stored model
    can have a `fixed_scale` for its gaze.
    """

    kind: Kind
    words: int
    region_size: int
    gaze_size: int
    settings: Model
    waits_at: Sequence[int] = ()
    detections: bool = False
    prior: PriorShape | None = None
    fixed_scale: bool = False

    @property
    def keeps_mean(self) -> bool:
        return self.kind.mean or self.settings.keep_mean

    @property
    def standardised(self) -> bool:
        """Whether the gaze context has the same mean and variance as no-gaze's context."""
        return bool(self.settings.projection) and not self.fixed_scale


class State(NamedTuple):
    attention_h: Tensor
    attention_c: Tensor
    language_h: Tensor
    language_c: Tensor


Step = Callable[[Tensor, Tensor, Tensor, State], State]


class CentredLinear(nn.Linear):
    """For a ResNet's features. They are all positive and much alike, so uncentred they saturate the LSTMs."""

    def __init__(self, size: int, projected: int) -> None:
        super().__init__(size, projected)
        self.centre, self.scale = nn.Buffer(torch.zeros(size)), nn.Buffer(torch.ones(()))

    def calibrate(self, features: Tensor, norm: float) -> None:
        """Before training: makes `norm` the typical length of these training features, once centred."""
        features = features.reshape(-1, self.in_features)
        self.centre.copy_(features.mean(dim=0))
        self.scale.copy_(norm / (features - self.centre).norm(dim=1).mean().clamp(min=1e-3))

    def forward(self, features: Tensor) -> Tensor:
        return super().forward((features - self.centre) * self.scale)


class Captioner(nn.Module):
    """Each LSTM's weights are split by what they read, so that all but the recurrence leaves the loop."""

    def __init__(self, shape: Shape) -> None:
        super().__init__()
        self.shape, settings = shape, shape.settings
        hidden, size = settings.hidden, settings.projection or shape.region_size
        gates = 4 * hidden
        self.kind = kind = shape.kind
        self.uses_gaze = kind.gaze is not None
        waits = torch.isin(torch.arange(shape.words), torch.tensor(shape.waits_at, dtype=torch.long))
        self.advances = nn.Buffer((~waits).long(), persistent=False)
        self.embedding = nn.Embedding(
            shape.words, settings.embedding, scale_grad_by_freq=not settings.tie_weights
        )
        self.project_regions: nn.Module = nn.Identity()
        if settings.projection:
            linear = nn.Linear if shape.detections else CentredLinear
            self.project_regions = nn.Sequential(linear(shape.region_size, size), nn.ReLU())
        self.word_gates = nn.Linear(settings.embedding, gates)
        self.context_gates = nn.Linear(size, gates, bias=False)
        self.attention_lstm = nn.Linear(2 * hidden, gates)
        self.keys = nn.Linear(size, settings.attention)
        self.query = nn.Linear(hidden, settings.attention)
        self.relevance = nn.Linear(settings.attention, 1)
        self.language_lstm = nn.Linear(size + 2 * hidden, gates)
        self.language_bias = nn.Parameter(torch.zeros(gates))  # nn.LSTMCell has two biases
        self.output = nn.Linear(hidden, settings.embedding if settings.tie_weights else shape.words)
        self.output_bias = nn.Parameter(torch.zeros(shape.words)) if settings.tie_weights else None

        gaze_size = settings.projection or shape.gaze_size
        recurrent, concatenated = kind.recurrent, self.uses_gaze and shape.keeps_mean
        if kind.gaze == "masked" and not recurrent and gaze_size != size:
            raise GazecapError(
                f"Regions have {size} features and masked images {gaze_size}; set model.projection above 0"
            )
        projected = kind.gaze == "masked" and settings.projection
        self.project_gaze = CentredLinear(shape.gaze_size, size) if projected else nn.Identity()
        self.gaze_gates = nn.Linear(gaze_size, gates) if recurrent else None
        self.gaze_lstm = nn.Linear(hidden, gates) if recurrent else None
        self.gaze_output = nn.Linear(hidden, size) if recurrent else None
        self.beside_gates = nn.Linear(size, gates, bias=False) if concatenated else None
        direct, outputs = settings.context_to_output, self.output.out_features
        self.context_output = nn.Linear(size, outputs, bias=False) if direct else None
        self.beside_output = nn.Linear(size, outputs, bias=False) if direct and concatenated else None
        self._initialise()
        self.prior = WordPrior(shape.prior, hidden, shape.words) if shape.prior else None
        self.own = load_plugin(kind.network, f"own_models.{kind.name}")(size) if kind.network else None

    def _initialise(self) -> None:
        nn.init.uniform_(self.embedding.weight, -0.1, 0.1)
        lstm = [self.word_gates, self.context_gates, self.attention_lstm, self.language_lstm]
        for layer in filter(None, [*lstm, self.gaze_gates, self.gaze_lstm, self.beside_gates]):
            for parameter in layer.parameters():
                nn.init.uniform_(
                    parameter, -(self.shape.settings.hidden**-0.5), self.shape.settings.hidden**-0.5
                )
        normed = [self.keys, self.query, self.relevance, self.output]
        for layer in filter(None, [*normed, self.gaze_output]):
            nn.init.uniform_(layer.weight, -0.1, 0.1)
            nn.init.zeros_(layer.bias)
        for layer in normed:
            weight_norm(layer)
        # A path that goes round another starts closed.
        for layer in filter(None, [self.context_output, self.beside_output]):
            nn.init.zeros_(layer.weight)
        if self.gaze_output and self.shape.standardised:
            nn.init.zeros_(self.gaze_output.weight)
        if isinstance(self.project_regions, nn.Sequential) and self.shape.detections:
            # A class score is one large value among zeros, so its column starts like an embedding.
            nn.init.normal_(self.project_regions[0].weight[:, :SYMBOLIC_SIZE], std=0.7)  # type: ignore[index]
            nn.init.zeros_(self.project_regions[0].bias)  # type: ignore[arg-type]

    def see(
        self, batch: Batch, dropout: Dropout = NO_DROPOUT, live_counts: list[int] | None = None
    ) -> tuple[Tensor, Tensor, Tensor]:
        """Regions, their attention keys, and the context at each of the gaze's maps: [captions, maps or 1, size].

        With `live_counts`, there are only so many maps, and each is valid for only so many captions.
        """

        def sometimes_zero(context: Tensor) -> Tensor:
            """Whole captions, without rescaling the others."""
            if not dropout.context:
                return context
            return context * (torch.rand(len(context), 1, 1, device=context.device) >= dropout.context)

        regions = dropped(self.project_regions(batch.regions), dropout.features)
        mean = regions.mean(dim=1, keepdim=True)
        if self.shape.settings.projection:  # one detection among 36 would hardly move their mean
            mean = standardised(mean)
        if self.own is not None:
            context = self._own_context(self.own, batch, regions, live_counts)
        else:
            context = self._gaze_context(batch, regions, dropout, live_counts) if self.uses_gaze else mean
        context = sometimes_zero(context)
        if self.beside_gates:
            mean = sometimes_zero(mean) if self.shape.standardised else mean
            context = torch.cat([mean.expand_as(context), context], dim=2)
        return regions, self.keys(regions), context

    def _own_context(
        self, own: nn.Module, batch: Batch, regions: Tensor, live_counts: list[int] | None
    ) -> Tensor:
        rows, maps = batch.gaze_rows[:, : len(live_counts) if live_counts else None], batch.gaze
        if self.kind.gaze == "masked":
            maps = standardised(self.project_gaze(maps)) * batch.looked[:, None]
        context = own(regions, F.embedding(rows, maps).to(regions.dtype) if self.uses_gaze else None)
        if (found := getattr(context, "shape", None)) != (expected := (*rows.shape, regions.shape[2])):
            raise GazecapError(
                f"{self.kind.network} returned {tuple(found) if found else 'no tensor'}, "
                f"but [captions, maps, size] is {expected}"
            )
        return standardised(context) if self.shape.settings.projection else context

    def _gaze_context(
        self, batch: Batch, regions: Tensor, dropout: Dropout, live_counts: list[int] | None
    ) -> Tensor:
        """Whatever reads a single map is computed once for each distinct map."""
        rows = batch.gaze_rows[:, : len(live_counts) if live_counts else None]
        if self.kind.gaze == "regions":
            return weighed(F.embedding(rows, batch.gaze), regions, self.shape.standardised)
        maps = self.project_gaze(batch.gaze)
        # A standardised context gets no dropout: the mean of 36 regions hardly feels it either.
        looked = batch.looked[:, None]
        maps = standardised(maps) * looked if self.shape.standardised else dropped(maps, dropout.features)
        if not (self.gaze_gates and self.gaze_lstm and self.gaze_output):
            return F.embedding(rows, maps)
        inputs = F.embedding(rows, self.gaze_gates(maps) + self.gaze_lstm.bias)
        recur = StepLinear(self.gaze_lstm.weight)
        h = c = inputs.new_zeros(len(inputs), self.shape.settings.hidden)
        counts, outputs = live_counts or [len(inputs)] * inputs.shape[1], []
        for gates, live in zip(inputs.unbind(1), counts, strict=True):
            h, c = lstm_step(gates[:live] + recur(h[:live]), c[:live])
            outputs.append(h)
        history = pad_sequence(list(self.gaze_output(torch.cat(outputs)).split(counts)))
        # Added to its input, so that gaze-2seq starts where gaze-seq does, from what pre-training taught.
        return history + F.embedding(rows, maps) if self.shape.standardised else history

    def map_numbers(self, words: Tensor) -> Tensor:
        """For [captions, steps] of words from <start> on, which of the gaze's maps each step reads."""
        return self.advances[words].cumsum(dim=1) - self.advances[words[:, :1]]

    def read_context(self, context: Tensor) -> Tensor:
        """The context's share of the attention LSTM's gates."""
        return _read(context, self.context_gates, self.beside_gates)

    def read_words(self, words: Tensor, dropout: float = 0.0) -> Tensor:
        return self.word_gates(dropped(self.embedding(words), dropout)) + self.attention_lstm.bias

    def first_state(self, like: Tensor) -> State:
        return State(*[like.new_zeros(len(like), self.shape.settings.hidden)] * 4)

    def stepper(self, dropout: float = 0.0) -> Step:
        """The recurrence: (gates from word and context, regions, keys, state) → state."""
        attention_lstm, query = StepLinear(self.attention_lstm.weight), StepLinear(self.query.weight)
        language_lstm = StepLinear(self.language_lstm.weight)
        relevance, language_bias = self.relevance.weight[0], self.language_lstm.bias + self.language_bias

        def step(gates: Tensor, regions: Tensor, keys: Tensor, state: State) -> State:
            gates = gates + attention_lstm(torch.cat([state.language_h, state.attention_h], dim=1))
            h, c = lstm_step(gates, state.attention_c)
            match = dropped((keys + (query(h) + self.query.bias)[:, None]).relu_(), dropout)
            weights = (match @ relevance).softmax(dim=1)  # its bias would cancel here
            attended = torch.bmm(weights[:, None], regions)[:, 0]
            gates = language_lstm(torch.cat([attended, h, state.language_h], dim=1)) + language_bias
            return State(h, c, *lstm_step(gates, state.language_c))

        return step

    def predict(self, language_h: Tensor, context: Tensor) -> Tensor:
        output = self.output(language_h)
        if self.context_output:
            output = output + _read(context, self.context_output, self.beside_output)
        return (
            output if self.output_bias is None else F.linear(output, self.embedding.weight, self.output_bias)
        )

    def forward(self, batch: Batch, dropout: Dropout = NO_DROPOUT) -> Tensor:
        """The loss of each word, step by step, for captions sorted from long to short."""
        return F.cross_entropy(self.logits(batch, dropout), batch.targets, reduction="none")

    def logits(self, batch: Batch, dropout: Dropout = NO_DROPOUT) -> Tensor:
        step, caption = batch.live
        if self.kind.sequential:
            numbers = self.map_numbers(batch.words)[caption, step]
            needed = int(numbers.max()) + 1 if self.shape.waits_at else None
            regions, keys, context = self.see(batch, dropout, batch.live_counts[:needed])
            context = context[caption, numbers]
            gates = self.read_context(context)
        else:
            numbers = torch.zeros_like(step)
            regions, keys, context = self.see(batch, dropout)
            gates, context = self.read_context(context[:, 0])[caption], context[caption, 0]
        words = batch.words[caption, step]
        gates = gates + self.read_words(words, dropout.features)

        advance, state, outputs = self.stepper(dropout.attention), self.first_state(regions), []
        for now in gates.split(batch.live_counts):
            if len(now) < len(regions):
                regions, keys = regions[: len(now)], keys[: len(now)]
                state = State(*(part[: len(now)] for part in state))
            state = advance(now, regions, keys, state)
            outputs.append(state.language_h)
        states = dropped(torch.cat(outputs), dropout.features)
        logits = self.predict(states, context)
        if not self.prior:
            return logits
        said = batch.words[caption] * (
            torch.arange(batch.words.shape[1], device=step.device) <= step[:, None]
        )
        return self.prior.reader(batch)(
            logits, states, caption, batch.gaze_rows[caption, numbers], words, said
        )


def standardised(values: Tensor) -> Tensor:
    return F.layer_norm(values, values.shape[-1:])


def weighed(weights: Tensor, regions: Tensor, standardise: bool) -> Tensor:
    """[captions, maps, regions] of weights give [captions, maps, size]. Gaze that is on no region gives zero."""
    context = torch.bmm(weights.to(regions.dtype), regions)
    return standardised(context) * weights.sum(dim=2, keepdim=True) if standardise else context


def _read(context: Tensor, first: nn.Module, beside: nn.Module | None) -> Tensor:
    if not beside:
        return first(context)
    mean, gaze = context.chunk(2, dim=-1)
    return first(mean) + beside(gaze)
