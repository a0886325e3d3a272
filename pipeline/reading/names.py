"""What a name means: the one rule for columns, areas and measures, and the test for a mistyped one."""

import re
from collections.abc import Iterable
from functools import lru_cache

from pipeline.common.errors import GazecapError

# A hyphen between two letters or digits only joins them. Anywhere else it is a minus.
SIGNS = re.compile(r"[+<>]|(?<![^\W_])-(?!\s)|(?<!\s)-(?![^\W_])|-$")


@lru_cache(4096)
def column_key(name: str) -> str:
    """A column's name without case, spaces or punctuation."""
    return re.sub(r"[\W_]+", "", name.casefold())


@lru_cache(4096)
def _signs(name: str) -> tuple[str, ...]:
    return tuple(SIGNS.findall(name.replace("−", "-")))


def _loose_form(name: str) -> tuple[str, tuple[str, ...]]:
    """The signs stay, since CS+ is the opposite of CS-."""
    return column_key(name), _signs(name)


def fitting(name: str, known: Iterable[str]) -> list[str]:
    """Those that are exactly this name. Or else the same but for case, or else but for spaces and punctuation too."""
    names = list(known)
    for form in (str, str.casefold, _loose_form):
        wanted = form(name)
        if fits := [other for other in names if form(other) == wanted]:
            return fits
    return []


def find_name(name: str, known: Iterable[str], place: str) -> str | None:
    """The one of the `known` names that this name means, if any. It is refused if several fit equally well."""
    fits = fitting(name, known)
    if len(fits) > 1:
        raise GazecapError(
            f"{place}: {name} could mean {fits[0]!r} or {fits[1]!r}; write it exactly, or rename one of those"
        )
    return fits[0] if fits else None


@lru_cache(4096)
def bare_form(name: str) -> tuple[object, ...]:
    """What `scene 1`, `Scene_01` and `scene1` share. But 1_12 is not 11_2, and CS+ is not CS-."""
    parts = re.findall(r"\d+|\D+", name)
    plain = [part.lstrip("0") or "0" if part.isdigit() else column_key(part) for part in parts]
    return *filter(None, plain), _signs(name)


def is_one_slip(first: str, second: str) -> bool:
    """Whether one character is missing, extra or wrong, or two neighbours have changed places. Case does not count."""
    shorter, longer = sorted((first.casefold(), second.casefold()), key=len)
    if shorter == longer or len(longer) - len(shorter) > 1:
        return False
    at = next((n for n, letter in enumerate(shorter) if letter != longer[n]), len(shorter))
    if len(shorter) < len(longer):
        return shorter[at:] == longer[at + 1 :]
    is_wrong = shorter[at + 1 :] == longer[at + 1 :]
    is_swapped = shorter[at : at + 2] == longer[at : at + 2][::-1] and shorter[at + 2 :] == longer[at + 2 :]
    return is_wrong or is_swapped
