"""What a run says of its stages and its costs."""

import logging
from pathlib import Path
from types import SimpleNamespace

from pipeline.flow.console import Console
from pipeline.flow.costs import costs
from pipeline.settings.load import build, preset
from pipeline.settings.project import Settings


def tell(console, event, **fields):
    console.filter(SimpleNamespace(event=event, getMessage=str, levelno=logging.INFO, **fields))


def said(capsys, due, logged):
    """Of a run in which Snakemake has scheduled the detector and one training."""
    console = Console(["regions", "train"], costs(Settings()), lambda: due, 2, [])
    tell(console, "run_info", stats={"regions": 1, "train": 1, "total": 2})
    for number, (rule, line) in enumerate(zip(["regions", "train"], logged, strict=True)):
        Path(rule).write_text(f"12:00:00 INFO {line}\n")
        tell(console, "job_info", rule_name=rule, jobid=number, log=[rule], output=[])
        tell(console, "job_finished", job_id=number)
    console.close()
    return capsys.readouterr().err


def test_only_the_stages_that_compute_are_named(capsys):
    kept = "All that this job reads is as it was, so the outputs stand"
    text = said(capsys, ["train"], [kept, "Running it"])
    assert "Training" in text and "Done: 1 job" in text and "regions" not in text and "may take" not in text
    assert said(capsys, [], [kept, kept]) == "Done: nothing had to be computed.\n"


def test_a_long_run_begins_with_its_time_and_disk(capsys):
    first = said(capsys, ["regions", "train"], ["Running it"] * 2).splitlines()[0]
    assert first.startswith("This may take about 4 min on 2 cores") and "GB of disk" in first


def test_the_paper_s_training_is_not_taken_for_a_laptop_s():
    """docs/performance.md has 0.32 steps a second for it, and an epoch has 58 steps."""
    guess = costs(build(preset("paper"), "the preset"))["train"].seconds
    assert 0.5 < guess / (100 * 58 / 0.32) < 2
