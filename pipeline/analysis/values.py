"""The measures that give one number for each trial, by the names that settings and reports have for them."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import pandas as pd

from pipeline.analysis import zeros
from pipeline.analysis.curves import share
from pipeline.common.errors import GazecapError
from pipeline.reading.names import find_name
from pipeline.settings.analysis import Analysis

# The columns of trial_measures.csv that a limit may name too.
TIMES = [
    "duration_s",
    "speech_onset_s",
    "speech_latency_s",
    "speech_duration_s",
    "track_loss",
    "window_track_loss",
    "sampling_rate_hz",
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


def find_measure(name: str, areas: Iterable[str], settings: Analysis, setting: str) -> Measure | None:
    measures = list(possible(areas, settings))
    meant = find_name(name, [each.name for each in measures], f"analysis.{setting}")
    return next((each for each in measures if each.name == meant), None)


def find_limited(name: str, areas: Iterable[str], columns: Iterable[str], settings: Analysis) -> str | None:
    """What a limit's name means: a measure or one of the `TIMES`, or else one of the user's `columns`."""
    ours = [*TIMES, *(each.name for each in possible(areas, settings))]
    theirs = [column for column in columns if column not in ours]
    return find_name(name, [*ours, *theirs], "analysis.limits")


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
        """The measure, or the one of the `TIMES`, that has exactly this name. It is empty if no trial has it."""
        if name in TIMES:
            return self.trials[name].dropna()
        measure = find_measure(name, set(self.areas.area), settings, "limits")
        return self.values(measure) if measure and measure.name == name else pd.Series(dtype=float)

    def modelled(self, settings: Analysis) -> dict[Measure, pd.Series]:
        """Those that the settings name, or else the usual ones."""
        chosen = {}
        for name in settings.measures:
            measure = find_measure(name, set(self.areas.area), settings, "measures")
            if measure is None or (values := self.values(measure)).empty:
                raise GazecapError(f"analysis.measures: none of the chosen trials has a value of {name}")
            chosen[measure] = values
        return chosen or self._usual(settings)

    def _usual(self, settings: Analysis) -> dict[Measure, pd.Series]:
        """All measures, on each role and on each label that most trials have."""
        rows = self.areas
        trials = rows.groupby("area").trial.nunique()
        usual = {*rows.role[rows.role != ""], *trials.index[trials > len(self.trials) / 2]}
        found = {each: self.values(each) for each in possible(usual, settings)}
        found = {each: values for each, values in found.items() if len(values)}
        spans = [each for each in found if each.name.startswith("eye_voice_span_")]
        is_twin = len(spans) == 1 and len(found[spans[0]]) == rows.span_s.count()
        return {each: values for each, values in found.items() if not (is_twin and each in spans)}
