"""Writes the stages into a project's dvc.yaml and reports/dvc.yaml, and leaves the user's own stages there."""

import os
from collections.abc import Collection
from pathlib import Path
from typing import Any

from pipeline.common.errors import GazecapError
from pipeline.common.files import write_text
from pipeline.flow.calling import plan
from pipeline.layout import PARAMS, REPORTS, WATCHED
from pipeline.reading.userfiles import read_text
from pipeline.reading.yaml_text import editable_yaml, inline, parse_yaml, yaml_text
from pipeline.settings.project import Settings
from pipeline.versioning.done import done_file, watched_file
from pipeline.versioning.ignoring import GITIGNORE, ensure_lines, remove_lines
from pipeline.versioning.pins import pin_of
from pipeline.versioning.stages import CHAIN, FIRST, LAST, TABLES, Stage, other_report, with_chain

CHAIN_FILE, TABLES_FILE = Path("dvc.yaml"), REPORTS / "dvc.yaml"
STAGE_FILES = (CHAIN_FILE, TABLES_FILE)
HEADER = "# `gazecap stages` writes gazecap's stages here, and keeps any that you add.\n"
WATCH, TRACK = "gazecap watch", "gazecap track"
CURVE = {"x": "epoch", "template": "reports/curves.vega.json"}
PLOTS = {
    "Table 2, CIDEr": {"template": "scatter", "x": "cider", "y": {"reports/table2_seeds.csv": "model"}},
    "Table 2, SSD": {"template": "scatter", "x": "ssd", "y": {"reports/table2_seeds.csv": "model"}},
    "Training loss": CURVE | {"y": {"reports/curves.csv": "loss"}},
    "Validation CIDEr": CURVE | {"y": {"reports/curves.csv": "val_cider"}},
    "Validation SSD": CURVE | {"y": {"reports/curves.csv": "val_ssd"}},
}


def read_document(path: Path) -> Any:
    """A dvc.yaml or a dvc.lock, which need not exist."""
    document = editable_yaml(read_text(path) if path.exists() else "", path)
    document["stages"] = document.get("stages") or {}
    return document


def is_ours(name: str, entry: Any) -> bool:
    return entry.get("cmd") in (WATCH, TRACK) or str(watched_file(name)) in (entry.get("deps") or ())


def outputs_of(entry: Any) -> list[str]:
    """DVC lists each as a name, or as a name with its options."""
    items = [item for kind in ("outs", "metrics", "plots") for item in entry.get(kind) or ()]
    return [name for item in items for name in ([item] if isinstance(item, str) else item)]


def outputs_of_stages() -> set[Path]:
    """Of the user's own stages too."""
    return {
        Path(os.path.normpath(path.parent / entry.get("wdir", ".") / name))
        for path in STAGE_FILES
        for entry in read_document(path)["stages"].values()
        for name in outputs_of(entry)
    }


def declared_tables(folder: Path = Path()) -> dict[str, Stage]:
    tables = {}
    for name, entry in read_document(folder / TABLES_FILE)["stages"].items():
        if is_ours(name, entry):
            after = [earlier for earlier in CHAIN if str(done_file(earlier)) in entry["deps"]]
            tables[name] = TABLES.get(name) or other_report(name, after)
    return tables


def table_named(name: str) -> Stage:
    if name in TABLES:
        return TABLES[name]
    target, refusal = f"{REPORTS}/{name}.csv", f"{name} is not a table; choose from {', '.join(TABLES)}"
    try:
        planned = plan([target])
    except GazecapError as error:
        raise GazecapError(f"{refusal}. Nor can Snakemake make {target}: {error}") from error
    if target not in planned.reads:
        raise GazecapError(f"{refusal}. For a rule of your own, add a stage of your own to {CHAIN_FILE}")
    return other_report(name, chain_holding(planned.behind([target])))


def chain_holding(files: Collection[str]) -> list[str]:
    return [name for name, stage in CHAIN.items() if any(map(stage.holds, files))]


def _outputs(name: str, stage: Stage) -> list[str]:
    """done.py says why the results that DVC stores are not among them."""
    return stage.results if stage.in_git else [str(done_file(name))]


def _entry(name: str, stage: Stage, stated: Collection[str]) -> dict[str, Any]:
    """DVC refuses a setting that params.yaml does not state. The first stage notices a change to those too."""
    options = {"persist": True, "cache": False}
    outputs = _outputs(name, stage)
    metrics = [output for output in outputs if stage.in_git and output.endswith(".json")]
    entry = {
        "desc": stage.about,
        "wdir": "" if name in CHAIN else "..",
        "cmd": f"snakemake {stage.targets} && {TRACK}",
        "deps": [str(watched_file(name)), *(str(done_file(before)) for before in stage.after.split())],
        "params": [setting for setting in stage.settings.split() if setting in stated],
        "outs": [{output: dict(options)} for output in outputs if output not in metrics],
        "metrics": [{output: dict(options)} for output in metrics],
    }
    return {key: value for key, value in entry.items() if value}


def _entries(tables: dict[str, Stage], stated: Collection[str]) -> dict[Path, dict[str, Any]]:
    """All of gazecap's stages, by the file that they stand in."""
    chain: dict[str, Any] = {
        FIRST: {
            "desc": "Watches what DVC cannot list, which is the raw files and the installed code",
            "cmd": WATCH,
            "always_changed": True,
            "outs": [{str(WATCHED): {"persist": True}}],
        }
    }
    for name, stage in with_chain(tables).items():
        if name in CHAIN:
            chain[name] = _entry(name, stage, stated)
    chain[LAST] = {
        "desc": "Every table that reports/dvc.yaml lists",
        "cmd": TRACK,
        "deps": [str(WATCHED), *(_outputs(name, stage)[0] for name, stage in tables.items())],
    }
    return {
        CHAIN_FILE: chain,
        TABLES_FILE: {name: _entry(name, stage, stated) for name, stage in tables.items()},
    }


def write_stages(names: Collection[str], folder: Path = Path()) -> None:
    write_tables({name: table_named(name) for name in names}, folder)


def write_tables(tables: dict[str, Stage], folder: Path) -> None:
    tables = {name: tables[name] for name in [*TABLES, *sorted(tables)] if name in tables}
    stated = parse_yaml(read_text(folder / PARAMS), PARAMS) or {}
    was_in_git = _not_ignored(declared_tables(folder))
    documents = {}
    for path, ours in _entries(tables, stated).items():
        documents[path] = read_document(folder / path)
        theirs = {
            name: entry for name, entry in documents[path]["stages"].items() if not is_ours(name, entry)
        }
        if taken := ours.keys() & theirs.keys():
            raise GazecapError(
                f"{path} has a stage {min(taken)} of your own, and gazecap needs that name; rename it"
            )
        documents[path]["stages"] = ours | theirs
    root = documents[CHAIN_FILE]
    _keep_listed(root, "params", [str(PARAMS)], True)
    _keep_listed(root, "plots", [{title: plot} for title, plot in PLOTS.items()], "table2" in tables)
    for path, document in documents.items():
        write_text(folder / path, HEADER + yaml_text(document).removeprefix(HEADER))

    # DVC lets a file have only one owner.
    for report in _reports_in_git(tables):
        pin_of(folder / report).unlink(missing_ok=True)
    in_git = _not_ignored(tables)
    remove_lines(folder / GITIGNORE, set(was_in_git) - set(in_git))
    ensure_lines(folder / GITIGNORE, "# Small tables, whose changes a diff should show.", in_git)


def _reports_in_git(tables: dict[str, Stage]) -> list[str]:
    return [report for stage in tables.values() if stage.in_git for report in stage.results]


def _not_ignored(tables: dict[str, Stage]) -> list[str]:
    return [f"!/{report}" for report in _reports_in_git(tables)]


def restate_listed(settings: Settings) -> list[str]:
    """DVC fails on a setting that a stage lists and params.yaml has lost. Those come back, with the same meaning."""
    entries = (item for path in STAGE_FILES for item in read_document(path)["stages"].items())
    listed = [key for name, entry in entries if is_ours(name, entry) for key in entry.get("params", ())]
    stated = parse_yaml(text := read_text(PARAMS), PARAMS) or {}
    if lost := [key for key in Settings.model_fields if key in listed and key not in stated]:
        # An empty setting has its default, unless null is one of its values.
        nullable = {
            key: f" {inline(getattr(settings, key))}"
            for key in lost
            if Settings.model_fields[key].default is None
        }
        text = "\n".join([text.rstrip(), *(f"{key}:{nullable.get(key, '')}" for key in lost), ""])
        parse_yaml(text, f"{PARAMS} with the settings that dvc.yaml lists (run `gazecap stages`)")
        write_text(PARAMS, text)
    return lost


def _keep_listed(document: Any, key: str, ours: list[Any], wanted: bool) -> None:
    if items := [*ours * wanted, *(item for item in document.get(key) or () if item not in ours)]:
        document[key] = items
    else:
        document.pop(key, None)
