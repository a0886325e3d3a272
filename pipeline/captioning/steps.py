"""The training jobs: a run for Table 2, and a run for one fold of the test of gaze."""

from pathlib import Path
from typing import Any

import pandas as pd

from pipeline import tables
from pipeline.captioning.checkpoint import Checkpoint, save_checkpoint
from pipeline.captioning.run import Run
from pipeline.captioning.trainer import fit, gpu_memory_mb
from pipeline.hardware.devices import claim, device_name
from pipeline.metrics.scorer import corpus_scores
from pipeline.settings.kinds import Control, Kind, run_name
from pipeline.settings.learning import Decoding, Model, Training
from pipeline.settings.scoring import Scoring


def train(
    trials: Path,
    text: list[Path],
    regions: Path,
    kind: Kind,
    control: Control,
    seed: int,
    fold: str,
    model: Model,
    settings: Training,
    decoding: Decoding,
    scoring: Scoring,
    gaze_level: str,
    device: str,
    curve: Path,
    by_ssd: Path | None = None,
    by_cider: Path | None = None,
    hypotheses: Path | None = None,
    pretrained: Path | None = None,
    gaze: list[Path] | None = None,
    region_weights: Path | None = None,
    prior: list[Path] | None = None,
    views: Path | None = None,
    resume: Path | None = None,
) -> None:
    """One run of this `kind` of model under a `control`. It writes its `curve`, the checkpoints `by_ssd` and
    `by_cider`, and their test `hypotheses`.

    Without those three, as in a sweep, the test split is not touched. `settings` are the training's. `Run`
    explains `text`, `regions`, `gaze`, `gaze_level`, `region_weights`, `prior`, `views` and `pretrained`.
    """
    name = run_name(kind.name, control.name)
    run = Run(
        kind,
        control,
        seed,
        trials,
        text,
        regions,
        model,
        settings,
        decoding,
        gaze_level,
        pretrained,
        gaze,
        region_weights,
        prior,
        views,
    )
    validation = run.split("val")
    scorer = run.scorer(validation, scoring)

    def validate() -> dict[str, float]:
        scores = corpus_scores(scorer.score(run.describe(validation)))
        return {"ssd": scores.ssd, "cider": scores.cider, "bits": run.mean_bits(validation)}

    stored: dict[str, Any] = {
        "training": settings.model_dump() | {"gaze_timing": run.timing},
        "decoding": decoding.model_dump(),
        "regions": run.regions.notes,
        "masked": run.gaze.notes if run.gaze and run.kind.gaze == "masked" else None,
        "prior": run.pictures.notes if run.pictures else None,
        "seed": seed,
    }
    with claim(device, gpu_memory_mb(run.network)) as processor:
        progress = fit(run.network.to(processor), run.train_set, validate, settings, seed, resume, ["bits"])
        if hypotheses and by_ssd and by_cider:
            test, found, by_epoch = run.split("test"), [], dict[int, list[str]]()
            for metric, path in (("ssd", by_ssd), ("cider", by_cider)):
                run.network.load_state_dict(progress.best[metric])
                epoch = progress.best_epoch(metric)
                save_checkpoint(path, Checkpoint(run.network, run.words, stored | {"epoch": epoch}))
                if epoch not in by_epoch:
                    by_epoch[epoch] = list(map(" ".join, run.describe(test)))
                found.append(test.trials.assign(selected_by=metric, caption=by_epoch[epoch]))
            tables.write_table(hypotheses, pd.concat(found).assign(model=name, seed=seed), tables.HYPOTHESES)
    ids = {"model": name, "seed": seed, "fold": fold}
    tables.write_table(
        curve, [ids | row for row in progress.curve], tables.CURVES, processor=device_name(processor)
    )


def train_and_hold_out(
    trials: Path,
    text: list[Path],
    regions: Path,
    kind: Kind,
    control: Control,
    seed: int,
    fold: str,
    model: Model,
    settings: Training,
    decoding: Decoding,
    scoring: Scoring,
    gaze_level: str,
    device: str,
    scores: Path,
    pretrained: Path | None = None,
    gaze: list[Path] | None = None,
    region_weights: Path | None = None,
    prior: list[Path] | None = None,
    views: Path | None = None,
    resume: Path | None = None,
) -> None:
    """One run whose epoch is chosen by validation bits. It writes `scores` for each of the fold's test trials.

    `kind`, `control`, `settings`, `gaze_level`, `pretrained`, `text`, `regions`, `gaze`, `region_weights`,
    `prior` and `views` are as for `train`.
    """
    name = run_name(kind.name, control.name)
    run = Run(
        kind,
        control,
        seed,
        trials,
        text,
        regions,
        model,
        settings,
        decoding,
        gaze_level,
        pretrained,
        gaze,
        region_weights,
        prior,
        views,
    )
    validation, test = run.split("val"), run.split("test")
    with claim(device, gpu_memory_mb(run.network)) as processor:
        network = run.network.to(processor)
        progress = fit(
            network, run.train_set, lambda: {"bits": run.mean_bits(validation)}, settings, seed, resume
        )
        network.load_state_dict(progress.best["bits"])
        captions, surprisal = run.describe(test), run.surprisal(test)
    scorer = run.scorer(test, scoring)
    rows = test.trials[["trial", "image"]].join([surprisal, scorer.score(captions)[["ssd", "cider"]]])
    rows = rows.assign(model=name, fold=fold, caption=list(map(" ".join, captions)))
    rows = rows.assign(own_cider=scorer.own_cider(captions), spoken_words=test.trials.words.map(len))
    tables.write_table(scores, rows, tables.HELD_OUT, processor=device_name(processor))
