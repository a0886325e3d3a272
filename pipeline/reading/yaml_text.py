"""YAML 1.2, in which an id such as 010, 1_2 or 1.10 stays as it was typed."""

import io
import json
import re
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.constructor import DuplicateKeyError, SafeConstructor
from ruamel.yaml.error import MarkedYAMLError, YAMLError

from pipeline.common.errors import GazecapError

TAG = "tag:yaml.org,2002:"


class Unquoted(str):
    """What YAML takes for a number or a truth value, but would spell otherwise. The setting's type decides."""

    value: Any


class _AsTyped(SafeConstructor):
    def scalar(self, node: Any) -> Any:
        value = SafeConstructor.yaml_constructors[node.tag](self, node)
        if json.dumps(value) == node.value:
            return value
        text = Unquoted(node.value)
        text.value = node.value if isinstance(value, int) and not isinstance(value, bool) else value
        return text


for _kind in ("int", "float", "bool"):
    _AsTyped.add_constructor(TAG + _kind, _AsTyped.scalar)
_AsTyped.add_constructor(TAG + "timestamp", SafeConstructor.construct_yaml_str)


def parse_yaml(text: str, origin: object) -> Any:
    reader = YAML(typ="safe", pure=True)
    reader.Constructor = _AsTyped
    try:
        return reader.load(text)
    except MarkedYAMLError as error:
        key = isinstance(error, DuplicateKeyError) and re.search('"(.*?)"', error.problem)
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        cause = f"{key[1]} is set twice" if key else error.problem
        raise GazecapError(f"{origin}, line {line}: {cause}") from error
    except (
        YAMLError,
        ValueError,
        TypeError,
        LookupError,
        AttributeError,
        AssertionError,
        RecursionError,
    ) as error:
        raise GazecapError(f"{origin}: not valid YAML ({' '.join(str(error).split())})") from error


def editable_yaml(text: str, origin: object) -> Any:
    """A mapping that keeps its comments and its order when `yaml_text` writes it."""
    parse_yaml(text, origin)  # for its plain errors
    return YAML().load(text) or {}


def yaml_text(document: Any) -> str:
    writer = YAML()
    writer.indent(sequence=4, offset=2)
    writer.width = 120
    text = io.StringIO()
    writer.dump(document, text)
    return text.getvalue()


def with_numbers(value: Any) -> Any:
    """For values that have no type of ours to go by: 0.50 and 1e-4 are numbers there, and 010 is still an id."""
    if isinstance(value, dict):
        return {key: with_numbers(inner) for key, inner in value.items()}
    if isinstance(value, list):
        return list(map(with_numbers, value))
    return value.value if isinstance(value, Unquoted) else value


def inline(value: Any) -> str:
    """A value on one line. Text has quotes unless every reader of YAML takes it for that text."""
    if isinstance(value, dict):
        return "{" + ", ".join(f"{inline(key)}: {inline(inner)}" for key, inner in value.items()) + "}"
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(inline, value))}]"
    is_plain = isinstance(value, str) and re.fullmatch(r"(\.\./|/|[A-Za-z_])[\w./+-]*", value)
    if is_plain and value.lower() not in ("null", "true", "false", "yes", "no", "on", "off"):
        return value
    return json.dumps(value, ensure_ascii=False)
