"""What the analysis's settings name that the study lacks. `gazecap check` and a run both ask here."""

import difflib
from collections.abc import Collection, Iterator
from itertools import chain
from typing import NamedTuple

import pandas as pd

from pipeline.analysis import zeros
from pipeline.analysis.design import conditions, find_column, numbers
from pipeline.analysis.measures.declaring import PROPORTION, SHARE
from pipeline.analysis.measures.outcomes import Outcome, find_outcome, outcomes_by_name
from pipeline.analysis.measures.table import all_measures
from pipeline.analysis.measures.users import load_function
from pipeline.analysis.modelled import column_values
from pipeline.analysis.models.parsing import parse_formula
from pipeline.analysis.selection import select_by_columns
from pipeline.analysis.spellings import among
from pipeline.common.errors import GazecapError
from pipeline.reading.names import find_name, fitting
from pipeline.reading.sheets import match_id
from pipeline.settings.analysis import EVERY_MEMBER, Analysis, Contrast, Growth

MAX_LISTED = 12


class NamedColumn(NamedTuple):
    setting: str
    name: str | None  # None stands for the condition
    values: list[str]  # that the setting needs in it


def _unknown(setting: str, kind: str, name: str, known: Collection[str]) -> str:
    if close := difflib.get_close_matches(name, known, 1):
        hint = f"did you mean {close[0]}?"
    else:
        hint = "there are " + (", ".join(sorted(known)[:MAX_LISTED]) or "none")
    return f"analysis.{setting}: no {kind} is called {name}; {hint}"


def named_columns(settings: Analysis) -> Iterator[NamedColumn]:
    """Each column that a setting needs."""
    for name in settings.by:
        if name != "condition":  # the default, which a study need not have
            yield NamedColumn("by", name, [])
    for name in settings.covariates:
        yield NamedColumn("covariates", name, [])
    for setting in ("keep_if", "drop_if", "levels"):
        for name, values in getattr(settings, setting).items():
            yield NamedColumn(setting, name, values)
    for name in zeros.named_by("column", settings):
        yield NamedColumn(zeros.setting_of(f"column:{name}", settings), name, [])
    for title, own_measure in settings.own_measures.items():
        for name in own_measure.columns:
            yield NamedColumn(f"own_measures.{title}.columns", name, [])
    for title, plan in settings.comparisons.items():
        yield NamedColumn(f"comparisons.{title}", plan.factor, list(plan.stated_weights))
    for title, contrast in settings.contrasts.items():
        values = [contrast.condition] if contrast.condition else contrast.conditions or []
        yield NamedColumn(f"contrasts.{title}", contrast.column, values)
        for name, pair in contrast.interaction.items():
            yield NamedColumn(f"contrasts.{title}", name, pair)


def _in_columns(columns: pd.DataFrame, settings: Analysis) -> Iterator[str]:
    for setting, name, values in named_columns(settings):
        column = conditions(columns, settings.by) if name is None else find_column(columns, name)
        if column is None:
            yield _unknown(setting, "column or trial variable", name or "", list(columns))
            continue
        for value in values:
            if not among(column, [value]).any():
                yield _unknown(setting, f"value of {name or ' / '.join(settings.by)}", value, set(column))
        if setting.startswith("contrasts"):
            is_on_both_sides = among(column, values[:1]) & among(column, values[1:])
            if is_on_both_sides.any():
                yield f"analysis.{setting}: {values[0]} and {values[1]} are one value, so its two sides are the same"
    participants = set(columns.participant)
    for name in settings.drop_participants:
        if not match_id(name, participants):
            yield _unknown("drop_participants", "participant", name, participants)


def _in_areas(areas: set[str], labels: set[str], settings: Analysis) -> Iterator[str]:
    for name in zeros.named_by("name", settings):
        if name.lower() not in areas | labels:
            yield _unknown(zeros.setting_of(f"name:{name}", settings), "role or label", name, areas | labels)
    names_by_setting = {}
    for title, contrast in settings.contrasts.items():
        names_by_setting[f"contrasts.{title}"] = contrast.all_areas
    for title, growth in settings.growth.items():
        names_by_setting[f"growth.{title}"] = [growth.area]
    for setting, names in names_by_setting.items():
        for name in names:
            if name.lower() not in areas:
                yield _unknown(setting, "role, nor label without a role,", name, areas)


def _in_own_measures(columns: pd.DataFrame, areas: set[str], settings: Analysis) -> Iterator[str]:
    for name, setting in settings.own_measures.items():
        for its_name in [name, *(f"{name}_{area}" for area in sorted(areas) if setting.of == "area")]:
            if fitting(its_name, list(columns)):
                yield f"analysis.own_measures: the name {its_name} is taken by a column or trial variable; choose another"
        try:
            load_function(name, setting)
        except GazecapError as error:
            yield str(error)


def _in_limits(columns: pd.DataFrame, areas: set[str], settings: Analysis) -> Iterator[str]:
    for name, limit in settings.limits.items():
        meant = find_outcome(name, areas, settings, "limits", columns.columns)
        if meant is None:
            yield _unknown(
                "limits", "measure or column", name, [*outcomes_by_name(areas, settings), *columns]
            )
        elif not isinstance(meant, Outcome):
            numbers(columns, meant, "limits")
        elif name in columns:  # it stands in if no trial has the measure, and may be in any unit
            numbers(columns, name, "limits")
        elif max(limit.min or 0, limit.max or 0) > meant.measure.unit.largest_limit:
            yield f"analysis.limits.{name}: give times in seconds, and shares between 0 and 1"


def _kept(columns: pd.DataFrame, settings: Analysis) -> pd.DataFrame:
    """The trials that the rules on columns keep. None, if such a rule has a mistake, which is named elsewhere."""
    if any(find_column(columns, name) is None for name in [*settings.keep_if, *settings.drop_if]):
        return columns[:0]
    return columns[select_by_columns(columns, settings).is_kept]


def _in_outcome(
    name: str, setting: str, columns: pd.DataFrame, areas: set[str], settings: Analysis
) -> Iterator[str]:
    meant = find_outcome(name, areas, settings, setting, columns.columns)
    if meant is None:
        yield _unknown(setting, "measure or column", name, [*outcomes_by_name(areas, settings), *columns])
    elif isinstance(meant, str):
        if any(fitting(other, [meant]) for other in settings.by + settings.covariates):
            yield f"analysis.{setting}: {name} is a factor or a covariate, and so cannot be an outcome too"
        else:
            column_values(_kept(columns, settings), meant, settings)


def _is_a_share(name: str, columns: pd.DataFrame, areas: set[str], settings: Analysis) -> bool:
    meant = find_outcome(name, areas, settings, "chance", columns.columns)
    if isinstance(meant, Outcome):
        return meant.measure.unit in (SHARE, PROPORTION)
    if meant is None:
        return False
    values, _ = column_values(_kept(columns, settings), meant, settings)
    return bool(len(values) and values.between(0, 1).all())


def _in_comparisons(settings: Analysis) -> Iterator[str]:
    for title, plan in settings.comparisons.items():
        for name in [plan.factor, *plan.at_each]:
            if not find_name(name, settings.by, f"analysis.comparisons.{title}"):
                yield _unknown(f"comparisons.{title}", "factor of analysis.by", name, settings.by)


def _in_scales_and_families(columns: pd.DataFrame, areas: set[str], settings: Analysis) -> Iterator[str]:
    outcomes = [*outcomes_by_name(areas, settings), *columns]
    with_scale = [
        *outcomes,
        *(measure.name for measure in all_measures(settings.own_measures)),
        *settings.growth,
    ]
    for name in settings.scales:
        if not fitting(name, with_scale):
            yield _unknown("scales", "measure, column or growth curve", name, with_scale)
    kinds = [outcomes, list(settings.growth), list(settings.contrasts)]
    for title, members in settings.families.items():
        unknown = [name for name in members if not any(fitting(name, known) for known in kinds)]
        if [name.casefold() for name in members] == [EVERY_MEMBER]:
            continue
        if unknown:
            yield _unknown(
                f"families.{title}", "measure, growth curve or contrast", unknown[0], list(chain(*kinds))
            )
        elif not any(all(fitting(name, known) for name in members) for known in kinds):
            yield f"analysis.families.{title}: a family has only measures, only growth curves or only contrasts"


def _in_models(columns: pd.DataFrame, areas: set[str], settings: Analysis) -> Iterator[str]:
    for name in settings.measures:
        yield from _in_outcome(name, "measures", columns, areas, settings)
    for name in settings.chance:
        yield from _in_outcome(name, "chance", columns, areas, settings)
        if not 0 < settings.chance[name] < 1 and _is_a_share(name, columns, areas, settings):
            yield f"analysis.chance.{name}: give the chance level as a share between 0 and 1, such as 0.5"
    for name in settings.covariates:
        if find_column(columns, name) is not None:
            numbers(columns, name, "covariates")
    if settings.formula:
        factors = [name for name in settings.by if find_column(columns, name) is not None]
        parse_formula(settings.formula, factors + settings.covariates, list(columns))


def _with_refusal(lines: Iterator[str]) -> Iterator[str]:
    """What ends one check is a mistake too, and the other checks go on."""
    try:
        yield from lines
    except GazecapError as error:
        yield str(error)


def _in_named_windows(settings: Analysis, longest_s: float) -> Iterator[str]:
    """Windows that no trial can fill, if the longest lasts so long."""
    for name, (first, last) in settings.fixed_windows.items():
        misses_every_trial = first > longest_s or last < -longest_s
        is_far_too_long = max(-first, last) > 10 * longest_s
        if misses_every_trial or is_far_too_long:
            yield (
                f"analysis.windows.{name} runs from {first:g} to {last:g} s, but the longest trial lasts "
                f"{longest_s:.1f} s. Give it in seconds, and not in milliseconds"
            )


def _in_window_of(setting: str, part: Contrast | Growth, settings: Analysis) -> Iterator[str]:
    edges = zeros.bin_edges(settings, settings.zero_of(part))
    start, end = edges[[0, -1]]
    first, last = part.window or (start, end)
    middles = zeros.bin_middles(edges)
    bins = ((first <= middles) & (middles <= last)).sum()
    if max(start - first, last - end) > settings.bin_s - zeros.ROUNDING:  # the curve has whole bins only
        yield (
            f"analysis.{setting}: its window runs from {first:g} to {last:g} s, but the curve from "
            f"{start:g} to {end:g} s. Give the window in seconds, or raise analysis.before_s or analysis.after_s"
        )
    elif isinstance(part, Growth) and bins <= part.order:
        yield f"analysis.{setting}: its window needs more bins than its order, which is {part.order}"


def mistakes(
    columns: pd.DataFrame, areas: pd.DataFrame, tracks: pd.DataFrame, settings: Analysis
) -> list[str]:
    """The `areas` have a label and a role, and the `tracks` a start and an end."""
    try:
        all_measures(settings.own_measures)
    except GazecapError as error:  # without the table of measures, no name can be checked
        return [str(error)]
    area_names = {role or label for role, label in zip(areas.role.fillna(""), areas.label, strict=True)}
    lines = [
        *_in_areas(area_names, set(areas.label), settings),
        *_with_refusal(_in_columns(columns, settings)),
        *_in_own_measures(columns, area_names, settings),
        *_with_refusal(_in_limits(columns, area_names, settings)),
        *_with_refusal(_in_models(columns, area_names, settings)),
        *_with_refusal(_in_comparisons(settings)),
        *_with_refusal(_in_scales_and_families(columns, area_names, settings)),
        *_in_named_windows(settings, (tracks.end_s - tracks.start_s).max()),
    ]
    for title, contrast in settings.contrasts.items():
        lines.extend(_in_window_of(f"contrasts.{title}", contrast, settings))
    for title, growth in settings.growth.items():
        lines.extend(_in_window_of(f"growth.{title}", growth, settings))
    return lines
