"""What gazecap knows of a measure. Tables, limits, models, figures, bundles and the manual all ask here."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum
from typing import TypeVar


class Scope(Enum):
    """What a measure gives one number for, and so what its function gets."""

    TRIAL = "trial"  # a `Trial`
    AREA = "area"  # an `Area` in a trial
    WINDOW = "window"  # a table with a row for each trial, area and window, for which it returns a column


@dataclass(frozen=True)
class Unit:
    name: str  # in a table
    axis: str  # beside a figure
    after_number: str  # in a sentence
    largest_limit: float = math.inf  # a limit above this must be meant in another unit


SECONDS = Unit("s", "Seconds", " s", largest_limit=100)
SHARE = Unit("share", "Share of gaze", "", largest_limit=1)
PROPORTION = Unit("proportion", "Proportion of trials", "", largest_limit=1)
COUNT = Unit("count", "Count", "")
HERTZ = Unit("Hz", "Samples a second", " Hz")
LOGIT = Unit("logit", "Logit", " logits")


def unit_named(name: str) -> Unit:
    for unit in (SECONDS, SHARE, PROPORTION, COUNT, HERTZ, LOGIT):
        if unit.name == name:
            return unit
    return Unit(name, axis=name, after_number=f" {name}")


@dataclass(frozen=True, kw_only=True)
class Measure:
    name: str  # in settings and results. An area's or a window's name is added to it
    column: str  # in the tables of single trials
    of: Scope
    unit: Unit
    words: str  # in a sentence, where {area} stands for the area's name
    description: str
    compute: Callable
    # It gets a model even if the settings name no measure.
    is_usual: bool = False
    # An area's measure is computed for each label. For a role it is computed on the gaze on all its labels together,
    # unless it hangs on a label's name. Then the role gets the mean of its labels.
    hangs_on_name: bool = False
    # Lost gaze changes it, so its effects get a note if the conditions lose different shares.
    changes_with_loss: bool = False
    # It says what kind of response a trial has. So it is taken in all scored trials, and not only in the correct ones.
    of_responses: bool = False
    # If an area's measure has these words, it is offered as the mean over all the trial's areas too.
    words_for_all_areas: str = ""
    # The reports that have a column for an area's measure.
    tables: tuple[str, ...] = ("area_measures", "area_means")

    @property
    def role_column(self) -> str:
        """Where the table of an area's measures has the value for the whole role.

        That table has a row for each label, and the role's value is the mean of this column over its rows. Unless the
        measure hangs on a name, each of those rows repeats the value that was computed for all the labels together.
        """
        if self.hangs_on_name:
            return self.column
        return f"area_{self.column}"


BUILT_IN: list[Measure] = []
Function = TypeVar("Function", bound=Callable)


def measure(
    of: Scope,
    unit: Unit,
    words: str,
    description: str,
    column: str = "",
    is_usual: bool = False,
    hangs_on_name: bool = False,
    changes_with_loss: bool = False,
    of_responses: bool = False,
    words_for_all_areas: str = "",
    tables: tuple[str, ...] = Measure.tables,
) -> Callable[[Function], Function]:
    """Declares the function below it as a measure of the same name. `Measure` explains the arguments."""

    def declare(function: Function) -> Function:
        declared = Measure(
            name=function.__name__,
            column=column or function.__name__,
            of=of,
            unit=unit,
            words=words,
            description=description,
            compute=function,
            is_usual=is_usual,
            hangs_on_name=hangs_on_name,
            changes_with_loss=changes_with_loss,
            of_responses=of_responses,
            words_for_all_areas=words_for_all_areas,
            tables=tables,
        )
        BUILT_IN.append(declared)
        return function

    return declare
