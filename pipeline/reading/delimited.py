"""Delimited text as columns, with Arrow: the one place where lines are split into cells. Each value knows its line."""

import csv
import io
import re
import string
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import chain, islice, pairwise
from pathlib import Path
from typing import Any, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pipeline.common.errors import GazecapError

SEPARATORS = "\t;,|"
HEADER_SEARCH_LINES = 500
MISSING = pa.array(["", ".", "-", "n/a", "na", "nan", "null", "none", "#n/a"])
LARGEST = 1e19
CELLS = pa.list_(pa.large_string())


@lru_cache(4096)
def column_key(name: str) -> str:
    """A column's name without case, spaces or punctuation."""
    return re.sub(r"[\W_]+", "", name.casefold())


def _fault(place: object, cause: str) -> GazecapError:
    return GazecapError(f"{place}: {cause}")


@dataclass(frozen=True)
class Header:
    line: int
    separator: str
    names: list[str]

    @cached_property
    def keys(self) -> list[str]:
        return list(map(column_key, self.names))

    def find(self, *names: str) -> int | None:
        """The column with the first of these names, whatever its case and punctuation. `*` is any ending."""
        for name in names:
            if name.endswith("*"):
                starts = (
                    n for n, own in enumerate(self.names) if own.casefold().startswith(name[:-1].casefold())
                )
                if (column := next(starts, None)) is not None:
                    return column
            elif (key := column_key(name)) in self.keys:
                return self.keys.index(key)
        return None


def headers(text: str) -> Iterator[Header]:
    """Each line near the top that could be a header, with each separator that it holds, the most frequent first."""
    for number, line in enumerate(text[: 1 << 18].split("\n", HEADER_SEARCH_LINES)[:HEADER_SEARCH_LINES]):
        if not line.startswith("##") and re.search(r"[^\W\d]", line[:200]):
            separators = sorted(filter(line.count, SEPARATORS), key=lambda separator: -line.count(separator))
            for separator in separators or ("\t", " "):
                cells = (
                    _split_quoted([line], separator)
                    if '"' in line
                    else [line.split(separator.strip(" ") or None)]
                )
                yield Header(number, separator, [name.strip(' "') for name in next(iter(cells))])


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
    def parse(cls, path: Path, text: str, header: Header, lines_above: int = 0) -> Self:
        """A tracker's rows: one a line, with comments after #. `text` may be a later block of the file."""
        data = f"{text}\n".encode()
        bounds = np.append(0, np.flatnonzero(np.frombuffer(data, np.uint8) == ord("\n")) + 1)
        skipped = _holds_no_row(data, bounds, header)
        skipped[: max(header.line + 1 - lines_above, 0)] = True
        kept, ends_in_newline = np.flatnonzero(~skipped), bool(skipped[-1])
        lines = kept + lines_above + 1
        if header.separator != " " and '"' not in text:
            cells, starts = _split_plain(data, bounds, header.separator)
            return cls(path, header, cells, starts[kept], np.diff(starts)[kept], lines, ends_in_newline)
        body = pc.utf8_rtrim(_between(data, bounds).take(kept), "\n")
        if header.separator == " ":
            rows = pc.utf8_split_whitespace(pc.utf8_trim_whitespace(body))
        else:
            parts = (
                body[start : start + 10_000].to_pylist() for start in range(0, max(len(body), 1), 10_000)
            )
            rows = pa.concat_arrays(
                [pa.array(_split_quoted(part, header.separator), CELLS) for part in parts]
            )
        return cls.of(path, header, rows, lines, ends_in_newline)

    @classmethod
    def of(
        cls, path: Path, header: Header, rows: pa.Array, lines: np.ndarray, ends_in_newline: bool = True
    ) -> Self:
        offsets = rows.offsets.to_numpy()
        return cls(path, header, rows.flatten(), offsets[:-1], np.diff(offsets), lines, ends_in_newline)

    @classmethod
    def of_cells(cls, path: Path, header: Header, rows: Sequence[tuple[int, list[str]]]) -> Self:
        """From each row's line and cells."""
        return cls.of(
            path, header, pa.array([cells for _, cells in rows], CELLS), np.array([n for n, _ in rows], int)
        )

    @classmethod
    def blocks(cls, path: Path, texts: Iterable[str], header: Header) -> Iterator[Self]:
        lines_above = 0
        for above, text in pairwise(chain([""], texts)):
            lines_above += above.count("\n")
            yield cls.parse(path, text, header, lines_above)

    @classmethod
    def of_rows(cls, path: Path, header: Header, rows: Iterator[tuple[int, list[str]]]) -> Iterator[Self]:
        """A workbook's rows, which end at their last filled cell."""
        while True:
            part = list(islice(rows, 20_000))
            filled = [
                (line, cells + [""] * (len(header.names) - len(cells))) for line, cells in part if any(cells)
            ]
            yield cls.of_cells(path, header, filled)
            if not part:
                return

    def row(self, number: int) -> list[str]:
        return self.cells[self.starts[number] : self.starts[number] + self.widths[number]].to_pylist()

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
            raise _fault(self.path, f"a header, but no {what}")
        short = self.widths <= max(column for column in needed if column is not None)
        short[-1] |= not self.ends_in_newline and self.widths[-1] < self.widths[:-1].min(
            initial=len(self.header.names)
        )
        if short.any():
            raise _fault(self.place(short.argmax()), "the line is cut short")
        self.require_no_extra_cells()

    def require_no_extra_cells(self) -> None:
        for row in np.flatnonzero(self.widths > (width := len(self.header.names)))[:1000]:
            if any(cell.strip() for cell in self.row(row)[width:]):
                hint = "put quotes around text that holds the separator, and around decimal commas"
                raise _fault(self.place(row), f"{self.widths[row]} cells under {width} columns; {hint}")

    @cached_property
    def _first_cells(self) -> pa.Array:
        return pa.array(self.starts)

    def _column(self, column: int) -> pa.Array:
        if (lacking := self.widths <= column).any():
            return self.cells.take(pa.array(self.starts + column, mask=lacking)).fill_null("")
        return self.cells.slice(column).take(self._first_cells)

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
            raise _fault(self.place(row), f"{cells[row].as_py()!r} is ambiguous: {cause}")
        tidy = pc.replace_substring(pc.replace_substring(given, ",", "."), "−", "-")
        try:
            return tidy.cast(pa.float64()).to_numpy(zero_copy_only=False)
        except pa.ArrowInvalid:
            valid = pc.match_substring_regex(tidy, r"^[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]+)?$")
            raise self._not_a_number(pc.index(valid, False).as_py(), column, cells) from None

    def _not_a_number(self, row: int, column: int, cells: pa.Array) -> Exception:
        name = self.header.names[column] if column < len(self.header.names) else f"column {column + 1}"
        return _fault(self.place(row), f"{name} is {cells[row].as_py()[:40]!r}, not a number")

    def refuse_thousands(self, column: int, evidence: Sequence[int], pixels: bool = False) -> None:
        """1,050 may be 1.05 or 1050. It is 1.05 if a cell in the columns `evidence` has that mark for certain.

        Otherwise it is refused if anything speaks for 1050: the other decimal mark, the mark being the separator,
        whole numbers of 10 or more in its column, or its being in `pixels`.
        """

        def has(cells: pa.Array, pattern: str) -> np.ndarray:
            return pc.match_substring_regex(cells, f"^-?{pattern}$").to_numpy(False)

        cells, grouped = self.text(column), r"[1-9]\d{0,2}[%s]\d{3}"
        if not has(cells, grouped % ".,").any():
            return
        others = pa.concat_arrays([self.text(n) for n in evidence])
        decimal = {
            mark for mark in ".," if (has(others, rf"\d*[{mark}]\d+") & ~has(others, grouped % mark)).any()
        }
        for mark in {".", ","} - decimal:
            is_likely = decimal or pixels or mark == self.header.separator or has(cells, r"[1-9]\d+").any()
            if is_likely and (rows := np.flatnonzero(has(cells, grouped % mark))).size:
                cause = "write it without a thousands separator, or with a 0 more"
                place = f"{self.place(rows[0])}, {self.header.names[column]}"
                raise _fault(place, f"{cells[rows[0]].as_py()!r} is ambiguous; {cause}")

    def times(self, column: int, ordered: bool = True) -> np.ndarray:
        values = self.numbers(column)
        if (missing := np.isnan(values)).any():
            raise _fault(self.place(missing.argmax()), "the time is missing")
        if ordered and (backwards := np.diff(values) < 0).any():
            raise _fault(self.place(backwards.argmax() + 1), "time runs backwards")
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


def _between(data: bytes, bounds: np.ndarray) -> pa.Array:
    """The texts from each bound to the next, without a copy."""
    return pa.LargeStringArray.from_buffers(len(bounds) - 1, pa.py_buffer(bounds), pa.py_buffer(data))


def _holds_no_row(data: bytes, bounds: np.ndarray, header: Header) -> np.ndarray:
    """Empty lines, comments, and the header again, as files that were joined end to end have it."""
    pattern, openers = r'[\s;,|"]*+$|"?#[#\s]', f'{string.whitespace};,|"#'
    if header.line >= 0 and (name := header.names[0]):
        pattern += rf'|[\s"]*+{re.escape(name)}(?>[\s"]*?{re.escape(header.separator)}).*[A-Za-z]'
        openers += name[0]
    # A line's first byte spares nearly all of them the search.
    may_open, matches = np.zeros(256, bool), re.compile(pattern.encode()).match
    may_open[list(openers.encode())] = True
    found = may_open[np.frombuffer(data, np.uint8)[bounds[:-1]]]
    spans = zip(bounds[:-1][found].tolist(), bounds[1:][found].tolist(), strict=True)
    found[found] = [matches(data, start, end) is not None for start, end in spans]
    return found


def _split_plain(data: bytes, bounds: np.ndarray, separator: str) -> tuple[pa.Array, np.ndarray]:
    """All cells, and the number of each line's first. Arrow's own split, and its CSV reader, take twice as long."""
    is_end = np.frombuffer(data, np.uint8) == ord(separator)
    is_end[bounds[1:] - 1] = True
    ends = np.flatnonzero(is_end)
    offsets = np.append(0, ends - np.arange(len(ends)))  # once the marks between the cells are gone
    return _between(data.translate(None, f"{separator}\n".encode()), offsets), np.searchsorted(ends, bounds)


def _reader(lines: Iterable[str], separator: str, strict: bool) -> Any:
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)


def _split_quoted(lines: list[str], separator: str) -> Iterator[list[str]]:
    """Line by line, so that a stray quote in a message cannot swallow the samples after it."""
    for line in lines:
        try:
            yield next(_reader([line], separator, False))
        except csv.Error:  # a cell too long to be data
            yield line.split(separator)


def free_text_rows(
    path: Path, text: str, header: Header, longest_cell: int = 1 << 17
) -> list[tuple[int, list[str]]]:
    """A sheet's rows under its header, with their lines. Here a quoted cell may span lines, and # is text."""
    separator, first = header.separator, header.line + 2
    text = "".join(text.split("\n", header.line + 1)[header.line + 1 :])
    reader = _reader(
        io.StringIO(re.sub(rf'" +(?=[{separator}]|$)', '"', text, flags=re.MULTILINE)), separator, True
    )
    rows, number, limit = [], first, csv.field_size_limit(longest_cell)
    try:
        for cells in reader:
            if separator == "\t" and any("\t" in cell and "\n" in cell for cell in cells):
                raise csv.Error("a quote spans rows")
            rows.append((number, cells))
            number = first + reader.line_num
    except csv.Error as error:
        if separator != "\t":
            raise _fault(f"{path}, line {number}", "a quote is not closed at the end of its cell") from error
        # Plain TSV has no quoting, so its quotes are part of the text.
        return [(n, line.split("\t")) for n, line in enumerate(text.split("\n"), first)]
    finally:
        csv.field_size_limit(limit)
    return rows
