"""All that stands behind a report, gathered from the records upstream of it."""

from functools import cached_property
from typing import Any

from pipeline import __version__
from pipeline.common.files import value_digest
from pipeline.layout import REPORTS
from pipeline.records.reasons import in_order
from pipeline.records.record import Job, Record, all_records, read_record

OTHER_HISTORY = "an earlier job has run with other settings or inputs"


class Lineage:
    """By the records as they are when it is first asked."""

    @cached_property
    def _maker(self) -> dict[tuple[str, str], Record]:
        return {made: each for _, each in all_records() for made in each["outputs"].items()}

    def of(self, record: Record) -> dict[str, Any]:
        """From this record, those of the jobs that made its inputs, and so on."""
        records, seen = [record], set()
        for current in records:
            for found in filter(None, map(self._maker.get, current["inputs"].items())):
                if id(found) not in seen:
                    seen.add(id(found))
                    records.append(found)
        return _gathered(records)

    def renewed(self, job: Job) -> Record | None:
        """A report's record with today's history, if that is another. Other settings may give the same tables."""
        if not (record := job.record.is_relative_to(REPORTS) and read_record(job.record)):
            return None
        now = self.of(record)
        return None if in_order(now) == in_order(record.get("made_from")) else record | {"made_from": now}


def _gathered(records: list[Record]) -> dict[str, Any]:
    made = {path for each in records for path in each["outputs"]}
    inputs = {
        p: digest for each in records for p, digest in (each["inputs"] | each["watched"]).items() if digest
    }
    sources = {
        each["settings"]["source"]: each["settings"]["checksums"]
        for each in records
        if each["rule"] == "fetch"
    }
    settings: dict[str, dict[str, list[Any]]] = {}
    for each in records:
        for name, value in each["settings"].items():
            values = settings.setdefault(each["rule"], {}).setdefault(name, [])
            values += [value] * (value not in values)
    versions: dict[str, set[str]] = {}
    for each in records:
        for name, version in (each.get("libraries", {}) | each.get("tools", {})).items():
            versions.setdefault(name, set()).add(str(version))
    code = {each["call"]: each["code"] for each in records}
    return {
        "gazecap": __version__,
        "code_version": value_digest(code)[:12],
        "code": code,
        "libraries": {name: ", ".join(sorted(found)) for name, found in versions.items()},
        "processors": sorted({each["processor"] for each in records if "processor" in each}),
        "settings": settings,
        "seeds": sorted(
            {
                int(each["settings"]["seed"])
                for each in records
                if "train" in each["rule"] and "seed" in each["settings"]
            }
        ),
        "sources": sources,
        "inputs": {path: digest for path, digest in inputs.items() if path not in made},
        "weights": {next(iter(each["outputs"])): each["weights"] for each in records if each.get("weights")},
    }
