"""An older project's DVC stages in today's form.

Up to version 1.2 each stage was `always_changed`. In 1.3 the stages had the results as their outputs.
"""

import os
import re
from pathlib import Path
from typing import Any

from pipeline.common.files import write_text
from pipeline.layout import DONE, WATCHED
from pipeline.migration.transaction import ORIGINALS
from pipeline.reading.userfiles import read_text
from pipeline.reading.yaml_text import yaml_text
from pipeline.versioning.done import done_file
from pipeline.versioning.dvc_files import (
    CHAIN_FILE,
    STAGE_FILES,
    TABLES_FILE,
    chain_holding,
    is_ours,
    outputs_of,
    read_document,
    write_tables,
)
from pipeline.versioning.pins import pin_of
from pipeline.versioning.stages import CHAIN, FIRST, LAST, TABLES, Stage, other_report, usual_tables

DVC_FILES = [path.with_suffix(ending) for ending in (".yaml", ".lock") for path in STAGE_FILES]
OLD_HEADER = re.compile(r"\A# (Snakemake decides|Every table by name|Every report but).*\n(#.*\n)*")


def _is_before_1_3(name: str, entry: Any) -> bool:
    return name in ("data", *TABLES) and entry.get("always_changed") and "snakemake " in str(entry["cmd"])


def _cached_results(name: str, entry: Any) -> list[str]:
    """What a stage of version 1.3 had as its outputs, and now has pins."""
    if not is_ours(name, entry) or (name in TABLES and TABLES[name].in_git):
        return []
    return [output for output in outputs_of(entry) if not output.startswith((str(WATCHED), str(DONE)))]


def _declared(folder: Path) -> list[tuple[str, Any]]:
    return [item for path in STAGE_FILES for item in read_document(folder / path)["stages"].items()]


def has_old_stages() -> bool:
    return any(
        _is_before_1_3(name, entry) or _cached_results(name, entry) for name, entry in _declared(Path())
    )


def was_left_half_done() -> bool:
    """Version 1.3 took the old stages out before it wrote the new ones, and might stop in between."""
    ours = {name for name, entry in _declared(Path()) if is_ours(name, entry)}
    has_stages = FIRST in ours and bool(ours - CHAIN.keys() - {FIRST, LAST})
    return not has_stages and any(ORIGINALS.glob(f"*/{CHAIN_FILE}"))


def _built_before_1_3(folder: Path) -> set[str]:
    old = {name for name, entry in _declared(folder) if _is_before_1_3(name, entry)}
    locks = [read_document(folder / path.with_suffix(".lock")) for path in STAGE_FILES]
    return {name for lock in locks for name in lock["stages"] if name in old}


def _tables(corpus: str) -> dict[str, Stage]:
    """Those that the project lists; or else the usual ones, and any other that DVC has built before."""
    tables = {}
    for name, entry in read_document(TABLES_FILE)["stages"].items():
        if is_ours(name, entry):
            after = chain_holding(entry["deps"]) + [n for n in CHAIN if str(done_file(n)) in entry["deps"]]
            tables[name] = TABLES.get(name) or other_report(name, after)
    if tables:
        return tables
    built = {name for folder in (Path(), *ORIGINALS.glob("*/")) for name in _built_before_1_3(folder)}
    return {name: stage for name, stage in TABLES.items() if name in built or name in usual_tables(corpus)}


def _pin_locked_results(stage: Any, results: list[str], draft: Path) -> None:
    """What the lock had stays under version control, with the same checksum."""
    for out in [out for out in stage.get("outs", ()) if out["path"] in results]:
        pinned = dict(out) | {"path": Path(out["path"]).name}
        write_text(pin_of(draft / out["path"]), yaml_text({"outs": [pinned]}))
        stage["outs"].remove(out)
    if stage.get("outs") == []:
        del stage["outs"]


def _keep_own_stages_waiting(path: Path, draft: Path) -> None:
    """A user's stage that reads a result came after the stage whose output that was. It still must."""
    makers = {
        Path(result): name for name, entry in _declared(Path()) for result in _cached_results(name, entry)
    }
    document = read_document(draft / path)
    for name, entry in document["stages"].items():
        if is_ours(name, entry):
            continue
        folder = path.parent / entry.get("wdir", ".")
        read = [Path(os.path.normpath(folder / dependency)) for dependency in entry.get("deps") or ()]
        for result, maker in makers.items():
            done = os.path.relpath(done_file(maker), folder)
            if any(file.is_relative_to(result) for file in read) and done not in entry["deps"]:
                entry["deps"].append(done)
    write_text(draft / path, yaml_text(document))


def _take_out_old_stages(path: Path, draft: Path) -> None:
    if (draft / path).exists():
        write_text(draft / path, OLD_HEADER.sub("", read_text(draft / path)))
    document = read_document(draft / path)
    lock_file = draft / path.with_suffix(".lock")
    lock = read_document(lock_file)
    for name, entry in list(document["stages"].items()):
        if _is_before_1_3(name, entry):
            del document["stages"][name]
        elif name in lock["stages"]:
            _pin_locked_results(lock["stages"][name], _cached_results(name, entry), draft)
    for name in ("data", *TABLES):
        if name not in document["stages"]:
            lock["stages"].pop(name, None)
    if "reports/table2.json" in document.get("metrics", ()):  # which its stage now lists
        document["metrics"].remove("reports/table2.json")
    if document.get("metrics") == []:
        del document["metrics"]
    write_text(draft / path, yaml_text(document))
    if lock["stages"]:
        write_text(lock_file, yaml_text(lock))
    else:
        lock_file.unlink(missing_ok=True)


def renew_stages(corpus: str, draft: Path) -> None:
    """In the `draft`, which is a copy of the project's own files."""
    tables = _tables(corpus)
    for path in STAGE_FILES:
        _take_out_old_stages(path, draft)
        _keep_own_stages_waiting(path, draft)
    write_tables(tables, draft)
