"""What the analysis's settings name that the study lacks. `gazecap check` and a run both ask here."""

import difflib
from collections.abc import Collection, Iterator

import pandas as pd

from pipeline.analysis.design import among, column, conditions
from pipeline.analysis.zeros import bin_edges
from pipeline.reading.sheets import match_id
from pipeline.settings.analysis import Analysis


def _unknown(setting: str, kind: str, name: str, known: Collection[str]) -> str:
    close = difflib.get_close_matches(name, known, 1)
    there = f"did you mean {close[0]}?" if close else f"there are {', '.join(sorted(known)[:12]) or 'none'}"
    return f"analysis.{setting}: no {kind} is called {name}; {there}"


def _in_names(
    own: pd.DataFrame, areas: Collection[str], labels: Collection[str], settings: Analysis
) -> Iterator[str]:
    values: list[tuple[str, str | None, list[str]]] = [
        ("by", name, []) for name in settings.by if name != "condition"
    ]
    values += [
        (rule, name, wanted)
        for rule in ("keep_if", "drop_if")
        for name, wanted in getattr(settings, rule).items()
    ]
    for zero in settings.time_zeros:
        kind, _, name = zero.partition(":")
        if kind == "column":
            values.append(("aligned_to", name, []))
        elif kind == "name" and name and name.lower() not in {*areas, *labels}:
            yield _unknown("aligned_to", "role or label", name, {*areas, *labels})
    for title, contrast in settings.contrasts.items():
        setting = f"contrasts.{title}"
        values.append(
            (setting, contrast.column, contrast.conditions or list(filter(None, [contrast.condition])))
        )
        for name in contrast.areas or [contrast.area or ""]:
            if name.lower() not in areas:
                yield _unknown(setting, "role, nor label without a role,", name, areas)
    for setting, title_of, wanted in values:
        found = conditions(own, settings.by) if title_of is None else column(own, title_of)
        if found is None:
            yield _unknown(setting, "column or trial variable", title_of or "", list(own))
            continue
        for value in (value for value in wanted if not among(found, [value]).any()):
            yield _unknown(setting, f"value of {title_of or ' / '.join(settings.by)}", value, set(found))
        if (
            setting.startswith("contrasts")
            and wanted[1:]
            and (among(found, wanted[:1]) & among(found, wanted[1:])).any()
        ):
            yield f"analysis.{setting}: {wanted[0]} and {wanted[1]} are one value, so its two sides are the same"
    for name in settings.drop_participants:
        if not match_id(name, set(own.participant)):
            yield _unknown("drop_participants", "participant", name, set(own.participant))


def _in_windows(settings: Analysis, longest_s: float) -> Iterator[str]:
    """Windows that no trial can fill, if the longest lasts so long, and contrasts' that their curve does not hold."""
    for name, (first, last) in settings.windows.items():
        if max(first, -last) > longest_s or max(-first, last) > 10 * longest_s:
            yield (
                f"analysis.windows.{name} runs from {first:g} to {last:g} s, but the longest trial lasts "
                f"{longest_s:.1f} s. Give it in seconds, and not in milliseconds"
            )
    for name, contrast in settings.contrasts.items():
        start, end = bin_edges(settings, settings.zero_of(contrast))[[0, -1]]
        first, last = contrast.window or (start, end)
        if max(start - first, last - end) > settings.bin_s - 1e-9:  # the curve has whole bins only
            yield (
                f"analysis.contrasts.{name}: its window runs from {first:g} to {last:g} s, but the curve from "
                f"{start:g} to {end:g} s. Give the window in seconds, or raise analysis.before_s or analysis.after_s"
            )


def mistakes(own: pd.DataFrame, areas: pd.DataFrame, tracks: pd.DataFrame, settings: Analysis) -> list[str]:
    """`own` is `design.cells`. The `areas` have a label and a role, and the `tracks` a start and an end."""
    curves = {role or label for role, label in zip(areas.role.fillna(""), areas.label, strict=True)}
    longest_s = (tracks.end_s - tracks.start_s).max()
    return [*_in_names(own, curves, set(areas.label), settings), *_in_windows(settings, longest_s)]
