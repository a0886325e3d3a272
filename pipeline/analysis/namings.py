"""When each area is named, and where the gaze is around its naming."""

import math
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd

from pipeline.corpus.names import Target

OFFSETS = range(-2, 3)  # words from the naming


def first_namings(targets: Mapping[str, list[Target]], words: pd.DataFrame) -> pd.DataFrame:
    """A row for each trial and target, with the `word` that first names it and that word's onset."""
    texts, onsets, rows_of = words.word.to_numpy(), words.start_s.to_numpy(), words.groupby("trial").indices
    rows = []
    for trial, own in targets.items():
        said = rows_of.get(trial, np.zeros(0, int))
        for target in own:
            first = next(target.places(texts[said]), None)
            named = (None, math.nan) if first is None else (texts[said[first]], onsets[said[first]])
            names = "|".join(sorted(map(" ".join, target.names)))
            rows.append((trial, target.label, target.role, target.area, names, *named))
    columns = ["trial", "label", "role", "area", "words", "word", "name_onset_s"]
    return pd.DataFrame(rows, columns=columns).astype({"name_onset_s": float})


def namings(
    gaze: pd.DataFrame, boxes: pd.DataFrame, named: Mapping[str, set[str]]
) -> Iterator[dict[str, Any]]:
    """For each naming, the shares of gaze on its class: `own-1` at the word before, `others+0` and so on."""
    classes = boxes.groupby("image").label.agg(set)
    trials: dict[str, dict[str, list[tuple[str, np.ndarray]]]] = {}
    words, labels, weights = gaze.word.to_numpy(), gaze.labels.map(set).to_numpy(), gaze.weight.to_numpy()
    for (image, trial, _), rows in sorted(gaze.groupby(["image", "trial", "position"]).indices.items()):
        if pd.notna(words[rows[0]]):
            trials.setdefault(image, {}).setdefault(trial, []).append((words[rows[0]], rows))
    for image, speakers in trials.items():
        present = classes.get(image, set())
        shares = {
            name: {
                t: [
                    sum(weights[n] for n in rows if name in labels[n]) / weights[rows].sum()
                    for _, rows in said
                ]
                for t, said in speakers.items()
            }
            for name in (present if len(present) > 1 else ())
        }
        for trial, said in speakers.items() if shares else ():
            for k, (word, _) in enumerate(said):
                if len(names := named.get(word, set()) & present) == 1:
                    yield {"image": image, "first": k == 0} | _around(shares[names.pop()], trial, k)


def _around(shares: dict[str, list[float]], trial: str, k: int) -> dict[str, float]:
    row = {}
    for offset in OFFSETS:
        if 0 <= k + offset < len(shares[trial]):
            others = [own[min(k + offset, len(own) - 1)] for other, own in shares.items() if other != trial]
            row[f"own{offset:+}"] = shares[trial][k + offset]
            row[f"others{offset:+}"] = sum(others) / len(others) if others else np.nan
    return row


def by_time(gaze: pd.DataFrame, words: pd.DataFrame, named: Mapping[str, set[str]]) -> pd.DataFrame:
    """A naming gets the gaze since the last one began, and so does each word after the last.

    A fixation that goes on through an onset has a row on each side, whose `weight` is its seconds there.
    """
    words, parts = words.sort_values(["trial", "position"]), [np.zeros((3, 0))]
    onsets, is_name = words.start_s.to_numpy(), np.array([bool(named.get(word)) for word in words.word], bool)
    spans, word_rows = gaze[["start_s", "end_s"]].to_numpy(float), words.groupby("trial").indices
    for trial, looks in gaze.groupby("trial").indices.items():
        said = word_rows.get(trial, np.zeros(0, int))
        said = said[is_name[said] | (said > said[is_name[said]].max(initial=-1))]
        start, end = spans[looks].T[..., None]
        seconds = np.minimum(end, onsets[said]) - np.maximum(start, np.append(-np.inf, onsets[said])[:-1])
        look, word = np.nonzero(seconds > 1e-9)
        parts.append(np.array([looks[look], said[word], seconds[look, word]]))
    look, word, weight = np.hstack(parts)
    own = words.iloc[word.astype(int)]
    return gaze.iloc[look.astype(int)].assign(
        position=own.position.to_numpy(), word=own.word.to_numpy(), weight=weight
    )
