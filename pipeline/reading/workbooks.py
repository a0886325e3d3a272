"""An xlsx workbook's rows, as the text that a spreadsheet shows."""

import io
import re
import zipfile
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from pipeline.common.errors import GazecapError
from pipeline.reading.delimited import HEADER_SEARCH_LINES, Header
from pipeline.reading.userfiles import MAX_TEXT_BYTES, MB, read_bytes


def is_workbook(path: Path) -> bool:
    return path.suffix.lower() in (".xlsx", ".xlsm")


def _text(cell: Any) -> str:
    if (
        isinstance(cell.value, int | float)
        and not isinstance(cell.value, bool)
        and cell.value == int(cell.value)
    ):
        padded = re.fullmatch("0+", cell.number_format or "")  # 7 shown as 007 is the id 007
        return str(int(cell.value)).zfill(len(cell.number_format) if padded else 0)
    return "" if cell.value is None else str(cell.value)


def worksheets(path: Path, limit: int = MAX_TEXT_BYTES) -> list[Iterator[tuple[int, list[str]]]]:
    """Each sheet's rows with their numbers, read as they are asked for."""
    import openpyxl

    def unreadable(error: Exception) -> GazecapError:
        return GazecapError(f"{path}: not a readable xlsx workbook ({error})")

    def rows(sheet: Any) -> Iterator[tuple[int, list[str]]]:
        try:
            sheet.reset_dimensions()  # some writers record a wrong size, which would cut rows off
            yield from enumerate((list(map(_text, row)) for row in sheet.iter_rows()), 1)
        except Exception as error:
            raise unreadable(error) from error

    data = io.BytesIO(read_bytes(path))
    try:
        if sum(member.file_size for member in zipfile.ZipFile(data).infolist()) > limit:
            raise ValueError(f"it unpacks to more than {limit // MB} MB")
        return list(map(rows, openpyxl.load_workbook(data, read_only=True, data_only=True).worksheets))
    except Exception as error:  # openpyxl lets through whatever its zip and XML readers raise
        raise unreadable(error) from error


def worksheet_headers(
    path: Path, limit: int = MAX_TEXT_BYTES
) -> Iterator[tuple[Header, Iterator[tuple[int, list[str]]]]]:
    """Each row near the top of a sheet as a header, with the rows under it."""
    for rows in worksheets(path, limit):
        for number, names in islice(rows, HEADER_SEARCH_LINES):
            yield Header(number - 1, "\t", names), rows
