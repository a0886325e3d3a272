"""Which trials a row of areas or of roles is for."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple, Self

from pipeline.common.errors import GazecapError
from pipeline.reading.accounts import refuse_near_match
from pipeline.reading.names import find_name
from pipeline.reading.sheets import Row, loosely
from pipeline.study.sheet import image_id

WHOSE = {
    "image": ["image_file", "stimulus", "scene", "display"],
    "trial": ["gaze_trial", "trial_id", "trial_number", "trial_index"],
    "participant": ["subject", "participant_id"],
}
# A column called trial may hold any of these.
TRIAL_NAMES = ("trial", "gaze_trial", "trial_number")
Cells = Mapping[str, str]  # by the study's name for the column


class Owner(NamedTuple):
    """A trial, with all that a row may call it by."""

    trial: str
    participant: str
    image: str
    gaze_trial: str
    trial_number: str
    variables: Mapping[str, str]

    @classmethod
    def of(cls, entry: Any) -> Self:
        """From a row of the sample sheet."""
        return cls(*(getattr(entry, name) for name in cls._fields))


def trial_column(row: Row) -> str:
    """What the row's file calls the column that is read as the trial."""
    return next((name for name, meaning in row.sheet.meanings.items() if meaning == "trial"), "")


def in_words(cells: Cells) -> str:
    return ", ".join(f"{name} {value}" for name, value in cells.items())


def _readings(column: str) -> tuple[str, ...]:
    return TRIAL_NAMES if column == "trial" else (column,)


class Owners:
    """The study's trials, by any of their cells."""

    def __init__(self, trials: Iterable[Owner]) -> None:
        self.trials = list(trials)
        self.variables = list(dict.fromkeys(name for each in self.trials for name in each.variables))
        # For each column and value, the trials' numbers under each spelling of that value.
        self._numbers: dict[str, dict[str, dict[str, set[int]]]] = {}
        for number, owner in enumerate(self.trials):
            ids = {name: getattr(owner, name) for name in ("participant", "image", *TRIAL_NAMES)}
            for column, value in {**owner.variables, **ids}.items():
                if value:
                    spellings = self._numbers.setdefault(column, {}).setdefault(loosely(value), {})
                    spellings.setdefault(value, set()).add(number)

    def variable(self, name: str, place: str) -> str | None:
        """The further column or trial variable that this name means."""
        return find_name(name, self.variables, place)

    def trial_column(self, name: str, place: str) -> str:
        """The study's column for a file's column of trials: the one of that name, or else any that names trials."""
        return find_name(name, self._numbers, place) or "trial"

    def _in_column(self, column: str, value: str) -> set[int]:
        spellings = self._numbers.get(column, {}).get(loosely(value), {})
        if column in ("participant", "image") and value in spellings:
            return spellings[value]  # P1 and p1 may be two people
        if len(spellings) == 1:
            return next(iter(spellings.values()))
        return set[int]().union(*spellings.values())

    def _with(self, column: str, value: str) -> set[int]:
        if column == "image":
            return self._in_column(column, value) or self._in_column(column, image_id(value))
        return self._in_column(column, value)

    def knows(self, column: str, value: str) -> bool:
        return any(self._with(name, value) for name in _readings(column))

    def having(self, cells: Cells, place: str) -> list[Owner]:
        """The trials that have all these cells."""
        if not cells:
            return self.trials
        fits = []
        for reading in TRIAL_NAMES if "trial" in cells else ("trial",):
            each = [self._with(reading if name == "trial" else name, value) for name, value in cells.items()]
            if numbers := min(each, key=len).intersection(*each):
                fits.append(numbers)
        if any(numbers != fits[0] for numbers in fits):
            raise GazecapError(
                f"{place}: {cells['trial']} is the gaze_trial of some trials and the trial_number of others. Call "
                "this column gaze_trial or trial_number"
            )
        return [self.trials[number] for number in sorted(fits[0])] if fits else []

    def refuse_mistyped(self, cells: Cells, place: str, lacks_row: Callable[[Owner], bool]) -> None:
        """For a row whose `cells` fit no trial. `lacks_row` says whether a trial seems to miss such a row."""
        for column, value in cells.items():
            if self.knows(column, value):
                continue

            def seems_to_lack(other: str, column: str = column) -> bool:
                return any(map(lacks_row, self.having({**cells, column: other}, place)))

            known = (
                spelling
                for name in _readings(column)
                for spellings in self._numbers.get(name, {}).values()
                for spelling in spellings
            )
            refuse_near_match(
                place, column, image_id(value) if column == "image" else value, known, seems_to_lack
            )
