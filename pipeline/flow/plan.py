"""Tells Snakemake which jobs are stale, from the records and never from dates.

Every input is flagged `ancient`, so Snakemake ignores its date. Each rule gets one more input, the file that
describes its job. For a stale job that file is new, and this is what makes Snakemake run it. Snakemake does
not pass a rerun on along ancient inputs, so a job also gets the logs of the stale jobs before it.
"""

import json
import os
import shutil
import time
import uuid
from collections.abc import Callable, Collection, Mapping
from dataclasses import asdict
from functools import partial
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from pydantic_core import to_jsonable_python
from snakemake.io import ancient, apply_wildcards

from pipeline.errors import GazecapError
from pipeline.files import value_digest, write_text
from pipeline.flow.checksums import Checksums
from pipeline.flow.code import code_digest
from pipeline.flow.records import Files, Job, listed, record_path
from pipeline.layout import SCRATCH

JOBS = SCRATCH / "jobs"
Key = tuple[str, tuple[tuple[str, str], ...]]


def _key(rule: str, wildcards: Mapping[str, str]) -> Key:
    return rule, tuple(sorted(wildcards.items()))


class Plan:
    def __init__(self, rules: Collection[Any], forced: Callable[[str, list[str]], bool]) -> None:
        self._rules = {rule.name: rule for rule in rules if "call" in rule.params.keys()}  # noqa: SIM118
        self._inputs = {name: dict(rule.input.items()) for name, rule in self._rules.items()}
        self._forced = forced
        self._producers: dict[str, Key | None] = {}
        self._jobs: dict[Key, Job] = {}
        self._stale: dict[Key, bool] = {}
        self._files: dict[Key, str] = {}
        self.checksums = Checksums()
        for name, rule in self._rules.items():
            rule.set_input(job=partial(self._job_file, name), after=partial(self._stale_before, name))

    def _producer(self, path: str) -> Key | None:
        if path not in self._producers:
            rule = next((rule for rule in self._rules.values() if rule.is_producer(path)), None)
            self._producers[path] = rule and _key(rule.name, rule.get_wildcards(path))
        return self._producers[path]

    def _makers(self, inputs: Files) -> list[Key]:
        """The jobs that make these inputs, each once."""
        return list(dict.fromkeys(filter(None, map(self._producer, listed(inputs)))))

    def _job(self, key: Key) -> Job:
        if key not in self._jobs:
            name, wildcards = key[0], dict(key[1])
            rule = self._rules[name]
            inputs = _evaluate(self._inputs[name], wildcards)
            outputs = _evaluate(dict(rule.output.items()), wildcards)
            settings = _evaluate(dict(rule.params.items()), wildcards)
            call = f"pipeline.{settings.pop('call')}"
            makers = self._makers(inputs)
            upstream = [str(record_path(next(listed(self._job(maker).outputs)))) for maker in makers]
            code, forced = code_digest(call.partition(":")[0]), self._forced(name, list(listed(outputs)))
            self._jobs[key] = Job(name, call, code, settings, inputs, outputs, upstream, forced)
        return self._jobs[key]

    def _is_stale(self, key: Key) -> bool:
        if key not in self._stale:
            job = self._job(key)
            makers = self._makers(job.inputs)
            self._stale[key] = any(map(self._is_stale, makers)) or bool(job.why_stale(self.checksums))
        return self._stale[key]

    def _stale_before(self, rule: str, wildcards: Any) -> list[str]:
        job = self._job(_key(rule, wildcards))
        stale = filter(self._is_stale, self._makers(job.inputs))
        return [str(apply_wildcards(self._rules[name].log[0], dict(values))) for name, values in stale]

    def _job_file(self, rule: str, wildcards: Any) -> str:
        key = _key(rule, wildcards)
        if key not in self._files:
            job, stale = self._job(key), self._is_stale(key)
            content = asdict(job)
            # Snakemake overlooks a newer input whose checksum it has seen, so a stale job's name is unique.
            # It lists a folder only once, so each file has its own.
            path = JOBS / (uuid.uuid4().hex if stale else value_digest(content)[:32]) / f"{rule}.json"
            if not path.exists():
                write_text(path, json.dumps(content))
            if stale:
                _date_back(job, path)
            self._files[key] = str(path) if stale else ancient(str(path))
            self.checksums.save()
        return self._files[key]

    def require_all_run(self, dag: Any) -> None:
        """Snakemake overlooks stale jobs behind one that it reruns for a reason of its own, such as a flag."""
        for job in dag.jobs:
            key = _key(job.rule.name, job.wildcards_dict)
            if self._stale.get(key) and not dag.finished(job):
                raise GazecapError(f"{job.output[0]} is still out of date; run the same command again")

    def forget_old_jobs(self) -> None:
        """Younger files may belong to cluster jobs that are still queued."""
        in_use, limit = set(map(str, self._files.values())), time.time() - 7 * 24 * 3600
        for path in JOBS.glob("*/*.json"):
            if str(path) not in in_use and path.stat().st_mtime < limit:
                shutil.rmtree(path.parent, ignore_errors=True)


def _date_back(job: Job, marker: Path) -> None:
    """An output from a machine whose clock runs ahead would look newer than the job's file."""
    now = marker.stat().st_mtime
    for output in map(Path, listed(job.outputs)):
        for path in (output, output / ".snakemake_timestamp"):
            if path.exists() and path.stat().st_mtime >= now:
                os.utime(path, (now - 2, now - 2))


def _evaluate(directive: Mapping[str, Any], wildcards: Mapping[str, str]) -> dict[str, Any]:
    """A rule's inputs, outputs or params for one job, as JSON values."""

    def value(item: Any) -> Any:
        item = getattr(item, "callable", None) or item  # a flagged function is wrapped in a string
        if callable(item):
            return item(SimpleNamespace(**wildcards))
        if isinstance(item, str):
            return str(apply_wildcards(item, wildcards))
        return [value(inner) for inner in item] if isinstance(item, list) else item

    return {name: to_jsonable_python(value(item)) for name, item in directive.items()}
