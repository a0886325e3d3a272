"""The pre-training and training jobs."""

import logging
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import torch

from pipeline import tables
from pipeline.captioning.batches import Examples, RegionSource
from pipeline.captioning.beam import decode
from pipeline.captioning.checkpoint import Checkpoint, load_tensors, save_checkpoint
from pipeline.captioning.inputs import Gaze, region_source, trial_examples
from pipeline.captioning.model import Captioner, Shape
from pipeline.captioning.standins import StandIns, balanced
from pipeline.captioning.text import in_split
from pipeline.captioning.trainer import fit
from pipeline.captioning.vocabulary import Vocabulary
from pipeline.devices import claim
from pipeline.errors import GazecapError
from pipeline.metrics.scorer import Scorer, consensus, corpus_scores
from pipeline.metrics.vectors import WordVectors
from pipeline.settings.learning import Decoding, Model, Pretraining, Training
from pipeline.settings.scoring import Scoring
from pipeline.vision.store import MappedArray, read_features

log = logging.getLogger(__name__)


def new_model(
    kind: str, settings: Model, examples: Examples, words: Vocabulary, vectors: WordVectors, seed: int
) -> Captioner:
    torch.manual_seed(seed)
    rng = np.random.default_rng(0)
    sample = examples.batch(rng.permutation(len(examples))[:256], rng)
    model = Captioner(Shape(kind, len(words), sample.regions.shape[-1], sample.gaze.shape[-1], settings))
    model.calibrate(sample, settings.gaze_scale if examples.sequential else settings.aggregated_scale)
    if settings.init_from_vectors:
        known = [number for number, word in enumerate(words.words) if word in vectors.index]
        centred = vectors.units(words.decode(known)) - vectors.units(words.decode(known)).mean(axis=0)
        size = min(settings.embedding, centred.shape[1])
        model.embedding.weight.data[known, :size] = torch.from_numpy(2 * centred[:, :size]).float()
    return model


def start_from(model: Captioner, pretrained: Path) -> None:
    """Layers that pre-training lacks keep their random start."""
    weights, _ = load_tensors(pretrained)
    name = "project_regions.0.weight"
    if name in weights:  # stand-ins have no appearance, so its columns start at zero
        missing = model.shape.region_size - weights[name].shape[1]
        weights[name] = torch.nn.functional.pad(weights[name], (0, missing))
    model.load_state_dict(weights, strict=False)


def pretrain(
    allowed: Path,
    vocabulary: Path,
    vectors: Path,
    language: str,
    model: Model,
    settings: Pretraining,
    decoding: Decoding,
    device: str,
    checkpoint: Path,
    curve: Path,
    resume: Path | None = None,
    region_array: Path | None = None,
    region_index: Path | None = None,
) -> None:
    """`no-gaze` on the translated captions; the epoch with the best validation CIDEr is kept."""
    torch.set_num_threads(settings.threads)
    words, word_vectors = Vocabulary(tables.read_table(vocabulary).word), WordVectors.load(vectors)
    captions = tables.read_table(allowed, ["image", "split", "words"])
    pictures = MappedArray(region_array, region_index) if region_array and region_index else None
    if pictures:
        has_regions = captions.image.isin(pictures.row_of.keys())
        log.info("%d images have no regions, and are left out", captions.image[~has_regions].nunique())
        captions = captions[has_regions]
    training, validation = captions[captions.split == "train"], captions[captions.split == "val"]
    if settings.images_per_class:
        training = training[training.image.isin(balanced(training, settings.images_per_class, language))]
    log.info("Pre-training on %d captions of %d images", len(training), training.image.nunique())
    if training.empty or validation.empty:
        part = "train" if training.empty else "val"
        raise GazecapError(f"{allowed}: no caption of coco.{part} is left whose image has regions")

    def examples(rows: pd.DataFrame) -> Examples:
        regions: RegionSource
        if pictures and region_index:
            symbolic = tables.read_notes(region_index)["source"] == "detector" and not model.appearance
            regions = region_source(pictures, rows.image.map(pictures.row_of).to_numpy(), symbolic)
        else:
            regions = StandIns(list(rows.image), list(rows.words), language)
        return trial_examples(rows, words, regions, None, "no-gaze", False, 0)

    train_set, val_set = examples(training), examples(validation)
    scorer = Scorer(val_set.images, list(validation.words), word_vectors, Scoring(), words.words)
    with claim(device) as processor:
        network = new_model("no-gaze", model, train_set, words, word_vectors, settings.seed).to(processor)

        def validate() -> dict[str, float]:
            by_image = dict(zip(val_set.images, decode(network, val_set, decoding), strict=True))
            return {"cider": scorer.cider([words.decode(ids) for ids in by_image.values()], list(by_image))}

        progress = fit(network, train_set, validate, settings, settings.seed, resume)
    network.load_state_dict(progress.best["cider"])
    save_checkpoint(checkpoint, Checkpoint(network, words, {"pretraining": settings.model_dump()}))
    run = {"model": "pretraining", "seed": settings.seed}
    tables.write_table(curve, [run | row for row in progress.curve], tables.CURVES)


def train(
    trials: Path,
    splits: Path,
    vocabulary: Path,
    vectors: Path,
    regions: Path,
    name: str,
    seed: int,
    fold: str,
    model: Model,
    settings: Training,
    decoding: Decoding,
    scoring: Scoring,
    device: str,
    curve: Path,
    by_ssd: Path | None = None,
    by_cider: Path | None = None,
    hypotheses: Path | None = None,
    pretrained: Path | None = None,
    gaze: list[Path] | None = None,
    resume: Path | None = None,
) -> None:
    """One run. Without `hypotheses`, as in a sweep, the test split is not touched."""
    torch.set_num_threads(settings.threads)
    words, word_vectors = Vocabulary(tables.read_table(vocabulary).word), WordVectors.load(vectors)
    corpus, seen = tables.read_table(trials), read_features(regions)
    looks = Gaze.load(*gaze) if gaze else None
    symbolic = seen.notes["source"] == "detector" and not model.appearance

    def split(part: str) -> tuple[pd.DataFrame, Examples]:
        rows = in_split(corpus, splits, part)
        if rows.empty:
            raise GazecapError(
                f"{trials}: no trial is in the {part} split; training needs train, val and test"
            )
        source = region_source(seen.matrix, seen.rows(rows.image), symbolic)
        return rows, trial_examples(
            rows, words, source, looks, name, settings.gaze_timing == "next-word", seed
        )

    (training, train_set), (validation, val_set) = split("train"), split("val")
    if settings.consensus:
        weights = (consensus(list(training.words), train_set.images) + 0.01) ** settings.consensus
        relative = weights / pd.Series(weights).groupby(list(training.image)).transform("mean")
        train_set = replace(train_set, weights=relative.to_numpy())
    scorer = Scorer(val_set.images, list(validation.words), word_vectors, scoring, words.words)
    network = new_model(name.partition(".")[0], model, train_set, words, word_vectors, seed)
    if pretrained:
        start_from(network, pretrained)

    def describe(examples: Examples) -> list[list[str]]:
        return [words.decode(ids) for ids in decode(network, examples, decoding)]

    def validate() -> dict[str, float]:
        return corpus_scores(scorer.score(describe(val_set)))[["ssd", "cider"]].to_dict()

    stored: dict[str, Any] = {
        "training": settings.model_dump(),
        "decoding": decoding.model_dump(),
        "regions": seen.notes,
        "masked": looks.notes if looks else None,
        "seed": seed,
    }
    with claim(device) as processor:
        progress = fit(network.to(processor), train_set, validate, settings, seed, resume)
        if hypotheses and by_ssd and by_cider:
            (test, test_set), found = split("test"), []
            for metric, path in (("ssd", by_ssd), ("cider", by_cider)):
                network.load_state_dict(progress.best[metric])
                save_checkpoint(
                    path, Checkpoint(network, words, stored | {"epoch": progress.best_epoch(metric)})
                )
                found.append(test.assign(selected_by=metric, caption=list(map(" ".join, describe(test_set)))))
            tables.write_table(hypotheses, pd.concat(found).assign(model=name, seed=seed), tables.HYPOTHESES)
    run = {"model": name, "seed": seed, "fold": fold}
    tables.write_table(curve, [run | row for row in progress.curve], tables.CURVES)
