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
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from tqdm import tqdm

from pipeline.common.errors import describe
from pipeline.common.files import write_json
from pipeline.common.wording import count_of
from pipeline.flow.costs import REPORTING, Cost
from pipeline.layout import ARTIFACTS, SCRATCH

DURATIONS = SCRATCH / "durations.json"
LINE_EVERY_S, LONG_S = 60, 120
# Snakemake gives these messages no kind, so only their words tell them. A test checks that it still has them.
CHATTER = ("Assuming unrestricted", "host:", "Building DAG", "Using shell", "Conda env", "Singularity")
STOPPING = ("Terminating processes", "Will exit after finishing currently running jobs (scheduler)")
NOT_RESTORED = "Cannot restore"
LOG_ENTRY = re.compile(r"^\d\d:\d\d:\d\d (\w+) (.*?)(?=^\d\d:\d\d:\d\d \w+ |\Z)", re.MULTILINE | re.DOTALL)


def _span(seconds: float) -> str:
    if seconds < 90:
        return f"{max(round(seconds), 1)} s"
    if seconds < 2 * 3600:
        return f"{seconds / 60:.0f} min"
    return f"{seconds / 3600:.1f} h" if seconds < 72 * 3600 else f"{seconds / 86400:.0f} days"


def _logged(logs: list[str], level: str) -> list[str]:
    texts = [Path(log).read_text(encoding="utf-8", errors="replace") for log in logs if Path(log).is_file()]
    return [text.strip() for log in texts for kind, text in LOG_ENTRY.findall(log) if kind == level]


def plain_failures(record: logging.LogRecord) -> bool:
    """A filter for Snakemake's logger. A write of Snakemake's own that fails gets one line, and no traceback."""
    if (
        isinstance(error := sys.exception(), OSError)
        and error.errno
        and str(getattr(record, "event", "")) == "error"
    ):
        record.msg, record.args = f"gazecap: {describe(error)}", ()
    # A failed job reports this for each output that it had not made before, which buries the cause.
    return not str(record.msg).startswith(NOT_RESTORED)


class Console:
    """`ours` is the packaged rules. `due` gives the rule of each job of those that may have to compute.

    The first guess at the time goes by their `costs`, and then by this project's own times.
    """

    def __init__(
        self,
        ours: Collection[str],
        costs: Mapping[str, Cost],
        due: Callable[[], list[str]],
        jobs_at_once: int,
        targets: Collection[str],
    ) -> None:
        self._ours, self._costs, self._find_due, self._at_once = ours, costs, due, jobs_at_once
        self._due, self._computing = Counter[str](), set[int]()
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
        self._due = Counter(self._find_due()) & self._waiting
        self._announce()
        if sys.stderr.isatty():
            layout = "{desc} |{bar}| {n}/{total} jobs{postfix}"
            columns, lines = shutil.get_terminal_size()  # which has a default, for a terminal that gives none
            self._bar = tqdm(
                total=self._total, bar_format=layout, leave=False, ncols=columns - 1, nrows=lines
            )
        threading.Thread(target=self._tick, daemon=True).start()

    def _announce(self) -> None:
        """Before a long run. A job whose inputs come out as they were, or that stops early, takes less."""
        times = [self._expected(rule) for rule in self._due.elements()]
        if (seconds := max([sum(times) / self._at_once, *times])) > LONG_S:
            gb = sum(self._costs.get(rule, REPORTING).mb for rule in self._due.elements()) / 1000
            self._say(
                f"This may take about {_span(seconds)} on {count_of(self._at_once, 'core')} without a GPU, and "
                f"{max(gb, 0.1):.1f} GB of disk besides any downloads; {shutil.disk_usage('.').free / 1e9:.0f} GB are free."
            )

    def _computes(self, job: Any) -> bool:
        """A job that was scheduled only for a file's date finds that its record holds, and does nothing."""
        if job.jobid not in self._computing and (
            job.rule_name not in self._ours
            or any(line.startswith("Running") for line in _logged(job.log, "INFO"))
        ):
            self._computing.add(job.jobid)
        return job.jobid in self._computing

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
        self._due -= Counter([job.rule_name])
        if not any(line.endswith("outputs stand") for line in _logged(logs, "INFO")):
            self._computing.add(job.jobid)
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
        return self._remembered.get(rule, self._costs.get(rule, REPORTING).seconds)

    def _show(self) -> None:
        if not self._running or not self._total:
            return
        now, done = time.monotonic(), self._total - self._waiting.total() - len(self._running)
        running = [(job.rule_name, now - at) for job, at in self._running.values() if self._computes(job)]
        if not running:
            return
        rest = [max(self._expected(rule) - spent, spent / 10) for rule, spent in running]
        work = sum(rest) + sum(map(self._expected, (self._due & self._waiting).elements()))
        left = f"about {_span(max(work / self._at_once, *rest))} left"
        rule = max((rule for rule, _ in running), key=self._expected)
        stage = self._costs.get(rule, REPORTING).stage if rule in self._ours else f"Running {rule}"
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
            self._total = 0
            if self._bar is not None:
                self._bar.close()
            with suppress(OSError):
                write_json(DURATIONS, self._remembered | {rule: self._expected(rule) for rule in self._took})
            if self._interrupted:
                lines = ["Stopped. Finished work is kept: the same command goes on from here."]
            elif self._failures or self._running or self._waiting.total():
                lines = self._failures[:5] or ["The run did not finish; the cause is above."]
            else:
                work = f"{count_of(len(self._computing), 'job')} in {_span(time.monotonic() - self._began)}"
                lines = [
                    f"Done: {work if self._computing else 'nothing had to be computed'}.",
                    *self._outcome(),
                ]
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
