"""The pre-training job. It sees no image of the corpus, so one pre-training serves every split and fold."""

import logging
from pathlib import Path

import pandas as pd
import torch

from pipeline import tables
from pipeline.captioning.batches import Examples, RegionSource
from pipeline.captioning.beam import decode
from pipeline.captioning.checkpoint import Checkpoint, save_checkpoint
from pipeline.captioning.inputs import NO_MAPS, region_source
from pipeline.captioning.standins import StandIns, balanced
from pipeline.captioning.start import new_model
from pipeline.captioning.trainer import fit, gpu_memory_mb
from pipeline.captioning.vocabulary import Vocabulary
from pipeline.common.errors import GazecapError
from pipeline.hardware.devices import claim
from pipeline.metrics.scorer import Scorer
from pipeline.metrics.vectors import WordVectors
from pipeline.settings.kinds import NO_GAZE
from pipeline.settings.runs import PretrainingSettings
from pipeline.settings.scoring import Scoring
from pipeline.vision.store import MappedArray

log = logging.getLogger(__name__)


def pretrain(
    settings: PretrainingSettings,
    allowed: Path,
    vocabulary: Path,
    vectors: Path,
    checkpoint: Path,
    curve: Path,
    regions: tuple[Path, Path] | None = None,
    resume: Path | None = None,
) -> None:
    """Trains `no-gaze` on the `allowed` captions under these `settings`.

    Writes the `curve`, and as the `checkpoint` the epoch with the best validation CIDEr. `regions` is their
    pictures' array and its index; without it, stand-ins serve.
    """
    fitting, language = settings.pretraining, settings.language
    torch.set_num_threads(fitting.threads)
    words, word_vectors = Vocabulary(tables.read_table(vocabulary).word), WordVectors.load(vectors)
    captions = tables.read_table(allowed, ["image", "split", "words"])
    pictures = MappedArray(*regions) if regions else None
    if pictures:
        has_regions = captions.image.isin(pictures.row_of.keys())
        log.info("%d images have no regions, and are left out", captions.image[~has_regions].nunique())
        captions = captions[has_regions]
    training, validation = captions[captions.split == "train"], captions[captions.split == "val"]
    if fitting.images_per_class:
        training = training[training.image.isin(balanced(training, fitting.images_per_class, language))]
    log.info("Pre-training on %d captions of %d images", len(training), training.image.nunique())
    if training.empty or validation.empty:
        part = "train" if training.empty else "val"
        raise GazecapError(
            f"params.yaml: no caption of coco.{part} is left whose image has regions and is not one of the corpus's"
        )
    detections = not regions or tables.read_notes(regions[1])["source"] == "detector"

    def examples(rows: pd.DataFrame) -> Examples:
        source: RegionSource
        if pictures:
            symbolic = detections and not settings.model.appearance
            source = region_source(pictures, rows.image.map(pictures.row_of).to_numpy(), symbolic)
        else:
            source = StandIns(list(rows.image), list(rows.words), language)
        return Examples(
            list(rows.image), list(map(words.encode, rows.words)), source, NO_MAPS, [()] * len(rows)
        )

    train_set, val_set = examples(training), examples(validation)
    scorer = Scorer(val_set.images, list(validation.words), word_vectors, Scoring(), words.words)
    network = new_model(NO_GAZE, settings.model, train_set, words, word_vectors, fitting.seed, [], detections)

    def validate() -> dict[str, float]:
        by_image = dict(zip(val_set.images, decode(network, val_set, settings.decoding), strict=True))
        return {"cider": scorer.cider([words.decode(ids) for ids in by_image.values()], list(by_image))}

    with claim(settings.device, gpu_memory_mb(network)) as processor:
        progress = fit(network.to(processor), train_set, validate, fitting, fitting.seed, resume)
    network.load_state_dict(progress.best["cider"])
    save_checkpoint(checkpoint, Checkpoint(network, words, {"pretraining": fitting.model_dump()}))
    run = {"model": "pretraining", "seed": fitting.seed}
    tables.write_table(curve, [run | row for row in progress.curve], tables.CURVES)
