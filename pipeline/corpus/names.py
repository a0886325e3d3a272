"""Which words name which areas of interest."""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from typing import Any, NamedTuple

import pandas as pd

from pipeline.corpus.categories import names_of_labels
from pipeline.corpus.tokens import spoken_words

# What French, Italian and Catalan write onto the front of a noun, and English and Dutch onto its end.
CLITICS = re.compile(r"^(?:(?:[cdjlmnst]|\w*qu|\w{1,3}ll|un|quest)')+|'s$")


def forms(word: str) -> set[str]:
    """The word, and what it is without an elided article or a possessive: l'oiseau, dog's."""
    return {word, CLITICS.sub("", word)}


class Target(NamedTuple):
    """The areas of one trial that share a label and a role. A look at any of them is a look at it."""

    label: str
    role: str
    objects: frozenset[str]
    names: frozenset[tuple[str, ...]]

    @property
    def area(self) -> str:
        """What its curve is called."""
        return self.role or self.label

    def places(self, words: Sequence[str]) -> Iterator[int]:
        """The positions at which one of its names starts."""
        said = list(map(forms, words))

        def starts_at(place: int, name: tuple[str, ...]) -> bool:
            heard = said[place : place + len(name)]
            return len(heard) == len(name) and all(map(set.__contains__, heard, name))

        return (place for place in range(len(said)) if any(starts_at(place, name) for name in self.names))


def _targets(boxes: list[Any], usual: Mapping[str, set[tuple[str, ...]]]) -> list[Target]:
    """An area without words of its own is named by its label, or as COCO's class of that name is.

    The label's last word will do too, unless another label beside it has it: "ball" names neither of two balls.
    """
    groups: dict[tuple[str, str], list[Any]] = {}
    for box in boxes:
        groups.setdefault((box.label, box.role), []).append(box)
    whole, found = {label: _words(label) for label, _ in groups}, []
    for (label, role), own in sorted(groups.items()):
        given = {tuple(name.split()) for box in own if box.names is not None for name in box.names}
        shared = {words[-1:] for other, words in whole.items() if other != label} & {whole[label][-1:]}
        names = given or (usual.get(label, set()) - shared | {whole[label]}) - {()}
        found.append(Target(label, role, frozenset(box.object for box in own), frozenset(names)))
    return found


@cache
def _words(label: str) -> tuple[str, ...]:
    return tuple(spoken_words(label))


def targets_by_trial(boxes: pd.DataFrame, trials: pd.DataFrame, language: str) -> dict[str, list[Target]]:
    usual: dict[str, set[tuple[str, ...]]] = {}
    for word, labels in names_of_labels(set(boxes.label), language).items():
        for label in labels:
            usual.setdefault(label, set()).add((word,))
    rows, own = list(boxes.assign(role=boxes.role.fillna("")).itertuples()), rows_by_trial(boxes, trials)
    found = {numbers: _targets([rows[n] for n in numbers], usual) for numbers in set(own.values())}
    return {trial: found[numbers] for trial, numbers in own.items()}


def rows_by_trial(boxes: pd.DataFrame, trials: pd.DataFrame) -> dict[str, tuple[int, ...]]:
    """The numbers of each trial's rows of `boxes`: its image's, and then its own."""
    of: dict[tuple[str, str], list[int]] = {}
    for number, key in enumerate(zip(boxes.image, boxes.trial.fillna(""), strict=True)):
        of.setdefault(key, []).append(number)
    return {
        trial: (*of.get((image, ""), ()), *of.get((image, trial), ()))
        for trial, image in zip(trials.trial, trials.image, strict=True)
    }
