"""Anderson et al.'s up-down decoder, with a choice of context: all the models in one class.

The context is the vector that the decoder reads before each word: the regions' mean, what is looked at, or both.
An LSTM's output is called h, and its memory cell c.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional as F
from torch.nn.utils.parametrizations import weight_norm
from torch.nn.utils.rnn import pad_sequence

from pipeline.captioning.batches import Batch
from pipeline.captioning.dropout import NO_DROPOUT, Dropout, dropped, dropped_captions
from pipeline.captioning.layers import CentredLinear, standardised, weighed
from pipeline.captioning.prior import PriorShape, Steps, WordPrior
from pipeline.captioning.products import Linear, linear
from pipeline.captioning.recurrence import GATE_COUNT, StepLinear, lstm_step
from pipeline.captioning.vocabulary import PAD
from pipeline.common.errors import GazecapError
from pipeline.common.plugins import load_plugin
from pipeline.settings.kinds import Kind
from pipeline.settings.learning import Model
from pipeline.vision.detections import SYMBOLIC_SIZE

START_RANGE = 0.1  # the weights outside the LSTMs start at most so far from zero
CLASS_COLUMN_STD = 0.7  # the spread at the start of the weights that read a detection's class and box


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
    def context_size(self) -> int:
        """The size of a region as the decoder reads it, and so of the context."""
        return self.settings.projection or self.region_size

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

    def of_rows(self, rows: Tensor | slice) -> "State":
        return State(*(part[rows] for part in self))


class Seen(NamedTuple):
    """All that the decoder gets from a batch's pictures and gaze."""

    regions: Tensor
    keys: Tensor  # what the attention knows each region by
    context: Tensor  # [captions, maps or 1, size]


# The recurrence: (gates from word and context, regions, keys, state) → state.
Step = Callable[[Tensor, Tensor, Tensor, State], State]


class Captioner(nn.Module):
    """Each LSTM's weights are split by what they read, so that all but the recurrence leaves the loop.

    Checkpoints know each layer by its name here. Each layer also draws its first weights as it is made, so
    making them in another order changes every result.
    """

    def __init__(self, shape: Shape) -> None:
        super().__init__()
        self.shape = shape
        self.kind = shape.kind
        self.uses_gaze = shape.kind.gaze is not None
        waits = torch.isin(torch.arange(shape.words), torch.tensor(shape.waits_at, dtype=torch.long))
        # For each word, how many maps the gaze moves on after it: 1 or 0.
        self.advances = nn.Buffer((~waits).long(), persistent=False)
        self._add_decoder()
        self._add_gaze_layers()
        self._add_paths_of_context()
        self._initialise()
        self.prior = WordPrior(shape.prior, shape.settings.hidden, shape.words) if shape.prior else None
        self.own: nn.Module | None = None  # the user's network, from the setting own_models
        if self.kind.network:
            network_class = load_plugin(self.kind.network, f"own_models.{self.kind.name}")
            self.own = network_class(shape.context_size)

    @property
    def device(self) -> torch.device:
        return self.embedding.weight.device

    def _add_decoder(self) -> None:
        """The layers that every model has."""
        shape = self.shape
        settings = shape.settings
        hidden = settings.hidden
        size = shape.context_size
        gates = GATE_COUNT * hidden
        self.embedding = nn.Embedding(
            shape.words, settings.embedding, scale_grad_by_freq=not settings.tie_weights
        )
        self.project_regions: nn.Module = nn.Identity()
        if settings.projection:
            layer = Linear if shape.detections else CentredLinear
            self.project_regions = nn.Sequential(layer(shape.region_size, size), nn.ReLU())
        self.word_gates = Linear(settings.embedding, gates)
        self.context_gates = Linear(size, gates, bias=False)
        self.attention_lstm = Linear(2 * hidden, gates)
        self.keys = Linear(size, settings.attention)
        self.query = Linear(hidden, settings.attention)
        self.relevance = Linear(settings.attention, 1)
        self.language_lstm = Linear(size + 2 * hidden, gates)
        self.language_bias = nn.Parameter(torch.zeros(gates))  # nn.LSTMCell has two biases
        self.output = Linear(hidden, settings.embedding if settings.tie_weights else shape.words)
        self.output_bias = nn.Parameter(torch.zeros(shape.words)) if settings.tie_weights else None

    def _add_gaze_layers(self) -> None:
        """What reads the features of masked images, and the third LSTM that they may pass through."""
        settings = self.shape.settings
        size = self.shape.context_size
        gaze_size = settings.projection or self.shape.gaze_size
        is_masked = self.kind.gaze == "masked"
        recurrent = self.kind.recurrent
        if is_masked and not recurrent and gaze_size != size:
            raise GazecapError(
                f"Regions have {size} features and masked images {gaze_size}; set model.projection above 0"
            )
        self.project_gaze: nn.Module = nn.Identity()
        if is_masked and settings.projection:
            self.project_gaze = CentredLinear(self.shape.gaze_size, size)
        gates = GATE_COUNT * settings.hidden
        self.gaze_gates = Linear(gaze_size, gates) if recurrent else None
        self.gaze_lstm = Linear(settings.hidden, gates) if recurrent else None
        self.gaze_output = Linear(settings.hidden, size) if recurrent else None

    def _add_paths_of_context(self) -> None:
        """The `beside` layers read the gaze where the context has the regions' mean too.

        The `output` layers take the context straight to the choice of a word.
        """
        size = self.shape.context_size
        gates = GATE_COUNT * self.shape.settings.hidden
        outputs = self.output.out_features
        has_both = self.uses_gaze and self.shape.keeps_mean
        is_direct = self.shape.settings.context_to_output
        self.beside_gates = Linear(size, gates, bias=False) if has_both else None
        self.context_output = Linear(size, outputs, bias=False) if is_direct else None
        self.beside_output = Linear(size, outputs, bias=False) if is_direct and has_both else None

    def _initialise(self) -> None:
        nn.init.uniform_(self.embedding.weight, -START_RANGE, START_RANGE)

        lstm_range = self.shape.settings.hidden**-0.5  # as in nn.LSTMCell
        lstm_parts = [self.word_gates, self.context_gates, self.attention_lstm, self.language_lstm]
        for layer in _present(*lstm_parts, self.gaze_gates, self.gaze_lstm, self.beside_gates):
            for parameter in layer.parameters():
                nn.init.uniform_(parameter, -lstm_range, lstm_range)

        normed = [self.keys, self.query, self.relevance, self.output]
        for layer in _present(*normed, self.gaze_output):
            nn.init.uniform_(layer.weight, -START_RANGE, START_RANGE)
            nn.init.zeros_(layer.bias)
        for layer in normed:
            weight_norm(layer)

        # A path that goes round another starts closed.
        for layer in _present(self.context_output, self.beside_output):
            nn.init.zeros_(layer.weight)
        if self.gaze_output and self.shape.standardised:
            nn.init.zeros_(self.gaze_output.weight)

        if isinstance(self.project_regions, nn.Sequential) and self.shape.detections:
            projection = self.project_regions[0]
            assert isinstance(projection, Linear)
            # A class score is one large value among zeros, so its column starts like an embedding.
            nn.init.normal_(projection.weight[:, :SYMBOLIC_SIZE], std=CLASS_COLUMN_STD)
            nn.init.zeros_(projection.bias)

    def see(self, batch: Batch, dropout: Dropout = NO_DROPOUT, live_counts: list[int] | None = None) -> Seen:
        """Regions, their attention keys, and the context at each of the gaze's maps.

        With `live_counts`, there are only so many maps, and each is valid for only so many captions.
        """
        regions = dropped(self.project_regions(batch.regions), dropout.features)
        mean = regions.mean(dim=1, keepdim=True)
        if self.shape.settings.projection:  # one detection among 36 would hardly move their mean
            mean = standardised(mean)

        gaze_rows = batch.gaze_rows
        if live_counts:
            gaze_rows = gaze_rows[:, : len(live_counts)]
        if self.own is not None:
            context = self._users_context(self.own, batch, gaze_rows, regions)
        elif self.kind.gaze == "regions":
            context = weighed(F.embedding(gaze_rows, batch.gaze), regions, self.shape.standardised)
        elif self.uses_gaze:
            context = self._masked_context(batch, gaze_rows, dropout, live_counts)
        else:
            context = mean
        context = dropped_captions(context, dropout.context)

        if self.beside_gates:
            if self.shape.standardised:
                mean = dropped_captions(mean, dropout.context)
            context = torch.cat([mean.expand_as(context), context], dim=2)
        return Seen(regions, self.keys(regions), context)

    def _standardised_maps(self, batch: Batch) -> Tensor:
        """A vector for each distinct map, and zeros for the black one."""
        return standardised(self.project_gaze(batch.gaze)) * batch.looked[:, None]

    def _users_context(self, network: nn.Module, batch: Batch, gaze_rows: Tensor, regions: Tensor) -> Tensor:
        gaze = None
        if self.uses_gaze:
            maps = self._standardised_maps(batch) if self.kind.gaze == "masked" else batch.gaze
            gaze = F.embedding(gaze_rows, maps).to(regions.dtype)
        context = network(regions, gaze)

        returned_shape = getattr(context, "shape", None)
        expected_shape = (*gaze_rows.shape, regions.shape[2])
        if returned_shape != expected_shape:
            returned = tuple(returned_shape) if returned_shape else "no tensor"
            raise GazecapError(
                f"{self.kind.network} returned {returned}, but [captions, maps, size] is {expected_shape}"
            )
        return standardised(context) if self.shape.settings.projection else context

    def _masked_context(
        self, batch: Batch, gaze_rows: Tensor, dropout: Dropout, live_counts: list[int] | None
    ) -> Tensor:
        """Whatever reads a single map is computed once for each distinct map. F.embedding then deals them out."""
        if self.shape.standardised:
            # A standardised context gets no dropout: the mean of 36 regions hardly feels it either.
            maps = self._standardised_maps(batch)
        else:
            maps = dropped(self.project_gaze(batch.gaze), dropout.features)
        if not self.kind.recurrent:
            return F.embedding(gaze_rows, maps)
        history = self._gaze_history(maps, gaze_rows, live_counts)
        if not self.shape.standardised:
            return history
        # Added to its input, so that gaze-2seq starts where gaze-seq does, from what pre-training taught.
        return history + F.embedding(gaze_rows, maps)

    def _gaze_history(self, maps: Tensor, gaze_rows: Tensor, live_counts: list[int] | None) -> Tensor:
        """[captions, maps, size]: what the third LSTM makes of the maps so far."""
        assert self.gaze_gates and self.gaze_lstm and self.gaze_output
        map_gates = F.embedding(gaze_rows, self.gaze_gates(maps) + self.gaze_lstm.bias)
        caption_count, map_count = gaze_rows.shape
        live_counts = live_counts or [caption_count] * map_count
        recur = StepLinear(self.gaze_lstm.weight)
        h = c = map_gates.new_zeros(caption_count, self.shape.settings.hidden)
        outputs = []
        for gates, live in zip(map_gates.unbind(1), live_counts, strict=True):
            h, c = lstm_step(gates[:live] + recur(h[:live]), c[:live])
            outputs.append(h)
        by_map = self.gaze_output(torch.cat(outputs)).split(live_counts)
        return pad_sequence(list(by_map))  # the list becomes the second axis: [captions, maps, size]

    def map_numbers(self, words: Tensor) -> Tensor:
        """For [captions, steps] of words from <start> on, which of the gaze's maps each step reads."""
        return self.advances[words].cumsum(dim=1) - self.advances[words[:, :1]]

    def read_context(self, context: Tensor) -> Tensor:
        """The context's share of the attention LSTM's gates."""
        return _read(context, self.context_gates, self.beside_gates)

    def read_words(self, words: Tensor, dropout: float = 0.0) -> Tensor:
        """The words' share of the attention LSTM's gates, with its bias."""
        embedded = dropped(self.embedding(words), dropout)
        return self.word_gates(embedded) + self.attention_lstm.bias

    def first_state(self, like: Tensor) -> State:
        zeros = like.new_zeros(len(like), self.shape.settings.hidden)
        return State(zeros, zeros, zeros, zeros)

    def stepper(self, dropout: float = 0.0) -> Step:
        """The recurrence, for the steps of one batch."""
        attention_lstm = StepLinear(self.attention_lstm.weight)
        query = StepLinear(self.query.weight)
        language_lstm = StepLinear(self.language_lstm.weight)
        relevance = self.relevance.weight[0]
        language_bias = self.language_lstm.bias + self.language_bias

        def step(gates: Tensor, regions: Tensor, keys: Tensor, state: State) -> State:
            attention_input = torch.cat([state.language_h, state.attention_h], dim=1)
            attention_gates = gates + attention_lstm(attention_input)
            attention_h, attention_c = lstm_step(attention_gates, state.attention_c)

            question = query(attention_h) + self.query.bias
            match = dropped((keys + question[:, None]).relu_(), dropout)
            weights = (match @ relevance).softmax(dim=1)  # its bias would cancel here
            attended = torch.bmm(weights[:, None], regions)[:, 0]

            language_input = torch.cat([attended, attention_h, state.language_h], dim=1)
            language_gates = language_lstm(language_input) + language_bias
            language_h, language_c = lstm_step(language_gates, state.language_c)
            return State(attention_h, attention_c, language_h, language_c)

        return step

    def predict(self, language_h: Tensor, context: Tensor) -> Tensor:
        """The logits of the next word, before the word prior."""
        output = self.output(language_h)
        if self.context_output:
            output = output + _read(context, self.context_output, self.beside_output)
        if self.output_bias is None:
            return output
        return linear(output, self.embedding.weight, self.output_bias)  # tied weights

    def forward(self, batch: Batch, dropout: Dropout = NO_DROPOUT) -> Tensor:
        """The loss of each word, step by step, for captions sorted from long to short."""
        return F.cross_entropy(self.logits(batch, dropout), batch.targets, reduction="none")

    def logits(self, batch: Batch, dropout: Dropout = NO_DROPOUT) -> Tensor:
        """A row for each of the batch's live words, given the true words before it."""
        step, caption = batch.live
        if self.kind.sequential:
            map_number = self.map_numbers(batch.words)[caption, step]
            live_counts = batch.live_counts
            if self.shape.waits_at:  # fewer maps are read than there are steps
                live_counts = live_counts[: int(map_number.max()) + 1]
            seen = self.see(batch, dropout, live_counts)
            context = seen.context[caption, map_number]
            gates = self.read_context(context)
        else:
            map_number = torch.zeros_like(step)
            seen = self.see(batch, dropout)
            gates = self.read_context(seen.context[:, 0])[caption]
            context = seen.context[caption, 0]
        words = batch.words[caption, step]
        gates = gates + self.read_words(words, dropout.features)

        language_h = self._run_steps(gates.split(batch.live_counts), seen, dropout.attention)
        language_h = dropped(language_h, dropout.features)
        logits = self.predict(language_h, context)
        if not self.prior:
            return logits
        is_later = torch.arange(batch.words.shape[1], device=step.device) > step[:, None]
        said = batch.words[caption].masked_fill(is_later, PAD)
        steps = Steps(language_h, caption, batch.gaze_rows[caption, map_number], words, said)
        return self.prior.for_batch(batch).add_bonus(logits, steps)

    def _run_steps(self, gates_by_step: Sequence[Tensor], seen: Seen, dropout: float) -> Tensor:
        """The language LSTM's outputs, one step after the other."""
        advance = self.stepper(dropout)
        regions = seen.regions
        keys = seen.keys
        state = self.first_state(regions)
        outputs = []
        for gates in gates_by_step:
            if len(gates) < len(regions):  # some captions have ended, and the shortest come last
                live = slice(len(gates))
                regions = regions[live]
                keys = keys[live]
                state = state.of_rows(live)
            state = advance(gates, regions, keys, state)
            outputs.append(state.language_h)
        return torch.cat(outputs)


def _present(*layers: Linear | None) -> list[Linear]:
    return [layer for layer in layers if layer is not None]


def _read(context: Tensor, first: nn.Module, beside: nn.Module | None) -> Tensor:
    """With a layer `beside` the `first`, the context has two halves, and each reads one."""
    if not beside:
        return first(context)
    mean, gaze = context.chunk(2, dim=-1)
    return first(mean) + beside(gaze)
