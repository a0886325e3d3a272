"""An older project's sample sheet, profiles and DVC files in today's form. Each step may be repeated."""

import io
import re
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML

from pipeline import tables
from pipeline.common.files import atomic, write_text
from pipeline.corpus.splits import lasting_splits
from pipeline.layout import ARTIFACTS, AUDIT, DEALT, REPORTS
from pipeline.new_project import template_files
from pipeline.reading.userfiles import read_text
from pipeline.reading.yaml_text import parse_yaml
from pipeline.records.record import FOLDER
from pipeline.settings.corpus import Study
from pipeline.settings.project import Settings
from pipeline.versioning.dvc_files import CHAIN_FILE, TABLES_FILE, write_stages
from pipeline.versioning.ignoring import git_files
from pipeline.versioning.stages import TABLES, usual_tables

PROFILES = {path: text for path, text in template_files().items() if path.parts[0] == "profiles"}
DVC_FILES = [path.with_suffix(end) for end in (".yaml", ".lock") for path in (CHAIN_FILE, TABLES_FILE)]
# What the releases wrote into the profiles. Anything else there is the user's own.
RELEASED = {
    "cores": "all",
    "nolock": True,
    "scheduler": "greedy",
    "rerun-incomplete": True,
    "ignore-incomplete": True,
    "rerun-triggers": "mtime",
    "max-checksum-file-size": 0,
    "max-jobs-per-timespan": "1000/2s",
    "resources": {"cpu": 100_000, "gpu": 100_000, "mem_mb": 100_000_000},
}
OLD_HEADER = re.compile(r"\A# (Snakemake decides|Every table by name|Every report but).*\n(#.*\n)*")


def _load(path: Path) -> Any:
    parse_yaml(text := read_text(path), path)  # for its plain errors
    return YAML().load(OLD_HEADER.sub("", text)) or {}


def _save(path: Path, document: Any) -> None:
    YAML().dump(document, text := io.StringIO())
    write_text(path, text.getvalue())


def _cell(name: bytes) -> re.Pattern[bytes]:
    return re.compile(rb'(?i)((?:^|[,;\t]|\xef\xbb\xbf) *"?)' + name + rb'("? *(?:[,;\t\r]|$))')


def rename_trial_column(sheet: Path) -> None:
    """Version 1 read a column `trial` as `gaze_trial`. Every other byte stays. A workbook's is left to `gazecap check`."""
    lines = sheet.read_bytes().splitlines(keepends=True) if sheet.is_file() else []
    header = next((line for line in lines if _cell(b"gaze(?:[ _-]?file)?").search(line)), b"")
    if _cell(b"trial").search(header) and not _cell(b"gaze[ _-]?trial").search(header):
        lines[lines.index(header)] = _cell(b"trial").sub(rb"\1gaze_trial\2", header, count=1)
        with atomic(sheet) as partial:
            partial.write_bytes(b"".join(lines))


def renew_profiles() -> None:
    for path, template in PROFILES.items():
        if path.exists():
            document = YAML().load(template)
            document.update({key: value for key, value in _load(path).items() if RELEASED.get(key) != value})
            _save(path, document)


def stale_files() -> list[Path]:
    patterns = (
        f"{AUDIT.name}.dvc",  # DVC would push the audit's copy of each recording
        f"{FOLDER}/*.dvc",  # DVC refuses a folder whose files have pins of their own
        "mixed_model.R*",  # no rule makes it
    )
    return [path for pattern in patterns for path in REPORTS.glob(pattern)]


def remove_stale_files() -> None:
    """From Git's index too, which is where DVC looks."""
    for path in stale_files():
        git_files("rm", "--cached", "--force", "--quiet", "--ignore-unmatch", "--", str(path))
        path.unlink()


def keep_splits(study: Study) -> bool:
    """Writes down the splits of the last run, so that a new picture cannot move them. Says whether it did."""
    if DEALT.exists() or not (images := ARTIFACTS / "corpus/images.parquet").exists():
        return False
    lasting_splits(
        DEALT, dict(tables.read_table(images, ["image", "sha256"]).to_numpy()), study.held_out_share
    )
    return True


def _is_old_stage(name: str, entry: Any) -> bool:
    return name in ("data", *TABLES) and entry.get("always_changed") and "snakemake " in str(entry["cmd"])


def old_stages() -> set[str]:
    entries = (
        item for path in DVC_FILES if path.exists() for item in (_load(path).get("stages") or {}).items()
    )
    return {name for name, entry in entries if _is_old_stage(name, entry)}


def renew_stages(settings: Settings) -> None:
    """`dvc repro` then builds the usual tables, and any other that it has built before."""
    if not (old := old_stages()):
        return
    documents = {path: _load(path) for path in DVC_FILES if path.exists()}
    stages = {path: document.get("stages") or {} for path, document in documents.items()}
    built = {name for path, each in stages.items() if path.suffix == ".lock" for name in old & each.keys()}
    for path, document in documents.items():
        for name in old & stages[path].keys():
            if path.suffix == ".lock" or _is_old_stage(name, stages[path][name]):
                del stages[path][name]
        if "reports/table2.json" in document.get("metrics", ()):  # which its stage now lists
            document["metrics"].remove("reports/table2.json")
        if document.get("metrics") == []:
            del document["metrics"]
        if stages[path] or path.suffix == ".yaml":
            _save(path, document)
        else:
            path.unlink()
    write_stages([name for name in TABLES if name in built or name in usual_tables(settings)])
