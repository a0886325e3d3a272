"""Which words name which areas of interest."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import pandas as pd

from pipeline.corpora.categories import names_of_labels


class Target(NamedTuple):
    """The areas of one image that share a label and a role. A look at any of them is a look at it."""

    label: str
    role: str
    objects: frozenset[str]
    names: frozenset[tuple[str, ...]]

    def places(self, words: Sequence[str]) -> Iterator[int]:
        """The positions at which one of its names starts."""
        sizes = {len(name) for name in self.names}
        return (
            n for n in range(len(words)) if any(tuple(words[n : n + size]) in self.names for size in sizes)
        )


def targets_by_image(boxes: pd.DataFrame, language: str) -> dict[str, list[Target]]:
    """An area without words of its own is named by its label's last word, or as COCO's class of that name is."""
    usual: dict[str, set[tuple[str, ...]]] = {}
    for word, labels in names_of_labels(set(boxes.label), language).items():
        for label in labels:
            usual.setdefault(label, set()).add((word,))
    found: dict[str, list[Target]] = {}
    for (image, label, role), rows in boxes.groupby(["image", "label", boxes.role.fillna("")]):
        given = {tuple(name.split()) for names in rows.names.dropna() for name in names}
        target = Target(label, role, frozenset(rows.object), frozenset(given or usual.get(label, set())))
        found.setdefault(image, []).append(target)
    return found
