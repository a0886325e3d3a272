"""reports/benchmarks.csv: each stage and its baseline, on the same input and cores."""

import logging
import platform
from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path

import pandas as pd

from pipeline.benchmarks.timing import Inputs, Row, in_fresh_process
from pipeline.common.errors import GazecapError
from pipeline.hardware.machine import cores
from pipeline.settings.learning import Backbone
from pipeline.writing.summaries import write_report

log = logging.getLogger(__name__)
COLUMNS = ["stage", "baseline", "ours", "theirs", "unit", "ratio", "peak_mb"]


def write_benchmarks(
    trials: Path,
    images: Path,
    maps: Path,
    word_maps: Path,
    vectors: Path,
    audit: Path,
    backbone: Backbone,
    device: str,
    report: list[Path],
) -> None:
    """Times each stage and its baseline on the corpus, and the pages in the folder `audit`."""
    if not all(map(find_spec, ("pymovements", "pycocoevalcap", "playwright"))):
        raise GazecapError(
            "The baselines are an optional extra; in a clone, run `pip install '.[benchmarks]'`"
        )
    # Imported here, or each stage's fresh process would load PyTorch and count its memory.
    from pipeline.benchmarks import data_stages as data
    from pipeline.benchmarks import network_stages as network
    from pipeline.benchmarks import pages
    from pipeline.hardware.devices import available

    inputs, rows = Inputs(trials, images, maps, word_maps, vectors, audit, backbone, device), list[Row]()
    stages: list[Callable[[Inputs], list[Row]]] = [data.gaze_read, data.saliency, network.features]
    for stage in [*stages, network.training, network.beam, data.ngram_metrics, data.ssd, pages.audit_pages]:
        rows += in_fresh_process(stage, inputs)
        log.info("%s", rows[-1])
    table = pd.DataFrame(rows).assign(ratio=lambda frame: (frame.ours / frame.theirs).round(1))
    for column in ("ours", "theirs"):
        table[column] = table[column].map(lambda rate: float(f"{rate:.3g}"))
    notes = [
        "The table shows how fast each stage is, beside the usual way to do its work.",
        f"On {cores()} {platform.machine()} cores, with networks on {available(device)}. ours and theirs are rates.",
    ]
    write_report(
        report,
        table[COLUMNS],
        "Each stage against its baseline",
        notes + [f"{r.stage}: {r.note}." for r in rows],
    )
