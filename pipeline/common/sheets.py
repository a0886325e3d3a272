"""CSV, TSV and xlsx files with named columns, as people save them."""

import re
import unicodedata
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice
from pathlib import Path

from pipeline.common.delimited import HEADER_SEARCH_LINES, column_key, free_text_rows, headers
from pipeline.common.errors import GazecapError
from pipeline.common.userfiles import parse_number, read_text
from pipeline.common.workbooks import is_workbook, worksheets

MAX_LINES = 5_000_000
GROUPED, DECIMAL = re.compile(r"-?[1-9]\d{0,2}([.,])\d{3}"), re.compile(r"-?\d*([.,])\d+")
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


def loosely(name: str) -> str:
    return re.sub(r"^0+(?=\d+$)", "", name.casefold())


def match_id(name: str, known: Collection[str]) -> str | None:
    """The id that a cell means: itself, or the only one that differs in letter case or in leading zeros."""
    if name in known:
        return name
    alike = [other for other in known if loosely(other) == loosely(name)]
    return alike[0] if len(alike) == 1 else None


@dataclass
class Sheet:
    """What its rows share. `meanings` has each column's name, and the column that it was read as or else ''."""

    meanings: dict[str, str]
    separator: str
    rows: list["Row"] = field(default_factory=list, repr=False)

    @cached_property
    def evidence(self) -> set[str]:
        """The decimal marks that some cell proves, and the columns that have a whole number of 10 or more."""
        cells = [(column, text) for row in self.rows for column, text in row.cells.items()]
        decimals = (DECIMAL.fullmatch(text) for _, text in cells if not GROUPED.fullmatch(text))
        return {match[1] for match in decimals if match} | {
            c for c, text in cells if re.fullmatch(r"-?[1-9]\d+", text)
        }


@dataclass(frozen=True)
class Row:
    """`others` has the cells of the columns that were not asked for, by their names in the file."""

    place: str
    cells: dict[str, str]
    others: dict[str, str]
    sheet: Sheet

    def __getitem__(self, column: str) -> str:
        return self.cells.get(column, "")

    def number(self, column: str) -> float:
        """1,050 is 1.05 only if nothing in the sheet suggests that it is a thousand and fifty."""
        text, place = self[column], f"{self.place}, {column}"
        seen = self.sheet.evidence if (grouped := GROUPED.fullmatch(text)) else set()
        if (
            grouped
            and grouped[1] not in seen
            and (seen & {column, ".", ","} or grouped[1] == self.sheet.separator)
        ):
            raise GazecapError(
                f"{place}: {text!r} is ambiguous; write it without a thousands separator, or with a 0 more"
            )
        return parse_number(text, place)

    def is_in_ms(self, column: str) -> bool:
        return any(
            meaning == column and column_key(name).endswith("ms")
            for name, meaning in self.sheet.meanings.items()
        )

    def seconds(self, column: str) -> float:
        """A number, converted if the column's name in the file ends in ms."""
        return self.number(column) / (1000 if self.is_in_ms(column) else 1)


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
                return _rows(
                    path,
                    header.line + 1,
                    header.names,
                    free_text_rows(path, text, header),
                    columns,
                    header.separator,
                )
            missing = min(missing, _lacking(header.names, required) or missing, key=len)
    raise GazecapError(
        f"{path}: no header row names the columns {', '.join(required)}; found none for {', '.join(missing)}"
    )


def _lacking(header: Sequence[str], required: Columns) -> list[str]:
    keys = set(map(column_key, header))
    return [name for name, aliases in required.items() if keys.isdisjoint(map(column_key, [name, *aliases]))]


def _rows(
    path: Path, header_line: int, header: list[str], lines: Lines, columns: Columns, separator: str = ""
) -> list[Row]:
    found, header = (
        find_columns(header, columns, f"{path}, line {header_line}"),
        list(map(clean_cell, header)),
    )
    meaning_at = {index: name for name, index in found.items()}
    names = [name if header.index(name) == n else f"{name}_{n + 1}" for n, name in enumerate(header)]
    sheet = Sheet({name: meaning_at.get(n, "") for n, name in enumerate(names) if header[n]}, separator)
    rest, rows = [(n, name) for n, name in enumerate(names) if header[n] and n not in meaning_at], sheet.rows
    for number, cells in lines:
        if not any(cell.strip() for cell in cells) or [cell.strip() for cell in cells] == header:
            continue
        if any(cell.strip() for cell in cells[len(header) :]):
            raise GazecapError(
                f"{path}, line {number}: {len(cells)} cells under {len(header)} columns; "
                "put quotes around text that holds the separator"
            )
        values = {name: clean_cell(cells[index]) for name, index in found.items() if index < len(cells)}
        others = {name: clean_cell(cells[n]) if n < len(cells) else "" for n, name in rest}
        rows.append(Row(f"{path}, line {number}", values, others, sheet))
    return rows


def clean_cell(cell: str) -> str:
    cell = unicodedata.normalize("NFC", cell).strip().strip("\u200b\ufeff")
    # Undo the two ways of keeping a cell as text: ="007", and the apostrophe that our own CSVs add.
    return re.sub(r"""^="(.*)"$|^'(?=[=+\-@])""", lambda match: match[1] or "", cell)
