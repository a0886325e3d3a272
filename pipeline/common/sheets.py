"""CSV, TSV and xlsx files with named columns, as people save them."""

import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from pipeline.common.delimited import HEADER_SEARCH_LINES, column_key, free_text_rows, headers
from pipeline.common.errors import GazecapError
from pipeline.common.userfiles import read_text
from pipeline.common.workbooks import is_workbook, worksheets

MAX_LINES = 5_000_000
Columns = Mapping[str, Sequence[str]]


def find_columns(header: Sequence[str], columns: Columns, place: str) -> dict[str, int]:
    """Where each column is in `header`, by its name or else the first of its aliases that is there."""
    keys = [column_key(name) for name in header]
    found = {}
    for column, aliases in columns.items():
        key = next((key for key in map(column_key, [column, *aliases]) if key in keys), None)
        if key is not None:
            if keys.count(key) > 1:
                raise GazecapError(f"{place}: two columns are named {header[keys.index(key)]!r}; rename one")
            found[column] = keys.index(key)
    return found


@dataclass(frozen=True)
class Row:
    place: str
    cells: dict[str, str]

    def __getitem__(self, column: str) -> str:
        return self.cells.get(column, "")


Lines = Iterable[tuple[int, list[str]]]


def read_sheet(path: Path, required: Columns, optional: Columns | None = None) -> list[Row]:
    """The rows under the header of a CSV, TSV or xlsx file, as text. Columns map to their aliases."""
    columns, missing = {**required, **(optional or {})}, list(required)
    if is_workbook(path):
        for lines in worksheets(path):
            for number, names in islice(lines, HEADER_SEARCH_LINES):
                if not (lacking := _lacking(names, required)):
                    return _rows(path, number, names, lines, columns)
                missing = min(missing, lacking, key=len)
    else:
        if (text := read_text(path)).count("\n") > MAX_LINES:
            raise GazecapError(f"{path}: has more than the limit of {MAX_LINES:,} lines")
        for header in headers(text):
            if header.separator != " " and not _lacking(header.names, required):
                return _rows(path, header.line + 1, header.names, free_text_rows(path, text, header), columns)
            missing = min(missing, _lacking(header.names, required) or missing, key=len)
    raise GazecapError(
        f"{path}: no header row names the columns {', '.join(required)}; found none for {', '.join(missing)}"
    )


def _lacking(header: Sequence[str], required: Columns) -> list[str]:
    keys = set(map(column_key, header))
    return [name for name, aliases in required.items() if keys.isdisjoint(map(column_key, [name, *aliases]))]


def _rows(path: Path, header_line: int, header: list[str], lines: Lines, columns: Columns) -> list[Row]:
    found = find_columns(header, columns, f"{path}, line {header_line}")
    rows = []
    for number, cells in lines:
        if not any(cell.strip() for cell in cells) or [cell.strip() for cell in cells] == header:
            continue
        if any(cell.strip() for cell in cells[len(header) :]):
            raise GazecapError(
                f"{path}, line {number}: {len(cells)} cells under {len(header)} columns; "
                "put quotes around text that holds the separator"
            )
        values = {name: _clean(cells[index]) for name, index in found.items() if index < len(cells)}
        rows.append(Row(f"{path}, line {number}", values))
    return rows


def _clean(cell: str) -> str:
    cell = unicodedata.normalize("NFC", cell).strip().strip("\u200b\ufeff")
    # Undo the two ways of keeping a cell as text: ="007", and the apostrophe that our own CSVs add.
    return re.sub(r"""^="(.*)"$|^'(?=[=+\-@])""", lambda match: match[1] or "", cell)
