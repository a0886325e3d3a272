"""Which words name which areas of interest."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import cache
from typing import NamedTuple, Protocol

import pandas as pd

from pipeline.corpus.categories import names_of_labels
from pipeline.corpus.tokens import spoken_words

# What French, Italian and Catalan write onto the front of a noun, and English and Dutch onto its end.
CLITICS = re.compile(r"^(?:(?:[cdjlmnst]|\w*qu|\w{1,3}ll|un|quest)')+|'s$")
Name = tuple[str, ...]  # its words


def forms(word: str) -> set[str]:
    """The word, and what it is without an elided article or a possessive: l'oiseau, dog's."""
    return {word, CLITICS.sub("", word)}


class Target(NamedTuple):
    """The areas of one trial that share a label and a role. A look at any of them is a look at it."""

    label: str
    role: str
    objects: frozenset[str]
    names: frozenset[Name]

    @property
    def area(self) -> str:
        """What its curve is called."""
        return self.role or self.label

    def places(self, words: Sequence[str]) -> Iterator[int]:
        """The positions at which one of its names starts."""
        return (first for first, _ in name_spans(words, self.names))


def name_spans(words: Sequence[str], names: Collection[Name]) -> Iterator[tuple[int, int]]:
    """Each position at which a name starts, and the one after the longest such name."""
    forms_by_word = [forms(word) for word in words]
    spellings = [spelling for name in names for spelling in _with_and_without_hyphens(name)]
    for place in range(len(words)):
        lengths = [len(name) for name in spellings if _starts_at(place, name, forms_by_word)]
        if lengths:
            yield place, place + max(lengths)


@cache
def _with_and_without_hyphens(name: Name) -> frozenset[Name]:
    """One person writes ice cream, and another ice-cream."""
    joined = "-".join(name)
    return frozenset([name, (joined,), tuple(joined.split("-"))])


def _starts_at(place: int, name: Name, forms_by_word: list[set[str]]) -> bool:
    heard = forms_by_word[place : place + len(name)]
    if len(heard) != len(name):
        return False
    return all(word in word_forms for word, word_forms in zip(name, heard, strict=True))


class _BoxRow(Protocol):
    """What is needed here of a row of the boxes table."""

    object: str
    label: str
    role: str
    names: Sequence[str] | None


def _targets(boxes: list[_BoxRow], usual_names: Mapping[str, set[Name]]) -> list[Target]:
    """The targets among the areas of one trial."""
    groups: dict[tuple[str, str], list[_BoxRow]] = {}
    for box in boxes:
        groups.setdefault((box.label, box.role), []).append(box)
    labels = {label for label, _ in groups}
    targets = []
    for (label, role), group in sorted(groups.items()):
        names = _stated_names(group) or _default_names(label, labels - {label}, usual_names)
        objects = frozenset(box.object for box in group)
        targets.append(Target(label, role, objects, frozenset(names)))
    return targets


def _stated_names(boxes: list[_BoxRow]) -> set[Name]:
    names: set[Name] = set()
    for box in boxes:
        if box.names is not None:
            names.update(tuple(name.split()) for name in box.names)
    return names


def _default_names(label: str, other_labels: set[str], usual_names: Mapping[str, set[Name]]) -> set[Name]:
    """An area without words of its own is named by its label, or as COCO's class of that name is.

    The label's last word will do too, unless another label beside it has it: "ball" names neither of two balls.
    """
    names = set(usual_names.get(label, set()))
    label_words = _words(label)
    if not label_words:
        return names
    last_word = label_words[-1:]
    if any(_words(other)[-1:] == last_word for other in other_labels):
        names.discard(last_word)
    names.add(label_words)
    return names


@cache
def _words(label: str) -> Name:
    return tuple(spoken_words(label))


def targets_by_trial(boxes: pd.DataFrame, trials: pd.DataFrame, language: str) -> dict[str, list[Target]]:
    usual_names: dict[str, set[Name]] = {}
    for word, labels in names_of_labels(set(boxes.label), language).items():
        for label in labels:
            usual_names.setdefault(label, set()).add((word,))
    rows: list[_BoxRow] = list(boxes.assign(role=boxes.role.fillna("")).itertuples())
    numbers_by_trial = rows_by_trial(boxes, trials)

    # Many trials have the same rows, whose targets are then worked out once.
    targets_of_rows = {}
    for numbers in set(numbers_by_trial.values()):
        targets_of_rows[numbers] = _targets([rows[number] for number in numbers], usual_names)
    return {trial: targets_of_rows[numbers] for trial, numbers in numbers_by_trial.items()}


def rows_by_trial(boxes: pd.DataFrame, trials: pd.DataFrame) -> dict[str, tuple[int, ...]]:
    """The numbers of each trial's rows of `boxes`: its image's, and then its own."""
    numbers_of: dict[tuple[str, str], list[int]] = {}
    for number, (image, trial) in enumerate(zip(boxes.image, boxes.trial.fillna(""), strict=True)):
        numbers_of.setdefault((image, trial), []).append(number)
    numbers_by_trial = {}
    for trial, image in zip(trials.trial, trials.image, strict=True):
        of_image = numbers_of.get((image, ""), [])
        of_trial = numbers_of.get((image, trial), [])
        numbers_by_trial[trial] = tuple(of_image + of_trial)
    return numbers_by_trial
