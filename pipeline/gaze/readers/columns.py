"""Reads the columns that have a role from a table, block by block."""

import logging
from collections.abc import Iterable
from difflib import get_close_matches
from typing import NamedTuple
from unicodedata import normalize

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pipeline.common.errors import GazecapError
from pipeline.gaze.account import Account
from pipeline.gaze.readers.roles import AREA_COLUMN, SHOWING, TIMES, WHO, Roles
from pipeline.gaze.readers.variables import Variables
from pipeline.gaze.recording import UNLABELLED, bad_gaze, label_code, require_few_samples
from pipeline.reading.delimited import MISSING, Table

log = logging.getLogger(__name__)
SUMMARIES = ("total", "sum", "mean", "average")
ZONE = ("x", "y", "width", "height")
# As R, Python, trackers and spreadsheets in several languages write them.
TRUTHS = (
    dict.fromkeys(("true", "t", "1", "1.0", "1,0", "yes", "valid", "wahr", "waar", "vrai"), 1.0)
    | dict.fromkeys(("false", "f", "0", "0.0", "0,0", "no", "invalid", "falsch", "onwaar", "faux"), 0.0)
    | dict.fromkeys(MISSING.to_pylist(), np.nan)
)
# Plain arrays by role: on a file of one trial, a DataFrame costs more than the reading.
Rows = dict[str, np.ndarray]
# What a cell in an area's column says. Trackers write -1 for an area that is not on the screen.
ON, OFF, NOT_SHOWN, EMPTY, ODD = 1, 0, -1, -2, -3
AREA_CODES = {text: EMPTY if np.isnan(truth) else int(truth) for text, truth in TRUTHS.items()}
AREA_CODES |= dict.fromkeys(("-1", "-1.0", "-1,0"), NOT_SHOWN)
MOST_ODD_CELLS = 10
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


def area_codes(rows: Table, column: int) -> np.ndarray:
    known = pc.index_in(pc.utf8_lower(rows.text(column)), pa.array(list(AREA_CODES)))
    return np.array([*AREA_CODES.values(), ODD], np.int8)[known.fill_null(len(AREA_CODES)).to_numpy()]


def _note_odd_cells(rows: Table, column: int, noted: dict[str, int]) -> None:
    cells = rows.text(column)
    for text in cells.unique()[: max(MOST_ODD_CELLS - len(noted), 0)].to_pylist():
        noted.setdefault(text, int(rows.lines[pc.index(cells, text).as_py()]))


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


def _truths(rows: Table, column: int) -> np.ndarray:
    codes, names = rows.categories(column)
    for number, name in enumerate(names):
        if name.casefold() not in TRUTHS:
            cause = f"{rows.header.names[column]} is {name[:40]!r}, and not true or false"
            raise bad_gaze(rows.place((codes == number).argmax()), cause)
    return np.array([TRUTHS[name.casefold()] for name in names], np.float32)[codes]


def _validity(rows: Table, column: int) -> np.ndarray:
    """Numbers, or else words such as Valid and FALSE."""
    try:
        return rows.numbers(column)
    except GazecapError:
        if not any(
            name.isalpha() and TRUTHS.get(name.lower()) in (0, 1) for name in rows.categories(column)[1]
        ):
            raise
    return np.nan_to_num(_truths(rows, column))


def _events(rows: Table, column: int, found: Roles, account: Account) -> np.ndarray:
    labels = rows.decoded(column, label_code, np.int8)
    if found.layout.by_hand and labels.any():
        is_filled = ~pc.is_in(pc.utf8_lower(rows.text(column)), MISSING).to_numpy(False)
        reason = f"rows whose {found.header.names[column]} is not Fixation, Saccade or Blink (in no fixation)"
        account.count_lines(reason, rows.lines[is_filled & (labels == UNLABELLED)])
    return labels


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


def _numbers(rows: Table, role: str, found: Roles) -> np.ndarray:
    column = found.at[role]
    if role[:-1] in ("x", "y") and found.at[f"x{role[-1]}"] == found.at[f"y{role[-1]}"]:
        inner, other = pc.utf8_trim(rows.text(column), "()[] "), r"\s*,.*" if role[0] == "x" else r"^.*?,\s*"
        return rows.numbers(column, pc.replace_substring_regex(inner, other, ""))
    if role.startswith(("track_loss", "label_blink")):
        return _truths(rows, column)
    if role.startswith("valid"):
        return _validity(rows, column)
    if role == "lost_event":
        return rows.decoded(column, lambda name: name.lower() == found.layout.lost_event.lower(), bool)
    if found.layout.by_hand:
        rows.refuse_thousands(
            column, [n for own, n in found.at.items() if own in TIMES or own[:-1] in ("x", "y")]
        )
    values = rows.numbers(column)
    is_pixel = found.layout.position == "pixels" and (role[:-1] in ("x", "y") or role in ("own_x", "own_y"))
    if is_pixel and ((values >= 1) & (values < 10)).any() and not (values[np.abs(values) >= 10] % 1).any():
        rows.refuse_thousands(column, [column], pixels=True)
    return values


def read_columns(tables: Iterable[Table], found: Roles, account: Account) -> Columns:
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
                values.append(_events(rows, at[role], found, account))
            elif role.startswith(AREA_COLUMN):
                values.append(area_codes(rows, at[role]))
                if (is_odd := values[-1] == ODD).any():
                    _note_odd_cells(rows.rows(is_odd), at[role], odd_cells.setdefault(role, {}))
            else:
                values.append(coded(rows, role) if role in named else _numbers(rows, role, found))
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
