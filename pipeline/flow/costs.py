"""What each rule's jobs do, and a rough guess at their time on one core and their room on disk.

A rule that is not listed here counts as an ordinary report, of a few seconds.
"""

from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from pipeline.settings.project import Settings


class Cost(NamedTuple):
    stage: str
    seconds: float
    mb: float = 0.0


REPORTING = Cost("Writing reports", 4)
DIDEC_TRIALS, SAMPLE_CAPTIONS, BYTES_A_CAPTION = 4548, 42_000, 60
LEAST_S, LEAST_WITH_TORCH_S = 3.0, 10.0
# For one masked picture. Any other network is taken for a small one.
PASS_S = {"resnet18": 0.04, "resnet34": 0.07, "resnet50": 0.09, "resnet101": 0.17, "resnet152": 0.25}


def _bytes(files: Iterable[Path | None]) -> int:
    return sum(file.stat().st_size for file in files if file and file.is_file())


def costs(settings: Settings, trials: int = 0) -> dict[str, Cost]:
    """By rule. They were measured on DIDEC, and a study of so many `trials` gets its share."""
    share, samples = (trials or DIDEC_TRIALS) / DIDEC_TRIALS, settings.gaze == "samples"
    maps, by_pixels = 55_000 if samples else 16_000, settings.backbone.masking == "pixels"
    encoding = maps * PASS_S.get(settings.backbone.network, 0.01) if by_pixels else 45
    size = settings.model.hidden / 128
    captions = (
        _bytes(settings.coco.train[:1]) / BYTES_A_CAPTION
        if settings.coco.source == "files"
        else SAMPLE_CAPTIONS
    )
    read = min(captions, SAMPLE_CAPTIONS) if settings.pretraining.images_per_class else captions
    bottom_up_mb = _bytes([settings.regions.bottom_up]) / 1e6 * (settings.regions.source == "bottom-up")
    of_corpus = {
        "screen ingest_didec ingest_study ingest_coco": Cost("Reading the corpus", 6, 30),
        "locate_recordings": Cost("Reading the corpus", 15),
        "lexicon align collect_words": Cost(
            "Aligning the speech", 20 if settings.alignments == "computed" else 1
        ),
        "gaze_shifts windows word_gaze": Cost("Finding fixations", 3, samples),
        "measure": Cost("Measuring the gaze", 5),
        "prepare_fold function_words": Cost("Preparing the text", 3, 3),
        "vectors": Cost("Training word vectors", 20, 5),
        "saliency planted_saliency": Cost("Drawing gaze maps", maps / 1000, 120),
        "plant_gaze region_weights planted_weights variant_weights": Cost("Drawing gaze maps", 4),
        "masked_features planted_features": Cost("Encoding the pictures", encoding, maps / 200),
        "variant_grid": Cost("Encoding the pictures", 45, 50),
        "prior_words": Cost("Encoding the words", 120),
        "prior_pictures": Cost("Encoding the pictures", 150, 165),
        "prior_views planted_views": Cost("Encoding the pictures", maps / 1000, maps / 700),
        "regions": Cost("Finding regions", bottom_up_mb / 50 or 230, 16),
        "train train_held_out variant_train": Cost(
            "Training", 6 + 9 * settings.training.epochs * size**1.5, 12 * size**2
        ),
        "score score_claims score_again": Cost("Scoring", 8),
        "audit_pages": Cost("Making the audit pages", 30, 300),
    }
    of_their_own = {
        "fetch": Cost("Fetching the sources", 2),
        "translate": Cost("Translating captions", captions / 20),
        "coco_regions": Cost(
            "Finding regions", bottom_up_mb / 40 or captions / 7, bottom_up_mb / 2 or captions / 80
        ),
        "pretrain variant_pretrain": Cost(
            "Pre-training", settings.pretraining.epochs * size**1.5 * read / 1000, 3 * size**2
        ),
    }
    found: dict[str, Cost] = {}
    for part, kinds in ((share, of_corpus), (1, of_their_own)):
        for rules, (stage, seconds, mb) in kinds.items():
            least = LEAST_WITH_TORCH_S if seconds > 20 else LEAST_S
            found |= dict.fromkeys(rules.split(), Cost(stage, max(seconds * part, least), mb * part))
    return found
