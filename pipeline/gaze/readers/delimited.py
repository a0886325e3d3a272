"""Large delimited text as columns, with Arrow. Every value still knows its line."""

import csv
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pipeline.gaze.recording import bad_gaze
from pipeline.sheets import SEPARATORS, column_key

HEADER_SEARCH_LINES = 500
MISSING = pa.array(["", ".", "-", "n/a", "na", "nan", "null", "none", "#n/a"])
LARGEST = 1e19


@dataclass(frozen=True)
class Header:
    line: int
    separator: str
    names: list[str]

    @cached_property
    def keys(self) -> list[str]:
        return list(map(column_key, self.names))

    def find(self, *names: str) -> int | None:
        """The column with the first of these names, whatever its case and punctuation."""
        return next((self.keys.index(key) for key in map(column_key, names) if key in self.keys), None)


def headers(text: str) -> Iterator[Header]:
    """Each line near the top that could be a header."""
    for number, line in enumerate(text[: 1 << 18].split("\n", HEADER_SEARCH_LINES)[:HEADER_SEARCH_LINES]):
        if not line.startswith("##") and re.search("[A-Za-z].*[A-Za-z]", line[:200]):
            separator = max(SEPARATORS, key=line.count)
            names = line.split(separator)
            if len(names) < 2:
                separator, names = " ", line.split()
            yield Header(number, separator, [name.strip(' "') for name in names])


@dataclass(frozen=True)
class Table:
    """Rows may differ in length: a cell that a row lacks is null."""

    path: Path
    header: Header
    cells: pa.Array
    starts: np.ndarray
    widths: np.ndarray
    lines: np.ndarray
    ends_in_newline: bool

    @classmethod
    def parse(cls, path: Path, text: str, header: Header) -> Self:
        lines = pc.split_pattern(pa.array([text], pa.large_string()), "\n").flatten()
        skipped = (
            pc.match_substring_regex(lines, r'^(?:[\s;,|"]*$|"?#(?:#|\s|$))')
            .to_numpy(zero_copy_only=False)
            .copy()
        )
        skipped[: header.line + 1] = True
        if header.line >= 0:  # files joined end to end repeat it
            skipped |= pc.equal(lines, lines[header.line]).to_numpy(zero_copy_only=False)
        numbers = np.flatnonzero(~skipped)
        body = lines.take(numbers)
        if header.separator == " ":
            rows = pc.utf8_split_whitespace(pc.utf8_trim_whitespace(body))
        elif '"' in text:
            rows = _split_quoted(path, body, header.separator)
        else:
            rows = pc.split_pattern(body, header.separator)
        offsets = rows.offsets.to_numpy()
        whole = bool(skipped[-1])
        return cls(path, header, rows.flatten(), offsets[:-1], np.diff(offsets), numbers + 1, whole)

    def __len__(self) -> int:
        return len(self.lines)

    def rows(self, chosen: np.ndarray) -> Self:
        parts = (self.starts[chosen], self.widths[chosen], self.lines[chosen])
        is_last = len(self) and len(parts[2]) and parts[2][-1] == self.lines[-1]
        return type(self)(self.path, self.header, self.cells, *parts, self.ends_in_newline or not is_last)

    def place(self, row: int | np.integer) -> str:
        return f"{self.path}, line {self.lines[row]}"

    def require_whole_rows(self, needed: Sequence[int | None], what: str = "samples") -> None:
        if not len(self):
            raise bad_gaze(self.path, f"a header, but no {what}")
        short = self.widths <= max(column for column in needed if column is not None)
        short[-1] |= not self.ends_in_newline and self.widths[-1] < self.widths[:-1].min(
            initial=len(self.header.names)
        )
        if short.any():
            raise bad_gaze(self.place(short.argmax()), "the line is cut short")
        for row in np.flatnonzero(self.widths > len(self.header.names))[:1000]:
            extra = self.cells[
                self.starts[row] + len(self.header.names) : self.starts[row] + self.widths[row]
            ]
            if any(cell.strip() for cell in extra.to_pylist()):
                hint = "; with decimal commas, use another separator" * (self.header.separator == ",")
                raise bad_gaze(self.place(row), f"more cells than the header has columns{hint}")

    def _column(self, column: int) -> pa.Array:
        absent = self.widths <= column
        if not absent.any():
            return self.cells.take(self.starts + column)
        return self.cells.take(pa.array(self.starts + column, mask=absent)).fill_null("")

    def text(self, column: int) -> pa.Array:
        return pc.utf8_trim_whitespace(self._column(column))

    def categories(self, column: int) -> tuple[np.ndarray, list[str]]:
        """Each row's number in the list of the column's distinct values."""
        encoded, numbers = self._column(column).dictionary_encode(), dict[str, int]()
        trimmed = [numbers.setdefault(name.strip(), len(numbers)) for name in encoded.dictionary.to_pylist()]
        return np.array(trimmed, int)[encoded.indices.to_numpy()], list(numbers)

    def numbers(self, column: int, cells: pa.Array | None = None) -> np.ndarray:
        """With a decimal point or comma. What is marked as missing is NaN; any other text is an error."""
        cells = self._column(column) if cells is None else cells
        try:
            values = cells.cast(pa.float64()).to_numpy()
        except pa.ArrowInvalid:
            values = self._untidy_numbers(column, pc.utf8_trim_whitespace(cells))
        if (huge := np.abs(values) > LARGEST).any():
            raise self._not_a_number(huge.argmax(), column, cells)
        return values

    def _untidy_numbers(self, column: int, cells: pa.Array) -> np.ndarray:
        missing = pc.is_in(pc.utf8_lower(cells), MISSING)
        given = pc.if_else(missing, None, cells)
        if pc.any(pc.match_substring(given, ",")).as_py() and pc.any(pc.match_substring(given, ".")).as_py():
            row = pc.index(pc.match_substring(given, ","), True).as_py()
            cause = "this column has both points and commas; save it without thousands separators"
            raise bad_gaze(self.place(row), f"{cells[row].as_py()!r} is ambiguous: {cause}")
        tidy = pc.replace_substring(pc.replace_substring(given, ",", "."), "−", "-")
        try:
            return tidy.cast(pa.float64()).to_numpy(zero_copy_only=False)
        except pa.ArrowInvalid:
            valid = pc.match_substring_regex(tidy, r"^[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]+)?$")
            raise self._not_a_number(pc.index(valid, False).as_py(), column, cells) from None

    def _not_a_number(self, row: int, column: int, cells: pa.Array) -> Exception:
        name = self.header.names[column] if column < len(self.header.names) else f"column {column + 1}"
        return bad_gaze(self.place(row), f"{name} is {cells[row].as_py()[:40]!r}, not a number")

    def refuse_thousands(self, column: int) -> None:
        """1,200 among values like 950 is a thousand and more, which would be read as 1.2."""
        cells = self.text(column)
        kinds = (r"^-?[1-9]\d{0,2}[.,]\d{3}$", r"[.,]", r"^-?[1-9]\d{1,2}$")
        grouped, marked, whole = (pc.match_substring_regex(cells, kind).to_numpy(False) for kind in kinds)
        if grouped.any() and whole.any() and (grouped == marked).all():
            cause = f"{cells[grouped.argmax()].as_py()!r} is ambiguous; save it without thousands separators"
            raise bad_gaze(self.place(grouped.argmax()), cause)

    def times(self, column: int, ordered: bool = True) -> np.ndarray:
        values = self.numbers(column)
        if (missing := np.isnan(values)).any():
            raise bad_gaze(self.place(missing.argmax()), "the time is missing")
        if ordered and (backwards := np.diff(values) < 0).any():
            raise bad_gaze(self.place(backwards.argmax() + 1), "time runs backwards")
        return values

    def by_trial(self, column: int | None) -> Iterator[tuple[str, Self]]:
        if column is None:
            yield "1", self
            return
        codes, names = self.categories(column)
        order = np.argsort(codes, kind="stable")
        for name, rows in zip(
            names, np.split(order, np.flatnonzero(np.diff(codes[order])) + 1), strict=False
        ):
            yield name, self.rows(rows)


def _split_quoted(path: Path, lines: pa.Array, separator: str) -> pa.Array:
    def split(line: str) -> list[str]:
        return next(csv.reader([line], delimiter=separator, skipinitialspace=True))

    kind = pa.list_(pa.large_string())
    try:  # line by line, so that a stray quote in a message cannot swallow the samples after it
        parts = (lines[start : start + 10_000].to_pylist() for start in range(0, max(len(lines), 1), 10_000))
        return pa.concat_arrays([pa.array(map(split, part), kind) for part in parts])
    except csv.Error as error:
        raise bad_gaze(path, str(error)) from error


def changes(codes: np.ndarray, names: list[str], time: np.ndarray) -> list[tuple[str, float]]:
    """Each value of a column with the time at which it starts to hold."""
    return [(names[codes[row]], float(time[row])) for row in np.flatnonzero(np.diff(codes, prepend=-1))]
