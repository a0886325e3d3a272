"""A job, and the record beside its first output of what it was made from."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pipeline.common.errors import GazecapError
from pipeline.common.files import value_digest
from pipeline.flow.checksums import Checksums
from pipeline.flow.reasons import changed_code, changed_file, changed_lists, changed_values
from pipeline.layout import ARTIFACTS, REPORTS

FORMAT_VERSION = 1
FOLDER = "_provenance"  # pandas and Arrow skip names that start with an underscore
# Inputs and params that only decide when a job runs: its recipe, raw files that the user's rules make, and
# the names under which raw files were found.
NOT_ARGUMENTS = ("recipe", "raw", "found_as")
NO_RECORD = "it has no record"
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


def all_records() -> Iterator[tuple[Path, Record]]:
    for path in sorted(path for root in (ARTIFACTS, REPORTS) for path in root.rglob(f"{FOLDER}/*.json")):
        if record := read_record(path):
            yield path, record


@dataclass(frozen=True)
class Job:
    """One call of `module:function`, whose arguments are the inputs, the outputs and the settings by name."""

    rule: str
    call: str
    modules: dict[str, str]
    settings: dict[str, Any]
    inputs: Files
    outputs: Files

    @property
    def record(self) -> Path:
        return record_path(next(listed(self.outputs)))

    def recipe(self, checksum: Checksums) -> Record:
        return {
            "call": self.call,
            "code": value_digest(self.modules),
            "modules": self.modules,
            "settings": self.settings,
            "arguments": self.inputs,
            "inputs": {path: checksum(path) for path in listed(self.inputs)},
        }

    def why_stale(self, checksum: Checksums, names: Mapping[str, str] | None = None) -> list[str]:
        """Empty if the outputs on disk are what this job would make from the inputs on disk.

        `names` gives the name in params.yaml of each of the job's settings.
        """
        if not (record := read_record(self.record)):
            return [NO_RECORD]
        recipe = self.recipe(checksum)
        reasons = list(changed_values(record["settings"], self.settings, names or {}))
        if (record.get("call"), record.get("code")) != (self.call, recipe["code"]):
            reasons.append(changed_code(record.get("modules", {}), self.modules))
        files = record["watched"] | record["outputs"]
        files |= {path: digest for path, digest in record["inputs"].items() if path in recipe["inputs"]}
        reasons += [
            changed_file(path, then, now) for path, then in files.items() if (now := checksum(path)) != then
        ]
        reasons += changed_lists("reads", record["inputs"], recipe["inputs"])
        reasons += changed_lists("makes", record["outputs"], list(listed(self.outputs)))
        return reasons or ["its arguments changed"] * any(record.get(k) != v for k, v in recipe.items())
