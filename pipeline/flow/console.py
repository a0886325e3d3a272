"""What a run prints: its stage and the time left, then what came of it. `snakemake -p` prints Snakemake's own output.

It is a filter on Snakemake's console handler, so the log in .snakemake/log stays whole.
"""

import json
import logging
import re
import shutil
import sys
import threading
import time
from collections import Counter
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path
from typing import Any

from tqdm import tqdm

from pipeline.common.files import write_json
from pipeline.layout import ARTIFACTS, SCRATCH

DURATIONS = SCRATCH / "durations.json"
# What a rule's jobs do, and the seconds that one takes for DIDEC. A project's own times replace these guesses.
STAGES = {
    "fetch": ("Fetching the sources", 2),
    "screen ingest_didec ingest_study ingest_coco locate_recordings": ("Reading the corpus", 6),
    "lexicon align collect_words": ("Aligning the speech", 12),
    "gaze_shifts windows word_gaze": ("Finding fixations", 3),
    "measure": ("Measuring the gaze", 5),
    "translate": ("Translating captions", 3600),
    "prepare_fold function_words": ("Preparing the text", 3),
    "vectors": ("Training word vectors", 28),
    "saliency planted_saliency plant_gaze region_weights planted_weights variant_weights": (
        "Drawing gaze maps",
        15,
    ),
    "masked_features planted_features variant_grid": ("Encoding the pictures", 60),
    "prior_words": ("Encoding the words", 250),
    "prior_pictures": ("Encoding the pictures", 180),
    "prior_views planted_views": ("Encoding the pictures", 20),
    "regions coco_regions": ("Finding regions", 300),
    "pretrain variant_pretrain": ("Pre-training", 160),
    "train train_held_out variant_train": ("Training", 25),
    "score score_claims score_again": ("Scoring", 8),
    "audit_pages": ("Making the audit pages", 30),
    "benchmarks": ("Timing each stage", 340),
    "scaling": ("Timing a larger corpus", 1800),
}
STAGE_OF = {rule: stage for rules, stage in STAGES.items() for rule in rules.split()}
REPORTING, DIDEC_TRIALS, LINE_EVERY_S = ("Writing reports", 4), 4548, 60
LEAST_S, LEAST_WITH_TORCH_S = 3.0, 10.0
# Snakemake gives these messages no kind, so only their words tell them. A test checks that it still has them.
CHATTER = ("Assuming unrestricted", "host:", "Building DAG", "Using shell", "Conda env", "Singularity")
STOPPING = ("Terminating processes", "Will exit after finishing currently running jobs (scheduler)")
NOT_RESTORED = "Cannot restore"
LOG_ENTRY = re.compile(r"^\d\d:\d\d:\d\d (\w+) (.*?)(?=^\d\d:\d\d:\d\d \w+ |\Z)", re.MULTILINE | re.DOTALL)


def _span(seconds: float) -> str:
    if seconds < 90:
        return f"{max(round(seconds), 1)} s"
    return f"{seconds / 60:.0f} min" if seconds < 2 * 3600 else f"{seconds / 3600:.1f} h"


def _logged(logs: list[str], level: str) -> list[str]:
    texts = [Path(log).read_text(encoding="utf-8", errors="replace") for log in logs if Path(log).is_file()]
    return [text.strip() for log in texts for kind, text in LOG_ENTRY.findall(log) if kind == level]


class Console:
    """`ours` is the packaged rules. `trials` and `jobs_at_once` go into the first guess at the time."""

    def __init__(
        self, ours: Collection[str], trials: int, jobs_at_once: int, targets: Collection[str]
    ) -> None:
        self._ours, self._scale, self._at_once = ours, (trials or DIDEC_TRIALS) / DIDEC_TRIALS, jobs_at_once
        self._waiting, self._rules, self._total = Counter[str](), set[str](), 0
        self._running: dict[int, tuple[Any, float]] = {}
        self._took: dict[str, list[float]] = {}
        self._remembered: dict[str, float] = {}
        self._failures: list[str] = []
        self._said, self._pages, self._targets = set[str](), list[str](), targets
        self._began = self._last_line = time.monotonic()
        self._bar: Any = None
        self._lock, self._interrupted, self._own_rule_failed = threading.RLock(), False, False

    def filter(self, record: Any) -> bool:
        """Whether Snakemake should still print this."""
        event, text = str(getattr(record, "event", "")), record.getMessage()
        with self._lock:
            if event == "run_info" and not self._total:
                self._start(record.stats)
            elif not self._total:
                return event not in ("resources_info", "workflow_started") and not text.startswith(CHATTER)
            elif event == "job_info":
                self._waiting[record.rule_name] -= 1
                self._running[record.jobid] = record, time.monotonic()
            elif event == "job_finished" and record.job_id in self._running:
                self._finished(*self._running.pop(record.job_id))
            elif event == "job_error" and record.jobid in self._running:
                return self._failed(self._running.pop(record.jobid)[0])
            elif text.startswith(STOPPING):
                self._interrupted = text.startswith(STOPPING[0]) or self._interrupted
            elif record.levelno >= logging.WARNING and not self._interrupted:
                return self._is_news(text, event)
            self._show()
        return False

    def _is_news(self, text: str, event: str) -> bool:
        """Once a job of ours has failed, its log has the cause, and what Snakemake adds would bury that."""
        if event == "job_error":
            return self._own_rule_failed
        return "pipeline.flow.run" not in text and not self._failures

    def _start(self, stats: dict[str, int]) -> None:
        self._waiting = Counter({rule: count for rule, count in stats.items() if rule != "total"})
        self._rules, self._total, self._began = set(self._waiting), self._waiting.total(), time.monotonic()
        with suppress(OSError, ValueError):
            self._remembered = json.loads(DURATIONS.read_bytes())
        if sys.stderr.isatty():
            layout = "{desc} |{bar}| {n}/{total} jobs{postfix}"
            columns, lines = shutil.get_terminal_size()  # which has a default, for a terminal that gives none
            self._bar = tqdm(
                total=self._total, bar_format=layout, leave=False, ncols=columns - 1, nrows=lines
            )
        threading.Thread(target=self._tick, daemon=True).start()

    def _tick(self) -> None:
        while self._total:
            time.sleep(1)
            with self._lock:
                self._show()

    def _say(self, text: str) -> None:
        if text not in self._said:
            self._said.add(text)
            tqdm.write(text, sys.stderr)

    def _finished(self, job: Any, began: float) -> None:
        logs = job.log if job.rule_name in self._ours else []
        # A job that kept its outputs says nothing about how long the work takes.
        if not any(line.endswith("outputs stand") for line in _logged(logs, "INFO")):
            self._took.setdefault(job.rule_name, []).append(time.monotonic() - began)
        for warning in _logged(logs, "WARNING"):
            self._say(warning)
        made = [name.partition(" (")[0] for name in job.output]
        reports = [name for name in made if name.startswith("reports/")]
        self._pages += [name for name in reports if name in self._targets] or reports[:1]

    def _failed(self, job: Any) -> bool:
        if job.rule_name not in self._ours:
            self._own_rule_failed = True
            self._failures.append(f"gazecap: your rule {job.rule_name} failed; its messages are above")
            return True
        for warning in _logged(job.log, "WARNING"):
            self._say(warning)
        silent = f"gazecap: the job {job.rule_name} was killed, perhaps for lack of memory; try -j1. Its log is {job.log[0]}"
        self._failures += _logged(job.log, "ERROR") or [silent]
        return False

    def _expected(self, rule: str) -> float:
        if took := self._took.get(rule):
            return sum(took) / len(took)
        seconds = STAGE_OF.get(rule, REPORTING)[1]
        least = LEAST_WITH_TORCH_S if seconds >= 20 else LEAST_S
        return self._remembered.get(rule, max(seconds * self._scale, least))

    def _show(self) -> None:
        if not self._running or not self._total:
            return
        now, done = time.monotonic(), self._total - self._waiting.total() - len(self._running)
        running = [(job.rule_name, now - began) for job, began in self._running.values()]
        rest = [max(self._expected(rule) - spent, spent / 10) for rule, spent in running]
        work = sum(rest) + sum(self._expected(rule) * count for rule, count in self._waiting.items())
        left = f"about {_span(max(work / self._at_once, *rest))} left"
        rule = max((rule for rule, _ in running), key=self._expected)
        stage = STAGE_OF.get(rule, REPORTING)[0] if rule in self._ours else f"Running {rule}"
        if self._bar is not None:
            self._bar.n, self._bar.desc = done, stage
            self._bar.set_postfix_str(left)
        elif stage not in self._said or now - self._last_line > LINE_EVERY_S * (
            1 + (now - self._began) // 1800
        ):
            self._said.add(stage)
            self._last_line = now
            print(f"{stage}: {done} of {self._total} jobs done, {left}", file=sys.stderr, flush=True)

    def close(self) -> None:
        """The last lines: the cause of a failure, or else what came of the run."""
        with self._lock:
            if not self._total:
                return
            total, self._total = self._total, 0
            if self._bar is not None:
                self._bar.close()
            with suppress(OSError):
                write_json(DURATIONS, self._remembered | {rule: self._expected(rule) for rule in self._took})
            if self._interrupted:
                lines = ["Stopped. Finished work is kept: the same command goes on from here."]
            elif self._failures or self._running or self._waiting.total():
                lines = self._failures[:5] or ["The run did not finish; the cause is above."]
            else:
                jobs = f"{total} jobs" if total > 1 else "1 job"
                lines = [f"Done: {jobs} in {_span(time.monotonic() - self._began)}.", *self._outcome()]
            for line in lines:
                self._say(line)

    def _outcome(self) -> list[str]:
        lines, pages = [], [f"{page}/index.html" if page == "reports/audit" else page for page in self._pages]
        if "word_gaze" in self._rules:
            import pyarrow.parquet as pq

            flags = (
                pq.ParquetFile(ARTIFACTS / "aligned/trial_info.parquet").read(["flags"])["flags"].to_pylist()
            )
            excluded = pq.ParquetFile(ARTIFACTS / "aligned/exclusions.parquet").metadata.num_rows
            lines.append(
                f"{len(flags)} trials are kept, {sum(map(bool, flags))} of them flagged, and {excluded} are excluded. "
                "`gazecap audit` shows each, with its reason."
            )
        pages = [page for page in pages if page.endswith(".html")] or pages
        return lines + [f"Look at {', '.join(sorted(pages)[:6])}"] * bool(pages)
