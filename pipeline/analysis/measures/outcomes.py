"""An outcome is one number for each trial: a measure, for one area and one window if it needs them.

Settings and results know it by a name such as `share_early_target`.
"""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import pandas as pd

from pipeline.analysis import events, zeros
from pipeline.analysis.curves import with_counts
from pipeline.analysis.measures.declaring import BUILT_IN, Measure, Scope
from pipeline.analysis.measures.table import all_measures
from pipeline.common.errors import GazecapError
from pipeline.reading.names import find_name, fitting
from pipeline.settings.analysis import Analysis


class Outcome(NamedTuple):
    name: str
    words: str  # as it can stand in a sentence
    measure: Measure
    area: str = ""
    window: str = ""
    aligned_to: str = ""


def _of_areas(measure: Measure, areas: list[str]) -> Iterator[Outcome]:
    if measure.words_for_all_areas:
        yield Outcome(measure.name, measure.words_for_all_areas, measure)
    for area in areas:
        yield Outcome(f"{measure.name}_{area}", measure.words.format(area=area), measure, area)


def window_outcome_name(measure: str, window: str, area: str, zero: str, settings: Analysis) -> str:
    name = f"{measure}_{window}_{area}"
    if zero != settings.aligned_to[0]:
        name += f"_from_{zero}"
    return name


def _of_windows(measure: Measure, areas: list[str], settings: Analysis) -> Iterator[Outcome]:
    for window, (start, end) in settings.event_windows.items():
        when = f"from {events.in_words(start)} to {events.in_words(end)}"
        for area in areas:
            words = f"{measure.words.format(area=area)} {when}"
            yield Outcome(
                f"{measure.name}_{window}_{area}", words, measure, area, window, events.title(start, end)
            )
    if settings.windows and not settings.fixed_windows:
        return
    for zero in settings.aligned_to:
        for window, (first, last) in zeros.named_windows(settings, zero).items():
            when = f"from {first:g} to {last:g} s after {zeros.in_words(zero)}"
            for area in areas:
                name = window_outcome_name(measure.name, window, area, zero, settings)
                words = f"{measure.words.format(area=area)} {when}"
                yield Outcome(name, words, measure, area, window, zero)


def possible_outcomes(areas: Iterable[str], settings: Analysis) -> list[Outcome]:
    sorted_areas = sorted(areas)
    outcomes = []
    for measure in all_measures(settings.own_measures):
        if measure.of is Scope.TRIAL:
            outcomes.append(Outcome(measure.name, measure.words, measure))
        elif measure.of is Scope.AREA:
            outcomes.extend(_of_areas(measure, sorted_areas))
        else:
            outcomes.extend(_of_windows(measure, sorted_areas, settings))
    return outcomes


def outcomes_by_name(areas: Iterable[str], settings: Analysis) -> dict[str, list[Outcome]]:
    """A trial's measure also goes by its column's name. An odd name of an area can give two outcomes one name."""
    by_name: dict[str, list[Outcome]] = {}
    for outcome in possible_outcomes(areas, settings):
        names = {outcome.name}
        if outcome.measure.of is Scope.TRIAL:
            names.add(outcome.measure.column)
        for name in sorted(names):
            by_name.setdefault(name, []).append(outcome)
    return by_name


def find_outcome(
    name: str, areas: Iterable[str], settings: Analysis, setting: str, columns: Iterable[str] = ()
) -> Outcome | str | None:
    """What a name in this setting means: an outcome, or else the name of one of the user's `columns`."""
    by_name = outcomes_by_name(areas, settings)
    columns = list(columns)
    # Labs that score by hand have columns such as accuracy. Those come first, and the measure keeps its column's name.
    for measure in BUILT_IN:
        if measure.of_responses and fitting(measure.name, columns):
            del by_name[measure.name]
    other_columns = [column for column in columns if column not in by_name]
    meant = find_name(name, [*by_name, *other_columns], f"analysis.{setting}")
    if meant not in by_name:
        return meant
    first, *others = by_name[meant]
    if others:
        raise GazecapError(
            f"analysis.{setting}: {name} could mean {first.words} or {others[0].words}; "
            "rename that area, window or measure"
        )
    return first


class Measured(NamedTuple):
    """The tables of the job that measures. `trials` has the trial as its index.

    `usable` has the same columns for the trials that are left out too, since a wrong answer counts for accuracy.
    """

    trials: pd.DataFrame
    areas: pd.DataFrame
    windows: pd.DataFrame
    usable: pd.DataFrame

    def values(self, outcome: Outcome) -> pd.Series:
        """By trial, for those that have one."""
        measure = outcome.measure
        if measure.of_responses:
            return self.usable[measure.column].dropna()
        if measure.of is Scope.TRIAL:
            return self.trials[measure.column].dropna()
        if measure.of is Scope.AREA:
            rows = self.areas
            if outcome.area:
                rows = rows[rows.area == outcome.area]
            return rows.groupby("trial")[measure.role_column].mean().dropna()
        return measure.compute(with_counts(self.window_rows(outcome))).dropna()

    def window_rows(self, outcome: Outcome) -> pd.DataFrame:
        rows = self.windows.set_index("trial")
        is_wanted = rows.window == outcome.window
        is_wanted &= rows.aligned_to == outcome.aligned_to
        is_wanted &= rows.area == outcome.area
        return rows[is_wanted]

    def usual(self, settings: Analysis) -> dict[Outcome, pd.Series]:
        """The usual measures, on each role and on each label that most trials have."""
        roles = self.areas.role[self.areas.role != ""]
        trials_with_area = self.areas.groupby("area").trial.nunique()
        common_areas = trials_with_area.index[trials_with_area > len(self.trials) / 2]
        usual = {}
        for outcome in possible_outcomes({*roles, *common_areas}, settings):
            if not outcome.measure.is_usual:
                continue
            values = self.values(outcome)
            if outcome.measure.of_responses and not values.any():
                continue  # nobody ever hesitated, say
            if len(values) and not self._repeats_all_areas(outcome):
                usual[outcome] = values
        return usual

    def _repeats_all_areas(self, outcome: Outcome) -> bool:
        """If only one area ever has a value, its outcome is the same as the mean over all areas."""
        if not (outcome.measure.words_for_all_areas and outcome.area):
            return False
        with_value = self.areas.dropna(subset=outcome.measure.column)
        return set(with_value.area) == {outcome.area} and with_value.trial.is_unique
