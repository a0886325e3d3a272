"""What the analysis's settings name that the study lacks. `gazecap check` and a run both ask here."""

import difflib
from collections.abc import Collection, Iterator

import pandas as pd

from pipeline.analysis import formulas, values
from pipeline.analysis.design import among, column, conditions, numbers
from pipeline.analysis.zeros import bin_edges
from pipeline.common.errors import GazecapError
from pipeline.reading.sheets import match_id
from pipeline.settings.analysis import Analysis

LONGEST_S = 100  # a larger limit on a measure is meant in milliseconds


def _unknown(setting: str, kind: str, name: str, known: Collection[str]) -> str:
    close = difflib.get_close_matches(name, known, 1)
    there = f"did you mean {close[0]}?" if close else f"there are {', '.join(sorted(known)[:12]) or 'none'}"
    return f"analysis.{setting}: no {kind} is called {name}; {there}"


def named_columns(settings: Analysis) -> Iterator[tuple[str, str | None, list[str]]]:
    """Each setting, a column that it needs, and the values that it needs there. None stands for the condition."""
    yield from (("by", name, []) for name in settings.by if name != "condition")
    yield from (("covariates", name, []) for name in settings.covariates)
    for setting in ("keep_if", "drop_if", "levels"):
        yield from ((setting, name, wanted) for name, wanted in getattr(settings, setting).items())
    for kind, _, name in (zero.partition(":") for zero in settings.time_zeros):
        yield from [("aligned_to", name, [])] * (kind == "column")
    for title, contrast in settings.contrasts.items():
        wanted = contrast.conditions or list(filter(None, [contrast.condition]))
        yield f"contrasts.{title}", contrast.column, wanted
        yield from ((f"contrasts.{title}", name, pair) for name, pair in contrast.interaction.items())


def _in_columns(own: pd.DataFrame, settings: Analysis) -> Iterator[str]:
    for setting, name, wanted in named_columns(settings):
        found = conditions(own, settings.by) if name is None else column(own, name)
        if found is None:
            yield _unknown(setting, "column or trial variable", name or "", list(own))
            continue
        for value in (value for value in wanted if not among(found, [value]).any()):
            yield _unknown(setting, f"value of {name or ' / '.join(settings.by)}", value, set(found))
        if setting.startswith("contrasts") and (among(found, wanted[:1]) & among(found, wanted[1:])).any():
            yield f"analysis.{setting}: {wanted[0]} and {wanted[1]} are one value, so its two sides are the same"
    for name in settings.drop_participants:
        if not match_id(name, set(own.participant)):
            yield _unknown("drop_participants", "participant", name, set(own.participant))


def _in_areas(areas: set[str], labels: set[str], settings: Analysis) -> Iterator[str]:
    for kind, _, name in (zero.partition(":") for zero in settings.time_zeros):
        if kind == "name" and name and name.lower() not in areas | labels:
            yield _unknown("aligned_to", "role or label", name, areas | labels)
    named = [
        (f"contrasts.{title}", own.areas or [str(own.area)]) for title, own in settings.contrasts.items()
    ]
    for setting, names in named + [(f"growth.{title}", [own.area]) for title, own in settings.growth.items()]:
        for name in (name for name in names if name.lower() not in areas):
            yield _unknown(setting, "role, nor label without a role,", name, areas)


def _in_limits(own: pd.DataFrame, areas: set[str], settings: Analysis) -> Iterator[str]:
    known = [*(each.name for each in values.possible(areas, settings)), *values.TIMES]
    for name, limit in settings.limits.items():
        meant = values.find_limited(name, areas, own.columns, settings)
        if meant is None:
            yield _unknown("limits", "measure or column", name, [*known, *own])
        elif meant in own:
            numbers(own, meant, "limits")
        elif not meant.endswith("_hz"):
            largest = 1 if "share" in meant or "loss" in meant else LONGEST_S
            if max(limit.min or 0, limit.max or 0) > largest:
                yield f"analysis.limits.{name}: give times in seconds, and shares between 0 and 1"


def _in_models(own: pd.DataFrame, areas: set[str], settings: Analysis) -> Iterator[str]:
    for name in settings.measures:
        if not values.find_measure(name, areas, settings, "measures"):
            known = [each.name for each in values.possible(areas, settings)]
            yield _unknown("measures", "measure", name, known)
    for name in settings.covariates:
        if column(own, name) is not None:
            numbers(own, name, "covariates")
    if settings.formula:
        factors = [name for name in settings.by if column(own, name) is not None]
        formulas.parse(settings.formula, factors + settings.covariates, list(own))


def _with_refusal(lines: Iterator[str]) -> Iterator[str]:
    """What ends one check is a mistake too, and the other checks go on."""
    try:
        yield from lines
    except GazecapError as error:
        yield str(error)


def _in_windows(settings: Analysis, longest_s: float) -> Iterator[str]:
    """Windows that no trial can fill, if the longest lasts so long, and those that their curve does not hold."""
    for name, (first, last) in settings.windows.items():
        if max(first, -last) > longest_s or max(-first, last) > 10 * longest_s:
            yield (
                f"analysis.windows.{name} runs from {first:g} to {last:g} s, but the longest trial lasts "
                f"{longest_s:.1f} s. Give it in seconds, and not in milliseconds"
            )
    for setting in ("contrasts", "growth"):
        for name, part in getattr(settings, setting).items():
            edges = bin_edges(settings, settings.zero_of(part))
            (start, end), middles = edges[[0, -1]], ((edges[1:] + edges[:-1]) / 2).round(6)
            first, last = part.window or (start, end)
            if max(start - first, last - end) > settings.bin_s - 1e-9:  # the curve has whole bins only
                yield (
                    f"analysis.{setting}.{name}: its window runs from {first:g} to {last:g} s, but the curve from "
                    f"{start:g} to {end:g} s. Give the window in seconds, or raise analysis.before_s or analysis.after_s"
                )
            elif setting == "growth" and ((first <= middles) & (middles <= last)).sum() <= part.order:
                yield f"analysis.growth.{name}: its window needs more bins than its order, which is {part.order}"


def mistakes(own: pd.DataFrame, areas: pd.DataFrame, tracks: pd.DataFrame, settings: Analysis) -> list[str]:
    """`own` is `design.cells`. The `areas` have a label and a role, and the `tracks` a start and an end."""
    curves = {role or label for role, label in zip(areas.role.fillna(""), areas.label, strict=True)}
    return [
        *_in_areas(curves, set(areas.label), settings),
        *_with_refusal(_in_columns(own, settings)),
        *_with_refusal(_in_limits(own, curves, settings)),
        *_with_refusal(_in_models(own, curves, settings)),
        *_in_windows(settings, (tracks.end_s - tracks.start_s).max()),
    ]
