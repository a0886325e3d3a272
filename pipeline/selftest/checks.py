"""The three kinds of work that the `paper` preset does. Each is compared with its plain version on the CPU, and timed."""

import tempfile
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from pipeline.captioning.adam import Adam
from pipeline.captioning.batches import Batch, Examples, on_device
from pipeline.captioning.beam import ROWS_AT_ONCE, decode
from pipeline.captioning.trainer import train_step
from pipeline.hardware import machine
from pipeline.hardware.arithmetic import mixed_precision
from pipeline.hardware.threads import each_batch
from pipeline.selftest import generated
from pipeline.selftest.generated import Size
from pipeline.selftest.plain_decoder import PlainDecoder
from pipeline.selftest.turns import Rates, Work, in_turns
from pipeline.settings.learning import Fitting
from pipeline.tables import chunks
from pipeline.vision.backbone import Encoder, load_resnet, masked, normalised

CPU = torch.device("cpu")
COMPARED = 8  # pictures or captions, which is all that the plain version computes on the CPU
CAPTION_STEPS = 10  # random weights never end a caption, so it stops where the paper's captions do
CAPTIONS_ON_CPU = 32
BATCHES_ON_GPU = 4  # of pictures. A CPU gets one for each thread
# Of training in a round, so that one batch is built while another is in use. A CPU takes one.
STEPS_ON_GPU = 10


class Effort(NamedTuple):
    """How long a check is timed: so many rounds, unless they take longer than `enough_s`."""

    rounds: int
    enough_s: float


class Outcome(NamedTuple):
    """`difference` is from the CPU's result, as a share of that."""

    difference: float
    rates: Rates
    peak_mb: int


def _peak_mb(device: torch.device) -> int:
    """Ask before the plain version runs, so that it is ours alone."""
    if device.type == "cuda":
        return torch.cuda.max_memory_reserved(device) // machine.BYTES_A_MB
    if device.type == "mps":
        return torch.mps.driver_allocated_memory() // machine.BYTES_A_MB
    return machine.peak_memory_mb()


def _relative_difference(found: Tensor, expected: Tensor) -> Tensor:
    """Measured against how much the rows differ from each other, since what they share would hide a fault."""
    return (found - expected).norm() / (expected - expected.mean(dim=0)).norm()


def in_batches(
    encode: Callable[[list[np.ndarray]], np.ndarray],
    loaders: Sequence[Callable[[], np.ndarray]],
    batch_size: int,
    device: torch.device,
) -> np.ndarray:
    """The pictures' features, computed as the workflow does it."""
    batches = chunks((load() for load in loaders), batch_size)
    return np.concatenate(list(each_batch(encode, batches, device)))


def one_by_one(
    network: nn.Module, loaders: Sequence[Callable[[], np.ndarray]], device: torch.device
) -> np.ndarray:
    """The same by the plain version."""
    features = []
    for load in loaders:
        image = normalised(load()[None], device).contiguous()
        features.append(network(image)[0].cpu().numpy())
    return np.stack(features)


def masked_features(size: Size, device: torch.device, effort: Effort) -> Outcome:
    rng = np.random.default_rng(0)
    loaders = [partial(masked, generated.picture(rng), generated.gaze_map(rng)) for _ in range(COMPARED)]
    with tempfile.TemporaryDirectory() as folder:
        weights = Path(folder, "generated.safetensors")
        backbone = size.settings().backbone.model_copy(update={"weights": str(weights)})
        generated.write_resnet(backbone.network, [load() for load in loaders], weights)
        encoder = Encoder(backbone, device)
        batch_count = torch.get_num_threads() if device == CPU else BATCHES_ON_GPU
        many = loaders * (batch_count * encoder.batch_size // COMPARED)
        ours = partial(in_batches, encoder.pool, many, encoder.batch_size, device)
        found = ours()[-COMPARED:]
        peak_mb = _peak_mb(device)

        plain = load_resnet(backbone)
        expected = one_by_one(plain, loaders, CPU)
        theirs = partial(one_by_one, plain.to(device), loaders, device)
        theirs()
        rates = in_turns(Work(ours, len(many)), Work(theirs, len(loaders)), *effort)
    difference = _relative_difference(torch.from_numpy(found), torch.from_numpy(expected))
    return Outcome(float(difference), rates, peak_mb)


def _batch(examples: Examples, rows: np.ndarray, device: torch.device, steps: int | None = None) -> Batch:
    (batch,) = on_device([examples.batch(rows, np.random.default_rng(0), steps)], device)
    return batch


def plain_step(model: PlainDecoder, optimizer: torch.optim.Adam, batch: Batch, settings: Fitting) -> float:
    optimizer.zero_grad()
    loss = model(batch, settings.attention_dropout).mean()
    loss.backward()
    torch.nn.utils.clip_grad_norm_(model.parameters(), settings.clip_norm)
    optimizer.step()
    return loss.item()


def _learning(
    losses_of: Callable[[], Tensor], embedding: nn.Embedding, step: Callable[[], object]
) -> list[Tensor]:
    """The words' losses, the gradient that comes back through all the layers, and how far a step lowers each loss."""
    before = losses_of()
    (gradient,) = torch.autograd.grad(before.mean(), embedding.weight)
    step()
    with torch.no_grad():
        fall = before - losses_of()
    return [before.detach().cpu(), gradient.cpu(), fall.cpu()]


def training(size: Size, device: torch.device, effort: Effort, precision: str = "float32") -> Outcome:
    settings = size.settings().training
    # Two devices draw different random numbers, so the comparison has no dropout.
    without_dropout = settings.model_copy(update={"attention_dropout": 0.0})
    examples = generated.examples(size, settings.batch_size)
    all_rows = np.arange(len(examples))
    few_rows = all_rows[:: len(examples) // COMPARED]
    steps = 1 if device == CPU else STEPS_ON_GPU

    model = generated.captioner(size, precision).to(device)
    optimizer = Adam(model.parameters(), settings.learning_rate)
    few = _batch(examples, few_rows, device)

    def our_losses() -> Tensor:
        with mixed_precision(device, precision):
            return model(few)

    def batches() -> Iterator[Batch]:
        rng = np.random.default_rng(0)
        return on_device((examples.batch(all_rows, rng) for _ in range(steps)), device)

    def ours() -> float:
        losses = [train_step(model, optimizer, batch, settings) for batch in batches()]
        return losses[-1].item()  # which waits until the device has finished

    our_first_step = partial(train_step, model, optimizer, few, without_dropout)
    found = _learning(our_losses, model.embedding, our_first_step)
    ours()
    peak_mb = _peak_mb(device)

    plain = PlainDecoder(generated.captioner(size, precision))
    few_on_cpu = _batch(examples, few_rows, CPU)
    plain_optimizer = torch.optim.Adam(plain.parameters(), settings.learning_rate)
    first_step = partial(plain_step, plain, plain_optimizer, few_on_cpu, without_dropout)
    expected = _learning(partial(plain, few_on_cpu), plain.embedding, first_step)
    # Unlike Python's max, this one keeps a NaN.
    difference = torch.stack(list(map(_relative_difference, found, expected))).max()

    if device != CPU:
        plain_optimizer = torch.optim.Adam(plain.to(device).parameters(), settings.learning_rate)
        plain_step(plain, plain_optimizer, few, settings)

    def theirs() -> None:
        for batch in batches():
            plain_step(plain, plain_optimizer, batch, settings)

    captions = steps * len(examples)
    rates = in_turns(Work(ours, captions), Work(theirs, captions), *effort)
    return Outcome(float(difference), rates, peak_mb)


def beam(size: Size, device: torch.device, effort: Effort) -> Outcome:
    """Its difference is the share of captions that are not the CPU's."""
    decoding = size.settings().decoding.model_copy(update={"max_steps": CAPTION_STEPS})
    examples = generated.examples(size, CAPTIONS_ON_CPU if device == CPU else ROWS_AT_ONCE // decoding.beam)
    model = generated.captioner(size, "float32").to(device)
    ours = partial(decode, model, examples, decoding)
    found = ours()[:COMPARED]
    peak_mb = _peak_mb(device)

    plain = PlainDecoder(generated.captioner(size, "float32"))

    def plain_captions(where: torch.device) -> list[list[int]]:
        batch = _batch(examples, np.arange(COMPARED), where, CAPTION_STEPS)
        return [plain.beam_search(batch, row, decoding.beam, CAPTION_STEPS) for row in range(COMPARED)]

    expected = plain_captions(CPU)
    if device != CPU:
        plain.to(device)
        plain_captions(device)
    rates = in_turns(Work(ours, len(examples)), Work(partial(plain_captions, device), COMPARED), *effort)
    differs = [one != other for one, other in zip(found, expected, strict=True)]
    return Outcome(float(np.mean(differs)), rates, peak_mb)
