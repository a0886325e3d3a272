"""A study's design: each trial's item and condition."""

import json
import math
import re
from collections.abc import Collection, Mapping, Sequence

import pandas as pd

from pipeline.common.errors import GazecapError
from pipeline.reading.accounts import Claims
from pipeline.reading.names import find_name
from pipeline.reading.sheets import loosely, match_id
from pipeline.reading.userfiles import parse_number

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
    meant = find_name(name, own.columns, "analysis")
    return None if meant is None else own[meant]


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


def level_numbers(values: pd.Series, wanted: Sequence[str]) -> pd.Series:
    """Each value's place among the `wanted` ones, or NaN."""
    keys = _keys(values, wanted)
    return values.map(keys).map({keys[text]: number for number, text in enumerate(wanted)})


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
    replaced = [name for name in own if name.casefold() in ("item", "participant", "image")]
    own = own.drop(columns=replaced if given is None else [*replaced, given.name])
    return own.assign(participant=ids.participant, image=ids.image, item=item)


def factors(own: pd.DataFrame, by: list[str], levels: Mapping[str, list[str]] | None = None) -> pd.DataFrame:
    """Those columns in `by` that the study has, as categories: first the `levels` that are given, then the others."""

    def alphabetical(text: str) -> tuple[float, str]:
        return float(text.replace(",", ".")) if re.fullmatch(
            r"-?\d+([.,]\d+)?", text
        ) else math.inf, text.casefold()

    found = {}
    orders = Claims[list[str]]()
    for name, order in (levels or {}).items():
        meant = find_name(name, own.columns, "analysis.levels") or name
        orders.add(meant, order, f"analysis.levels.{name}", f"the order of {meant}")
    for name in by:
        if (values := column(own, name)) is not None:
            wanted = orders.values.get(values.name, [])
            values = unified(values).replace("", EMPTY)
            places = level_numbers(values, wanted).fillna(math.inf).groupby(values).first()
            order = sorted(sorted(places.index, key=alphabetical), key=places.get)
            found[name] = pd.Categorical(values, order)
    return pd.DataFrame(found, own.index)


def conditions(own: pd.DataFrame, by: list[str]) -> pd.Series:
    """Each trial's values of those columns in `by` that the study has."""
    joined = [" / ".join(row) or ALL for row in factors(own, by).to_numpy()]
    return pd.Series(joined, own.index, name="condition", dtype=object)


def numbers(own: pd.DataFrame, name: str, setting: str) -> pd.Series:
    """A column that this setting needs as numbers. A cell without a value is NaN."""
    values = column(own, name)
    assert values is not None
    texts = values[~values.str.casefold().isin(NO_VALUE)]
    commas = texts[texts.str.contains(",")]
    if (
        0 < len(commas) < len(texts)
        and commas.str.fullmatch(r"[1-9]\d{0,2},\d{3}").all()
        and setting != "aligned_to"
    ):
        raise GazecapError(
            f"analysis.{setting}: in {name}, the comma of {commas.iloc[0]} may mark decimals or thousands; "
            "write the numbers with a decimal point, and with no other mark"
        )
    found = [parse_number(text, f"analysis.{setting}: {name} of {trial}") for trial, text in texts.items()]
    return pd.Series(found, texts.index, float).reindex(own.index)
