"""The pre-training job. It sees no image of the corpus, so one pre-training serves every split and fold."""

import logging
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import torch

from pipeline import tables
from pipeline.captioning.batches import Examples, RegionSource
from pipeline.captioning.beam import decode
from pipeline.captioning.checkpoint import Checkpoint, save_checkpoint
from pipeline.captioning.function_words import unrelated_to_images
from pipeline.captioning.inputs import region_source
from pipeline.captioning.simulation import SimulatedGaze
from pipeline.captioning.standins import StandIns, balanced
from pipeline.captioning.start import new_model
from pipeline.captioning.trainer import fit, gpu_memory_mb
from pipeline.captioning.vocabulary import Vocabulary
from pipeline.common.errors import GazecapError
from pipeline.hardware.devices import claim
from pipeline.metrics.scorer import Scorer
from pipeline.metrics.vectors import WordVectors
from pipeline.settings.kinds import GAZE_REGIONS, NO_GAZE
from pipeline.settings.learning import Decoding, Model, Pretraining
from pipeline.settings.scoring import Scoring
from pipeline.vision.detections import REGION_COUNT
from pipeline.vision.store import MappedArray

log = logging.getLogger(__name__)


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
    """Trains `no-gaze` on the `allowed` captions under these `settings`, or `gaze-regions` if gaze is
    simulated.

    Writes the `curve`, and as the `checkpoint` the epoch with the best validation CIDEr without gaze. Without
    `region_array` and its `region_index`, stand-ins serve as regions.
    """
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
        raise GazecapError(
            f"params.yaml: no caption of coco.{part} is left whose image has regions and is not one of the corpus's"
        )
    kind = GAZE_REGIONS if settings.simulated_gaze else NO_GAZE
    detections = not region_index or tables.read_notes(region_index)["source"] == "detector"

    def examples(rows: pd.DataFrame) -> Examples:
        regions: RegionSource
        if pictures:
            symbolic = detections and not model.appearance
            regions = region_source(pictures, rows.image.map(pictures.row_of).to_numpy(), symbolic)
        else:
            regions = StandIns(list(rows.image), list(rows.words), language)
        encoded, no_gaze = list(map(words.encode, rows.words)), np.zeros((1, REGION_COUNT))
        return Examples(list(rows.image), encoded, regions, no_gaze, [()] * len(rows), kind.sequential)

    train_set, val_set, waits_at = examples(training), examples(validation), set[str]()
    if settings.simulated_gaze:
        waits_at = unrelated_to_images(train_set.images, training.words) & set(words.words)
        train_set = replace(train_set, simulated=SimulatedGaze(list(training.words), waits_at, language))
    scorer = Scorer(val_set.images, list(validation.words), word_vectors, Scoring(), words.words)
    network = new_model(
        kind, model, train_set, words, word_vectors, settings.seed, sorted(words.find(waits_at)), detections
    )

    def validate() -> dict[str, float]:
        by_image = dict(zip(val_set.images, decode(network, val_set, decoding), strict=True))
        return {"cider": scorer.cider([words.decode(ids) for ids in by_image.values()], list(by_image))}

    with claim(device, gpu_memory_mb(network)) as processor:
        progress = fit(network.to(processor), train_set, validate, settings, settings.seed, resume)
    network.load_state_dict(progress.best["cider"])
    save_checkpoint(checkpoint, Checkpoint(network, words, {"pretraining": settings.model_dump()}))
    run = {"model": "pretraining", "seed": settings.seed}
    tables.write_table(curve, [run | row for row in progress.curve], tables.CURVES)
