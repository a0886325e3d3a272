"""A study's design: each trial's item and condition, and whether the settings name things that exist."""

import difflib
import json
from collections.abc import Collection, Iterator, Mapping

import pandas as pd

from pipeline.reading.delimited import column_key
from pipeline.reading.sheets import loosely, match_id
from pipeline.settings.analysis import Analysis

ALL, EMPTY = "all", "(empty)"
IDS = ["trial", "participant", "item", "image", "condition"]
SAME = {"true": "1", "false": "0", EMPTY: ""}
ANSWERS = SAME | {"yes": "1", "on": "1", "no": "0", "off": "0"}
NO_VALUE = ("", ".", "-", "na", "n/a", "nan", "none", "null", "undefined", "undefinednull")


def variables(trial_info: pd.DataFrame) -> pd.DataFrame:
    """The sample sheet's further columns and the tracker's variables, as text, by trial."""
    return pd.DataFrame(map(json.loads, trial_info.variables), index=trial_info.trial, dtype=object).fillna(
        ""
    )


def column(own: pd.DataFrame, name: str) -> pd.Series | None:
    return next((own[found] for found in own if column_key(found) == column_key(name)), None)


def _keys(values: pd.Series, wanted: Collection[str] = ()) -> dict[str, str]:
    """For each spelling in a column, and each that a setting has `wanted` of it, the value that it stands for.

    Yes and no are 1 and 0 only where the column has nothing else, since no prime is not a prime of 0 ms.
    """

    def key(text: str, same: Mapping[str, str]) -> str:
        parts = (loosely(part.strip()) for part in text.split(" / "))
        return " / ".join(same.get(part, part) for part in parts)

    own = list(values.unique())
    same = ANSWERS if {key(text, ANSWERS) for text in own} <= {"0", "1", *NO_VALUE} else SAME
    keys = {text: key(text, same) for text in own}
    if values.name in ("participant", "image"):  # the sample sheet has told those apart already
        return {text: text for text in own} | {text: match_id(text, own) or text for text in wanted}
    for text in set(wanted) - keys.keys():
        alike = {keys[other] for other in own if key(other, ANSWERS) == key(text, ANSWERS)}
        keys[text] = alike.pop() if len(alike) == 1 else key(text, same)
    return keys


def among(values: pd.Series, wanted: Collection[str]) -> pd.Series:
    keys = _keys(values, wanted)
    return values.map(keys).isin([keys[text] for text in wanted])


def unified(values: pd.Series) -> pd.Series:
    """Each value in its most frequent spelling."""
    keys, counts = _keys(values), values.value_counts()
    spelling = {keys[text]: text for text in sorted(keys, key=lambda text: (counts[text], text))}
    return values.map(lambda text: spelling[keys[text]])


def cells(trials: pd.DataFrame, trial_info: pd.DataFrame) -> pd.DataFrame:
    """Every column that a setting may name, by trial. `item` is the image unless the user gives one."""
    own, ids = (
        variables(trial_info).reindex(trials.trial),
        trials.set_index("trial")[["participant", "image"]],
    )
    given = column(own, "item")
    item = ids.image if given is None else unified(given.fillna("")).where(given != "", ids.image)
    own = own.drop(columns=[name for name in own if column_key(name) in ("item", "participant", "image")])
    return own.assign(participant=ids.participant, image=ids.image, item=item)


def conditions(own: pd.DataFrame, by: list[str]) -> pd.Series:
    """Each trial's values of those columns in `by` that the study has."""
    found = [unified(values) for name in by if (values := column(own, name)) is not None]
    joined = [" / ".join(value or EMPTY for value in row) for row in zip(*found, strict=True)]
    return pd.Series(joined or ALL, own.index, name="condition", dtype=object)


def _unknown(setting: str, kind: str, name: str, known: Collection[str]) -> str:
    close = difflib.get_close_matches(name, known, 1)
    there = f"did you mean {close[0]}?" if close else f"there are {', '.join(sorted(known)[:12]) or 'none'}"
    return f"analysis.{setting}: no {kind} is called {name}; {there}"


def mistakes(
    own: pd.DataFrame, areas: Collection[str], labels: Collection[str], settings: Analysis
) -> Iterator[str]:
    """What the settings name that the study lacks. `own` is `cells`, and `areas` are the curves' names."""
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
