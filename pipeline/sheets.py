"""CSV, TSV and xlsx files with named columns, as people save them."""

import csv
import io
import re
import unicodedata
import zipfile
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

from pipeline.errors import GazecapError
from pipeline.userfiles import MAX_TEXT_BYTES, MB, read_bytes, read_text

SEPARATORS = "\t;,|"
HEADER_SEARCH_LINES = 200
Columns = Mapping[str, Sequence[str]]


def column_key(name: str) -> str:
    """A column's name without case, spaces or punctuation."""
    return re.sub(r"[\W_]+", "", name.casefold())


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


Lines = Iterator[tuple[int, list[str]]]


def read_sheet(path: Path, required: Columns, optional: Columns | None = None) -> list[Row]:
    """The rows under the header of a CSV, TSV or xlsx file, as text. Columns map to their aliases."""
    columns = {**required, **(optional or {})}
    if path.suffix.lower() in (".xlsx", ".xlsm"):
        for lines in _worksheets(path):
            for number, header in islice(lines, HEADER_SEARCH_LINES):
                if not _lacking(header, required):
                    return _rows(path, number, header, lines, columns)
        missing = list(required)
    else:
        text = read_text(path)
        missing = list(required)
        for index, line in enumerate(islice(io.StringIO(text), HEADER_SEARCH_LINES)):
            for separator in sorted(SEPARATORS, key=lambda separator: -line.count(separator)):
                header = line.rstrip("\n").split(separator)
                if not (lacking := _lacking(header, required)):
                    lines = _split(path, text.split("\n", index)[-1], separator, index)
                    return _rows(path, *next(lines), lines, columns)
                missing = min(missing, lacking, key=len)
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
        if not any(cell.strip() for cell in cells) or cells == header:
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


def _split(path: Path, text: str, separator: str, lines_above: int) -> Lines:
    text = re.sub(rf'" +(?=[{separator}]|$)', '"', text, flags=re.MULTILINE)
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True, strict=True)
    rows: list[tuple[int, list[str]]] = []
    number = lines_above + 1
    try:
        for cells in reader:
            if separator == "\t" and any("\t" in cell and "\n" in cell for cell in cells):
                raise csv.Error("a quote spans rows")
            rows.append((number, cells))
            number = lines_above + reader.line_num + 1
    except csv.Error as error:
        if separator != "\t":
            raise GazecapError(
                f"{path}, line {number}: a quote is not closed at the end of its cell"
            ) from error
        # Plain TSV has no quoting, so its quotes are part of the text.
        rows = [(lines_above + n, line.split("\t")) for n, line in enumerate(text.split("\n"), 1)]
    return iter(rows)


def _worksheets(path: Path) -> list[Lines]:
    import openpyxl

    def text(cell: Any) -> str:
        if isinstance(cell.value, int | float) and cell.value == int(cell.value):
            padded = re.fullmatch("0+", cell.number_format or "")  # 7 shown as 007 is the id 007
            return str(int(cell.value)).zfill(len(cell.number_format) if padded else 0)
        return "" if cell.value is None else str(cell.value)

    data = io.BytesIO(read_bytes(path))
    try:
        if sum(member.file_size for member in zipfile.ZipFile(data).infolist()) > MAX_TEXT_BYTES:
            raise ValueError(f"it unpacks to more than {MAX_TEXT_BYTES // MB} MB")
        sheets = openpyxl.load_workbook(data, read_only=True, data_only=True).worksheets
        for sheet in sheets:
            sheet.reset_dimensions()  # some writers record a wrong size, which would cut rows off
        return [enumerate([list(map(text, row)) for row in sheet.iter_rows()], 1) for sheet in sheets]
    except Exception as error:  # openpyxl lets through whatever its zip and XML readers raise
        raise GazecapError(f"{path}: not a readable xlsx workbook ({error})") from error
