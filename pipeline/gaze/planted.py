"""GENERATED gaze on a corpus's own images and words, to check that the test of gaze can find an effect."""

from pathlib import Path

import numpy as np

from pipeline import tables
from pipeline.common.errors import GazecapError
from pipeline.corpus.categories import names_of_labels
from pipeline.corpus.descriptions import read_descriptions
from pipeline.corpus.names import rows_by_trial
from pipeline.corpus.object_gaze import ObjectFixation
from pipeline.gaze.saliency import EDGES


def _random_point(edges: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    left, top, right, bottom = edges
    return np.concatenate([rng.uniform(left, right, 1), rng.uniform(top, bottom, 1)])


def plant_gaze(trials: Path, boxes: Path, language: str, word_gaze: Path) -> None:
    """Each word that names an object of its image gets one fixation, at a random place in such an object."""
    annotated = tables.read_table(boxes)
    corpus = read_descriptions(trials)
    labels_named_by = names_of_labels(set(annotated.label), language)
    box_rows = rows_by_trial(annotated, corpus)
    edges = annotated[EDGES].to_numpy()
    objects = annotated.object.to_numpy()
    labels = annotated.label.to_numpy()

    rng = np.random.default_rng(0)
    rows = []
    for trial in corpus.itertuples():
        shown = np.array(box_rows[trial.trial], int)
        fixation = 0
        for position, word in enumerate(trial.words):
            targets = [row for row in shown if labels[row] in labels_named_by.get(word, ())]
            if not targets:
                continue
            point = _random_point(edges[rng.choice(targets)], rng)
            holds_point = ((edges[shown, :2] <= point) & (point <= edges[shown, 2:])).all(axis=1)
            holding = shown[holds_point]
            rows.append(
                ObjectFixation(
                    trial=trial.trial,
                    participant=trial.participant,
                    image=trial.image,
                    fixation=fixation,
                    position=position,
                    word=word,
                    objects=list(objects[holding]),
                    labels=list(labels[holding]),
                )
            )
            fixation += 1
    if not rows:
        raise GazecapError(
            "No word names an object of its image; a box's label must be the word that names it"
        )
    tables.write_table(word_gaze, rows, tables.WORD_GAZE)
