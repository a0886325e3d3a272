"""All that stands behind a report, gathered from the records upstream of it."""

from functools import cached_property

from pipeline import __version__
from pipeline.common.files import value_digest
from pipeline.layout import REPORTS
from pipeline.records.reasons import in_order
from pipeline.records.record import Job, MadeFrom, Record, all_records, first_output, is_complete, read_record

OTHER_HISTORY = "an earlier job has run with other settings or inputs"
CODE_VERSION_LENGTH = 12


class Lineage:
    """It goes by the records as they are when it is first asked."""

    @cached_property
    def _makers(self) -> dict[tuple[str, str | None], Record]:
        """The record of the job that made each file, by the file's path and checksum."""
        makers = {}
        for _, record in all_records():
            for path, digest in record["outputs"].items():
                makers[path, digest] = record
        return makers

    def of(self, record: Record) -> MadeFrom:
        """Gathers this record, those of the jobs that made its inputs, and so on."""
        records = [record]
        seen_ids = set()
        for current in records:  # the list grows while we go through it
            for path, digest in current["inputs"].items():
                maker = self._makers.get((path, digest))
                if maker and id(maker) not in seen_ids:
                    seen_ids.add(id(maker))
                    records.append(maker)
        return _gathered(records)

    def renewed(self, job: Job) -> Record | None:
        """A report's record with today's history, if that is another. Other settings may give the same tables."""
        if not job.record.is_relative_to(REPORTS):
            return None
        record = read_record(job.record)
        if not record:
            return None
        history = self.of(record)
        if in_order(history) == in_order(record.get("made_from")):
            return None
        record["made_from"] = history
        return record


def _gathered(records: list[Record]) -> MadeFrom:
    code = {record["call"]: record["code"] for record in records}
    return {
        "gazecap": __version__,
        "code_version": value_digest(code)[:CODE_VERSION_LENGTH],
        "code": code,
        "libraries": _library_versions(records),
        "processors": sorted({record["processor"] for record in records if is_complete(record)}),
        "arithmetic": _arithmetic_by_rule(records),
        "settings": _settings_by_rule(records),
        "seeds": _training_seeds(records),
        "sources": _fetched_sources(records),
        "inputs": _raw_inputs(records),
        "weights": {first_output(record): record["weights"] for record in records if record["weights"]},
    }


def _library_versions(records: list[Record]) -> dict[str, str]:
    """Tools count as libraries. Jobs that ran at different times may have had different versions."""
    versions: dict[str, set[str]] = {}
    for record in records:
        if is_complete(record):
            for name, version in {**record["libraries"], **record["tools"]}.items():
                versions.setdefault(name, set()).add(str(version))
    return {name: ", ".join(sorted(distinct)) for name, distinct in versions.items()}


def _arithmetic_by_rule(records: list[Record]) -> dict[str, list[str]]:
    by_rule: dict[str, set[str]] = {}
    for record in records:
        for arithmetic in record.get("arithmetic", []):
            by_rule.setdefault(record["rule"], set()).add(arithmetic)
    return {rule: sorted(distinct) for rule, distinct in by_rule.items()}


def _settings_by_rule(records: list[Record]) -> dict[str, dict[str, list[object]]]:
    """The distinct values that each setting had among a rule's jobs."""
    by_rule: dict[str, dict[str, list[object]]] = {}
    for record in records:
        for name, setting in record["settings"].items():
            of_rule = by_rule.setdefault(record["rule"], {})
            distinct = of_rule.setdefault(name, [])
            if setting not in distinct:
                distinct.append(setting)
    return by_rule


def _training_seeds(records: list[Record]) -> list[int]:
    seeds = set()
    for record in records:
        if "train" in record["rule"] and "seed" in record["settings"]:
            seeds.add(int(record["settings"]["seed"]))
    return sorted(seeds)


def _fetched_sources(records: list[Record]) -> dict[str, object]:
    """The checksums of each public source."""
    fetches = [record["settings"] for record in records if record["rule"] == "fetch"]
    return {settings["source"]: settings["checksums"] for settings in fetches}


def _raw_inputs(records: list[Record]) -> dict[str, str]:
    """The checksums of the files that these jobs read, and that none of them made."""
    outputs: set[str] = set()
    for record in records:
        outputs.update(record["outputs"])
    inputs = {}
    for record in records:
        for path, digest in (record["inputs"] | record["watched"]).items():
            if digest and path not in outputs:
                inputs[path] = digest
    return inputs
