"""CSV, TSV and xlsx files with named columns, as people save them."""

import difflib
import re
import unicodedata
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from pipeline.common.errors import GazecapError
from pipeline.reading.accounts import Account
from pipeline.reading.delimited import Header, Lines, Table, free_text_rows, headers
from pipeline.reading.names import column_key, fitting, is_one_slip
from pipeline.reading.userfiles import parse_number, read_text
from pipeline.reading.workbooks import is_workbook, worksheet_headers

MAX_LINES = 5_000_000
ENCODED_FILE = re.compile(r"(?<![\w+/\\-])[\w+/\\-]{1000}", re.ASCII)
Columns = Mapping[str, Sequence[str]]


class MissingColumnError(GazecapError):
    """No header of a sheet has all the columns that it needs."""


def find_columns(header: Sequence[str], columns: Columns, place: str) -> dict[str, int]:
    """Where each column is in `header`, by its name or else the first of its aliases that is there."""
    found = {}
    for column, aliases in columns.items():
        fits = next(filter(None, (fitting(name, header) for name in (column, *aliases))), [])
        if not fits:
            continue
        twins = [name for name in header if name.casefold() == fits[0].casefold()]
        if len(fits) > 1 or len(twins) > 1:
            raise GazecapError(f"{place}: two columns are named {fits[0]!r}; rename one")
        found[column] = header.index(fits[0])
    return found


def loosely(name: str) -> str:
    """What two spellings of one id or value share: High and high, or 01, 1 and 1.0. But 1.1 is not 1.10."""
    number = re.fullmatch(r"(-?)0*(\d+)(?:[.,](\d+))?", name)
    if not number:
        return name.casefold()
    return number[1] + number[2] + ("" if number[3] in (None, "0", "00") else f".{number[3]}")


def match_id(name: str, known: Collection[str]) -> str | None:
    """The id that a cell means: itself, or the only one that is `loosely` the same."""
    if name in known:
        return name
    alike = [other for other in known if loosely(other) == loosely(name)]
    return alike[0] if len(alike) == 1 else None


@dataclass
class Sheet:
    """What its rows share. `meanings` has each column's name, and the column that it was read as or else ''."""

    meanings: dict[str, str]
    table: Table = field(repr=False)
    columns: dict[str, int]
    unambiguous: set[str] = field(default_factory=set)
    notes: list[str] = field(default_factory=list)

    def require_unambiguous(self, column: str) -> None:
        if column in self.columns and column not in self.unambiguous:
            self.table.refuse_thousands(self.columns[column], list(self.columns.values()))
            self.unambiguous.add(column)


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
        if column not in self.cells:
            raise GazecapError(
                f"{self.place}: needs a number in the column {column}, which the file does not have"
            )
        self.sheet.require_unambiguous(column)
        return parse_number(self[column], f"{self.place}, {column}")

    def is_in_ms(self, column: str) -> bool:
        return any(
            meaning == column and column_key(name).endswith("ms")
            for name, meaning in self.sheet.meanings.items()
        )

    def seconds(self, column: str) -> float:
        """A number, converted if the column's name in the file ends in ms."""
        return self.number(column) / (1000 if self.is_in_ms(column) else 1)


def _candidates(path: Path) -> Iterator[tuple[Header, Callable[[], Lines]]]:
    if is_workbook(path):
        return ((header, partial(iter, rows)) for header, rows in worksheet_headers(path))
    if (text := read_text(path)).count("\n") > MAX_LINES:
        raise GazecapError(f"{path}: has more than the limit of {MAX_LINES:,} lines")
    return ((header, partial(free_text_rows, path, text, header)) for header in headers(text))


def read_sheet(path: Path, required: Columns, optional: Columns | None = None) -> list[Row]:
    """The rows under the header of a CSV, TSV or xlsx file, as text. Columns map to their aliases."""
    missing = list(required)
    candidates = _candidates(path)
    for header, lines in candidates:
        if not (lacking := _lacking(header.names, required)) and header.separator != " ":
            rows = _rows(path, header, lines(), {**required, **(optional or {})})
            if (
                rows
                and is_workbook(path)
                and any(not _lacking(later.names, required) for later, _ in candidates)
            ):
                rows[0].sheet.notes.append(f"{path}: a later worksheet has such columns too, and is not read")
            return rows
        missing = min(missing, lacking or missing, key=len)
    raise MissingColumnError(
        f"{path}: no header row names the columns {', '.join(required)}; found none for {', '.join(missing)}"
    )


def _lacking(header: Sequence[str], required: Columns) -> list[str]:
    return [
        column
        for column, aliases in required.items()
        if not any(fitting(name, header) for name in (column, *aliases))
    ]


def _rows(path: Path, header: Header, lines: Lines, columns: Columns) -> list[Row]:
    found = find_columns(header.names, columns, f"{path}, line {header.line + 1}")
    titles = list(map(clean_cell, header.names))
    cleaned = (
        (number, [*map(clean_cell, cells), *[""] * (len(titles) - len(cells))]) for number, cells in lines
    )
    filled = [(number, cells) for number, cells in cleaned if any(cells) and cells != titles]
    (table := Table.of_cells(path, header, filled)).require_no_extra_cells()
    names = {
        n: name if titles.index(name) == n else f"{name}_{n + 1}" for n, name in enumerate(titles) if name
    }
    meaning_at = {n: column for column, n in found.items()}
    sheet = Sheet({name: meaning_at.get(n, "") for n, name in names.items()}, table, found)
    return [
        Row(
            f"{path}, line {number}",
            {column: cells[n] for column, n in found.items()},
            {name: cells[n] for n, name in names.items() if n not in meaning_at},
            sheet,
        )
        for number, cells in filled
    ]


def refuse_misnamed(rows: Sequence[Row], columns: Columns, hints: str = "$^") -> None:
    """A further column is the user's own, unless its name is nearly that of a missing one, or matches `hints`."""
    for row in rows[:1]:
        absent = {
            column_key(name)
            for column, aliases in columns.items()
            if column not in row.cells
            for name in (column, *aliases)
        }
        for name in row.others:
            if difflib.get_close_matches(column_key(name), absent, 1, 0.8) or re.search(hints, name.lower()):
                known = f"the columns that are read are {', '.join(columns)}"
                raise GazecapError(
                    f"{row.sheet.table.path}: the column {name!r} would be ignored; {known}. Rename it"
                )


def account_for_columns(
    rows: Sequence[Row], optional: Collection[str], account: Account, used: Collection[str] = ()
) -> None:
    """Names the columns that are not read, but for those `used`. One slip from a missing `optional` one is refused."""
    if not rows:
        return
    path = rows[0].sheet.table.path
    absent = [column for column in optional if column not in rows[0].cells]
    unread = [name for name in rows[0].others if name not in used]
    for name in unread:
        for column in absent:
            key = column_key(name)
            if key[:1] == column[:1] and is_one_slip(key, column_key(column)):  # stem is no slip for item
                raise GazecapError(
                    f"{path}: the column {name} would not be read as {column}. Call it {column} if it is that, or "
                    "else give it a name that is less like it"
                )
    if unread:
        account.remark(f"{path}: these columns are not read: {', '.join(unread)}")
    for note in rows[0].sheet.notes:
        account.remark(note)


def clean_cell(cell: str) -> str:
    cell = unicodedata.normalize("NFC", cell).strip().strip("\u200b\ufeff")
    # Undo the two ways of keeping a cell as text: ="007", and the apostrophe that our own CSVs add.
    return re.sub(r"""^="(.*)"$|^'(?=[=+\-@])""", lambda match: match[1] or "", cell)


def without_encoded_files(cells: Mapping[str, str]) -> dict[str, str]:
    """A browser experiment may save a recording in a cell, as base64. It must not travel on into the results."""
    return {name: "(an encoded file)" if ENCODED_FILE.search(cell) else cell for name, cell in cells.items()}
