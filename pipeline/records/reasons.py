"""Why a job has to run again, in words."""

import json
from collections.abc import Collection, Iterator, Mapping
from typing import Any

from pipeline.common.usage import LISTING

LONGEST_VALUE = 60


def in_order(value: Any) -> str:
    """To compare by. Two dictionaries with their keys in another order are equal, but a user's rules are not."""
    return json.dumps(value)


def _shown(value: Any) -> str:
    text = value if isinstance(value, str) and value else json.dumps(value, ensure_ascii=False)
    return text if len(text) <= LONGEST_VALUE else f"{text[: LONGEST_VALUE - 1]}…"


def changed_values(
    then: Mapping[str, Any], now: Mapping[str, Any], names: Mapping[str, str]
) -> Iterator[str]:
    for key in dict.fromkeys([*now, *then]):
        old, new, name = then.get(key), now.get(key), names.get(key, key)
        if isinstance(old, dict) and isinstance(new, dict):
            yield from changed_values(old, new, {inner: f"{name}.{inner}".lstrip(".") for inner in old | new})
            if old.keys() == new.keys() and list(old) != list(new):
                yield f"{name} is in another order"
        elif old != new:
            yield f"{name} {_shown(old)} → {_shown(new)}"


def changed_code(then: Mapping[str, str], now: Mapping[str, str]) -> str:
    edited = [module for module, digest in now.items() if then.get(module, digest) != digest]
    return f"the code changed in {_some(edited)}, or its data did" if edited else "the code changed"


def changed_file(path: str, then: str | None, now: str | None) -> str:
    if LISTING in path:
        return f"other files match {path.replace(LISTING, '/')}"
    return f"{path} {'is missing' if now is None else 'is new' if then is None else 'changed'}"


def changed_lists(verb: str, then: Collection[str], now: Collection[str]) -> Iterator[str]:
    for words, paths in ((f"now {verb}", set(now) - set(then)), (f"no longer {verb}", set(then) - set(now))):
        if paths:
            yield f"it {words} {_some(sorted(paths))}"


def _some(names: list[str]) -> str:
    return ", ".join(names[:3]) + f" and {len(names) - 3} more" * (len(names) > 3)
