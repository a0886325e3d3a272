"""reports/scaling.csv: each stage's time and memory at the corpus's size, and at ten times that."""

import importlib
import logging
import sys
import tempfile
import time
from contextlib import chdir
from pathlib import Path

import numpy as np
import pandas as pd
from pydantic import validate_call

from benchmarks.enlarged import at, enlarge
from benchmarks.timing import report_files
from pipeline import tables
from pipeline.common.files import PARTIAL_PREFIX
from pipeline.hardware.machine import peak_memory_mb
from pipeline.layout import SCRATCH
from pipeline.selftest.isolation import in_fresh_process
from pipeline.settings.gaze import Screen
from pipeline.settings.learning import Backbone
from pipeline.settings.load import build, preset
from pipeline.settings.project import Settings
from pipeline.settings.variants import run_settings
from pipeline.writing.summaries import write_report

log = logging.getLogger(__name__)
GROWTH = 10
# Each stage's function, in the order in which they run.
STAGES = {
    "ingest": "pipeline.study.ingest:ingest",
    "lexicon": "pipeline.speech.steps:write_lexicon",
    "align": "pipeline.speech.steps:align_participant",
    "windows": "pipeline.gaze.steps:write_gaze_shard",
    "collect_words": "pipeline.speech.collect:collect_words",
    "word_gaze": "pipeline.aligned.word_gaze:join_words_and_gaze",
    "saliency": "pipeline.gaze.maps:write_maps",
    "masked_features": "benchmarks.scaling:features_without_network",
    "prepare_fold": "pipeline.captioning.text:prepare_fold",
    "vectors": "pipeline.captioning.text:write_vectors",
    "function_words": "pipeline.captioning.function_words:write_function_words",
    "train": "pipeline.captioning.steps:train",
    "score": "pipeline.captioning.scores:score_runs",
    "table1": "pipeline.paper.table1:write_table1",
    "word_gaze_table": "pipeline.analysis.reports.word_gaze:export_word_gaze",
    "audit_pages": "pipeline.audit.pages:write_audit",
}
CACHE = Path("cache")
# A function's arguments by name. A record of files is a dictionary by field, which Pydantic converts.
Arguments = dict[str, object]


def _files(*names: str, **called_otherwise: str) -> dict[str, Path]:
    """Tables by argument or field. Each of `names` is the table of that same name."""
    files = {name: at(name) for name in names}
    for name, table in called_otherwise.items():
        files[name] = at(table)
    return files


def _alignment_arguments(settings: Settings, participants: list[str]) -> dict[str, Arguments]:
    """`enlarge` has written the tables participant, spoken, looked and boxes."""
    shards = [at(f"shards/{number}") for number in range(len(participants))]
    return {
        "ingest": {
            "sheet": Path("samples.csv"),
            "study": settings.study,
            "screen": settings.screen,
            "shard_of": {participant: str(number) for number, participant in enumerate(participants)},
            "corpus": _files(
                "trials",
                "images",
                "exclusions",
                "sheet_info",
                "shared_audio",
                "untranscribed",
                boxes="unused",
            ),
            "shards": shards,
        },
        "lexicon": {
            **_files("overrides", "lexicon", "dictionary"),
            "recordings": [*shards, at("participant")],
            "language": settings.language,
            "speech": settings.speech,
            "shards": [at("lexicon")] * (len(shards) + 1),  # the last to be written is the participant's
        },
        "align": {
            **_files("lexicon", "words", "quality", "exclusions", recordings="participant"),
            "language": settings.language,
            "speech": settings.speech,
        },
        "windows": {
            "recordings": [at("participant")],
            "shifts": [],
            "screen": settings.screen,
            "detection": settings.detection,
            "trackers": settings.trackers,
            "shard": _files("fixations", "counts", "timing", "exclusions", "tracks", "areas"),
        },
        "collect_words": {
            **_files("trials", "textgrids", "words", "quality"),
            "shards": [at("spoken")],
            "scores": [],
            "suspects": settings.suspects,
        },
        "word_gaze": {
            "corpus": {"trials": at("trials"), "dropped": []},
            "speech": _files("words", "quality"),
            "gaze": {"fixations": [at("looked")]},
            "areas": _files("boxes"),
            "joined": _files(
                "trials", "word_gaze", "gaze_quality", "exclusions", "trial_info", "shown_boxes", "responses"
            ),
            "exclude": at("exclude"),
            "max_excluded_share": settings.max_excluded_share,
            "language": settings.language,
        },
    }


def _model_arguments(settings: Settings, captions: Path) -> dict[str, Arguments]:
    """`enlarge` has written the table detections."""
    return {
        "saliency": {
            **_files("word_gaze", "images", "boxes", "maps", "word_maps", "image_maps"),
            "sigma_px": settings.sigma_px,
            "cache": CACHE,
        },
        "masked_features": {**_files("images", "maps", "masked")},
        "prepare_fold": {
            **_files("trials", "images", "splits", "allowed", "vocabulary"),
            "captions": captions,
            "fold": "main",
            "folds": settings.folds,
            "min_word_count": settings.min_word_count,
            "val_images": None,
        },
        "vectors": {**_files("trials", "splits", "allowed", "vectors"), "settings": settings.vectors},
        "function_words": {**_files("trials", "splits", "function_words")},
        "train": {
            **_files("trials", "curve", regions="detections"),
            "settings": run_settings(settings, "gaze-2seq"),
            "seed": settings.statistics.seed,
            "fold": "main",
            "text": _files("splits", "vocabulary", "function_words", "vectors"),
            "gaze": _files("word_maps", "image_maps", vectors="masked"),
            "tested": _files("hypotheses", "by_ssd", "by_cider"),
        },
        "score": {
            **_files("trials", "splits", "vocabulary", "vectors", "scores"),
            "hypotheses": [at("hypotheses")],
            "fold": "main",
            "scoring": settings.scoring,
            "neighbours": settings.neighbours,
            "pictures": _files("image_maps", features="masked"),
        },
    }


def _report_arguments(settings: Settings) -> dict[str, Arguments]:
    return {
        "table1": {
            **_files("trials", "word_gaze", "vectors", images="unused"),
            "seed": settings.statistics.seed,
            "permutations": settings.statistics.permutations,
            "label": settings.label,
            "report": [Path(f"unused.{kind}") for kind in ("csv", "md", "tex")],
        },
        "word_gaze_table": {
            **_files("word_gaze", "words", "exclusions", "trial_info", "table", "dropped"),
            "label": settings.label,
        },
        "audit_pages": {
            "aligned": _files(
                "trials",
                "words",
                "word_gaze",
                "gaze_quality",
                "exclusions",
                "trial_info",
                "responses",
                alignment_quality="quality",
            ),
            "pictures": _files("images", "maps", "word_maps", shown_boxes="boxes"),
            "corpus_trials": at("trials"),
            "recordings": [],
            "timing": [],
            "shifts": [],
            "language": settings.language,
            "corrections": settings.corrections,
            "label": settings.label,
            "folder": Path("audit"),
            "cache": CACHE,
        },
    }


def arguments_by_stage(participants: list[str], captions: Path) -> dict[str, Arguments]:
    changes = {"language": "nl", "device": "cpu", "study.image_scaling": "fit", "training.epochs": 1}
    screen = {f"screen.{name}": setting for name, setting in Screen()}  # DIDEC's
    settings = build({**preset("study"), **screen, **changes}, "the benchmark")
    return {
        **_alignment_arguments(settings, participants),
        **_model_arguments(settings, captions),
        **_report_arguments(settings),
    }


def features_without_network(images: Path, maps: Path, masked: Path) -> None:
    """The network takes the same time for every image, and hours for all of these. Noise stands in for it."""
    import torch

    from pipeline.vision.backbone import Encoder
    from pipeline.vision.cache import FeatureCache
    from pipeline.vision.masked import SHARD_SIZE, masked_inputs, write_masked_features

    rng = np.random.default_rng(0)
    encoder = Encoder(Backbone(masking="pixels"), torch.device("cpu"))
    FeatureCache(SCRATCH, encoder.recipe).fill(
        masked_inputs(images, maps),
        lambda batch: rng.random((len(batch), 2048), "f4"),
        encoder.batch_size,
        SHARD_SIZE,
        encoder.device,
    )
    write_masked_features(images, maps, Backbone(masking="pixels"), "cpu", masked, SCRATCH)


def measure(call: str, arguments: Arguments) -> tuple[float, int]:
    """The seconds of CPU and the most megabytes that the function takes."""
    module, _, name = call.partition(":")
    function = getattr(importlib.import_module(module), name)
    started = time.process_time()
    validate_call(function)(**arguments)
    return round(time.process_time() - started, 1), peak_memory_mb()


def write_scaling(trials: Path, words: Path, images: Path, boxes: Path, captions: Path) -> None:
    """Runs each stage on a generated copy of the corpus. `captions` is the translated captions."""
    corpus = tables.read_table(trials)
    rows: dict[str, dict[str, float]] = {stage: {} for stage in STAGES}
    sources = [path.resolve() for path in (trials, words, images, boxes)]
    arguments = arguments_by_stage(sorted(set(corpus.participant)), captions.resolve())
    # There, and with this prefix, the next run clears the gigabytes of one that was killed.
    cache = SCRATCH.resolve() / "cache"
    cache.mkdir(exist_ok=True)
    for copies in (1, GROWTH):
        with tempfile.TemporaryDirectory(prefix=PARTIAL_PREFIX, dir=cache) as folder, chdir(folder):
            in_fresh_process(enlarge, *sources, copies)
            for stage, call in STAGES.items():
                seconds, peak_mb = in_fresh_process(measure, call, arguments[stage])
                log.info("%s at %d×: %.1f s, %d MB", stage, copies, seconds, peak_mb)
                rows[stage][f"cpu_s_{copies}x"] = seconds
                rows[stage][f"peak_mb_{copies}x"] = peak_mb
    table = pd.DataFrame.from_dict(rows, orient="index").rename_axis("stage").reset_index()
    table["time_ratio"] = (table[f"cpu_s_{GROWTH}x"] / table.cpu_s_1x.clip(lower=0.1)).round(1)
    notes = [
        "The table shows how each stage's time and memory grow with the corpus.",
        f"GENERATED data: {len(corpus)} and {GROWTH * len(corpus)} trials, from copies of the corpus's images and "
        "words, with 35 invented fixations each. The vocabulary and the translated captions do not grow.",
        "align and windows are one participant's job. train is one epoch of gaze-2seq, with decoding. "
        "masked_features has noise in place of the network, and audit_pages has no audio.",
    ]
    write_report(report_files("scaling"), table, f"Each stage at {GROWTH} times the corpus's size", notes)


if __name__ == "__main__":
    logging.basicConfig(level=logging.INFO, format="%(message)s")
    write_scaling(*map(Path, sys.argv[1:]))
