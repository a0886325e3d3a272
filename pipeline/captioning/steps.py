"""The training jobs: a run for Table 2, and a run for one fold of the test of gaze."""

from pathlib import Path
from typing import NamedTuple

import pandas as pd

from pipeline import tables
from pipeline.captioning.checkpoint import Checkpoint, StoredSettings, save_checkpoint
from pipeline.captioning.inputs import GazeFiles
from pipeline.captioning.progress import Progress
from pipeline.captioning.run import FoldText, PriorFiles, Run, RunFiles
from pipeline.captioning.trainer import fit, gpu_memory_mb
from pipeline.hardware.arithmetic import device_name
from pipeline.hardware.devices import claim
from pipeline.metrics.scorer import corpus_scores
from pipeline.settings.runs import RunSettings


class TestResults(NamedTuple):
    """The checkpoints with the best validation SSD and CIDEr, and their captions for the test split."""

    hypotheses: Path
    by_ssd: Path
    by_cider: Path


def train(
    settings: RunSettings,
    seed: int,
    fold: str,
    trials: Path,
    text: FoldText,
    regions: Path,
    curve: Path,
    tested: TestResults | None = None,
    pretrained: Path | None = None,
    gaze: GazeFiles | None = None,
    prior: PriorFiles | None = None,
    resume: Path | None = None,
) -> None:
    """One `Run`, with its `settings`, `text`, `regions`, `pretrained`, `gaze` and `prior`. It writes its `curve`.

    Without `tested`, as in a sweep, the test split is not touched.
    """
    run = Run(settings, seed, RunFiles(trials, text, regions, pretrained, gaze, prior))
    validation = run.split("val")
    scorer = run.scorer(validation)

    def validate() -> dict[str, float]:
        captions = run.describe(validation)
        scores = corpus_scores(scorer.score(captions))
        return {"ssd": scores.ssd, "cider": scores.cider, "bits": run.mean_bits(validation)}

    with claim(settings.device, gpu_memory_mb(run.network)) as processor:
        network = run.network.to(processor)
        progress = fit(
            network, run.train_set, validate, settings.training, seed, resume, only_logged=["bits"]
        )
        if tested:
            _test(run, progress, tested)
    rows = [{"model": settings.name, "seed": seed, "fold": fold, **epoch} for epoch in progress.curve]
    tables.write_table(curve, rows, tables.CURVES, processor=device_name(processor))


def _stored_settings(run: Run, epoch: int) -> StoredSettings:
    training = run.settings.training.model_dump()
    training["gaze_timing"] = run.timing  # a control may have changed it
    return StoredSettings(
        training=training,
        decoding=run.settings.decoding.model_dump(),
        regions=run.regions.notes,
        masked=run.gaze.notes if run.gaze and run.settings.kind.gaze == "masked" else None,
        prior=run.pictures.notes if run.pictures else None,
        seed=run.seed,
        epoch=epoch,
    )


def _test(run: Run, progress: Progress, files: TestResults) -> None:
    """Saves the best weights by each metric, and their captions for the test split."""
    test = run.split("test")
    captions_by_epoch: dict[int, list[str]] = {}  # both metrics may choose the same epoch
    selections = []
    for metric, path in (("ssd", files.by_ssd), ("cider", files.by_cider)):
        run.network.load_state_dict(progress.best[metric])
        epoch = progress.best_epoch(metric)
        save_checkpoint(path, Checkpoint(run.network, run.words, _stored_settings(run, epoch)))
        if epoch not in captions_by_epoch:
            captions_by_epoch[epoch] = [" ".join(words) for words in run.describe(test)]
        selections.append(test.trials.assign(selected_by=metric, caption=captions_by_epoch[epoch]))
    hypotheses = pd.concat(selections).assign(model=run.settings.name, seed=run.seed)
    tables.write_table(files.hypotheses, hypotheses, tables.HYPOTHESES)


def train_and_hold_out(
    settings: RunSettings,
    seed: int,
    fold: str,
    trials: Path,
    text: FoldText,
    regions: Path,
    scores: Path,
    pretrained: Path | None = None,
    gaze: GazeFiles | None = None,
    prior: PriorFiles | None = None,
    resume: Path | None = None,
) -> None:
    """One `Run`, with its `settings`, `text`, `regions`, `pretrained`, `gaze` and `prior`.

    Its epoch is chosen by validation bits. It writes `scores` for each of the fold's test trials.
    """
    run = Run(settings, seed, RunFiles(trials, text, regions, pretrained, gaze, prior))
    validation = run.split("val")
    test = run.split("test")

    def validate() -> dict[str, float]:
        return {"bits": run.mean_bits(validation)}

    with claim(settings.device, gpu_memory_mb(run.network)) as processor:
        network = run.network.to(processor)
        progress = fit(network, run.train_set, validate, settings.training, seed, resume)
        network.load_state_dict(progress.best["bits"])
        captions = run.describe(test)
        surprisal = run.surprisal(test)

    scorer = run.scorer(test)
    caption_scores = scorer.score(captions)[["ssd", "cider"]]
    rows = test.trials[["trial", "image"]].join([surprisal, caption_scores])
    rows = rows.assign(
        model=settings.name,
        fold=fold,
        caption=[" ".join(words) for words in captions],
        own_cider=scorer.own_cider(captions),
        spoken_words=test.trials.words.map(len),
    )
    tables.write_table(scores, rows, tables.HELD_OUT, processor=device_name(processor))
