"""The rows that enter a contrast, and what a model of each trial's value in one of its windows needs."""

import math

import pandas as pd

from pipeline.analysis import zeros
from pipeline.analysis.clusters import SIGNS
from pipeline.analysis.curves import empirical_logit, share, with_counts
from pipeline.analysis.design import UNITS, conditions, find_column
from pipeline.analysis.models.trials import Design, Response, Scale
from pipeline.analysis.spellings import among, level_numbers
from pipeline.settings.analysis import Analysis, Contrast

IDS = ["window", "trial", "participant", "item"]


def _on_area(rows: pd.DataFrame, area: str | None) -> pd.DataFrame:
    return rows[rows.area == str(area).lower()]


def _of_interaction(rows: pd.DataFrame, columns: pd.DataFrame, contrast: Contrast) -> pd.DataFrame:
    first, second = (
        level_numbers(find_column(columns, name), pair) for name, pair in contrast.interaction.items()
    )
    side_of_trial = first + 2 * second
    rows = _on_area(rows, contrast.area)
    return rows.assign(side=rows.trial.map(side_of_trial)).dropna(subset="side").astype({"side": int})


def _two_sides(
    rows: pd.DataFrame, columns: pd.DataFrame, contrast: Contrast, by: list[str]
) -> list[pd.DataFrame]:
    condition_of = find_column(columns, contrast.column) if contrast.column else conditions(columns, by)

    def in_condition(rows: pd.DataFrame, condition: str) -> pd.DataFrame:
        return rows[rows.trial.isin(columns.index[among(condition_of, [condition])])]

    if contrast.conditions:
        return [in_condition(_on_area(rows, contrast.area), condition) for condition in contrast.conditions]
    if contrast.condition:
        rows = in_condition(rows, contrast.condition)
    if contrast.chance is not None:
        gaze = _on_area(rows, contrast.area)
        return [gaze, gaze.assign(on_area_s=contrast.chance * gaze.fixation_s)]
    first, second = (_on_area(rows, area) for area in contrast.all_areas)
    return [first[first.trial.isin(second.trial)], second[second.trial.isin(first.trial)]]


def sides(rows: pd.DataFrame, columns: pd.DataFrame, contrast: Contrast, settings: Analysis) -> pd.DataFrame:
    """The rows of a table of bins or windows that enter the contrast, each with its `side`, 0 or 1.

    An interaction has four: 0 and 1 are its first factor's levels at the second one's first level. Two areas are
    compared in the trials that have both. Against chance, the second side is each trial with that share.
    """
    rows = rows[rows.aligned_to == settings.zero_of(contrast)]
    if contrast.per_label:
        rows = rows.assign(on_area_s=rows.on_label_s)
    if contrast.interaction:
        return _of_interaction(rows, columns, contrast)
    first, second = _two_sides(rows, columns, contrast, settings.by)
    both = pd.concat([first.assign(side=0), second.assign(side=1)])
    return both.sort_index(kind="stable").reset_index(drop=True)


def trial_values(rows: pd.DataFrame, contrast: Contrast) -> pd.DataFrame:
    """For a model of one's own: from the `sides` of a table of windows, one `value` for each trial and window.

    Between conditions it is the empirical logit, and `x` is +0.5 for a side that is added and -0.5 for one that is
    subtracted. If each trial has both sides, it is the difference of their shares.
    """
    if not contrast.has_both_sides_in_a_trial:
        logits = empirical_logit(with_counts(rows))
        return rows[IDS].assign(measure="elog", x=SIGNS[rows.side] / 2, value=logits).dropna(subset="value")
    first, second = (share(rows[rows.side == side].set_index(IDS)) for side in (0, 1))
    differences = (first - second).dropna().rename("value").reset_index()
    return differences[IDS].assign(measure="difference", x=math.nan, value=differences.value)


def windows_of(title: str, contrast: Contrast, settings: Analysis) -> dict[str, tuple[float, float]]:
    """Those in which its size is estimated. With a window of its own, a contrast says nothing outside that."""
    if not contrast.window:
        return zeros.named_windows(settings, settings.zero_of(contrast))
    start, end = contrast.window
    inside = {}
    for name, (first, last) in settings.fixed_windows.items():
        if start <= first and last <= end:
            inside[name] = (first, last)
    if contrast.window not in inside.values():
        inside[zeros.contrast_window(title)] = contrast.window
    return inside


def to_model(rows: pd.DataFrame, contrast: Contrast, by: list[str], scale: Scale) -> tuple[Response, Design]:
    """From the `sides` of one window to a design whose effect is the first side minus the second."""
    if contrast.has_both_sides_in_a_trial:
        differences = trial_values(rows, contrast).set_index("trial")
        return Response(differences.value), Design(differences, [], [])
    rows = rows.set_index("trial")
    pairs = contrast.interaction or {contrast.column or " / ".join(by): contrast.conditions or []}
    trials = rows[list(UNITS)].copy()
    places_in_pair = [rows.side % 2, rows.side // 2]
    for (name, (first, second)), place in zip(pairs.items(), places_in_pair, strict=False):
        # An effect is the later level minus the earlier one.
        trials[name] = pd.Categorical(place.map({0: first, 1: second}), [second, first])
    return Response(share(rows).round(12), scale, rows.logit_offset), Design(trials, list(pairs), [])
