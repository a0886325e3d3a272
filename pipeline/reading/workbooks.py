"""An xlsx workbook's rows, as the text that a spreadsheet shows."""

import io
import re
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import Any

from pipeline.common.errors import GazecapError
from pipeline.reading.delimited import HEADER_SEARCH_LINES, Header, Lines
from pipeline.reading.userfiles import MAX_TEXT_BYTES, MB, read_bytes


def is_workbook(path: Path) -> bool:
    return path.suffix.lower() in (".xlsx", ".xlsm")


def _text(cell: Any) -> str:
    if type(cell.value) in (int, float) and cell.value == int(cell.value):
        padded = re.fullmatch("0+", cell.number_format or "")  # 7 shown as 007 is the id 007
        return str(int(cell.value)).zfill(len(cell.number_format) if padded else 0)
    return "" if cell.value is None else str(cell.value)


@contextmanager
def _readable(path: Path) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # openpyxl lets through whatever its zip and XML readers raise
        raise GazecapError(f"{path}: not a readable xlsx workbook ({error})") from error


def _rows(path: Path, sheet: Any) -> Lines:
    with _readable(path):
        sheet.reset_dimensions()  # some writers record a wrong size, which would cut rows off
        yield from enumerate((list(map(_text, row)) for row in sheet.iter_rows()), 1)


def worksheet_headers(path: Path, limit: int = MAX_TEXT_BYTES) -> Iterator[tuple[Header, Lines]]:
    """Each row near the top of a sheet as a header, with the rows under it, which are read as they are asked for."""
    import openpyxl

    data = io.BytesIO(read_bytes(path))
    with _readable(path):
        if sum(member.file_size for member in zipfile.ZipFile(data).infolist()) > limit:
            raise ValueError(f"it unpacks to more than {limit // MB} MB")
        sheets = openpyxl.load_workbook(data, read_only=True, data_only=True).worksheets
    for rows in (_rows(path, sheet) for sheet in sheets):
        for number, names in islice(rows, HEADER_SEARCH_LINES):
            yield Header(number - 1, "\t", names), rows
