"""What a run prints: its stage and the time left, then what came of it.

The logger plug-in in workflow/plugins brings it Snakemake's events. The log in .snakemake/log stays whole.
"""

import json
import logging
import os
import re
import shutil
import signal
import sys
import tempfile
import threading
import time
from collections import Counter
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from snakemake_interface_logger_plugins.common import LogEvent
from tqdm import tqdm

from pipeline.common.errors import describe
from pipeline.common.files import write_json
from pipeline.common.wording import count_of
from pipeline.flow.costs import REPORTING, Cost
from pipeline.flow.run import COMPUTES, STANDS, logged
from pipeline.layout import ARTIFACTS, AUDIT, SCRATCH

DURATIONS = SCRATCH / "durations.json"
PROBE_BYTES = 1 << 20
LINE_EVERY_S, LONG_S = 60, 120


def _span(seconds: float) -> str:
    if seconds < 90:
        return f"{max(round(seconds), 1)} s"
    if seconds < 2 * 3600:
        return f"{seconds / 60:.0f} min"
    return f"{seconds / 3600:.1f} h" if seconds < 72 * 3600 else f"{seconds / 86400:.0f} days"


def _why_unwritable(folder: Path) -> str:
    """On a full disk, a job cannot even log why it fails. A quota shows only when something is written."""
    try:
        with tempfile.TemporaryFile(dir=folder if folder.is_dir() else ".") as probe:
            probe.write(os.urandom(PROBE_BYTES))
            probe.flush()
    except OSError as error:
        return describe(OSError(error.errno, error.strerror, str(folder)))
    return ""


def _trials_kept() -> str:
    import pyarrow.parquet as pq

    flags = pq.ParquetFile(ARTIFACTS / "aligned/trial_info.parquet").read(["flags"])["flags"].to_pylist()
    excluded = pq.ParquetFile(ARTIFACTS / "aligned/exclusions.parquet").metadata.num_rows
    return (
        f"{len(flags)} trials are kept, {sum(map(bool, flags))} of them flagged, and {excluded} are excluded. "
        "`gazecap audit` shows each, with its reason."
    )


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
        self._scheduled, self._waiting, self._due = Counter[str](), Counter[str](), Counter[str]()
        self._running: dict[int, tuple[Any, float]] = {}
        self._took: dict[str, list[float]] = {}
        self._remembered: dict[str, float] = {}
        self._failures: dict[int, list[str]] = {}
        self._said, self._pages, self._targets = set[str](), list[str](), targets
        self._began = self._last_line = time.monotonic()
        self._bar: Any = None
        self._lock, self._traceback = threading.Lock(), ""
        self._is_run = self._has_begun = self._closed = self._broken = self._interrupted = False

    def notice_ctrl_c(self) -> None:
        """Snakemake has no event for it."""

        def noticed(number: int, frame: Any) -> None:
            self._interrupted = True
            signal.default_int_handler(number, frame)

        if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
            signal.signal(signal.SIGINT, noticed)

    def take(self, record: Any, text: str) -> None:
        """One of Snakemake's events or messages. `text` is what Snakemake would print for it."""
        with self._lock:
            match getattr(record, "event", None):
                case LogEvent.WORKFLOW_STARTED:
                    self._is_run = True
                case LogEvent.RUN_INFO if not self._scheduled:
                    self._scheduled.update({rule: n for rule, n in record.stats.items() if rule != "total"})
                case LogEvent.JOB_INFO:
                    self._started(record)
                case LogEvent.JOB_FINISHED if record.job_id in self._running:
                    self._finished(*self._running.pop(record.job_id))
                case LogEvent.JOB_ERROR if record.jobid in self._running:
                    self._failed(self._running.pop(record.jobid)[0], text)
                case _ if record.levelno >= logging.WARNING:
                    self._complaint(record, text)
                case _ if (
                    not self._is_run and record.module != "api"
                ):  # the answer to a flag such as --report
                    self._say(text)
            self._show()

    def _complaint(self, record: Any, text: str) -> None:
        kind = getattr(record, "exception", None)
        self._broken |= record.levelno >= logging.ERROR
        if kind in ("OSError", "PermissionError") and (cause := re.search(r"\[Errno \d+\] (.*)", text)):
            self._say(f"gazecap: {describe(OSError(cause[1]))}")  # a write of Snakemake's own has failed
        elif kind == "RuleException" and self._running:
            self._traceback = text  # the next event says whose job it is
        elif not (self._failures or self._interrupted):  # or it would bury the cause
            self._say(text)

    def _begin(self) -> None:
        self._has_begun, self._began = True, time.monotonic()
        with suppress(OSError, ValueError):
            self._remembered = json.loads(DURATIONS.read_bytes())
        self._waiting, self._due = self._scheduled.copy(), Counter(self._find_due()) & self._scheduled
        self._announce()
        if sys.stderr.isatty():
            layout = "{desc} |{bar}| {n}/{total} jobs{postfix}"
            columns, lines = shutil.get_terminal_size()  # which has a default, for a terminal that gives none
            self._bar = tqdm(
                total=self._scheduled.total(), bar_format=layout, leave=False, ncols=columns - 1, nrows=lines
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

    def _tick(self) -> None:
        while not self._closed:
            time.sleep(1)
            with self._lock:
                self._show()

    def _say(self, text: str) -> None:
        if text not in self._said:
            self._said.add(text)
            tqdm.write(text, sys.stderr)

    def _logged(self, job: Any, level: str) -> list[str]:
        return logged(Path(job.log[0]), level) if job.rule_name in self._ours and job.log else []

    def _started(self, job: Any) -> None:
        if not self._has_begun:
            self._begin()
        self._waiting -= Counter([job.rule_name])
        self._running[job.jobid] = job, time.monotonic()
        self._failures.pop(job.jobid, None)  # --retries gives it another try

    def _finished(self, job: Any, began: float) -> None:
        self._due -= Counter([job.rule_name])
        if job.output and STANDS not in self._logged(job, "INFO"):
            self._took.setdefault(job.rule_name, []).append(time.monotonic() - began)
        for warning in self._logged(job, "WARNING"):
            self._say(warning)
        made = [name.partition(" (")[0] for name in job.output]
        reports = [name for name in made if name.startswith("reports/")]
        self._pages += [name for name in reports if name in self._targets] or reports[:1]

    def _failed(self, job: Any, text: str) -> None:
        """A job of ours has the cause in its log."""
        for warning in self._logged(job, "WARNING"):
            self._say(warning)
        if job.rule_name in self._ours and job.log:
            killed = f"the job {job.rule_name} was killed, perhaps for lack of memory; try -j1. Its log is {job.log[0]}"
            cause = _why_unwritable(Path(job.log[0]).parent) or killed
        else:
            self._say(f"{self._traceback}\n{text}".strip())
            cause = f"your rule {job.rule_name} failed; its messages are above"
        self._failures[job.jobid], self._traceback = self._logged(job, "ERROR") or [f"gazecap: {cause}"], ""

    def _computes(self, job: Any) -> bool:
        """A job that was scheduled only for a file's date finds that its record holds, and does nothing."""
        if job.rule_name in self._ours:
            return any(line.startswith(COMPUTES) for line in self._logged(job, "INFO"))
        return bool(job.output)

    def _expected(self, rule: str) -> float:
        if took := self._took.get(rule):
            return sum(took) / len(took)
        return self._remembered.get(rule, self._costs.get(rule, REPORTING).seconds)

    def _show(self) -> None:
        now, total = time.monotonic(), self._scheduled.total()
        running = [(job.rule_name, now - at) for job, at in self._running.values() if self._computes(job)]
        if not running or self._closed:
            return
        done = total - self._waiting.total() - len(self._running)
        rest = [max(self._expected(rule) - spent, spent / 10) for rule, spent in running]
        work = sum(rest) + sum(map(self._expected, (self._due & self._waiting).elements()))
        left = f"about {_span(max(work / self._at_once, *rest))} left"
        rule = max((rule for rule, _ in running), key=self._expected)
        stage = self._costs.get(rule, REPORTING).stage if rule in self._ours else f"Running {rule}"
        pause = LINE_EVERY_S * (1 + (now - self._began) // 1800)
        if self._bar is not None:
            self._bar.n, self._bar.desc = done, stage
            self._bar.set_postfix_str(left)
        elif stage not in self._said or now - self._last_line > pause:
            self._said.add(stage)
            self._last_line = now
            print(f"{stage}: {done} of {total} jobs done, {left}", file=sys.stderr, flush=True)

    def close(self) -> None:
        with self._lock:
            self._closed = True
            if self._bar is not None:
                self._bar.close()
            if self._took:
                with suppress(OSError):
                    write_json(DURATIONS, self._remembered | {r: self._expected(r) for r in self._took})
            if (
                self._is_run and not sys.exception()
            ):  # with which a check of ours ends the run, having said why
                for line in self._last_lines():
                    self._say(line)

    def _last_lines(self) -> list[str]:
        """The cause of a failure, or else what came of the run."""
        if self._interrupted:
            return ["Stopped. Finished work is kept: the same command goes on from here."]
        if self._failures:
            return [line for lines in self._failures.values() for line in lines][:5]
        if not self._scheduled:
            return [] if self._broken else ["Nothing to be done: all that you asked for is up to date."]
        if self._running or self._waiting or not self._has_begun:
            return ["The run did not finish; the cause is above."]
        computed = sum(map(len, self._took.values()))
        work = f"{count_of(computed, 'job')} in {_span(time.monotonic() - self._began)}"
        lines = [f"Done: {work if computed else 'nothing had to be computed'}."]
        if "word_gaze" in self._scheduled:
            lines.append(_trials_kept())
        pages = [f"{page}/index.html" if page == str(AUDIT) else page for page in self._pages]
        if pages := [page for page in pages if page.endswith(".html")] or pages:
            lines.append(f"Look at {', '.join(sorted(pages)[:6])}")
        return lines
