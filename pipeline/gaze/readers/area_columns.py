"""Which columns of a table say, by true and false, whether the gaze is on an area. The whole file decides."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import combinations
from pathlib import Path
from typing import NamedTuple

import numpy as np

from pipeline.gaze.readers.cells import EMPTY, NOT_SHOWN, ODD, OFF, ON, area_codes
from pipeline.gaze.readers.columns import Columns
from pipeline.gaze.readers.roles import AREA_COLUMN, UNKNOWN, Roles
from pipeline.gaze.recording import bad_gaze
from pipeline.reading.delimited import Table

NO_AREA = re.compile(
    r"blink|saccade|fixati|valid|loss|lost|missing|interestarea|^(?:is)?(?:other|none|outside|away|off)$"
)
AREA_PREFIX = re.compile(r"(?i)^[ar]oi[\W_]+(?=\w)")
# A column with other values still looks like an area's if they are rare, or are a few codes such as 9 and -99.
RARE_SHARE, FEW_CODES = 0.1, 3
TrialRows = Sequence[np.ndarray | slice]


class AreaColumn(NamedTuple):
    """Row by row: whether the gaze is on the area, whether the area is shown, and whether the cell says anything."""

    on: np.ndarray
    shown: np.ndarray
    is_filled: np.ndarray


@dataclass
class AreaColumns:
    """The areas by their names, and the name of the area at each of the header's positions."""

    by_name: dict[str, AreaColumn] = field(default_factory=dict)
    names: dict[int, str] = field(default_factory=dict)


def _is_mostly_truths(codes: np.ndarray) -> bool:
    return bool(np.count_nonzero(codes >= OFF) > np.count_nonzero(codes == ODD))


def add_candidates(found: Roles, first: Table) -> None:
    """Any column without a role may be an area's. The `first` rows only spare reading a table of another kind."""
    taken = set(found.at.values())
    candidates = [
        column
        for column, key in enumerate(found.header.keys)
        if key and column not in taken and not NO_AREA.search(key)
    ]
    if not found.names_areas and not any(_is_mostly_truths(area_codes(first, n)) for n in candidates):
        raise bad_gaze(first.path, UNKNOWN)
    found.at |= {f"{AREA_COLUMN}{column}": column for column in candidates}


def _meet(one: np.ndarray, other: np.ndarray, trials: TrialRows) -> bool:
    """Whether some trial has rows of both kinds."""
    return any(one[rows].any() and other[rows].any() for rows in trials)


def _odd_cell(role: str, read: Columns, found: Roles, path: Path) -> Exception:
    text, line = next(iter(read.odd_cells[role].items()))
    cause = (
        f"{found.header.names[found.at[role]]} is {text[:40]!r}, but its other cells say that it is an area"
    )
    remedy = "write 1 on the area, 0 off it, and -1 while it is not shown, or else remove the column"
    return bad_gaze(f"{path}, line {line}", f"{cause}; {remedy}")


def _is_spoilt_area(codes: np.ndarray, kinds_of_odd: int, taken: np.ndarray, trials: TrialRows) -> bool:
    """Whether a column with odd cells behaves as an area's does. `taken` are the rows that are on another area."""
    on, off, odd = codes == ON, codes == OFF, codes == ODD
    changes = _meet(on, off, trials)
    is_exclusive = bool(taken.any()) and not (on & taken).any()
    if odd.sum() <= max(RARE_SHARE * len(codes), 1):
        return changes or (is_exclusive and _meet(odd, on | off, trials))
    return changes and is_exclusive and kinds_of_odd <= FEW_CODES


def of_plain_table(read: Columns, found: Roles, trials: TrialRows, path: Path) -> AreaColumns:
    """A column that says something of whole trials, such as `correct`, is true while the gaze is on any area."""
    candidates = {role: codes for role, codes in read.rows.items() if role.startswith(AREA_COLUMN)}
    on = {
        role: codes == ON
        for role, codes in candidates.items()
        if role not in read.odd_cells and (codes >= OFF).any()
    }
    changing = [role for role in on if _meet(on[role], ~on[role], trials)]
    taken = np.zeros(len(read.rows["line"]), bool)
    for role in changing:
        taken |= on[role]
    for role, odd in read.odd_cells.items():
        if _is_spoilt_area(candidates[role], len(odd), taken, trials):
            raise _odd_cell(role, read, found, path)
    is_exclusive = any(a.any() and b.any() and not (a & b).any() for a, b in combinations(on.values(), 2))
    if not (found.names_areas or (on and "track_loss" in found.at) or is_exclusive):
        raise bad_gaze(path, UNKNOWN)

    areas = AreaColumns()
    for role in on:
        if role not in changing and (found.names_areas or (on[role] & taken).any()):
            continue
        title = found.header.names[found.at[role]]
        name = AREA_PREFIX.sub("", title).lower()
        if name in areas.by_name and (differs := areas.by_name[name].on != on[role]).any():
            place = f"{path}, line {read.rows['line'][differs.argmax()]}"
            raise bad_gaze(place, f"{title} contradicts another column of the area {name}; rename one")
        areas.by_name[name] = AreaColumn(on[role], candidates[role] != NOT_SHOWN, candidates[role] >= OFF)
        areas.names[found.at[role]] = name
    return areas


def of_tracker(read: Columns, found: Roles, path: Path) -> AreaColumns:
    """Tobii has a column for each area of each stimulus, whose title has `stimulus - area`."""
    areas, rows = AreaColumns(), read.rows
    stimuli = {read.texts[code]: code for code in np.unique(rows.get("stimulus", np.zeros(0, int)))}
    for role, codes in rows.items():
        if not role.startswith(AREA_COLUMN):
            continue
        if role in read.odd_cells:
            raise _odd_cell(role, read, found, path)
        title = found.hit_titles[found.at[role]]
        shown = (codes != NOT_SHOWN) & (codes != EMPTY)
        if stimulus := max((text for text in stimuli if title.startswith(f"{text} - ")), key=len, default=""):
            shown &= rows["stimulus"] == stimuli[stimulus]
            name = title.removeprefix(f"{stimulus} - ").lower()
        else:
            name = title.split(" - ", 1)[-1].lower()
        on = shown & (codes == ON)
        if other := areas.by_name.get(name):  # of another stimulus
            on |= other.on
            shown |= other.shown
        areas.by_name[name] = AreaColumn(on, shown, shown)
        areas.names[found.at[role]] = name
    return areas
