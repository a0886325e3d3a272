"""Changes one row of a user's sheet, and leaves its other lines, columns and separator as they are."""

import csv
import io
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from pipeline.common.errors import GazecapError
from pipeline.reading.delimited import Header, free_text_rows, headers
from pipeline.reading.names import column_key
from pipeline.reading.sheets import Columns, clean_cell, find_columns
from pipeline.reading.userfiles import read_text
from pipeline.reading.workbooks import is_workbook
from pipeline.writing.exports import defused

MS_PER_SECOND = 1000
BYTE_ORDER_MARK = "\ufeff"

Cells = Mapping[str, str]  # one row, by what its columns mean
RowTest = Callable[[Cells], bool]


class SheetRow(NamedTuple):
    """A row may take up several lines. They are `lines[start:stop]` of the file."""

    start: int
    stop: int
    cells: list[str]


def header_of(path: Path, text: str, required_column: str) -> Header:
    for header in headers(text):
        if header.find(required_column) is None:
            continue
        if len(header.names) > 1:
            return header
        return Header(header.line, ",", header.names)  # one column shows no separator
    raise GazecapError(f"{path}: no header row names the column {required_column}")


def is_in_ms(column_name: str) -> bool:
    return column_key(column_name).endswith("ms")


def _cell_at(cells: Sequence[str], place: int) -> str:
    """A row may stop before its last columns."""
    return cells[place] if place < len(cells) else ""


def _line(cells: list[str], separator: str) -> str:
    stream = io.StringIO()
    csv.writer(stream, delimiter=separator, lineterminator="").writerow(cells)
    return stream.getvalue()


class _Sheet:
    """The lines of a sheet, while they are being changed."""

    def __init__(self, path: Path, columns: Columns) -> None:
        required_column, *_ = columns
        text = read_text(path) if path.exists() else ""
        text = text.rstrip("\n") or required_column  # a new sheet starts as a header of one column
        self.lines = text.split("\n")
        self._columns = columns
        self._header = header_of(path, text, required_column)
        self._rows = self._read_rows(path, text)
        self._place_of = find_columns(self._header.names, columns, str(path))

    def _read_rows(self, path: Path, text: str) -> list[SheetRow]:
        numbered_rows = free_text_rows(path, text, self._header)
        starts = [line_number - 1 for line_number, _ in numbered_rows]
        stops = [*starts[1:], len(self.lines)]
        rows = []
        for index, (_, cells) in enumerate(numbered_rows):
            rows.append(SheetRow(starts[index], stops[index], cells))
        return rows

    def _width(self) -> int:
        """The number of columns, with those that have been added."""
        return max(len(self._header.names), max(self._place_of.values()) + 1)

    def add_missing_columns(self, new_cells: Cells) -> None:
        for column, cell in new_cells.items():
            if cell and column not in self._place_of:
                self._place_of[column] = self._width()
                self.lines[self._header.line] += self._header.separator + column

    def matching_rows(self, is_the_row: RowTest) -> list[SheetRow]:
        return [row for row in self._rows if is_the_row(self._by_column(row))]

    def _by_column(self, row: SheetRow) -> Cells:
        cells = dict.fromkeys(self._columns, "")
        for column in self._columns:
            if column in self._place_of:
                cells[column] = clean_cell(_cell_at(row.cells, self._place_of[column]))
        return cells

    def line_with(self, former_cells: list[str], new_cells: Cells) -> str:
        """The row's other cells stay as they were."""
        cells = former_cells + [""] * (self._width() - len(former_cells))
        for column, cell in new_cells.items():
            if column not in self._place_of:
                continue
            place = self._place_of[column]
            if cell and is_in_ms(_cell_at(self._header.names, place)):
                cells[place] = f"{MS_PER_SECOND * float(cell):.10g}"
            else:
                cells[place] = defused(cell)
        return _line(cells, self._header.separator)


def edited(path: Path, columns: Columns, is_the_row: RowTest, new_cells: Cells | None) -> str:
    """The sheet's new text. It must have the first of `columns`, and `is_the_row` tells the row by its cells.

    That row gets the `new_cells`, and is added if need be. Without them, it is removed. Of several such rows, only
    the first stays.
    """
    if is_workbook(path):
        raise GazecapError(f"{path} is a workbook; change it in your spreadsheet, or save it as CSV")
    sheet = _Sheet(path, columns)
    sheet.add_missing_columns(new_cells or {})
    rows = sheet.matching_rows(is_the_row)

    new_lines = []
    if new_cells is not None:
        former_cells = rows[0].cells if rows else []
        new_lines.append(sheet.line_with(former_cells, new_cells))
    if rows:
        first, *repeats = rows
        for row in reversed(repeats):  # from the end, so that the earlier lines keep their numbers
            del sheet.lines[row.start : row.stop]
        sheet.lines[first.start : first.stop] = new_lines
    else:
        sheet.lines.extend(new_lines)

    text = "\n".join(sheet.lines) + "\n"
    if text.isascii():
        return text
    return BYTE_ORDER_MARK + text  # without the mark, Excel would misread UTF-8
