"""Writes the stages into a project's dvc.yaml and reports/dvc.yaml, and leaves the user's own stages there."""

import io
from collections.abc import Collection
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML

from pipeline.common.errors import GazecapError
from pipeline.common.files import write_text
from pipeline.flow.calling import plan
from pipeline.layout import PARAMS, REPORTS, WATCHED
from pipeline.reading.userfiles import read_text
from pipeline.reading.yaml_text import inline, parse_yaml
from pipeline.settings.project import Settings
from pipeline.versioning.ignoring import ensure_lines, remove_lines
from pipeline.versioning.stages import CHAIN, TABLES, Stage, other_report, with_chain

CHAIN_FILE, TABLES_FILE = Path("dvc.yaml"), REPORTS / "dvc.yaml"
FIRST, LAST = "sources", "results"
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


def _document(path: Path) -> Any:
    parse_yaml(text := read_text(path) if path.exists() else "", path)  # for its plain errors
    document = YAML().load(text) or YAML().load("stages: {}")
    document["stages"] = document.get("stages") or {}
    return document


def _is_ours(name: str, entry: Any) -> bool:
    return entry.get("cmd") in (WATCH, TRACK) or f"{WATCHED}/{name}.json" in entry.get("deps", ())


def declared_tables(folder: Path = Path()) -> dict[str, Stage]:
    entries = _document(folder / TABLES_FILE)["stages"].items()
    return {
        name: TABLES.get(name) or other_report(name, entry["deps"])
        for name, entry in entries
        if _is_ours(name, entry)
    }


def _table(name: str) -> Stage:
    if name in TABLES:
        return TABLES[name]
    target, refusal = f"{REPORTS}/{name}.csv", f"{name} is not a table; choose from {', '.join(TABLES)}"
    try:
        planned = plan([target])
    except GazecapError as error:
        raise GazecapError(f"{refusal}. Nor can Snakemake make {target}: {error}") from error
    if target not in planned.reads:
        raise GazecapError(f"{refusal}. For a rule of your own, add a stage of your own to {CHAIN_FILE}")
    return other_report(name, planned.behind([target]))


def _entry(name: str, stage: Stage, stated: Collection[str]) -> dict[str, Any]:
    """DVC refuses a setting that params.yaml does not state. The first stage notices a change to those too."""
    command = f"snakemake {stage.targets}"
    options = {"persist": True, "cache": False} if stage.in_git else {"persist": True}
    entry = {
        "desc": stage.about,
        **({"cmd": command} if name in CHAIN else {"wdir": "..", "cmd": f"{command} && {TRACK}"}),
        "deps": [
            f"{WATCHED}/{name}.json",
            *(out for before in stage.after.split() for out in CHAIN[before].outs),
        ],
        "params": [setting for setting in stage.settings.split() if setting in stated],
        "outs": [{out: dict(options)} for out in stage.outs if not out.endswith(".json")],
        "metrics": [{out: dict(options)} for out in stage.outs if out.endswith(".json")],
    }
    return {key: value for key, value in entry.items() if value}


def write_stages(tables: Collection[str], folder: Path = Path()) -> None:
    chosen = {name: _table(name) for name in [*TABLES, *sorted(tables)] if name in tables}
    stages, stated = with_chain(chosen), parse_yaml(read_text(folder / PARAMS), PARAMS) or {}
    entries = {name: _entry(name, stage, stated) for name, stage in stages.items()}
    was_in_git = _not_ignored(declared_tables(folder))
    first = {
        "desc": "Watches what DVC cannot list, which is the raw files and the installed code",
        "cmd": WATCH,
        "always_changed": True,
        "outs": [{str(WATCHED): {"persist": True}}],
    }
    made = [stage.outs[0] for stage in chosen.values()]
    last = {"desc": "Every table that reports/dvc.yaml lists", "cmd": TRACK, "deps": [str(WATCHED), *made]}
    chain = {FIRST: first} | {name: entries[name] for name in entries if name in CHAIN} | {LAST: last}
    documents = {path: _document(folder / path) for path in (CHAIN_FILE, TABLES_FILE)}
    for path, ours in ((CHAIN_FILE, chain), (TABLES_FILE, {name: entries[name] for name in chosen})):
        theirs = {n: entry for n, entry in documents[path]["stages"].items() if not _is_ours(n, entry)}
        if taken := ours.keys() & theirs.keys():
            raise GazecapError(
                f"{path} has a stage {min(taken)} of your own, and gazecap needs that name; rename it"
            )
        documents[path]["stages"] = ours | theirs
    root = documents[CHAIN_FILE]
    _keep_listed(root, "params", [str(PARAMS)], True)
    _keep_listed(root, "plots", [{title: plot} for title, plot in PLOTS.items()], "table2" in tables)
    for path, document in documents.items():
        (writer := YAML()).indent(sequence=4, offset=2)
        writer.width = 120
        writer.dump(document, text := io.StringIO())
        write_text(folder / path, HEADER + text.getvalue().removeprefix(HEADER))
    for out in (
        out for stage in stages.values() for out in stage.outs
    ):  # DVC lets a file have only one owner
        (folder / f"{out}.dvc").unlink(missing_ok=True)
    remove_lines(folder / ".gitignore", set(was_in_git) - set(in_git := _not_ignored(chosen)))
    ensure_lines(folder / ".gitignore", "# Small tables, whose changes a diff should show.", in_git)


def _not_ignored(tables: dict[str, Stage]) -> list[str]:
    return [f"!/{out}" for stage in tables.values() if stage.in_git for out in stage.outs]


def restate_listed(settings: Settings) -> list[str]:
    """DVC fails on a setting that a stage lists and params.yaml has lost. Those come back, with the same meaning."""
    entries = (item for path in (CHAIN_FILE, TABLES_FILE) for item in _document(path)["stages"].items())
    listed = [key for name, entry in entries if _is_ours(name, entry) for key in entry.get("params", ())]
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
