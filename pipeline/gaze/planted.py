"""GENERATED gaze on a corpus's own images and words, to check that the test of gaze can find an effect."""

from pathlib import Path

import numpy as np

from pipeline import tables
from pipeline.common.errors import GazecapError
from pipeline.corpus.categories import names_of_labels
from pipeline.corpus.names import rows_by_trial
from pipeline.gaze.saliency import EDGES


def plant_gaze(trials: Path, boxes: Path, language: str, word_gaze: Path) -> None:
    """Each word that names an object of its image gets one fixation, at a random place in such an object."""
    annotated, rng, rows = tables.read_table(boxes), np.random.default_rng(0), []
    corpus = tables.read_table(trials)
    named, box_rows = names_of_labels(set(annotated.label), language), rows_by_trial(annotated, corpus)
    edges = annotated[EDGES].to_numpy()
    objects = annotated.object.to_numpy()
    labels = annotated.label.to_numpy()
    for trial in corpus.itertuples():
        shown, fixation = np.array(box_rows[trial.trial], int), 0
        for position, word in enumerate(trial.words):
            if targets := [row for row in shown if labels[row] in named.get(word, ())]:
                left, top, right, bottom = edges[rng.choice(targets)]
                point = np.concatenate([rng.uniform(left, right, 1), rng.uniform(top, bottom, 1)])
                held = shown[((edges[shown, :2] <= point) & (point <= edges[shown, 2:])).all(axis=1)]
                ids = {"trial": trial.trial, "participant": trial.participant, "image": trial.image}
                place = {"objects": list(objects[held]), "labels": list(labels[held])}
                rows.append(ids | {"fixation": fixation, "position": position, "word": word} | place)
                fixation += 1
    if not rows:
        raise GazecapError(
            "No word names an object of its image; a box's label must be the word that names it"
        )
    tables.write_table(word_gaze, rows, tables.WORD_GAZE)
