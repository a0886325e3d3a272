"""A Python file as a digest of what it does, with what it imports."""

import ast
import hashlib
import json
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from importlib.util import resolve_name
from pathlib import Path
from typing import NamedTuple

from pipeline.common.errors import GazecapError
from pipeline.common.files import value_digest, write_text
from pipeline.layout import SCRATCH

SUMMARIES = SCRATCH / "code"
OWN_SOURCE = Path(__file__).read_bytes()


class Summary(NamedTuple):
    """`imports` are dotted names. `strings` may name data files. `functions` says whether each argument is required."""

    digest: str
    imports: list[str]
    strings: list[str]
    functions: dict[str, dict[str, bool]]


def _imports(tree: ast.AST, package: str) -> Iterator[str]:
    """Also those inside a function."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            with suppress(ImportError):  # a relative import outside any package
                origin = resolve_name("." * node.level + (node.module or ""), package)
                yield from (f"{origin}.{alias.name}" for alias in node.names)


def _remove_prose(tree: ast.AST) -> None:
    """Docstrings, and the descriptions of settings."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef) and ast.get_docstring(node):
            node.body = node.body[1:]
        elif isinstance(node, ast.Call) and isinstance(node.func, ast.Name) and node.func.id == "Field":
            node.keywords = [keyword for keyword in node.keywords if keyword.arg != "description"]


def _shape(node: ast.AST) -> list[str]:
    """A node's own values, since both ast.dump and ast.unparse differ between Python versions."""

    def plain(value: object) -> str:
        if isinstance(value, list):
            return ",".join(item if isinstance(item, str) else type(item).__name__ for item in value)
        return type(value).__name__ if isinstance(value, ast.AST) else repr(value)

    fields = [(name, value) for name, value in ast.iter_fields(node) if value is not None and value != []]
    return [type(node).__name__, *(f"{name}={plain(value)}" for name, value in fields)]


def _file_patterns(nodes: list[ast.AST]) -> list[str]:
    """The texts that could name a file or a folder. In an f-string, a star stands for each part that is filled in."""
    texts = {str(node.value) for node in nodes if isinstance(node, ast.Constant)}
    for node in nodes:
        if isinstance(node, ast.JoinedStr):
            texts.add(
                "".join(str(part.value) if isinstance(part, ast.Constant) else "*" for part in node.values)
            )
    patterns = {re.sub(r"\*+", "*", text) for text in texts}
    return sorted(text for text in patterns if re.fullmatch(r"(?=.*\w)[\w*][\w*./-]{0,80}", text))


def _parameters(function: ast.FunctionDef) -> dict[str, bool]:
    names, optional = [argument.arg for argument in function.args.args], len(function.args.defaults)
    return {name: number < len(names) - optional for number, name in enumerate(names)}


def summarise(source: str | bytes, package: str) -> Summary:
    """Comments, docstrings and layout do not count. Relative imports start from the `package`."""
    tree = ast.parse(source)
    _remove_prose(tree)
    nodes = list(ast.walk(tree))
    return Summary(
        digest=value_digest(list(map(_shape, nodes))),
        imports=sorted(set(_imports(tree, package))),
        strings=_file_patterns(nodes),
        functions={node.name: _parameters(node) for node in tree.body if isinstance(node, ast.FunctionDef)},
    )


def summary(path: Path, module: str) -> Summary:
    package = module if path.name == "__init__.py" else module.rpartition(".")[0]
    return _stored_summary(path, package, path.read_bytes())


@lru_cache(1024)
def _stored_summary(path: Path, package: str, source: bytes) -> Summary:
    stored = SUMMARIES / hashlib.sha256(OWN_SOURCE + package.encode() + source).hexdigest()[:32]
    with suppress(OSError, ValueError):
        return Summary(*json.loads(stored.read_bytes()))
    try:
        made = summarise(source, package)
    except SyntaxError as error:
        raise GazecapError(f"{path}, line {error.lineno}: {error.msg}") from error
    with suppress(OSError):
        write_text(stored, json.dumps(made))
    return made
