"""A Python file as its top-level definitions: the digest of each, and the names that it uses."""

import ast
import hashlib
import json
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from pipeline.common.errors import GazecapError
from pipeline.common.files import value_digest, write_text
from pipeline.layout import SCRATCH

SUMMARIES = SCRATCH / "code"
ALWAYS = ""  # stands for the statements that define no name
OWN_SOURCE = Path(__file__).read_bytes()


class Definition(NamedTuple):
    """`uses` are dotted names, with imports resolved. `strings` may be the names of data files."""

    digest: str
    uses: list[str]
    strings: list[str]


class Summary(NamedTuple):
    """`imports` maps a local name to what it stands for. `functions` says whether each argument is required."""

    definitions: dict[str, Definition]
    imports: dict[str, str]
    functions: dict[str, dict[str, bool]]


def _imports(tree: ast.AST) -> Iterator[tuple[str, str]]:
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from ((alias.asname or alias.name, alias.name) for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            origin = "." * node.level + (f"{node.module}." if node.module else "")
            yield from ((alias.asname or alias.name, origin + alias.name) for alias in node.names)


def _remove_prose(tree: ast.AST) -> None:
    """Docstrings, and the descriptions of settings."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef) and ast.get_docstring(node):
            node.body = node.body[1:]
        elif isinstance(node, ast.Call) and isinstance(node.func, ast.Name) and node.func.id == "Field":
            node.keywords = [keyword for keyword in node.keywords if keyword.arg != "description"]


def _defines(statement: ast.stmt) -> list[str]:
    if isinstance(statement, ast.FunctionDef | ast.ClassDef):
        return [statement.name]
    if isinstance(statement, ast.Assign | ast.AnnAssign):
        targets = statement.targets if isinstance(statement, ast.Assign) else [statement.target]
        nodes = [node for target in targets for node in ast.walk(target)]
        if not any(isinstance(node, ast.Attribute | ast.Subscript) for node in nodes):
            return [node.id for node in nodes if isinstance(node, ast.Name)]
    return [] if isinstance(statement, ast.Import | ast.ImportFrom) else [ALWAYS]


def _names(node: ast.AST) -> Iterator[str]:
    """Each name with its first attribute, since `tables.WORDS` needs only that part of `tables`."""
    if isinstance(node, ast.Attribute) and isinstance(node.value, ast.Name):
        yield f"{node.value.id}.{node.attr}"
    elif isinstance(node, ast.Name):
        yield node.id
    else:
        for child in ast.iter_child_nodes(node):
            yield from _names(child)


def _shape(node: ast.AST) -> list[str]:
    """A node's own values, since both ast.dump and ast.unparse differ between Python versions."""

    def plain(value: object) -> str:
        if isinstance(value, list):
            return ",".join(item if isinstance(item, str) else type(item).__name__ for item in value)
        return type(value).__name__ if isinstance(value, ast.AST) else repr(value)

    fields = [(name, value) for name, value in ast.iter_fields(node) if value is not None and value != []]
    return [type(node).__name__, *(f"{name}={plain(value)}" for name, value in fields)]


def _definition(statements: list[ast.stmt], known: dict[str, list[str]]) -> Definition:
    nodes = [node for statement in statements for node in ast.walk(statement)]
    names = (name.partition(".") for statement in statements for name in _names(statement))
    uses = sorted({target + dot + rest for first, dot, rest in names for target in known.get(first, ())})
    texts = {str(node.value) for node in nodes if isinstance(node, ast.Constant)}
    strings = sorted(text for text in texts if re.fullmatch(r"\w[\w.-]{2,40}", text))
    return Definition(value_digest([list(map(_shape, nodes)), uses])[:16], uses, strings)


def _parameters(function: ast.FunctionDef) -> dict[str, bool]:
    names, optional = [argument.arg for argument in function.args.args], len(function.args.defaults)
    return {name: number < len(names) - optional for number, name in enumerate(names)}


def summarise(source: str | bytes, module: str) -> Summary:
    """Comments, docstrings and layout do not count."""
    _remove_prose(tree := ast.parse(source))
    statements: dict[str, list[ast.stmt]] = {ALWAYS: []}
    for statement in tree.body:
        for name in _defines(statement):
            statements.setdefault(name, []).append(statement)
    known, imports = {name: [f"{module}.{name}"] for name in statements}, list(_imports(tree))
    for name, target in imports:
        known.setdefault(name, []).append(target)
    return Summary(
        {name: _definition(own, known) for name, own in statements.items()},
        dict(imports),
        {node.name: _parameters(node) for node in tree.body if isinstance(node, ast.FunctionDef)},
    )


def summary(path: Path, module: str) -> Summary:
    return _stored_summary(path, module, path.read_bytes())


@lru_cache(1024)
def _stored_summary(path: Path, module: str, source: bytes) -> Summary:
    stored = SUMMARIES / hashlib.sha256(OWN_SOURCE + module.encode() + source).hexdigest()[:32]
    with suppress(OSError, ValueError):
        definitions, *rest = json.loads(stored.read_bytes())
        return Summary({name: Definition(*parts) for name, parts in definitions.items()}, *rest)
    try:
        found = summarise(source, module)
    except SyntaxError as error:
        raise GazecapError(f"{path}, line {error.lineno}: {error.msg}") from error
    with suppress(OSError):
        write_text(stored, json.dumps(found))
    return found
