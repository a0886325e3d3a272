"""Finds a layout's columns in a header, and reads them from a file, block by block."""

import logging
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pipeline.common.delimited import Header, Table
from pipeline.common.yaml_text import parse_yaml
from pipeline.gaze.recording import SECONDS_PER, bad_gaze, label_codes, require_few_samples
from pipeline.settings.trackers import Layout

log = logging.getLogger(__name__)
UNIT_NAMES = {"": None, "sec": "s", "seconds": "s", "msec": "ms", "µs": "us"} | {
    unit: unit for unit in SECONDS_PER
}
TIMES = ("time", "start", "end", "duration")
SUMMARIES = ("total", "sum", "mean", "average")
SHOWING = "trialS"  # the trial column that is no part of a name
TRUTHS = {"true": 1, "valid": 1, "false": 0, "invalid": 0}
# Plain arrays by role: on a file of one trial, a DataFrame costs more than the reading.
Rows = dict[str, np.ndarray]


@cache
def built_in_layouts() -> list[Layout]:
    text = Path(__file__).with_name("layouts.yaml").read_text(encoding="utf-8")
    return [Layout(**entry) for entry in parse_yaml(text, "the layouts")]


@dataclass
class Columns:
    """Where each of a layout's roles is in a header: time, x0, y0, valid0, start, trial0 and so on."""

    layout: Layout
    header: Header
    at: dict[str, int] = field(default_factory=dict)
    units: dict[str, str | None] = field(default_factory=dict)

    def add(self, role: str, names: list[str]) -> None:
        for name in names:
            base, _, stated = (
                name.removesuffix("]").partition(" [") if role in (*TIMES, "spare") else (name, "", "")
            )
            for suffix, unit in UNIT_NAMES.items() if role in (*TIMES, "spare") else [("", None)]:
                if (column := self.header.find(base + suffix)) is not None:
                    self.at[role], self.units[role] = column, unit or stated or self._unit_in(name)
                    return

    def _unit_in(self, name: str) -> str | None:
        ending = re.split(r"[\W_]+", name.strip("])").lower())[1:][-1:]
        return UNIT_NAMES.get(ending[0]) if ending and not self.layout.time_unit else None

    def all(self, prefix: str) -> list[str]:
        return [role for role in self.at if role[:-1] == prefix]


def find_columns(layout: Layout, header: Header) -> Columns | None:
    """None if the header is not this layout's."""
    found, own = Columns(layout, header), layout.fixations
    if any(header.find(*names) is None for names in layout.needs):
        return None
    eyes = [eye for eye in layout.eyes if header.find(*eye.x) is not None] or filter(None, [layout.both_eyes])
    for number, eye in enumerate(eyes):
        if None not in (header.find(*eye.x), header.find(*eye.y)):
            for role, names in eye:
                found.add(f"{role}{number}", names)
    roles = {
        "time": layout.time,
        "spare": layout.time[:0:-1],  # another clock, for the messages that lack the first
        "event": layout.event,
        "stimulus": layout.stimulus,
    }
    roles |= {"start": own.start, "end": own.end, "duration": own.duration}
    roles |= {"id": own.id, "own_x": own.x, "own_y": own.y, "in_fixation": own.valid}
    roles |= {"frame": layout.frame, "frame_time": layout.frame_time, SHOWING: layout.showing}
    roles |= {f"screen{n}": names for n, names in enumerate(layout.resolution)}
    roles |= {f"trial{n}": names for n, names in enumerate(layout.trial)}
    for role, names in (roles | {f"message{n}": names for n, names in enumerate(layout.message)}).items():
        found.add(role, names)
    if layout.trial_start:
        found.at[SHOWING] = 0
    has = found.at.keys()
    is_timed = "time" in has or ("start" in has and not has.isdisjoint(["end", "duration"]))
    return found if is_timed and (found.all("x") or {"own_x", "own_y"} <= has) else None


def _texts(rows: Table, columns: list[int]) -> pa.Array:
    if len(columns) == 1:
        return rows.text(columns[0])
    joined = pc.binary_join_element_wise(*map(rows.text, columns), pa.scalar(" ", pa.large_string()))
    return pc.utf8_trim_whitespace(joined)


def _refuse_garbled(rows: Table, found: Columns, column: int, expected: str) -> None:
    """Rows of an unknown type may be anything but gaze."""
    for role in found.all("x") if len(rows) else ():
        place = _texts(rows, [found.at[role], found.at[f"y{role[1]}"]])
        if (row := pc.index(pc.match_substring_regex(place, r"^-?[\d.,]+ -?[\d.,]+$"), True).as_py()) >= 0:
            kind = f"{found.header.names[column]} is {rows.text(column)[row].as_py()[:20]!r}"
            raise bad_gaze(rows.place(row), f"the row holds gaze, but its {kind}, and not {expected}")


def _sample_rows(table: Table, found: Columns) -> np.ndarray:
    """The others have only a message, a key press or the mouse."""
    is_sample, gaze = np.ones(len(table), bool), [found.at[role] for role in found.all("x")]
    for name, values in found.layout.samples.items():
        if (column := found.header.find(name)) is not None:
            wanted, (codes, kinds) = {value.lower() for value in values}, table.categories(column)
            is_sample &= np.array([kind.lower() in wanted for kind in kinds], bool)[codes]
            unknown = np.array([kind.lower() not in {*wanted, "msg"} for kind in kinds], bool)[codes]
            _refuse_garbled(table.rows(unknown), found, column, values[0])
            is_sample |= table.widths <= column  # cut short, which is an error
    if found.layout.message_after and not found.layout.samples:
        is_sample &= table.widths > 2
    if gaze and (messages := [found.at[role] for role in found.all("message")]):
        said = pc.not_equal(_texts(table, messages), "").to_numpy(False) | (
            table.widths <= max(messages) + 1
        ) & (max(messages) < min(gaze))
        is_sample &= ~(said & pc.equal(_texts(table, gaze), "").to_numpy(False))
    return is_sample


def _numbers(rows: Table, role: str, found: Columns) -> np.ndarray:
    column = found.at[role]
    if role[:-1] in ("x", "y") and found.at[f"x{role[-1]}"] == found.at[f"y{role[-1]}"]:
        inner, other = pc.utf8_trim(rows.text(column), "()[] "), r"\s*,.*" if role[0] == "x" else r"^.*?,\s*"
        return rows.numbers(column, pc.replace_substring_regex(inner, other, ""))
    if role.startswith("valid") and len(rows) and rows.text(column)[0].as_py().lower() in TRUTHS:
        codes, names = rows.categories(column)
        return np.array([TRUTHS.get(name.lower(), 0) for name in names])[codes]
    if found.layout.by_hand:
        rows.refuse_thousands(
            column, [n for own, n in found.at.items() if own in TIMES or own[:-1] in ("x", "y")]
        )
    is_clock = role == "time" or (role in ("start", "end") and "time" not in found.at)
    values = rows.times(column, False) if is_clock else rows.numbers(column)
    is_pixel = found.layout.position == "pixels" and (role[:-1] in ("x", "y") or role in ("own_x", "own_y"))
    if is_pixel and ((values >= 1) & (values < 10)).any() and not (values[np.abs(values) >= 10] % 1).any():
        rows.refuse_thousands(column, [column], pixels=True)
    return values


def read_columns(tables: Iterable[Table], found: Columns) -> tuple[Rows, Rows, list[str]]:
    """The rows with gaze, by role; the messages; and the texts for which the trial and stimulus columns hold numbers."""
    at, layout, numbers_of = found.at, found.layout, dict[str, int]()
    named = [role for role in at if role == "stimulus" or role.startswith(("trial", "screen"))]
    needed = [
        column for role, column in at.items() if role[:-1] in ("x", "y", "valid", "trial") or role in TIMES
    ]
    parts: dict[str, list[np.ndarray]] = {
        role: [] for role in (*at, "line") if not role.startswith(("message", "spare"))
    }
    messages: list[Rows] = []
    trial_starts: list[int] = []

    def coded(rows: Table, role: str) -> np.ndarray:
        if role == SHOWING and layout.trial_start:
            return np.searchsorted(trial_starts, rows.lines, "right")
        codes, names = rows.categories(at[role])
        return np.array([numbers_of.setdefault(name, len(numbers_of)) for name in names], np.int32)[codes]

    for table in tables:
        if (
            layout.live
            and not table.ends_in_newline
            and len(table) > 1
            and table.widths[-1] < table.widths[-2]
        ):
            log.warning("%s: this last line is incomplete, and is ignored", table.place(-1))
            table = table.rows(np.arange(len(table) - 1))
        if len(table) and (first := table.row(-1)[0].strip()).lower() in SUMMARIES:
            raise bad_gaze(table.place(-1), f"{first!r} is a summary and not a trial; remove that row")
        is_sample = _sample_rows(table, found)
        rows = table.rows(is_sample)
        if layout.trial_start:
            others = table.rows(~is_sample)
            starts = (
                n for n in range(len(others)) if layout.trial_start in map(str.strip, others.row(n)[:2])
            )
            trial_starts += others.lines[list(starts)].tolist()
        if len(rows):
            rows.require_whole_rows(needed)
        for role, values in parts.items():
            if role == "line":
                values.append(rows.lines.astype(np.int32))
            elif role.startswith("event"):
                codes, names = rows.categories(at[role])
                values.append(label_codes(names)[codes])
            else:
                values.append(coded(rows, role) if role in named else _numbers(rows, role, found))
        require_few_samples(table.path, sum(map(len, parts["line"])))

        after = found.header.find(*layout.message_after)
        holders, columns = (table, [at[role] for role in found.all("message")])
        if after is not None:
            holders, columns = table.rows(~is_sample), [after + 1]
        if columns and len(holders):
            texts = _texts(holders, columns).to_numpy(False)
            # A sample's message may stand in every row until the next one.
            is_new = np.append(True, texts[1:] != texts[:-1]) | (after is not None)
            is_new &= (texts != "") & (texts != ".")
            holders, texts = holders.rows(is_new), texts[is_new]
            times = {role: holders.numbers(at[role]) for role in ("time", "spare", "start") if role in at}
            trials = {role: coded(holders, role) for role in found.all("trial")}
            messages.append({"text": texts} | times | trials)
    if not sum(map(len, parts["line"])):
        raise bad_gaze(table.path, "a header, but no rows with gaze")
    columns_by_role = {role: np.concatenate(parts.pop(role)) for role in list(parts)}
    said = {role: np.concatenate([part[role] for part in messages]) for role in next(iter(messages), ())}
    return columns_by_role, said, list(numbers_of)
