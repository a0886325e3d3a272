"""Which rows of a table are one trial, what it is called, and which messages are its own."""

from collections.abc import Iterator
from itertools import pairwise, starmap
from typing import NamedTuple

import numpy as np
import pandas as pd

from pipeline.gaze.readers.columns import Rows
from pipeline.gaze.readers.roles import SHOWING, WHO, Roles
from pipeline.gaze.recording import attempts

BETWEEN_TRIALS = "(no trial)"
# Where another trial's rows come in between and the clock goes on for this long, a trial is shown again.
SHORTEST_TRIAL_S = 0.3


class Part(NamedTuple):
    """`attempt` is 2 for the second trial of one name, and `said` are the numbers of its messages."""

    participant: str
    name: str
    attempt: int
    rows: np.ndarray | slice
    said: np.ndarray

    @property
    def full_name(self) -> str:
        return f"{self.participant}/{self.name}" if self.participant else self.name


def _by_key(rows: Rows, roles: list[str]) -> dict[tuple, np.ndarray]:
    """The rows of each combination of values, in the order in which they first come."""
    if not any(np.ptp(rows[role]) for role in roles):
        return {tuple(rows[role][0] for role in roles): np.arange(len(rows["line"]))}
    groups = pd.DataFrame({role: rows[role] for role in roles}).groupby(roles).indices.values()
    return {tuple(rows[role][own[0]] for role in roles): own for own in sorted(groups, key=lambda g: g[0])}


def _starts_again(clock: np.ndarray, has_samples: bool) -> bool:
    """Whether each step back is a fresh start, and not a row out of order or a wrong time."""
    pieces = np.split(clock, np.flatnonzero(np.diff(clock) < 0) + 1)

    def follows(old: np.ndarray, new: np.ndarray) -> bool:
        steps = [np.ptp(piece) / (len(piece) - 1) for piece in (old, new)]
        is_steady = new[1] - new[0] <= old[-1] - new[0] and max(steps) < 100 * min(steps)
        return bool(new[0] <= old[0] + np.ptp(old) / 4 and (is_steady or not has_samples))

    return min(map(len, pieces)) > 1 and all(starmap(follows, pairwise(pieces)))


def _interruptions(rows: Rows, groups: list[np.ndarray]) -> list[np.ndarray]:
    """For each step within a group, whether another trial of its participant lies in between.

    In a table that is sorted by time, all trials run side by side, and that means nothing.
    """
    if all(own[-1] - own[0] < len(own) for own in groups):
        return [np.zeros(len(own) - 1, bool) for own in groups]
    named = np.sort(np.concatenate(groups))
    named = named[np.argsort(rows[WHO][named], kind="stable")] if WHO in rows else named
    rank = np.zeros(len(rows["line"]), int)
    rank[named] = np.arange(len(named))
    found = [np.diff(rank[own]) > 1 for own in groups]
    return found if 2 * sum(map(np.sum, found)) <= len(named) else [own & False for own in found]


def _showings(rows: Rows, found: Roles, chosen: np.ndarray, interrupted: np.ndarray) -> Iterator[np.ndarray]:
    clock = rows[found.clock]
    if found.layout.unordered:
        yield chosen
        return
    if interrupted.any():
        pauses = clock[chosen[1:]] - rows["time" if "time" in rows else "end"][chosen[:-1]]
        interrupted = interrupted & ((np.diff(clock[chosen]) <= 0) | (pauses > SHORTEST_TRIAL_S))
    for piece in np.split(chosen, np.flatnonzero(interrupted) + 1):
        back = np.flatnonzero(np.diff(clock[piece]) < 0) + 1
        is_new = len(back) and (found.layout.restarts or _starts_again(clock[piece], "time" in rows))
        yield from np.split(piece, back) if is_new else [piece]


def _dealt(said: Rows, own: np.ndarray, rows: Rows, pieces: list[np.ndarray]) -> list[np.ndarray]:
    """The messages of each showing of one trial. One that stands between two goes to the nearer in time."""
    if len(pieces) == 1 or not len(own):
        return [own] * len(pieces)
    firsts, lasts = (np.array([piece[end] for piece in pieces]) for end in (0, -1))
    clock, lines, at = rows["time" if "time" in rows else "start"], said["line"][own], said["at"][own]
    before = (np.searchsorted(rows["line"][firsts], lines, "right") - 1).clip(0)
    after = (before + 1).clip(max=len(pieces) - 1)
    is_next = (lines > rows["line"][lasts[before]]) & (
        np.abs(at - clock[firsts[after]]) < np.abs(at - clock[lasts[before]])
    )
    return [own[np.where(is_next, after, before) == number] for number in range(len(pieces))]


def split(rows: Rows, said: Rows, found: Roles, texts: list[str]) -> list[Part]:
    """A trial is named by the last trial column and by those that vary. Without a name, it is numbered."""
    roles, last = found.all("trial"), f"trial{len(found.layout.trial) - 1}"
    naming = [r for r in roles if r == last or (r not in (SHOWING, WHO) and np.ptp(rows[r]))]
    groups = _by_key(rows, roles)
    messages = _by_key(said, roles) if said and len(said["at"]) else {}
    names = {key: "/".join(texts[rows[role][own[0]]] for role in naming) for key, own in groups.items()}
    is_named = any(names.values())
    real = [key for key in groups if names[key] or not is_named]
    interrupted = dict(zip(real, _interruptions(rows, [groups[key] for key in real]), strict=True))
    pieces = []
    for key, chosen in groups.items():
        showings = list(_showings(rows, found, chosen, interrupted[key])) if key in interrupted else [chosen]
        own = _dealt(said, messages.get(key, np.zeros(0, int)), rows, showings)
        who = texts[rows[WHO][chosen[0]]] if WHO in rows else ""
        name = names[key] or BETWEEN_TRIALS * is_named
        pieces += [(who, name, *each) for each in zip(showings, own, strict=True)]
    pieces.sort(key=lambda piece: piece[2][0])
    parts = []
    for (who, name, chosen, own_said), attempt in zip(pieces, attempts([p[:2] for p in pieces]), strict=True):
        in_one_piece = chosen[-1] - chosen[0] < len(chosen)  # a slice spares the copy of a long session
        own_rows = slice(chosen[0], chosen[-1] + 1) if in_one_piece else chosen
        parts.append(Part(who, name or str(attempt or 1), attempt if name else 0, own_rows, own_said))
    return parts
