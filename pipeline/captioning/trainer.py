"""The one training loop: early stopping, a best checkpoint for each metric, and resuming after a kill."""

import hashlib
import logging
import math
from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from pipeline.captioning.adam import Adam
from pipeline.captioning.batches import Batch, Examples, on_device
from pipeline.captioning.checkpoint import load_tensors, save_tensors
from pipeline.captioning.dropout import Dropout
from pipeline.captioning.model import Captioner
from pipeline.common.errors import GazecapError
from pipeline.hardware.devices import mixed_precision
from pipeline.settings.learning import Fitting

log = logging.getLogger(__name__)
SIGNS = {"ssd": -1, "cider": 1, "bits": -1}
Weights = dict[str, Tensor]


@dataclass
class Progress:
    """One row of `curve` for each finished epoch, and the best weights so far by each metric."""

    curve: list[dict[str, float]] = field(default_factory=list)
    best: dict[str, Weights] = field(default_factory=dict)

    def best_epoch(self, metric: str) -> int:
        return int(max(self.curve, key=lambda row: SIGNS[metric] * row[f"val_{metric}"])["epoch"])

    def idle_epochs(self) -> int:
        return len(self.curve) - max(map(self.best_epoch, self.best), default=0)


def gpu_memory_mb(model: Captioner) -> int:
    """Weights, gradients and Adam's two moments, as much again for a batch, and the driver's own share."""
    return 1500 + (32 * sum(parameter.numel() for parameter in model.parameters()) >> 20)


def train_step(model: Captioner, optimizer: Adam, batch: Batch, settings: Fitting) -> Tensor:
    """Returns the summed loss of the batch's words."""
    dropout = Dropout(settings.dropout, settings.attention_dropout, settings.context_dropout)
    with mixed_precision(batch.words.device, model.shape.settings.precision):
        losses = model(batch, dropout)
    losses.mean().backward()
    optimizer.step(settings.clip_norm)
    return losses.detach().sum()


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
    progress = _restore(resume, model, optimizer) if resume and resume.exists() else Progress()
    steps = math.ceil(len(examples) / settings.batch_size)
    word_count = sum(len(caption) - 1 for caption in examples.encoded)
    device = model.embedding.weight.device
    while (done := len(progress.curve)) < settings.epochs and progress.idle_epochs() < settings.patience:
        rng = np.random.default_rng([seed, done])
        torch.manual_seed(rng.integers(1 << 62))
        total = torch.zeros((), device=device)
        batches = examples.epoch(settings.batch_size, rng, settings.shuffle == "uniform")
        for step, batch in enumerate(on_device(batches, device)):
            remaining = 1 - (done * steps + step) / (settings.epochs * steps) if settings.decay else 1
            optimizer.learning_rate = settings.learning_rate * remaining
            total += train_step(model, optimizer, batch, settings)
        loss = total.item() / word_count
        # Guessing uniformly costs log(words); a model far worse than that has blown up, finite or not.
        if not loss < 5 * math.log(model.shape.words) or not all(
            p.isfinite().all() for p in model.parameters()
        ):
            raise GazecapError(
                f"The loss diverged in epoch {done + 1} ({loss:.3g} a word); "
                f"lower the learning_rate of this stage from {settings.learning_rate:g}"
            )
        scores = validate()
        progress.curve.append({"epoch": done + 1, "loss": loss} | {f"val_{m}": s for m, s in scores.items()})
        log.info(", ".join(f"{name} {value:.4g}" for name, value in progress.curve[-1].items()))
        if improved := [m for m in scores if m not in only_logged and progress.best_epoch(m) == done + 1]:
            weights = {name: value.to("cpu", copy=True) for name, value in model.state_dict().items()}
            progress.best |= dict.fromkeys(improved, weights)
        if resume:
            _store(resume, model, optimizer, progress)
    return progress


def _digest(tensors: Weights) -> str:
    digest = hashlib.sha256()
    for name in sorted(tensors):
        digest.update(tensors[name].contiguous().numpy().tobytes())
    return digest.hexdigest()


def _store(path: Path, model: Captioner, optimizer: Adam, progress: Progress) -> None:
    groups = {"model": model.state_dict()} | {f"best-{m}": weights for m, weights in progress.best.items()}
    groups |= {"adam": optimizer.named_state()}
    tensors = {
        f"{g}/{name}": t.to("cpu", copy=True) for g, group in groups.items() for name, t in group.items()
    }
    save_tensors(path, tensors, {"curve": progress.curve, "sha256": _digest(tensors)})


def _restore(path: Path, model: Captioner, optimizer: Adam) -> Progress:
    try:
        tensors, header = load_tensors(path)
        if _digest(tensors) != header["sha256"]:
            raise GazecapError(f"{path}: its checksum is wrong")
    except GazecapError as error:
        log.warning("%s. Training from the start.", error)
        return Progress()
    groups: dict[str, Weights] = {}
    for key, tensor in tensors.items():
        group, name = key.split("/", 1)
        groups.setdefault(group, {})[name] = tensor.clone()
    model.load_state_dict(groups["model"])
    for name, tensor in optimizer.named_state().items():
        tensor.copy_(groups["adam"][name])
    log.info("Resuming after epoch %d", len(header["curve"]))
    return Progress(
        header["curve"], {g[5:]: weights for g, weights in groups.items() if g.startswith("best-")}
    )
