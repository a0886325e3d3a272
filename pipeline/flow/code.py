"""A digest of the code that a job runs: its module, all that it imports from us, and their data files."""

import ast
import hashlib
import json
import re
from contextlib import suppress
from functools import cache
from pathlib import Path

from pipeline.files import file_digest, value_digest, write_text
from pipeline.layout import PACKAGE, SCRATCH

# Settings reach a job as values, which are recorded, so a new default or comment need not rerun everything.
IGNORED = re.compile(r"pipeline\.settings\.(?!label|scoring|gaze|kinds)|pipeline\.layout")
SUMMARIES = SCRATCH / "code"


def _source(module: str) -> Path:
    return PACKAGE.joinpath(*module.split(".")[1:]).with_suffix(".py")


def summarise(source: str) -> dict:
    """Comments, docstrings and layout do not count."""
    tree = ast.parse(source)
    imports, names = set(), set()
    for node in ast.walk(tree):
        if isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef) and ast.get_docstring(node):
            node.body = node.body[1:] or [ast.Pass()]
        elif isinstance(node, ast.ImportFrom) and (node.module or "").startswith("pipeline"):
            imports |= {node.module, *(f"{node.module}.{alias.name}" for alias in node.names)}
        elif isinstance(node, ast.Constant) and re.fullmatch(r"\w[\w.-]{2,40}", str(node.value)):
            names.add(str(node.value))
        elif isinstance(node, ast.Constant) and (call := re.match(r"(\w+\.\w+):\w", str(node.value))):
            imports.add(f"pipeline.{call[1]}")  # a step named as in the rules, and imported late
    # The tree's own values, since both ast.dump and ast.unparse differ between Python versions.
    parts = [
        [
            type(node).__name__,
            *(f"{k}={len(v) if isinstance(v, list) else v!r}" for k, v in _plain_fields(node)),
        ]
        for node in ast.walk(tree)
    ]
    return {"digest": value_digest(parts), "imports": sorted(map(str, imports)), "names": sorted(names)}


def _plain_fields(node: ast.AST) -> list[tuple[str, object]]:
    def plain(value: object) -> object:
        if isinstance(value, list) and all(isinstance(item, str) for item in value):
            return ",".join(value)
        return type(value).__name__ if isinstance(value, ast.AST) else value

    return [
        (name, plain(value)) for name, value in ast.iter_fields(node) if value is not None and value != []
    ]


@cache
def _module(module: str) -> tuple[str, list[str]]:
    path = _source(module)
    source = path.read_text(encoding="utf-8")
    stored = SUMMARIES / hashlib.sha256(Path(__file__).read_bytes() + source.encode()).hexdigest()[:32]
    try:
        summary = json.loads(stored.read_bytes())
    except (OSError, ValueError):
        summary = summarise(source)
        with suppress(OSError):
            write_text(stored, json.dumps(summary))
    # A data file or folder counts if it lies beside the module, and the module has its name as a string.
    beside = [item for item in path.parent.iterdir() if item.name in summary["names"]]
    beside = [item for item in beside if not (item / "__init__.py").exists()]
    data = sorted(file for item in beside for file in (item, *item.rglob("*")) if file.is_file())
    imports = [name for name in summary["imports"] if _source(name).is_file() and not IGNORED.match(name)]
    return value_digest([summary["digest"], *map(file_digest, data)]), imports


@cache
def code_digest(module: str) -> str:
    digests, pending = {}, [module]
    while pending:
        if (name := pending.pop()) not in digests:
            digests[name], imports = _module(name)
            pending += imports
    return value_digest(digests)
