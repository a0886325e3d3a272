"""A sheet of word times, which may hold many trials: each gets its own rows, and no others."""

from itertools import pairwise
from pathlib import Path
from typing import Any

from pipeline.common.errors import GazecapError, TrialError
from pipeline.reading.sheets import Row, loosely, read_sheet
from pipeline.study.owners import WHOSE
from pipeline.study.sheet import image_id

TIMES = {
    "start": ["start_s", "onset", "onset_s", "begin", "xmin", "tmin", "start_ms", "onset_ms"],
    "end": ["end_s", "offset", "offset_s", "xmax", "tmax", "end_ms", "offset_ms"],
}
IDS = WHOSE | {"item": ["item_id"]}
FURTHER = ("type", "speaker")
WORD_TYPES = ("word", "words")
Ids = tuple[tuple[str, str], ...]


def is_word(row: Row) -> bool:
    """The Montreal Forced Aligner lists the phones too."""
    return row["type"].lower() in ("", *WORD_TYPES)


class WordSheet:
    """`groups` has those of its `rows` that are words, by their ids."""

    def __init__(self, path: Path) -> None:
        self._path, self.groups = path, dict[Ids, list[Row]]()
        self.rows = read_sheet(path, {"word": ["label", "text"]} | TIMES, IDS | dict.fromkeys(FURTHER, ()))
        rows = list(filter(is_word, self.rows))
        self._columns = [name for name in IDS if any(row[name] for row in rows)]
        self._refuse_gaps(rows)
        above, ids = None, dict[str, str]()
        for row in rows:
            # A spreadsheet's merged cell stands only in its first row.
            is_new = any(row[name] not in ("", ids.get(name)) for name in self._columns)
            for name in (name for name in self._columns if not row[name]):
                if not above or (not is_new and row.seconds("start") < above.seconds("start")):
                    raise GazecapError(
                        f"{row.place}: its {name} is empty, and it does not go on from the row above"
                    )
            above, ids = row, {name: row[name] or ids[name] for name in self._columns}
            self.groups.setdefault(tuple(ids.items()), []).append(row)
        self._with: dict[tuple[str, str], set[Ids]] = {}
        for group in self.groups:
            for name, value in group:
                for form in (value, image_id(value)) if name == "image" else (value,):
                    self._with.setdefault((name, loosely(form)), set()).add(group)

    def _refuse_gaps(self, rows: list[Row]) -> None:
        """Where most rows repeat their ids, an empty one at the start of a trial is no merged cell."""
        ids = [[row[name] for name in self._columns] for row in rows]
        repeats = sum(all(cells) and cells == above for above, cells in pairwise(ids))
        if repeats <= sum(not all(cells) for cells in ids):
            return
        for above, row, below in zip(rows, rows[1:], rows[2:], strict=False):
            filled = [name for name in self._columns if row[name]]
            starts_a_trial = any(row[name] != above[name] for name in filled)
            goes_on_below = all(row[name] == below[name] for name in filled)
            for name in self._columns if starts_a_trial and goes_on_below else ():
                if not row[name] and above[name] and below[name] not in ("", above[name]):
                    raise GazecapError(
                        f"{row.place}: its {name} is empty, and may be {above[name]} or {below[name]}; fill it in"
                    )

    def _having(self, column: str, *values: str) -> list[set[Ids]]:
        return [self._with.get((column, loosely(value)), set()) for value in values if value]

    def rows_of(self, trial: Any) -> list[Row]:
        return self.groups[self.ids_of(trial)]

    def ids_of(self, trial: Any) -> Ids:
        """Which group is this trial's. `trial` is a row of the recordings table."""
        names = self._having("trial", trial.trial, trial.gaze_trial, trial.trial_number)
        choices = {
            "participant": self._having("participant", trial.participant),
            "image": self._having("image", trial.image),
            "item": self._having("item", trial.item or trial.image),
            "trial": names,
        }
        # Beside an image, or in a file of the trial's own, a trial or item may be a numbering that nothing else has.
        is_own_file = len(self.groups) == 1 and not trial.shares_words
        loose = {"trial", "item"} if is_own_file or "image" in self._columns else set()
        if "trial" in self._columns and any(names):
            loose.add("item")
        elif any(choices["item"]):
            loose.add("trial")
        needed = sorted(
            (choices[c] for c in self._columns if c not in loose), key=lambda own: sum(map(len, own))
        )
        found = set[Ids]().union(*needed[0]) if needed else set(self.groups)
        for alternatives in needed[1:]:
            found = _among(found, alternatives)
        unclaimed = {group for group in found if not _is_another_id(dict(group).get("trial", ""), trial)}
        found = _among(found, names) or unclaimed
        found = _among(found, choices["item"]) or found
        for column in ("participant", "image"):
            # The exact spelling comes first, since P1 and p1 may be two people.
            found = {group for group in found if (column, getattr(trial, column)) in group} or found
        if len(found) != 1:
            by = f"by its columns {', '.join(self._columns)}" if self._columns else "at all"
            reason, count = ("bad_words", f"{len(found)} sets of") if found else ("missing_words", "no")
            raise TrialError(reason, f"{self._path}: has {count} words for {trial.trial} {by}")
        return found.pop()


def _among(found: set[Ids], alternatives: list[set[Ids]]) -> set[Ids]:
    return set[Ids]().union(*(found & groups for groups in alternatives))


def _is_another_id(name: str, trial: Any) -> bool:
    name = name.casefold()
    return name.endswith(f"_{trial.image}".casefold()) or name.startswith(f"{trial.participant}_".casefold())
