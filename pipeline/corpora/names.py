"""Which words name which areas of interest."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import pandas as pd

from pipeline.corpora.categories import names_of_labels
from pipeline.corpora.tokens import spoken_words

# What French, Italian and Catalan write onto the front of a noun, and English and Dutch onto its end.
CLITICS = re.compile(r"^(?:(?:[cdjlmnst]|\w*qu|\w{1,3}ll|un|quest)')+|'s$")


def forms(word: str) -> set[str]:
    """The word, and what it is without an elided article or a possessive: l'oiseau, dog's."""
    return {word, CLITICS.sub("", word)}


class Target(NamedTuple):
    """The areas of one image that share a label and a role. A look at any of them is a look at it."""

    label: str
    role: str
    objects: frozenset[str]
    names: frozenset[tuple[str, ...]]

    def places(self, words: Sequence[str]) -> Iterator[int]:
        """The positions at which one of its names starts."""
        said = list(map(forms, words))

        def starts_at(place: int, name: tuple[str, ...]) -> bool:
            heard = said[place : place + len(name)]
            return len(heard) == len(name) and all(map(set.__contains__, heard, name))

        return (place for place in range(len(said)) if any(starts_at(place, name) for name in self.names))


def targets_by_image(boxes: pd.DataFrame, language: str) -> dict[str, list[Target]]:
    """An area without words of its own is named by its label, or as COCO's class of that name is.

    The label's last word will do too, unless another label of the image has it: "ball" names neither of two balls.
    """
    usual: dict[str, set[tuple[str, ...]]] = {}
    for word, labels in names_of_labels(set(boxes.label), language).items():
        for label in labels:
            usual.setdefault(label, set()).add((word,))
    whole = {label: tuple(spoken_words(label)) for label in set(boxes.label)}
    shown, found = boxes.groupby("image").label.agg(set), dict[str, list[Target]]()
    for (image, label, role), rows in boxes.groupby(["image", "label", boxes.role.fillna("")]):
        given = {tuple(name.split()) for names in rows.names.dropna() for name in names}
        shared = {whole[other][-1:] for other in shown[image] - {label}} & {whole[label][-1:]}
        names = given or (usual.get(label, set()) - shared | {whole[label]}) - {()}
        found.setdefault(image, []).append(Target(label, role, frozenset(rows.object), frozenset(names)))
    return found
