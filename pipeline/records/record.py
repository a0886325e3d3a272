"""A job, and the record beside its first output of what it was made from."""

import json
import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NotRequired, TypedDict, TypeGuard

from pipeline.common.errors import GazecapError
from pipeline.common.usage import recordings_are_elsewhere
from pipeline.layout import ARTIFACTS, REPORTS
from pipeline.records.checksums import Checksums
from pipeline.records.code import Code, Loaded, is_ours
from pipeline.records.reasons import (
    CODE_CHANGED,
    changed_code,
    changed_file,
    changed_lists,
    changed_values,
    in_order,
)
from pipeline.records.tools import version_of

FORMAT_VERSION = 1
FOLDER = "_provenance"  # pandas and Arrow skip names that start with an underscore
# Inputs and params that only decide when a job runs: its recipe, raw files that the user's rules make, and
# the names under which raw files were found.
NOT_ARGUMENTS = ("recipe", "raw", "found_as")
FIELD_MARK = "__"  # a rule's file `shard__timing` is the field `timing` of the argument `shard`
NO_RECORD = "it has no record"
Files = Mapping[str, str | list[str]]
Digests = dict[str, str | None]  # each file's checksum, or None if the file was not there


class MadeFrom(TypedDict):
    """All that stands behind a report. lineage.py gathers it."""

    gazecap: str
    code_version: str
    code: dict[str, str]
    libraries: dict[str, str]
    processors: list[str]
    arithmetic: dict[str, list[str]]  # by rule
    settings: dict[str, dict[str, list[object]]]
    seeds: list[int]
    sources: dict[str, object]
    inputs: dict[str, str]
    weights: dict[str, dict[str, str]]


class Record(TypedDict):
    """What a job was given, and what it read and made."""

    format: int
    version: str
    rule: str
    call: str
    code: str  # one digest of all its modules
    settings: dict[str, Any]
    arguments: Files  # the inputs, by the names that the rule gave them
    inputs: Digests
    watched: Digests  # the other files that it read, or looked for
    outputs: Digests
    weights: dict[str, str]
    arithmetic: NotRequired[list[str]]  # that of its networks
    made_from: NotRequired[MadeFrom]  # only a report's record has it


class CompleteRecord(Record):
    """A record that also says how the job ran. Only with that can it show that the outputs still hold."""

    modules: dict[str, str]  # the digest of each
    module_files: dict[str, str]  # for this and the next two, see `Loaded` in code.py
    opened: Mapping[str, list[str]]
    written: list[str]
    recordings: list[str]
    tools: dict[str, str | None]
    processor: str
    libraries: dict[str, str]


def is_complete(record: Record) -> TypeGuard[CompleteRecord]:
    return CompleteRecord.__required_keys__ <= record.keys()


def loaded_code(record: CompleteRecord) -> Loaded:
    ours = sorted(module for module in record["modules"] if is_ours(module))
    return Loaded(ours, record["module_files"], record["opened"], record["written"])


def first_output(record: Record) -> str:
    """The record lies beside this file, and messages name the job by it."""
    return next(iter(record["outputs"]))


def listed(files: Files) -> Iterator[str]:
    for paths in files.values():
        if isinstance(paths, str):
            yield paths
        else:
            yield from paths


def record_path(output: str | Path) -> Path:
    return Path(output).parent / FOLDER / f"{Path(output).name}.json"


def read_record(path: Path) -> Record | None:
    """None if it is missing or damaged, which makes its job run again."""
    try:
        record = json.loads(path.read_bytes())
        version = record["format"]
        if version > FORMAT_VERSION:
            raise GazecapError(f"{path} has format {version}, which needs a newer gazecap")
        is_whole = all(isinstance(record[key], dict) for key in ("settings", "inputs", "watched", "outputs"))
    except (OSError, ValueError, KeyError, TypeError):
        return None
    return record if is_whole else None


def _record_files(root: Path) -> Iterator[Path]:
    """Other jobs' scratch folders come and go meanwhile. `Path.rglob` fails on one that has just gone."""
    for folder, _, names in os.walk(root):
        if Path(folder).name == FOLDER:
            yield from (Path(folder, name) for name in names if name.endswith(".json"))


def all_records() -> Iterator[tuple[Path, Record]]:
    paths = [*_record_files(ARTIFACTS), *_record_files(REPORTS)]
    for path in sorted(paths):
        record = read_record(path)
        # A user's copy of a folder of results has copies of their records.
        if record and record["outputs"] and record_path(first_output(record)) == path:
            yield path, record


@dataclass(frozen=True)
class Job:
    """One call of `module:function`, whose arguments are the inputs, the outputs and the settings by name."""

    rule: str
    call: str
    settings: dict[str, Any]
    inputs: Files
    outputs: Files

    @property
    def first_output(self) -> str:
        return next(listed(self.outputs))

    @property
    def record(self) -> Path:
        return record_path(self.first_output)

    def why_stale(self, checksum: Checksums, code: Code, names: Mapping[str, str] | None = None) -> list[str]:
        """Compares the job's record with the disk. Empty if the outputs are what this job would make now.

        `names` gives the name in params.yaml of each of the job's settings.
        """
        record = read_record(self.record)
        if not record:
            return [NO_RECORD]
        reasons = list(changed_values(record["settings"], self.settings, names or {}))
        if not is_complete(record):  # so other code than today's has written it
            return [*reasons, CODE_CHANGED]
        reasons += self._changed_code(record, code)
        reasons += self._changed_files(record, checksum)
        reasons += _changed_tools(record, checksum)
        reasons += changed_lists("reads", record["inputs"], list(listed(self.inputs)))
        reasons += changed_lists("makes", record["outputs"], list(listed(self.outputs)))
        if reasons:
            return reasons
        # The same files may have gone to other arguments, or come in another order.
        if in_order([record["arguments"], record["settings"]]) != in_order([self.inputs, self.settings]):
            return ["its arguments changed"]
        return []

    def _changed_code(self, record: CompleteRecord, code: Code) -> Iterator[str]:
        digests_then = record["modules"]
        digests_now = code.digests(loaded_code(record))
        if not digests_then or record["call"] != self.call or digests_then != digests_now:
            yield changed_code(digests_then, digests_now)

    def _changed_files(self, record: CompleteRecord, checksum: Checksums) -> Iterator[str]:
        inputs_now = set(listed(self.inputs))
        recorded = record["watched"] | record["outputs"]
        for path, digest in record["inputs"].items():
            if path in inputs_now:
                recorded[path] = digest
        # A clone lacks the recordings, and what was made from them stands.
        may_be_absent = set(record["recordings"]) if recordings_are_elsewhere() else set()
        for path, digest_then in recorded.items():
            digest_now = checksum(path)
            if digest_now is None and path in may_be_absent:
                continue
            if digest_now != digest_then:
                yield changed_file(path, digest_then, digest_now)


def _changed_tools(record: CompleteRecord, checksum: Checksums) -> Iterator[str]:
    """A tool that this machine lacks counts as unchanged."""
    versions_then = record["tools"]
    versions_now = {tool: version_of(tool, checksum) or version for tool, version in versions_then.items()}
    return changed_values(versions_then, versions_now, {})
