"""reports/benchmarks.csv: each stage and its baseline, on the same input and cores."""

import logging
import platform
import sys
from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path

import pandas as pd

from benchmarks.timing import Inputs, Row, in_fresh_process, report_files
from pipeline.common.errors import GazecapError
from pipeline.hardware.machine import cores
from pipeline.settings.load import load_settings
from pipeline.writing.summaries import write_report

log = logging.getLogger(__name__)
COLUMNS = ["stage", "baseline", "ours", "theirs", "unit", "ratio", "peak_mb"]


def write_benchmarks(inputs: Inputs) -> None:
    if not all(map(find_spec, ("pymovements", "pycocoevalcap", "playwright"))):
        raise GazecapError("The baselines are an optional extra; run `pip install '.[benchmarks]'`")
    # Imported here, or each stage's fresh process would load PyTorch and count its memory.
    from benchmarks import data_stages as data
    from benchmarks import network_stages as network
    from benchmarks import pages
    from pipeline.hardware.devices import available

    rows = list[Row]()
    stages: list[Callable[[Inputs], list[Row]]] = [data.gaze_read, data.saliency, network.features]
    for stage in [*stages, network.training, network.beam, data.ngram_metrics, data.ssd, pages.audit_pages]:
        rows += in_fresh_process(stage, inputs)
        log.info("%s", rows[-1])
    table = pd.DataFrame(rows).assign(ratio=lambda frame: (frame.ours / frame.theirs).round(1))
    for column in ("ours", "theirs"):
        table[column] = table[column].map(lambda rate: float(f"{rate:.3g}"))
    notes = [
        "The table shows how fast each stage is, beside the usual way to do its work.",
        f"On {cores()} {platform.machine()} cores, with networks on {available(inputs.device)}. ours and theirs are rates.",
    ]
    write_report(
        report_files("benchmarks"),
        table[COLUMNS],
        "Each stage against its baseline",
        notes + [f"{r.stage}: {r.note}." for r in rows],
    )


if __name__ == "__main__":
    logging.basicConfig(level=logging.INFO, format="%(message)s")
    settings = load_settings()
    write_benchmarks(Inputs(settings.backbone, settings.device, *map(Path, sys.argv[1:])))
