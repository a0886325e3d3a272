"""Columns that name the area that is looked at: one column, or one for each eye."""

import re
from difflib import get_close_matches
from typing import NamedTuple
from unicodedata import normalize

import numpy as np

from pipeline.gaze.account import GazeAccount
from pipeline.gaze.readers.area_columns import TrialRows
from pipeline.gaze.readers.columns import Columns, Rows
from pipeline.gaze.readers.roles import Roles

LOST = {"na", "nan", "null", "missing", "trackloss", "lost", "blink"}
ELSEWHERE = {"other", "none", "outside", "elsewhere", "away", "off", "offscreen", "nonaoi", "noaoi"}
NOWHERE = -1
DISAGREE = "rows in which the two eyes are on different areas (counted as on no area)"
RARE = "rows whose area is hardly named elsewhere, and may be mistyped (kept)"
MOST_RARE_ROWS = 2
MOST_COMPARED = 200
OTHER_EYE = (
    "names no area in any trial of this participant; if the other eye was tracked, export its labels too"
)


class Named(NamedTuple):
    """Row by row: the area's number in `names`, or NOWHERE, and whether the gaze is lost."""

    names: list[str]
    area: np.ndarray
    lost: np.ndarray


def _letters(text: str) -> str:
    return re.sub(r"[\W_]+", "", text.casefold())


def says_lost(text: str) -> bool:
    return _letters(text) in LOST


def names_an_area(text: str) -> bool:
    """A dot or a dash stands for none. Other marks, such as + for the cross, are names."""
    return bool(text.strip(" .-_[]")) and _letters(text) not in LOST | ELSEWHERE


def _one_column(read: Columns, found: Roles, role: str, empty_is_lost: bool) -> Named:
    no_area = {text.casefold() for text in found.layout.no_area}
    numbers: dict[str, int] = {}

    def is_area(text: str) -> bool:
        """A tracker has its own sign for no area, so in its export Other is a name."""
        is_own_name = not found.layout.by_hand and _letters(text) in ELSEWHERE
        return (names_an_area(text) or is_own_name) and text.casefold() not in no_area

    areas = [
        numbers.setdefault(normalize("NFC", text).lower(), len(numbers)) if is_area(text) else NOWHERE
        for text in read.texts
    ]
    lost = [says_lost(text) or (empty_is_lost and not text) for text in read.texts]
    codes = read.rows[role]
    return Named(list(numbers), np.array(areas)[codes], np.array(lost)[codes])


def _one_eye(read: Columns, found: Roles, number: str) -> Named:
    """Beside positions, only those say whether gaze is lost. R writes NA for an empty label."""
    rows = read.rows
    says_when_lost = f"label_blink{number}" in rows or "track_loss" in rows
    eye = _one_column(read, found, f"label{number}", empty_is_lost=not says_when_lost)
    lost = np.zeros(len(eye.lost), bool) if found.has_positions else eye.lost
    if (blinks := rows.get(f"label_blink{number}")) is not None:
        lost |= blinks != 0  # an eye that was not recorded has an empty cell
    if (x := rows.get(f"label_x{number}")) is not None:
        lost |= np.isnan(x) | (x == 0)
    return eye._replace(lost=lost)


def _of_the_eyes(read: Columns, found: Roles, trials: TrialRows, account: GazeAccount) -> Named:
    numbers = [role[-1] for role in found.all("label")]
    eyes = [_one_eye(read, found, number) for number in numbers]
    areas = np.array([eye.area for eye in eyes])
    has_say = ~np.array([eye.lost for eye in eyes])
    for rows in trials:  # an eye that was not recorded may look like one that is on no area
        names_some = (areas[:, rows] != NOWHERE).any(axis=1)
        if names_some.any():
            has_say[:, rows] &= names_some[:, None]
    is_mean = np.array([found.layout.area_labels[int(number)].is_mean for number in numbers])
    has_say[~is_mean] &= ~has_say[is_mean].any(axis=0)

    highest = np.where(has_say, areas, NOWHERE).max(axis=0)
    disagree = (has_say & (areas != highest)).any(axis=0)
    account.count_lines(DISAGREE, read.rows["line"][disagree])
    lost = np.count_nonzero(has_say, axis=0) == 0
    return Named(eyes[0].names, np.where(disagree, NOWHERE, highest), lost)


def _count_rare_names(named: Named, rows: Rows, account: GazeAccount) -> None:
    """A look has many samples. One row may well be a whole look, so then its name must also be like a common one."""
    counts = np.bincount(named.area[named.area != NOWHERE], minlength=len(named.names))
    rare = np.flatnonzero((counts > 0) & (counts <= MOST_RARE_ROWS)).tolist()
    if "time" not in rows:
        if np.count_nonzero(counts) > MOST_COMPARED:  # the words of a text, many of which are rare and alike
            return
        common = [named.names[n] for n in np.flatnonzero(counts > MOST_RARE_ROWS)]
        rare = [n for n in rare if get_close_matches(named.names[n], common, 1, 0.75)]
    account.count_lines(RARE, rows["line"][np.isin(named.area, rare)])


def named_areas(read: Columns, found: Roles, trials: TrialRows, account: GazeAccount) -> Named:
    if "area" in read.rows:
        named = _one_column(read, found, "area", empty_is_lost="track_loss" not in read.rows)
    elif found.all("label"):
        named = _of_the_eyes(read, found, trials, account)
    else:
        count = len(read.rows["line"])
        return Named([], np.full(count, NOWHERE), np.zeros(count, bool))
    if found.layout.by_hand:
        _count_rare_names(named, read.rows, account)
    for code, text in enumerate(read.texts if "area" in read.rows else ()):
        if _letters(text) in ELSEWHERE:
            reason = f"rows whose area is {text} (on no area; if it is one, give it another name)"
            account.count_lines(reason, read.rows["line"][read.rows["area"] == code])
    return named


def lone_eye(found: Roles) -> str:
    """The name of the file's column of labels, if it has them for just one of the two eyes."""
    roles = found.all("label")
    if len(roles) != 1 or len(found.layout.area_labels) == 1:
        return ""
    is_mean = found.layout.area_labels[int(roles[0][-1])].is_mean
    return "" if is_mean else found.header.names[found.at[roles[0]]]
