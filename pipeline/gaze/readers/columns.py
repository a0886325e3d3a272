"""Reads the columns that have a role from a table, block by block."""

import logging
from collections.abc import Iterable
from difflib import get_close_matches
from typing import NamedTuple
from unicodedata import normalize

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pipeline.gaze.account import GazeAccount
from pipeline.gaze.readers.cells import ODD, area_codes, events_in, note_odd_cells, numbers_in
from pipeline.gaze.readers.roles import AREA_COLUMN, SHOWING, TIMES, WHO, Roles
from pipeline.gaze.readers.variables import Variables
from pipeline.gaze.recording import bad_gaze, require_few_samples
from pipeline.reading.delimited import Table

log = logging.getLogger(__name__)
SUMMARIES = ("total", "sum", "mean", "average")
ZONE = ("x", "y", "width", "height")
# Plain arrays by role: on a file of one trial, a DataFrame costs more than the reading.
Rows = dict[str, np.ndarray]
NO_GAZE = "rows with neither gaze nor a message (left out)"


class Columns(NamedTuple):
    """The `rows` with gaze, by role, and the messages that are `said`. A column of text holds numbers of `texts`.

    `odd_cells` has, for a column that may be an area's, its first few values that no area has, with their lines.
    """

    rows: Rows
    said: Rows
    texts: list[str]
    variables: Variables
    odd_cells: dict[str, dict[str, int]]


def positions(rows: Rows) -> list[tuple[np.ndarray, np.ndarray]]:
    """Each eye's x and y, or else those of the tracker's fixations."""
    eyes = [(values, rows[f"y{role[1]}"]) for role, values in rows.items() if role[:-1] == "x"]
    return eyes or [(rows["own_x"], rows["own_y"])]


def _texts(rows: Table, columns: list[int]) -> pa.Array:
    if len(columns) == 1:
        return rows.text(columns[0])
    joined = pc.binary_join_element_wise(*map(rows.text, columns), " ")
    return pc.utf8_trim_whitespace(joined)


def _refuse_garbled(rows: Table, found: Roles, column: int, expected: str) -> None:
    """Rows of an unknown type may be anything but gaze."""
    for role in found.all("x") if len(rows) else ():
        place = _texts(rows, [found.at[role], found.at[f"y{role[1]}"]])
        if (row := pc.index(pc.match_substring_regex(place, r"^-?[\d.,]+ -?[\d.,]+$"), True).as_py()) >= 0:
            kind = f"{found.header.names[column]} is {rows.text(column)[row].as_py()[:20]!r}"
            raise bad_gaze(rows.place(row), f"the row holds gaze, but its {kind}, and not {expected}")


def _sample_rows(table: Table, found: Roles) -> np.ndarray:
    """The others have only a message, a key press or the mouse."""
    is_sample, gaze = np.ones(len(table), bool), [found.at[role] for role in found.all("x")]
    for name, values in found.layout.samples.items():
        if (column := found.header.find(name)) is not None:
            wanted, (codes, kinds) = {value.lower() for value in values}, table.categories(column)
            is_sample &= np.array([kind.lower() in wanted for kind in kinds], bool)[codes]
            unknown = {kind for kind in kinds if kind.lower() not in {*wanted, "msg"}}
            if found.layout.zones:  # every kind of row has a gaze there, if only 0, 0
                unknown = {
                    k for k in unknown if get_close_matches(normalize("NFKC", k).lower(), wanted, 1, 0.8)
                }
            if unknown:
                is_unknown = np.array([kind in unknown for kind in kinds], bool)[codes]
                _refuse_garbled(table.rows(is_unknown), found, column, values[0])
            is_sample |= table.widths <= column  # cut short, which is an error
    if found.layout.message_after and not found.layout.samples:
        is_sample &= table.widths > 2
    if gaze and (messages := [found.at[role] for role in found.all("message")]):
        said = pc.not_equal(_texts(table, messages), "").to_numpy(False)
        if max(messages) < min(gaze):
            said |= table.widths <= max(messages) + 1
        is_sample &= ~(said & pc.equal(_texts(table, gaze), "").to_numpy(False))
    return is_sample


def _zones(others: Table, found: Roles) -> tuple[Table, Rows]:
    """The rows that give an area's box, with its name and its numbers, and those that say when the screen began."""
    zones = found.layout.zones
    assert zones
    columns = {part: found.header.find(*getattr(zones, part)) for part in ("name", *ZONE)}
    names = np.full(len(others), "", object)
    if None not in columns.values():
        names = others.text(columns["name"] or 0).to_numpy(False)
    is_area = np.array([name.casefold() not in ("", "na", *zones.skip) for name in names], bool)
    is_onset = np.zeros(len(others), bool)
    if "stamp" in found.at and (kind := found.header.find(*found.layout.samples)) is not None:
        is_onset = others.decoded(kind, lambda name: name.lower() in zones.onset_rows, bool)

    said = {part: np.full(len(others), np.nan) for part in (*ZONE, "stamp")}
    for part in ZONE if is_area.any() else ():
        said[part][is_area] = others.rows(is_area).numbers(columns[part] or 0)
    if is_onset.any():
        said["stamp"][is_onset] = others.rows(is_onset).numbers(found.at["stamp"])
    is_used = is_area | is_onset
    return others.rows(is_used), {part: values[is_used] for part, values in (said | {"text": names}).items()}


def _messages(table: Table, others: Table, found: Roles) -> tuple[Table, Rows]:
    """The rows that hold a message, with its text."""
    after = found.header.find(*found.layout.message_after)
    holders, columns = (table, [found.at[role] for role in found.all("message")])
    if after is not None:
        holders, columns = others, [after + 1]
    if not (columns and len(holders)):
        return holders, {}
    cells = _texts(holders, columns)
    is_new = ~pc.is_in(cells, pa.array(["", "."], cells.type)).to_numpy(False)
    if after is None:  # a sample's message may stand in every row until the next one
        people = [holders.text(found.at[WHO])] if WHO in found.at else []
        is_new[1:] &= np.any([pc.not_equal(c[1:], c[:-1]).to_numpy(False) for c in (cells, *people)], axis=0)
    if not is_new.all():
        holders, cells = holders.rows(is_new), cells.filter(is_new)
    return holders, {"text": cells.to_numpy(False)}


def _begins_trial(cells: list[str], mark: str) -> bool:
    """The mark may be followed by the trial's name."""
    return any(f"{cell.strip()} ".startswith(f"{mark} ") for cell in cells[:2])


def read_columns(tables: Iterable[Table], found: Roles, account: GazeAccount) -> Columns:
    at, layout, numbers_of = found.at, found.layout, dict[str, int]()
    named = [role for role in at if role in ("stimulus", "area") or role.startswith(("trial", "screen"))]
    named += found.all("label")
    needed = [
        column for role, column in at.items() if role[:-1] in ("x", "y", "valid", "trial") or role in TIMES
    ]
    parts: dict[str, list[np.ndarray]] = {
        role: [] for role in (*at, "line") if not role.startswith(("message", "spare"))
    }
    messages: list[Rows] = []
    trial_starts: list[int] = []
    odd_cells: dict[str, dict[str, int]] = {}
    taken = {column for role, column in at.items() if not role.startswith(AREA_COLUMN)}
    variables = Variables(found.header, layout.variables, taken)

    def coded(rows: Table, role: str) -> np.ndarray:
        if role == SHOWING and layout.trial_start:
            return np.searchsorted(trial_starts, rows.lines, "right")
        return rows.decoded(at[role], lambda name: numbers_of.setdefault(name, len(numbers_of)), np.int32)

    for table in tables:
        if layout.live and not table.ends_in_newline and (np.diff(table.widths[-2:]) < 0).any():
            log.warning("%s: this last line is incomplete, and is ignored", table.place(-1))
            account.count_lines("last lines that are cut off (left out)", table.lines[-1:])
            table = table.rows(np.arange(len(table) - 1))
        if len(table) and (first := table.row(-1)[0].strip()).lower() in SUMMARIES:
            raise bad_gaze(table.place(-1), f"{first!r} is a summary and not a trial; remove that row")
        is_sample = _sample_rows(table, found)
        rows = table.rows(is_sample)
        others = table.rows(~is_sample)
        if layout.trial_start:
            starts = (n for n in range(len(others)) if _begins_trial(others.row(n), layout.trial_start))
            trial_starts += others.lines[list(starts)].tolist()
        if len(rows):
            rows.require_whole_rows(needed)
        for role, values in parts.items():
            if role == "line":
                values.append(rows.lines.astype(np.int32))
            elif role.startswith("event"):
                values.append(events_in(rows, at[role], found, account))
            elif role.startswith(AREA_COLUMN):
                values.append(area_codes(rows, at[role]))
                if (is_odd := values[-1] == ODD).any():
                    note_odd_cells(rows.rows(is_odd), at[role], odd_cells.setdefault(role, {}))
            else:
                values.append(coded(rows, role) if role in named else numbers_in(rows, role, found))
        require_few_samples(table.path, sum(map(len, parts["line"])))

        if variables and len(rows):
            is_new = [np.diff(parts[role][-1]) != 0 for role in found.all("trial")]
            is_new.append(np.diff(parts[found.clock][-1]) < 0)
            variables.add(rows, int(np.any(is_new, axis=0).sum()) + 1)
        holders, said = _zones(others, found) if layout.zones else _messages(table, others, found)
        if said:
            times = {role: holders.numbers(at[role]) for role in ("time", "spare", "start") if role in at}
            trials = {role: coded(holders, role) for role in found.all("trial")}
            messages.append(said | times | trials | {"line": holders.lines})
        if len(others):
            used = {*trial_starts, *(holders.lines.tolist() if said else ())}
            unused = [line for line in others.lines.tolist() if line not in used]
            account.count_lines(NO_GAZE, np.array(unused))
    if not sum(map(len, parts["line"])):
        raise bad_gaze(table.path, "a header, but no rows with gaze")
    columns_by_role = {role: np.concatenate(parts.pop(role)) for role in list(parts)}
    said = {role: np.concatenate([part[role] for part in messages]) for role in next(iter(messages), ())}
    return Columns(columns_by_role, said, list(numbers_of), variables, odd_cells)
