"""A job, and the record beside its first output of what it was made from."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pipeline.errors import GazecapError
from pipeline.flow.checksums import Checksums

FORMAT_VERSION = 1
FOLDER = "_provenance"  # pandas and Arrow skip names that start with an underscore
Files = Mapping[str, str | list[str]]
Record = dict[str, Any]


def listed(files: Files) -> Iterator[str]:
    for value in files.values():
        yield from [value] if isinstance(value, str) else value


def record_path(output: str | Path) -> Path:
    return Path(output).parent / FOLDER / f"{Path(output).name}.json"


def read_record(path: Path) -> Record | None:
    """None if it is missing or damaged, which makes its job run again."""
    try:
        record = json.loads(path.read_bytes())
        version = record["format"]
        if version > FORMAT_VERSION:
            raise GazecapError(f"{path} has format {version}, which needs a newer gazecap")
        whole = all(isinstance(record[key], dict) for key in ("settings", "inputs", "watched", "outputs"))
    except (OSError, ValueError, KeyError, TypeError):
        return None
    return record if whole else None


@dataclass(frozen=True)
class Job:
    """One call of `module:function`, whose arguments are the inputs, the outputs and the settings by name."""

    rule: str
    call: str
    code: str
    settings: dict[str, Any]
    inputs: Files
    outputs: Files
    upstream: list[str]
    forced: bool = False

    @property
    def record(self) -> Path:
        return record_path(next(listed(self.outputs)))

    def recipe(self, checksum: Checksums) -> Record:
        return {
            "call": self.call,
            "code": self.code,
            "settings": self.settings,
            "arguments": self.inputs,
            "inputs": {path: checksum(path) for path in listed(self.inputs)},
        }

    def why_stale(self, checksum: Checksums) -> str | None:
        """None if the outputs on disk are what this job would make from the inputs on disk."""
        if self.forced:
            return "forced"
        if not (record := read_record(self.record)):
            return "no record"
        for part, value in self.recipe(checksum).items():
            if record.get(part) != value:
                return f"{part} changed"
        if record["outputs"].keys() != set(listed(self.outputs)):
            return "outputs changed"
        files = record["watched"] | record["outputs"]
        return next((f"{path} changed" for path, digest in files.items() if checksum(path) != digest), None)
