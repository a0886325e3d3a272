"""Each trial's looks at each area of interest, and when the area was first named."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import stats

from pipeline.common import tables
from pipeline.common.errors import GazecapError
from pipeline.corpora.names import Target, targets_by_image
from pipeline.settings.label import Label


class Looks(NamedTuple):
    """One trial and one target. `spans` are the [start, end] of all the trial's fixations, and `on` says which are on it."""

    ids: dict[str, str]
    target: Target
    spans: np.ndarray
    on: np.ndarray
    word: str | None
    named_s: float
    speech_s: float


def read_looks(word_gaze: Path, words: Path, boxes: Path, language: str, label: Label) -> Iterator[Looks]:
    if label.gaze != "samples":
        raise GazecapError("This report needs fixation times, which only `gaze: samples` has")
    gaze, spoken = tables.read_table(word_gaze), tables.read_table(words)
    if not (targets := targets_by_image(tables.read_table(boxes), language)):
        raise GazecapError("This report needs areas of interest; name their file in study.boxes")
    texts, onsets, word_rows = (
        spoken.word.to_numpy(),
        spoken.start_s.to_numpy(),
        spoken.groupby("trial").indices,
    )
    spans, held = gaze[["start_s", "end_s"]].to_numpy(), gaze.objects.to_numpy()
    for (trial, participant, image), rows in gaze.groupby(["trial", "participant", "image"]).indices.items():
        said, times = texts[word_rows[trial]], onsets[word_rows[trial]]
        for target in targets.get(image, []):
            ids = {
                "trial": trial,
                "participant": participant,
                "image": image,
                "label": target.label,
                "role": target.role,
            }
            on = np.array([not target.objects.isdisjoint(objects) for objects in held[rows]])
            first = next(target.places(said), None)
            word, named_s = (None, np.nan) if first is None else (said[first], times[first])
            yield Looks(ids, target, spans[rows], on, word, named_s, times[0])


def over_participants(means: pd.Series, keys: list[str]) -> pd.DataFrame:
    """From each participant's value in each group to the group's mean, with a 95% interval by Student's t."""
    found = means.dropna().groupby(keys).agg(["mean", "sem", "size"])
    reach = found["sem"] * stats.t.ppf(0.975, found["size"] - 1)
    return pd.DataFrame(
        {
            "mean": found["mean"],
            "low": found["mean"] - reach,
            "high": found["mean"] + reach,
            "participants": found["size"],
        }
    )
