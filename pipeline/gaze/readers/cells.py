"""What the cells of a table's column say: numbers, true and false, or kinds of eye movement."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pipeline.common.errors import GazecapError
from pipeline.gaze.account import GazeAccount
from pipeline.gaze.readers.roles import TIMES, Roles
from pipeline.gaze.recording import UNLABELLED, bad_gaze, label_code
from pipeline.reading.delimited import MISSING, Table

# As R, Python, trackers and spreadsheets in several languages write them.
TRUTHS = (
    dict.fromkeys(("true", "t", "1", "1.0", "1,0", "yes", "valid", "wahr", "waar", "vrai"), 1.0)
    | dict.fromkeys(("false", "f", "0", "0.0", "0,0", "no", "invalid", "falsch", "onwaar", "faux"), 0.0)
    | dict.fromkeys(MISSING.to_pylist(), np.nan)
)
# What a cell in an area's column says. Trackers write -1 for an area that is not on the screen.
ON, OFF, NOT_SHOWN, EMPTY, ODD = 1, 0, -1, -2, -3
AREA_CODES = {text: EMPTY if np.isnan(truth) else int(truth) for text, truth in TRUTHS.items()}
AREA_CODES |= dict.fromkeys(("-1", "-1.0", "-1,0", "−1"), NOT_SHOWN)
MOST_ODD_CELLS = 10


def area_codes(rows: Table, column: int) -> np.ndarray:
    known = pc.index_in(pc.utf8_lower(rows.text(column)), pa.array(list(AREA_CODES)))
    return np.array([*AREA_CODES.values(), ODD], np.int8)[known.fill_null(len(AREA_CODES)).to_numpy()]


def note_odd_cells(rows: Table, column: int, noted: dict[str, int]) -> None:
    cells = rows.text(column)
    for text in cells.unique()[: max(MOST_ODD_CELLS - len(noted), 0)].to_pylist():
        noted.setdefault(text, int(rows.lines[pc.index(cells, text).as_py()]))


def _truths(rows: Table, column: int) -> np.ndarray:
    codes, names = rows.categories(column)
    for number, name in enumerate(names):
        if name.casefold() not in TRUTHS:
            cause = f"{rows.header.names[column]} is {name[:40]!r}, and not true or false"
            raise bad_gaze(rows.place((codes == number).argmax()), cause)
    return np.array([TRUTHS[name.casefold()] for name in names], np.float32)[codes]


def _validity(rows: Table, column: int) -> np.ndarray:
    """Numbers, or else words such as Valid and FALSE."""
    try:
        return rows.numbers(column)
    except GazecapError:
        if not any(
            name.isalpha() and TRUTHS.get(name.lower()) in (0, 1) for name in rows.categories(column)[1]
        ):
            raise
    return np.nan_to_num(_truths(rows, column))


def events_in(rows: Table, column: int, found: Roles, account: GazeAccount) -> np.ndarray:
    labels = rows.decoded(column, label_code, np.int8)
    if found.layout.by_hand and labels.any():
        is_filled = ~pc.is_in(pc.utf8_lower(rows.text(column)), MISSING).to_numpy(False)
        reason = f"rows whose {found.header.names[column]} is not Fixation, Saccade or Blink (in no fixation)"
        account.count_lines(reason, rows.lines[is_filled & (labels == UNLABELLED)])
    return labels


def numbers_in(rows: Table, role: str, found: Roles) -> np.ndarray:
    column = found.at[role]
    if role[:-1] in ("x", "y") and found.at[f"x{role[-1]}"] == found.at[f"y{role[-1]}"]:
        inner, other = pc.utf8_trim(rows.text(column), "()[] "), r"\s*,.*" if role[0] == "x" else r"^.*?,\s*"
        return rows.numbers(column, pc.replace_substring_regex(inner, other, ""))
    if role.startswith(("track_loss", "label_blink")):
        return _truths(rows, column)
    if role.startswith("valid"):
        return _validity(rows, column)
    if role == "lost_event":
        return rows.decoded(column, lambda name: name.lower() == found.layout.lost_event.lower(), bool)
    if found.layout.by_hand:
        rows.refuse_thousands(
            column, [n for own, n in found.at.items() if own in TIMES or own[:-1] in ("x", "y")]
        )
    values = rows.numbers(column)
    is_pixel = found.layout.position == "pixels" and (role[:-1] in ("x", "y") or role in ("own_x", "own_y"))
    if is_pixel and ((values >= 1) & (values < 10)).any() and not (values[np.abs(values) >= 10] % 1).any():
        rows.refuse_thousands(column, [column], pixels=True)
    return values
