"""The measures that give one number for each trial, by the names that settings and reports have for them."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import pandas as pd

from pipeline.analysis import zeros
from pipeline.analysis.curves import share
from pipeline.common.errors import GazecapError
from pipeline.reading.delimited import column_key
from pipeline.settings.analysis import Analysis

# The columns of trial_measures.csv that a limit may name too.
TIMES = [
    "duration_s",
    "speech_onset_s",
    "speech_latency_s",
    "speech_duration_s",
    "track_loss",
    "window_track_loss",
]


class Measure(NamedTuple):
    name: str
    words: str  # as it can stand in a sentence
    area: str = ""
    window: str = ""
    aligned_to: str = ""

    @property
    def unit(self) -> str:
        return "share" if self.window else "s"


def possible(areas: Iterable[str], settings: Analysis) -> Iterator[Measure]:
    yield Measure("speech_latency", "speech latency")
    yield Measure("eye_voice_span", "the eye–voice span")
    yield from (
        Measure(f"eye_voice_span_{area}", f"the eye–voice span of {area}", area) for area in sorted(areas)
    )
    yield from (Measure(f"dwell_{area}", f"dwell on {area}", area) for area in sorted(areas))
    for zero in settings.aligned_to:
        for window, (first, last) in zeros.named_windows(settings, zero).items():
            for area in sorted(areas):
                name = f"share_{window}_{area}" + f"_from_{zero}" * (zero != settings.aligned_to[0])
                when = f"from {first:g} to {last:g} s after {zeros.in_words(zero)}"
                yield Measure(name, f"the share of gaze on {area} {when}", area, window, zero)


class Measured(NamedTuple):
    """The tables of the job that measures. `trials` has the trial as its index."""

    trials: pd.DataFrame
    areas: pd.DataFrame
    windows: pd.DataFrame

    def values(self, measure: Measure) -> pd.Series:
        """By trial, for those that have one. A span is the mean over the trial's namings."""
        if measure.window:
            rows = self.windows.set_index("trial")
            rows = rows[(rows.window == measure.window) & (rows.aligned_to == measure.aligned_to)]
            return share(rows[rows.area == measure.area]).dropna()
        if measure.name == "speech_latency":
            return self.trials.speech_latency_s.dropna()
        rows = self.areas[self.areas.area == measure.area] if measure.area else self.areas
        return (
            rows.groupby("trial")["area_dwell_s" if measure.name.startswith("dwell") else "span_s"]
            .mean()
            .dropna()
        )

    def named(self, name: str, settings: Analysis) -> pd.Series:
        """A measure, or one of the `TIMES`. It is empty if no trial has it."""
        if own := [each for each in TIMES if column_key(each) == column_key(name)]:
            return self.trials[own[0]].dropna()
        known = {column_key(each.name): each for each in possible(set(self.areas.area), settings)}
        return self.values(known[column_key(name)]) if column_key(name) in known else pd.Series(dtype=float)

    def modelled(self, settings: Analysis) -> dict[Measure, pd.Series]:
        """Those that the settings name. Or else all, on each role and on each label that most trials have."""
        rows, wanted = self.areas, list(map(column_key, settings.measures))
        trials = rows.groupby("area").trial.nunique()
        usual = {*rows.role[rows.role != ""], *trials.index[trials > len(self.trials) / 2]}
        found = {each: self.values(each) for each in possible(set(rows.area) if wanted else usual, settings)}
        found = {each: values for each, values in found.items() if len(values)}
        if not wanted:
            spans = [each for each in found if each.name.startswith("eye_voice_span_")]
            is_twin = len(spans) == 1 and len(found[spans[0]]) == rows.span_s.count()
            return {each: values for each, values in found.items() if not (is_twin and each in spans)}
        known = {column_key(each.name): each for each in found}
        if lacking := [name for name in settings.measures if column_key(name) not in known]:
            raise GazecapError(f"analysis.measures: none of the chosen trials has a value of {lacking[0]}")
        return {known[key]: found[known[key]] for key in wanted}
