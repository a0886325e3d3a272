"""Digests of the code that a job runs: its module, all that it imports from us, and their data files.

A user's own modules, which lie in the project's folder, count in the same way.
"""

import ast
import hashlib
import json
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import pipeline
from pipeline.common.errors import GazecapError
from pipeline.common.files import file_digest, value_digest, write_text
from pipeline.layout import PACKAGE, SCRATCH

# Settings reach a job as values, which are recorded, so a new default or comment need not rerun everything.
IGNORED = re.compile(r"pipeline\.settings\.(?!label|scoring|gaze|kinds|trackers)|pipeline\.layout")
SUMMARIES = SCRATCH / "code"
# Only these names make the package's top import anything.
LAZY = set(pipeline.__all__) - {"__version__", "GazecapError"}
Summary = dict[str, Any]


def is_ours(module: str) -> bool:
    return module.partition(".")[0] == "pipeline"


def source_file(module: str) -> Path | None:
    parts = module.split(".")
    stem = PACKAGE.joinpath(*parts[1:]) if is_ours(module) else Path(*parts)
    return next((path for path in (stem / "__init__.py", Path(f"{stem}.py")) if path.is_file()), None)


def _imported(node: ast.AST) -> Iterator[str]:
    """Names that may be modules. A relative one starts with dots, and `a.*` is every module of a package."""
    if isinstance(node, ast.Import):
        yield from (alias.name for alias in node.names)
    elif isinstance(node, ast.ImportFrom):
        origin = "." * node.level + (f"{node.module}." if node.module else "")
        yield from (origin + alias.name for alias in node.names)
    elif isinstance(node, ast.Call) and re.search(r"import_module$|^__import__$", ast.unparse(node.func)):
        name = node.args[0] if node.args else None
        if isinstance(name, ast.Constant):
            yield str(name.value)
        elif isinstance(name, ast.JoinedStr) and isinstance(start := name.values[0], ast.Constant):
            yield f"{str(start.value).rpartition('.')[0]}.*"


def _parameters(function: ast.FunctionDef) -> dict[str, bool]:
    """Whether each is required."""
    names, optional = [argument.arg for argument in function.args.args], len(function.args.defaults)
    return {name: number < len(names) - optional for number, name in enumerate(names)}


def summarise(source: str | bytes) -> Summary:
    """Comments, docstrings and layout do not count."""
    tree = ast.parse(source)
    imports, names = set[str](), set[str]()
    for node in ast.walk(tree):
        imports.update(_imported(node))
        if isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef) and ast.get_docstring(node):
            node.body = node.body[1:] or [ast.Pass()]
        elif isinstance(node, ast.Constant) and re.fullmatch(r"\w[\w.-]{2,40}", str(node.value)):
            names.add(str(node.value))
    # The tree's own values, since both ast.dump and ast.unparse differ between Python versions.
    parts = [
        [
            type(node).__name__,
            *(f"{k}={len(v) if isinstance(v, list) else v!r}" for k, v in _plain_fields(node)),
        ]
        for node in ast.walk(tree)
    ]
    return {
        "digest": value_digest(parts),
        "imports": sorted(imports),
        "names": sorted(names),
        "functions": {
            node.name: _parameters(node) for node in tree.body if isinstance(node, ast.FunctionDef)
        },
    }


def _plain_fields(node: ast.AST) -> list[tuple[str, object]]:
    def plain(value: object) -> object:
        if isinstance(value, list) and all(isinstance(item, str) for item in value):
            return ",".join(value)
        return type(value).__name__ if isinstance(value, ast.AST) else value

    return [
        (name, plain(value)) for name, value in ast.iter_fields(node) if value is not None and value != []
    ]


@cache
def summary(path: Path) -> Summary:
    source = path.read_bytes()
    stored = SUMMARIES / hashlib.sha256(Path(__file__).read_bytes() + source).hexdigest()[:32]
    with suppress(OSError, ValueError):
        return json.loads(stored.read_bytes())
    try:
        found = summarise(source)
    except SyntaxError as error:
        raise GazecapError(f"{path}, line {error.lineno}: {error.msg}") from error
    with suppress(OSError):
        write_text(stored, json.dumps(found))
    return found


def imports_of(module: str) -> set[str]:
    """The modules of ours, and for a user's module those of the user too, that importing this one runs."""
    path, found = source_file(module), set[str]()
    package = module.split(".")[: None if path and path.stem == "__init__" else -1]
    for name in summary(path)["imports"] if path else ():
        dots = len(name) - len(name.lstrip("."))
        parts = [*(package[: len(package) - dots + 1] if dots else ()), *name[dots:].split(".")]
        found.update(
            ".".join(parts[:end]) for end in range(2 if parts[0] == "pipeline" else 1, len(parts) + 1)
        )
        if parts[-1] == "*" and (index := source_file(".".join(parts[:-1]))) and index.stem == "__init__":
            inside = (file.relative_to(index.parent).with_suffix("") for file in index.parent.rglob("*.py"))
            found.update(".".join([*parts[:-1], *file.parts]).removesuffix(".__init__") for file in inside)
        if parts[0] in ("pipeline", "gazecap") and parts[-1] in LAZY and len(parts) == 2:
            found.add("pipeline")
    return {name for name in found if (is_ours(name) or not is_ours(module)) and source_file(name)}


@cache
def _digest_and_imports(module: str) -> tuple[str, list[str]]:
    path = source_file(module)
    assert path
    # A data file or folder counts if it lies beside the module, and the module has its name as a string.
    beside = [item for item in path.parent.iterdir() if item.name in summary(path)["names"]]
    folders = [item for item in beside if is_ours(module) and not (item / "__init__.py").exists()]
    data = sorted(file for file in (*beside, *(f for d in folders for f in d.rglob("*"))) if file.is_file())
    imports = [name for name in imports_of(module) if not IGNORED.match(name)]
    return value_digest([summary(path)["digest"], *map(file_digest, data)])[:16], imports


def module_digests(modules: Iterable[str]) -> dict[str, str]:
    """Of these modules and all that they import. Installed libraries are left out."""
    digests, pending = {}, list(filter(source_file, modules))
    while pending:
        if (name := pending.pop()) not in digests:
            digests[name], imports = _digest_and_imports(name)
            pending += imports
    return dict(sorted(digests.items()))
