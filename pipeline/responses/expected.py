"""The names that are accepted in each trial, from the sample sheet."""

import re

from pipeline.common.errors import GazecapError
from pipeline.corpus.fillers import Fillers
from pipeline.corpus.names import Name
from pipeline.corpus.tokens import MAX_WORD_LETTERS, spoken_words

NO_NAME = ("", "-", "NA", "N/A", "n/a", "NaN", "#N/A")
OTHER_SEPARATOR = re.compile(r"[;/\\]|(?<!\d),|,(?!\d)")
MAX_NAMES = 30
MAX_NAME_WORDS = 20


def expected_names(cell: str, place: str) -> list[Name]:
    """From a cell of the column expected. A trial with none, such as a filler trial, is not scored."""
    if cell in NO_NAME:
        return []
    if OTHER_SEPARATOR.search(cell):
        raise GazecapError(f"{place}: expected is {cell!r}; separate several names by |, as in sofa|couch")
    names = [tuple(spoken_words(text)) for text in cell.split("|") if text.strip()]
    if not names or not all(names):
        raise GazecapError(f"{place}: expected is {cell!r}, in which a name has no word")
    is_too_long = any(len(name) > MAX_NAME_WORDS or max(map(len, name)) > MAX_WORD_LETTERS for name in names)
    if len(names) > MAX_NAMES or is_too_long:
        raise GazecapError(
            f"{place}: expected is over the limit of {MAX_NAMES} names of {MAX_NAME_WORDS} words"
        )
    return list(dict.fromkeys(names))


def require_real_words(names: list[Name], fillers: Fillers, trial: str) -> None:
    for name in names:
        if name[0] in fillers:
            raise GazecapError(
                f"{trial} expects {' '.join(name)!r}, but {name[0]} counts as a hesitation. Set speech.fillers to a list "
                "without it"
            )


def as_names(texts: list[str]) -> list[Name]:
    """A table has each name as one text."""
    return [tuple(text.split()) for text in texts]
