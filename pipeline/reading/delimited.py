"""Delimited text as columns, with Arrow. Each value knows its line."""

import csv
import io
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pipeline.common.errors import GazecapError
from pipeline.reading.names import column_key, find_name
from pipeline.reading.splitting import CELLS, split_line, split_lines

SEPARATORS = "\t;,|"
HEADER_SEARCH_LINES = 500
HEADER_SEARCH_CHARACTERS = 1 << 18
FIRST_LETTER_WITHIN = 200  # characters from the start of a header
WORKBOOK_BLOCK_ROWS = 20_000
LONGEST_CELL = 1 << 17
MISSING = pa.array(["", ".", "-", "n/a", "na", "nan", "null", "none", "#n/a"])
LARGEST_NUMBER = 1e19
NUMBER = r"^[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]+)?$"
SHOWN_CHARACTERS = 40  # of a cell, in a message
Lines = Iterable[tuple[int, list[str]]]  # each row's line, and its cells


def _fault(place: object, cause: str) -> GazecapError:
    return GazecapError(f"{place}: {cause}")


@dataclass(frozen=True)
class Header:
    """`line` counts from 0, and is -1 for a file that has no header."""

    line: int
    separator: str
    names: list[str]

    @cached_property
    def keys(self) -> list[str]:
        return [column_key(name) for name in self.names]

    def find(self, *names: str) -> int | None:
        """The column that the first of these names means, by the rule of `find_name`. `*` is any ending."""
        for name in names:
            if name.endswith("*"):
                beginning = name[:-1].casefold()
                for column, column_name in enumerate(self.names):
                    if column_name.casefold().startswith(beginning):
                        return column
            elif column_key(name) in self.keys:
                meant = find_name(name, dict.fromkeys(self.names), f"The header on line {self.line + 1}")
                if meant is not None:
                    return self.names.index(meant)
        return None


def headers(text: str) -> Iterator[Header]:
    """Each line near the top that could be a header, with each separator that it holds, the most frequent first."""
    top_lines = text[:HEADER_SEARCH_CHARACTERS].split("\n", HEADER_SEARCH_LINES)[:HEADER_SEARCH_LINES]
    for number, line in enumerate(top_lines):
        if line.startswith("##") or not re.search(r"[^\W\d]", line[:FIRST_LETTER_WITHIN]):
            continue
        separators = [separator for separator in SEPARATORS if separator in line]
        separators.sort(key=line.count, reverse=True)
        for separator in separators or ["\t", " "]:
            names = [name.strip(' "') for name in split_line(line, separator)]
            yield Header(number, separator, names)


@dataclass(frozen=True)
class Table:
    """`cells` has the cells of all rows, one row after another, since rows may differ in length.

    For each row, `starts` has the position of its first cell, `widths` the count of its cells, and `lines` its line
    in the file.
    """

    path: Path
    header: Header
    cells: pa.Array
    starts: np.ndarray
    widths: np.ndarray
    lines: np.ndarray
    ends_in_newline: bool = True

    @classmethod
    def parse(cls, path: Path, text: str, header: Header, lines_above: int = 0) -> Self:
        """A tracker's rows: one a line, with comments after #. `text` may be a later block of the file."""
        body = _body_of(text, header, lines_above)
        rows = split_lines(body.text, len(body.lines), header.separator)
        return cls._of_lists(path, header, rows, body.lines, body.ends_in_newline)

    @classmethod
    def blocks(cls, path: Path, texts: Iterable[str], header: Header) -> Iterator[Self]:
        lines_above = 0
        previous_text = ""
        for text in texts:
            lines_above += previous_text.count("\n")  # only now, which spares it for a file of one block
            previous_text = text
            yield cls.parse(path, text, header, lines_above)

    @classmethod
    def of_cells(cls, path: Path, header: Header, rows: Sequence[tuple[int, list[str]]]) -> Self:
        cells_by_row = pa.array([cells for _, cells in rows], CELLS)
        lines = np.array([line for line, _ in rows], int)
        return cls._of_lists(path, header, cells_by_row, lines, ends_in_newline=True)

    @classmethod
    def of_workbook(cls, path: Path, header: Header, rows: Lines) -> Iterator[Self]:
        """A workbook's rows end at their last filled cell. The last block is empty."""
        filled_rows = ((line, padded(cells, len(header.names))) for line, cells in rows if any(cells))
        while block := list(islice(filled_rows, WORKBOOK_BLOCK_ROWS)):
            yield cls.of_cells(path, header, block)
        yield cls.of_cells(path, header, [])

    @classmethod
    def _of_lists(
        cls, path: Path, header: Header, rows: pa.Array, lines: np.ndarray, ends_in_newline: bool
    ) -> Self:
        offsets = rows.offsets.to_numpy().astype(int)
        return cls(path, header, rows.flatten(), offsets[:-1], np.diff(offsets), lines, ends_in_newline)

    def __len__(self) -> int:
        return len(self.lines)

    def row(self, number: int) -> list[str]:
        return self.cells.slice(int(self.starts[number]), int(self.widths[number])).to_pylist()

    def rows(self, chosen: np.ndarray) -> Self:
        lines = self.lines[chosen]
        has_last_row = len(lines) > 0 and lines[-1] == self.lines[-1]
        return replace(
            self,
            starts=self.starts[chosen],
            widths=self.widths[chosen],
            lines=lines,
            ends_in_newline=self.ends_in_newline or not has_last_row,
        )

    def place(self, row: int | np.integer) -> str:
        return f"{self.path}, line {self.lines[row]}"

    def require_whole_rows(self, needed: Sequence[int | None], what: str = "samples") -> None:
        if not len(self):
            raise _fault(self.path, f"a header, but no {what}")
        last_needed = max(column for column in needed if column is not None)
        is_short = self.widths <= last_needed
        if not self.ends_in_newline:
            # The file may have been cut off, which shows if its last row is shorter than all the others.
            least_width = self.widths[:-1].min(initial=len(self.header.names))
            is_short[-1] |= self.widths[-1] < least_width
        if is_short.any():
            raise _fault(self.place(is_short.argmax()), "the line is cut short")
        self.require_no_extra_cells()

    def require_no_extra_cells(self) -> None:
        """Empty ones do no harm."""
        width = len(self.header.names)
        extra_counts = (self.widths - width).clip(0)
        if not extra_counts.any():
            return
        # The row and the column of each extra cell.
        rows = np.arange(len(self)).repeat(extra_counts)
        first_of_same_row = np.searchsorted(rows, rows)
        columns = width + np.arange(len(rows)) - first_of_same_row

        extra_cells = pc.utf8_trim_whitespace(self._cells_at(self.starts[rows] + columns))
        is_filled = pc.not_equal(extra_cells, "").to_numpy(zero_copy_only=False)
        if is_filled.any():
            row = rows[is_filled.argmax()]
            hint = "put quotes around text that holds the separator, and around decimal commas"
            raise _fault(self.place(row), f"{self.widths[row]} cells under {width} columns; {hint}")

    def _cells_at(self, positions: np.ndarray | pa.Array) -> pa.Array:
        """As plain text, also where `split_lines` gave a dictionary array."""
        return self.cells.take(positions).cast(pa.string())

    def _column(self, column: int) -> pa.Array:
        """A cell that a row lacks is empty."""
        positions = self.starts + column
        is_lacking = self.widths <= column
        if is_lacking.any():
            return self._cells_at(pa.array(positions, mask=is_lacking)).fill_null("")
        return self._cells_at(positions)

    def text(self, column: int) -> pa.Array:
        return pc.utf8_trim_whitespace(self._column(column))

    def categories(self, column: int) -> tuple[np.ndarray, list[str]]:
        """Each row's number in the list of the column's distinct values."""
        encoded = self._column(column).dictionary_encode()
        # It is quicker to trim the distinct values than all cells. Some of them may then turn out the same.
        number_of: dict[str, int] = {}
        numbers = []
        for untrimmed in encoded.dictionary.to_pylist():
            numbers.append(number_of.setdefault(untrimmed.strip(), len(number_of)))
        return np.array(numbers, int)[encoded.indices.to_numpy()], list(number_of)

    def decoded(self, column: int, meaning: Callable[[str], object], kind: type) -> np.ndarray:
        """The `meaning` of each cell, which is worked out once for each distinct value."""
        codes, names = self.categories(column)
        meanings: np.ndarray = np.array([meaning(name) for name in names], kind)
        return meanings[codes]

    def numbers(self, column: int, cells: pa.Array | None = None) -> np.ndarray:
        """With a decimal point or comma. What is marked as missing is NaN; any other text is an error."""
        if cells is None:
            cells = self._column(column)
        try:
            numbers = cells.cast(pa.float64()).to_numpy()
        except pa.ArrowInvalid:
            numbers = self._untidy_numbers(column, pc.utf8_trim_whitespace(cells))
        is_huge = np.abs(numbers) > LARGEST_NUMBER
        if is_huge.any():
            raise self._not_a_number(is_huge.argmax(), column, cells)
        return numbers

    def _untidy_numbers(self, column: int, cells: pa.Array) -> np.ndarray:
        is_missing = pc.is_in(pc.utf8_lower(cells), MISSING)
        given = pc.if_else(is_missing, None, cells)
        has_comma = pc.match_substring(given, ",")
        if pc.any(has_comma).as_py() and pc.any(pc.match_substring(given, ".")).as_py():
            row = pc.index(has_comma, True).as_py()
            cause = "this column has both points and commas; save it without thousands separators"
            raise _fault(self.place(row), f"{cells[row].as_py()!r} is ambiguous: {cause}")
        tidy = pc.replace_substring(given, ",", ".")
        tidy = pc.replace_substring(tidy, "−", "-")  # a typesetter's minus
        try:
            return tidy.cast(pa.float64()).to_numpy(zero_copy_only=False)
        except pa.ArrowInvalid:
            is_number = pc.match_substring_regex(tidy, NUMBER)
            row = pc.index(is_number, False).as_py()
            raise self._not_a_number(row, column, cells) from None

    def _not_a_number(self, row: int, column: int, cells: pa.Array) -> Exception:
        name = self.header.names[column] if column < len(self.header.names) else f"column {column + 1}"
        cell = cells[row].as_py()[:SHOWN_CHARACTERS]
        return _fault(self.place(row), f"{name} is {cell!r}, not a number")

    def refuse_thousands(self, column: int, evidence: Sequence[int], pixels: bool = False) -> None:
        """1,050 may be 1.05 or 1050. It is 1.05 if a cell in the columns `evidence` has that mark for certain.

        Otherwise it is refused if anything speaks for 1050: the other decimal mark, the mark being the separator,
        whole numbers of 10 or more in its column, or its being in `pixels`.
        """
        cells = self.text(column)
        if not _may_be_thousands(cells, ".,").any():
            return
        decimal_marks = _certain_decimal_marks(pa.concat_arrays([self.text(other) for other in evidence]))
        for mark in {".", ","} - decimal_marks:
            speaks_for_thousands = (
                bool(decimal_marks)
                or pixels
                or mark == self.header.separator
                or _is_number_like(cells, r"[1-9]\d+").any()
            )
            if not speaks_for_thousands:
                continue
            rows = np.flatnonzero(_may_be_thousands(cells, mark))
            if rows.size:
                cause = "write it without a thousands separator, or with a 0 more"
                place = f"{self.place(rows[0])}, {self.header.names[column]}"
                raise _fault(place, f"{cells[rows[0]].as_py()!r} is ambiguous; {cause}")

    def times(self, column: int, ordered: bool = True) -> np.ndarray:
        times = self.numbers(column)
        is_missing = np.isnan(times)
        if is_missing.any():
            raise _fault(self.place(is_missing.argmax()), "the time is missing")
        if ordered:
            runs_backwards = np.diff(times) < 0
            if runs_backwards.any():
                raise _fault(self.place(runs_backwards.argmax() + 1), "time runs backwards")
        return times


def padded(cells: list[str], width: int) -> list[str]:
    """With empty cells at its end, if the row has fewer than `width`."""
    return cells + [""] * (width - len(cells))


def _is_number_like(cells: pa.Array, pattern: str) -> np.ndarray:
    """For each cell, whether it is this pattern, with or without a minus."""
    return pc.match_substring_regex(cells, f"^-?{pattern}$").to_numpy(zero_copy_only=False)


def _may_be_thousands(cells: pa.Array, marks: str) -> np.ndarray:
    """For each cell, whether it looks like 1,050, with one of these marks."""
    return _is_number_like(cells, rf"[1-9]\d{{0,2}}[{marks}]\d{{3}}")


def _certain_decimal_marks(cells: pa.Array) -> set[str]:
    """The marks that some cell has where no thousands separator could stand, as in 1,05."""
    marks = set()
    for mark in ".,":
        has_mark = _is_number_like(cells, rf"\d*[{mark}]\d+")
        if (has_mark & ~_may_be_thousands(cells, mark)).any():
            marks.add(mark)
    return marks


class _Body(NamedTuple):
    """The lines that hold a row: their text, their numbers in the file, and whether the last of them is whole."""

    text: str
    lines: np.ndarray
    ends_in_newline: bool


def _line_without_row(header: Header) -> str:
    """A pattern for an empty line, a comment, or the header again, as files that were joined end to end have it.

    Its parts never give back what they have matched (`*+` and `(?>`), which keeps a very long line quick.
    """
    empty_line = r'[ \t\v\f;,|"]*+'
    comment = r'"?#(?![^#\s]).*'  # but #1 or #N/A is a cell
    patterns = [empty_line, comment]
    if header.line >= 0 and header.names[0]:
        first_name = re.escape(header.names[0])
        separator = re.escape(header.separator)
        patterns.append(rf'[ \t"]*+{first_name}(?>[ \t"]*?{separator}).*[A-Za-z].*')
    return "|".join(patterns)


def _without_first_lines(text: str, count: int) -> str:
    parts = text.split("\n", count)
    return parts[count] if len(parts) > count else ""


def _body_of(text: str, header: Header, lines_above: int) -> _Body:
    """What a block of a file has under the header. The earlier blocks had `lines_above` lines."""
    heading_lines = max(header.line + 1 - lines_above, 0)
    under_header = _without_first_lines(text, heading_lines)

    # The text is cut at each line that holds no row. In the runs of rows that are left, a newline opens each row.
    cut = rf"\n(?:{_line_without_row(header)})(?![^\n])"
    runs = re.split(cut, f"\n{under_header}", flags=re.ASCII)
    rows_in_run = [run.count("\n") for run in runs]
    lines_cut_before_row = np.arange(len(runs)).repeat(rows_in_run)
    first_line = lines_above + heading_lines + 1
    lines = first_line + np.arange(sum(rows_in_run)) + lines_cut_before_row
    return _Body("".join(runs).removeprefix("\n"), lines, ends_in_newline=not runs[-1])


def free_text_rows(
    path: Path, text: str, header: Header, longest_cell: int = LONGEST_CELL
) -> list[tuple[int, list[str]]]:
    """A sheet's rows under its header, with their lines. Here a quoted cell may span lines, and # is text."""
    separator = header.separator
    under_header = _without_first_lines(text, header.line + 1)
    first_line = header.line + 2
    # A strict reader would refuse spaces after a closing quote.
    tidy = re.sub(rf'" +(?=[{separator}]|$)', '"', under_header, flags=re.MULTILINE)
    reader = csv.reader(io.StringIO(tidy), delimiter=separator, skipinitialspace=True, strict=True)

    rows = []
    line = first_line
    usual_limit = csv.field_size_limit(longest_cell)
    try:
        for cells in reader:
            if separator == "\t" and any("\t" in cell and "\n" in cell for cell in cells):
                raise csv.Error("a quote spans rows")
            rows.append((line, cells))
            line = first_line + reader.line_num
    except csv.Error as error:
        if separator != "\t":
            raise _fault(f"{path}, line {line}", "a quote is not closed at the end of its cell") from error
        # Plain TSV has no quoting, so its quotes are part of the text.
        plain_rows = [row_text.split("\t") for row_text in under_header.split("\n")]
        return list(enumerate(plain_rows, first_line))
    finally:
        csv.field_size_limit(usual_limit)
    return rows
