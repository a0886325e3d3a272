"""Ranks trials by how far they lie from the study's typical trial, so that checking starts where it pays."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from scipy.spatial import cKDTree

from pipeline.corpus.names import Target

FLAG_BONUS, WORTH_SAYING = 3.0, 2.5
# For each measure: what a high value suggests, and the least spread to assume, where nearly all trials are alike.
MEASURES = {
    "misfit": ("the sounds fit the transcript badly", 2.0),
    "other_speech_s": ("speech that is not in the transcript", 0.08),
    "longest_word_s": ("a long word", 0.2),
    "track_loss": ("lost gaze", 0.06),
    "off_image": ("gaze off the picture", 0.05),
    "uneven_s": ("gaze and audio start or end apart", 0.15),
    "astray": ("gaze far from where others looked", 0.008),
    "unlooked": ("little gaze on objects just before their names", 0.08),
}
BEFORE_NAME_S = (1.0, 0.2)


def _astray(gaze: pd.DataFrame) -> pd.Series:
    """The mean distance from a trial's fixations to the nearest of other trials on its image, as a share of their extent."""
    found = {}
    for _, rows in gaze.dropna(subset="x_px").groupby("image"):
        points, weights, own_rows = (
            rows[["x_px", "y_px"]].to_numpy(),
            rows.duration_s.to_numpy(),
            rows.groupby("trial").indices,
        )
        for trial, own in own_rows.items() if len(own_rows) > 2 else ():
            distances = cKDTree(np.delete(points, own, axis=0)).query(points[own])[0]
            found[trial] = np.average(distances, weights=weights[own]) / max(
                np.hypot(*np.ptp(points, axis=0)), 1
            )
    return pd.Series(found, dtype=float)


def _unlooked(gaze: pd.DataFrame, words: pd.DataFrame, targets: Mapping[str, list[Target]]) -> pd.Series:
    """The share of the time just before each naming that is not spent on what is named. A shifted clock raises it."""
    found, word_rows, timed = {}, words.groupby("trial").indices, gaze.dropna(subset="start_s")
    texts, onsets, held = words.word.to_numpy(), words.start_s.to_numpy(), timed.objects.to_numpy()
    spans = timed[["start_s", "end_s"]].to_numpy()
    for trial, rows in timed.groupby("trial").indices.items():
        shares = []
        for target in targets.get(trial, []) if trial in word_rows else []:
            if (place := next(target.places(texts[word_rows[trial]]), None)) is not None:
                first, last = onsets[word_rows[trial]][place] - np.array(BEFORE_NAME_S)
                on = [row for row in rows if not target.objects.isdisjoint(held[row])]
                shares.append(np.ptp(spans[on].clip(first, last), axis=1).sum() / (last - first))
        if shares:
            found[trial] = 1 - np.mean(shares)
    return pd.Series(found, dtype=float)


def suspicion(
    trials: pd.DataFrame, gaze: pd.DataFrame, words: pd.DataFrame, targets: Mapping[str, list[Target]]
) -> pd.DataFrame:
    """For each row of `trials`, its largest robust z-score plus a bonus if it is flagged, and what that score means.

    A measure counts only where it can be taken: not the audio's without audio, nor the aligner's once a person has
    placed the words.
    """
    looked = gaze.groupby("trial").agg(first=("start_s", "min"), last=("end_s", "max")).reindex(trials.trial)
    apart = looked.to_numpy(float) - np.column_stack([trials.audio_start_s.fillna(0), trials.audio_s])
    apart = pd.DataFrame(apart, trials.index)[trials.audio.fillna("") != ""]
    by_machine = trials.origin != "corrected"
    values = trials.assign(
        misfit=-trials.score,
        other_speech_s=trials.other_speech_s.where(by_machine),
        longest_word_s=trials.longest_word_s.where(by_machine),
        uneven_s=(apart - apart.median()).abs().max(axis=1),
        astray=trials.trial.map(_astray(gaze)),
        unlooked=trials.trial.map(_unlooked(gaze, words, targets)),
    )[list(MEASURES)].astype(float)
    above = values - values.median()
    spread = np.fmax(1.4826 * above.abs().median(), [floor for _, floor in MEASURES.values()])
    scores = (above / spread).fillna(0)
    why = (
        scores.idxmax(axis=1).map(lambda name: MEASURES[name][0]).where(scores.max(axis=1) > WORTH_SAYING, "")
    )
    return pd.DataFrame(
        {"suspicion": scores.max(axis=1) + FLAG_BONUS * (trials["flags"].map(len) > 0), "why": why}
    )
