"""Changes one row of a user's sheet, and leaves its other lines, columns and separator as they are."""

import csv
import io
from collections.abc import Callable, Mapping
from pathlib import Path

from pipeline.common.errors import GazecapError
from pipeline.reading.delimited import Header, column_key, free_text_rows, headers
from pipeline.reading.sheets import Columns, clean_cell, find_columns
from pipeline.reading.userfiles import read_text
from pipeline.reading.workbooks import is_workbook
from pipeline.writing.exports import defused


def _line(cells: list[str], separator: str) -> str:
    csv.writer(text := io.StringIO(), delimiter=separator, lineterminator="").writerow(cells)
    return text.getvalue()


def header_of(path: Path, text: str, key: str) -> Header:
    header = next((header for header in headers(text) if header.find(key) is not None), None)
    if header is None:
        raise GazecapError(f"{path}: no header row names the column {key}")
    return header if header.names[1:] else Header(header.line, ",", header.names)


def edited(
    path: Path, columns: Columns, is_it: Callable[[Mapping[str, str]], bool], values: Mapping[str, str] | None
) -> str:
    """The sheet's new text. It must have the first of `columns`, and `is_it` tells the row by its cells.

    That row gets these values, and is added if need be. Without values, it is removed.
    """
    if is_workbook(path):
        raise GazecapError(f"{path} is a workbook; change it in your spreadsheet, or save it as CSV")
    key = next(iter(columns))
    text = (read_text(path) if path.exists() else "").rstrip("\n") or key
    header = header_of(path, text, key)
    lines, rows = text.split("\n"), free_text_rows(path, text, header)
    at = find_columns(header.names, columns, str(path))
    for column in (column for column, value in (values or {}).items() if value and column not in at):
        at[column] = len(header.names) + sum(index >= len(header.names) for index in at.values())
        lines[header.line] += header.separator + column

    ends = [*(number for number, _ in rows[1:]), len(lines) + 1]
    own = [
        (n, end, cells)
        for (n, cells), end in zip(rows, ends, strict=False)
        if is_it({c: clean_cell("".join(cells[at[c] : at[c] + 1])) if c in at else "" for c in columns})
    ]
    cells = own[0][2] if own else []
    cells += [""] * (max(len(header.names), 1 + max(at.values())) - len(cells))
    for column, value in (values or {}).items():
        if column in at:
            in_ms = column_key("".join(header.names[at[column] : at[column] + 1])).endswith("ms")
            cells[at[column]] = f"{1000 * float(value):.10g}" if in_ms else defused(value)
    new = [_line(cells, header.separator)] * (values is not None)
    for place, (number, end, _) in reversed(list(enumerate(own))):
        lines[number - 1 : end - 1] = new * (place == 0)
    result = "\n".join([*lines, *(new if not own else ())]) + "\n"
    return result if result.isascii() else "\ufeff" + result  # without the mark, Excel would misread UTF-8
