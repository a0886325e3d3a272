"""reports/benchmarks.csv: each stage and its baseline, on the same input and cores."""

import logging
import statistics
import sys
from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path

import pandas as pd

from benchmarks.timing import Inputs, Row, report_files
from pipeline.common.errors import GazecapError
from pipeline.hardware.machine import cores
from pipeline.selftest.isolation import in_fresh_process
from pipeline.settings.load import load_settings
from pipeline.writing.summaries import write_report

log = logging.getLogger(__name__)
BASELINES = ("pymovements", "pycocoevalcap", "playwright", "onnxruntime", "onnxscript")


def _rounded(number: float) -> float:
    return float(f"{number:.3g}")


def _cells(row: Row) -> dict[str, object]:
    ratios = row.rates.ratios
    return {
        "stage": row.stage,
        "baseline": row.baseline,
        "ours": _rounded(row.rates.our_median),
        "theirs": _rounded(row.rates.their_median),
        "unit": row.unit,
        "ratio": _rounded(statistics.median(ratios)),
        "peak_mb": row.peak_mb,
        "lowest_ratio": _rounded(min(ratios)),
        "highest_ratio": _rounded(max(ratios)),
        "rounds": len(ratios),
    }


def write_benchmarks(inputs: Inputs) -> None:
    if not all(map(find_spec, BASELINES)):
        raise GazecapError("The baselines are an optional extra; run `pip install '.[benchmarks]'`")
    # Imported here, or each stage's fresh process would load PyTorch and count its memory.
    import torch

    from benchmarks import data_stages as data
    from benchmarks import network_stages as network
    from benchmarks import pages
    from pipeline.hardware.arithmetic import device_name
    from pipeline.hardware.devices import available

    rows = list[Row]()
    stages: list[Callable[[Inputs], list[Row]]] = [data.gaze_read, data.saliency, network.features]
    for stage in [*stages, network.training, network.beam, data.ngram_metrics, data.ssd, pages.audit_pages]:
        rows += in_fresh_process(stage, inputs)
        log.info("%s", _cells(rows[-1]))
    table = pd.DataFrame([_cells(row) for row in rows])
    notes = [
        "The table shows how fast each stage is, beside the usual way to do its work.",
        f"On {cores()} cores, with the networks on {device_name(torch.device(available(inputs.device)))}.",
        "The two sides take turns. ours and theirs are their median rates, and ratio is the median of the rounds' ratios.",
    ]
    write_report(
        report_files("benchmarks"),
        table,
        "Each stage against its baseline",
        notes + [f"{r.stage}: {r.note}." for r in rows],
    )


if __name__ == "__main__":
    logging.basicConfig(level=logging.INFO, format="%(message)s")
    settings = load_settings()
    write_benchmarks(Inputs(settings.backbone, settings.device, *map(Path, sys.argv[1:])))
