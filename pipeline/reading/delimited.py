"""Delimited text as columns, with Arrow: the one place where lines are split into cells. Each value knows its line."""

import csv
import io
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, islice, pairwise
from pathlib import Path
from statistics import mode
from typing import Any, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from pipeline.common.errors import GazecapError
from pipeline.reading.names import column_key as column_key
from pipeline.reading.names import find_name

SEPARATORS = "\t;,|"
HEADER_SEARCH_LINES = 500
MISSING = pa.array(["", ".", "-", "n/a", "na", "nan", "null", "none", "#n/a"])
LARGEST = 1e19
CELLS = pa.list_(pa.string())
Lines = Iterable[tuple[int, list[str]]]  # each row's line, and its cells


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
        """The column that the first of these names means, by the rule of `find_name`. `*` is any ending."""
        for name in names:
            if name.endswith("*"):
                for column, own in enumerate(self.names):
                    if own.casefold().startswith(name[:-1].casefold()):
                        return column
            elif column_key(name) in self.keys:
                meant = find_name(name, dict.fromkeys(self.names), f"The header on line {self.line + 1}")
                if meant is not None:
                    return self.names.index(meant)
        return None


def headers(text: str) -> Iterator[Header]:
    """Each line near the top that could be a header, with each separator that it holds, the most frequent first."""
    for number, line in enumerate(text[: 1 << 18].split("\n", HEADER_SEARCH_LINES)[:HEADER_SEARCH_LINES]):
        if not line.startswith("##") and re.search(r"[^\W\d]", line[:200]):
            separators = sorted(filter(line.count, SEPARATORS), key=lambda separator: -line.count(separator))
            for separator in separators or ("\t", " "):
                yield Header(number, separator, [name.strip(' "') for name in _split_line(line, separator)])


@dataclass(frozen=True)
class Table:
    """Rows may differ in length. A row has `widths` of the `cells`, from its `starts` on and `steps` apart."""

    path: Path
    header: Header
    cells: pa.Array
    starts: np.ndarray
    steps: np.ndarray
    widths: np.ndarray
    lines: np.ndarray
    ends_in_newline: bool = True

    @classmethod
    def parse(cls, path: Path, text: str, header: Header, lines_above: int = 0) -> Self:
        """A tracker's rows: one a line, with comments after #. `text` may be a later block of the file."""
        body, lines, ends_in_newline = _rows_in(text, header, lines_above)
        if header.separator == " ":
            texts = pc.split_pattern(pa.array([body]), "\n").flatten()[: len(lines)]
            layout = _by_row(pc.utf8_split_whitespace(pc.utf8_trim_whitespace(texts)))
        else:
            layout = _split(body, header.separator, len(lines))
        return cls(path, header, *layout, lines, ends_in_newline)

    @classmethod
    def blocks(cls, path: Path, texts: Iterable[str], header: Header) -> Iterator[Self]:
        lines_above = 0
        for above, text in pairwise(chain([""], texts)):
            lines_above += above.count("\n")
            yield cls.parse(path, text, header, lines_above)

    @classmethod
    def of_cells(cls, path: Path, header: Header, rows: Sequence[tuple[int, list[str]]]) -> Self:
        layout = _by_row(pa.array([cells for _, cells in rows], CELLS))
        return cls(path, header, *layout, np.array([line for line, _ in rows], int))

    @classmethod
    def of_workbook(cls, path: Path, header: Header, rows: Lines) -> Iterator[Self]:
        """A workbook's rows end at their last filled cell. The last block is empty."""
        filled = ((n, cells + [""] * (len(header.names) - len(cells))) for n, cells in rows if any(cells))
        while part := list(islice(filled, 20_000)):
            yield cls.of_cells(path, header, part)
        yield cls.of_cells(path, header, [])

    def __len__(self) -> int:
        return len(self.lines)

    def row(self, number: int) -> list[str]:
        start, step = int(self.starts[number]), int(self.steps[number])
        return self.cells[start : start + step * int(self.widths[number]) : step].to_pylist()

    def rows(self, chosen: np.ndarray) -> Self:
        parts = {name: getattr(self, name)[chosen] for name in ("starts", "steps", "widths", "lines")}
        has_last = len(parts["lines"]) and parts["lines"][-1] == self.lines[-1]
        return replace(self, **parts, ends_in_newline=self.ends_in_newline or not has_last)

    def place(self, row: int | np.integer) -> str:
        return f"{self.path}, line {self.lines[row]}"

    def require_whole_rows(self, needed: Sequence[int | None], what: str = "samples") -> None:
        if not len(self):
            raise _fault(self.path, f"a header, but no {what}")
        short = self.widths <= max(column for column in needed if column is not None)
        if not self.ends_in_newline:
            short[-1] |= self.widths[-1] < self.widths[:-1].min(initial=len(self.header.names))
        if short.any():
            raise _fault(self.place(short.argmax()), "the line is cut short")
        self.require_no_extra_cells()

    def require_no_extra_cells(self) -> None:
        """Empty ones do no harm."""
        width = len(self.header.names)
        rows = np.arange(len(self)).repeat((self.widths - width).clip(0))
        columns = width + np.arange(len(rows)) - np.searchsorted(rows, rows)
        extra = pc.utf8_trim_whitespace(self.cells.take(self.starts[rows] + columns * self.steps[rows]))
        for row in rows[pc.not_equal(extra, "").to_numpy(False)]:
            hint = "put quotes around text that holds the separator, and around decimal commas"
            raise _fault(self.place(row), f"{self.widths[row]} cells under {width} columns; {hint}")

    @cached_property
    def _is_one_run(self) -> bool:
        """Then a column's cells lie side by side, and need no copy."""
        return len(self) > 0 and not np.ptp(self.steps) and bool((np.diff(self.starts) == 1).all())

    def _column(self, column: int) -> pa.Array:
        """A cell that a row lacks is empty."""
        if (lacking := self.widths <= column).any():
            return self.cells.take(pa.array(self.starts + column * self.steps, mask=lacking)).fill_null("")
        if self._is_one_run:
            return self.cells.slice(self.starts[0] + column * self.steps[0], len(self))
        return self.cells.take(self.starts + column * self.steps)

    def text(self, column: int) -> pa.Array:
        return pc.utf8_trim_whitespace(self._column(column))

    def categories(self, column: int) -> tuple[np.ndarray, list[str]]:
        """Each row's number in the list of the column's distinct values."""
        encoded, numbers = self._column(column).dictionary_encode(), dict[str, int]()
        trimmed = [numbers.setdefault(name.strip(), len(numbers)) for name in encoded.dictionary.to_pylist()]
        return np.array(trimmed, int)[encoded.indices.to_numpy()], list(numbers)

    def decoded(self, column: int, meaning: Callable[[str], Any], kind: type) -> np.ndarray:
        """The `meaning` of each cell, which is worked out once for each distinct value."""
        codes, names = self.categories(column)
        return np.array(list(map(meaning, names)), kind)[codes]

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


def _rows_in(text: str, header: Header, lines_above: int) -> tuple[str, np.ndarray, bool]:
    """The lines under the header that hold a row, their numbers, and whether the last of them is whole.

    Empty lines and comments hold none, and nor does the header again, as files that were joined end to end have it.
    """
    no_row = r'[ \t\v\f;,|"]*+|"?#(?![^#\s]).*'
    if header.line >= 0 and (name := re.escape(header.names[0])):
        no_row += rf'|[ \t"]*+{name}(?>[ \t"]*?{re.escape(header.separator)}).*[A-Za-z].*'
    above = max(header.line + 1 - lines_above, 0)
    under = "".join(text.split("\n", above)[above:])
    runs = re.split(rf"\n(?:{no_row})(?![^\n])", f"\n{under}", flags=re.ASCII)
    skipped = np.arange(len(runs)).repeat([run.count("\n") for run in runs])
    return "".join(runs)[1:], lines_above + above + 1 + np.arange(len(skipped)) + skipped, not runs[-1]


def _by_row(rows: pa.Array) -> tuple[pa.Array, np.ndarray, np.ndarray, np.ndarray]:
    """A table's cells, starts, steps and widths, from a list of cells for each row."""
    offsets = rows.offsets.to_numpy().astype(int)
    return rows.flatten(), offsets[:-1], np.ones(len(rows), int), np.diff(offsets)


def _split(body: str, separator: str, count: int) -> tuple[pa.Array, np.ndarray, np.ndarray, np.ndarray]:
    """The same for `count` lines. Arrow splits those of the usual width, and hands back the others, such as messages."""
    odd: dict[int, str] = {}

    def hand_back(row: pyarrow.csv.InvalidRow) -> str:
        odd[row.number - 1] = row.text
        return "skip"

    width = mode(len(_split_line(line, separator)) for line in body[: 1 << 14].split("\n")[::8])
    names, data = list(map(str, range(width))), f"{body}\n".encode()
    even = pyarrow.csv.read_csv(
        pa.BufferReader(data),
        pyarrow.csv.ReadOptions(use_threads=False, block_size=len(data), column_names=names),
        pyarrow.csv.ParseOptions(delimiter=separator, invalid_row_handler=hand_back),
        pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string()), check_utf8=False),
    )
    # Arrow takes a quote after a space for text, and lets a stray quote in a message swallow the samples after it.
    if len(even) + len(odd) != count or ('"' in body and ' "' in body):
        even, odd = even[:0], dict(enumerate(body.split("\n")))
    cells, *of_odd = _by_row(pa.array([_split_line(line, separator) for line in odd.values()], CELLS))
    of_even = [np.arange(len(even)) + len(cells), np.full(len(even), len(even)), np.full(len(even), width)]
    places = np.array(list(odd), int) - np.arange(len(odd))
    starts, steps, widths = (np.insert(a, places, b) for a, b in zip(of_even, of_odd, strict=True))
    return (
        pa.concat_arrays([cells, *(part for column in even.columns for part in column.chunks)]),
        starts,
        steps,
        widths,
    )


def _split_line(line: str, separator: str) -> list[str]:
    if '"' in line and len(line) < csv.field_size_limit():
        return next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    return line.split(separator.strip(" ") or None)


def free_text_rows(
    path: Path, text: str, header: Header, longest_cell: int = 1 << 17
) -> list[tuple[int, list[str]]]:
    """A sheet's rows under its header, with their lines. Here a quoted cell may span lines, and # is text."""
    separator, first = header.separator, header.line + 2
    text = "".join(text.split("\n", header.line + 1)[header.line + 1 :])
    tidy = re.sub(rf'" +(?=[{separator}]|$)', '"', text, flags=re.MULTILINE)
    reader = csv.reader(io.StringIO(tidy), delimiter=separator, skipinitialspace=True, strict=True)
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
