"""The one training loop: early stopping, a best checkpoint for each metric, and resuming after a kill."""

import logging
import math
from collections.abc import Callable, Collection
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from pipeline.captioning.adam import Adam
from pipeline.captioning.batches import Batch, Examples, on_device
from pipeline.captioning.dropout import Dropout
from pipeline.captioning.model import Captioner
from pipeline.captioning.progress import Progress, restore_progress, store_progress
from pipeline.common.errors import GazecapError
from pipeline.hardware.arithmetic import mixed_precision
from pipeline.settings.learning import Fitting

log = logging.getLogger(__name__)
GPU_DRIVER_MB = 1500
GPU_BYTES_A_PARAMETER = 32
TORCH_SEEDS = 2**62
# Guessing uniformly costs log(words). A model that is so many times worse has blown up, finite or not.
DIVERGED_FACTOR = 5


def gpu_memory_mb(model: Captioner) -> int:
    """Weights, gradients and Adam's two moments, as much again for a batch, and the driver's own share."""
    parameter_count = sum(parameter.numel() for parameter in model.parameters())
    return GPU_DRIVER_MB + GPU_BYTES_A_PARAMETER * parameter_count // 2**20


def train_step(model: Captioner, optimizer: Adam, batch: Batch, settings: Fitting) -> Tensor:
    """Returns the summed loss of the batch's words."""
    dropout = Dropout(settings.dropout, settings.attention_dropout, settings.context_dropout)
    with mixed_precision(batch.words.device, model.shape.settings.precision):
        losses = model(batch, dropout)
    losses.mean().backward()
    optimizer.step(settings.clip_norm)
    return losses.detach().sum()


def _train_epoch(
    model: Captioner, optimizer: Adam, examples: Examples, settings: Fitting, seed: int, epochs_done: int
) -> float:
    """Returns the mean loss of a word."""
    rng = np.random.default_rng([seed, epochs_done])
    torch.manual_seed(rng.integers(TORCH_SEEDS))
    steps_an_epoch = math.ceil(len(examples) / settings.batch_size)
    total_loss = torch.zeros((), device=model.device)
    batches = examples.epoch(settings.batch_size, rng, settings.shuffle == "uniform")
    for step, batch in enumerate(on_device(batches, model.device)):
        if settings.decay:
            share_done = (epochs_done * steps_an_epoch + step) / (settings.epochs * steps_an_epoch)
            optimizer.learning_rate = settings.learning_rate * (1 - share_done)
        total_loss += train_step(model, optimizer, batch, settings)
    word_count = sum(len(caption) - 1 for caption in examples.encoded)
    return total_loss.item() / word_count


def _has_diverged(model: Captioner, loss: float) -> bool:
    if math.isnan(loss) or loss >= DIVERGED_FACTOR * math.log(model.shape.words):
        return True
    return not all(parameter.isfinite().all() for parameter in model.parameters())


def fit(
    model: Captioner,
    examples: Examples,
    validate: Callable[[], dict[str, float]],
    settings: Fitting,
    seed: int,
    resume: Path | None = None,
    only_logged: Collection[str] = (),
) -> Progress:
    """Each epoch is seeded on its own, so a resumed run equals an undisturbed one.

    Every validation score keeps its best weights and can hold off the early stop, except the `only_logged`.
    """
    optimizer = Adam(model.parameters(), settings.learning_rate)
    progress = Progress()
    if resume and resume.exists():
        progress = restore_progress(resume, model, optimizer)
    while progress.epochs < settings.epochs and progress.idle_epochs() < settings.patience:
        loss = _train_epoch(model, optimizer, examples, settings, seed, progress.epochs)
        if _has_diverged(model, loss):
            raise GazecapError(
                f"The loss diverged in epoch {progress.epochs + 1} ({loss:.3g} a word); "
                f"lower the learning_rate of this stage from {settings.learning_rate:g}"
            )
        scores = validate()
        progress.add_epoch(loss, scores)
        log.info(", ".join(f"{column} {number:.4g}" for column, number in progress.curve[-1].items()))
        progress.keep_if_best(model, [metric for metric in scores if metric not in only_logged])
        if resume:
            store_progress(resume, model, optimizer, progress)
    return progress
