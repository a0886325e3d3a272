"""Time zero, which is the moment in each trial from which its curves count, and the bins and windows around it."""

import math
from collections.abc import Iterable

import numpy as np
import pandas as pd

from pipeline.analysis.design import numbers
from pipeline.common.errors import GazecapError
from pipeline.gaze.timing import message_times
from pipeline.reading.names import column_key
from pipeline.settings.analysis import Analysis

WORDING = {
    "name": "the onset of the area's name",
    "speech": "the onset of speech",
    "picture": "the picture's onset",
    "name:": "the onset of the name of {}",
    "message:": "the message {}",
    "column:": "{}",
}


def in_words(zero: str) -> str:
    kind, colon, name = zero.partition(":")
    return WORDING[kind + colon].format(name)


def bin_edges(settings: Analysis, zero: str) -> np.ndarray:
    """There is no gaze on a picture before it appears, so that curve runs as long, but from zero."""
    before, after = (
        int(seconds / settings.bin_s + 1e-9) for seconds in (settings.before_s, settings.after_s)
    )
    steps = np.arange(-before, after + 2) - 0.5
    if settings.zero_at == "edge":
        steps = np.arange(-before, max(after, 1 - before) + 1) + 0.0
    return ((steps + before * (zero == "picture")) * settings.bin_s).round(6)


def message_time(messages: Iterable[tuple[float, str]], text: str, trial: str) -> float:
    if len(found := message_times(messages, text)) > 1:
        raise GazecapError(
            f"analysis.aligned_to: {trial} has {len(found)} messages {text!r}; choose one, as in message:{text}#2"
        )
    return found[0] if found else math.nan


def time_zeros(zero: str, trials: pd.DataFrame, own: pd.DataFrame, named: pd.DataFrame) -> pd.Series:
    """By trial, and NaN where there is none. `trials` has trial_info's and the tracks' columns, and `own` is `cells`.

    Under `name`, each area has a zero of its own, so this is the trial's first.
    """
    kind, _, name = zero.partition(":")
    if kind == "name":
        chosen = named[(named.role == name.lower()) | (named.label == name.lower())] if name else named
        return chosen.groupby("trial").name_onset_s.min().reindex(trials.index)
    if kind == "column":
        return numbers(own, name, "aligned_to") / (1000 if column_key(name).endswith("ms") else 1)
    if kind == "message":
        rows = trials.itertuples()
        times = [message_time(list(zip(r.message_s, r.message, strict=True)), name, r.Index) for r in rows]
        return pd.Series(times, trials.index, float)
    return trials.speech_onset_s if kind == "speech" else trials.shown_s


def require_some(zero: str, times: pd.Series) -> None:
    if ":" in zero and times.isna().all():
        raise GazecapError(f"analysis.aligned_to: no trial has a time for {zero}")


def named_windows(settings: Analysis, zero: str) -> dict[str, tuple[float, float]]:
    return settings.windows or {"whole": tuple(bin_edges(settings, zero)[[0, -1]])}


def own_window(title: str) -> str:
    """The name under which a contrast's own window is measured."""
    return f"window of {title}"


def all_windows(settings: Analysis, zero: str) -> dict[str, tuple[float, float]]:
    own = {
        own_window(title): contrast.window
        for title, contrast in settings.contrasts.items()
        if contrast.window and settings.zero_of(contrast) == zero
    }
    return named_windows(settings, zero) | own
