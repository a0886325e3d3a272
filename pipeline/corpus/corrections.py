"""The auditor's sheets that list trials: gaze to shift, mended transcripts, and trials that have been checked."""

from collections.abc import Collection, Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from pipeline import tables
from pipeline.common.errors import GazecapError
from pipeline.common.usage import used
from pipeline.reading.sheets import Columns, MissingColumnError, Row, match_id, read_sheet, refuse_misnamed

SHIFTS = {"shift_s": ["shift_ms"], "shift_x_px": ["shift_x"], "shift_y_px": ["shift_y"]}
LIKE_A_SHIFT = r"shift|offset|drift|delay|^(d|delta)?[\W_]*[xyt]([\W_]|px|$)"
Shift = tuple[float, float, float]  # seconds later, pixels right, and pixels down
NO_SHIFT = (0.0, 0.0, 0.0)


class Shifts(NamedTuple):
    trials: dict[str, Shift]
    participants: dict[str, Shift]

    def of(self, trial: str, participant: str) -> Shift:
        """A trial's own shift adds to its participant's."""
        own, shared = self.trials.get(trial, NO_SHIFT), self.participants.get(participant, NO_SHIFT)
        return own[0] + shared[0], own[1] + shared[1], own[2] + shared[2]


def _known(row: Row, column: str, known: Collection[str]) -> str:
    if (name := match_id(row[column], known)) is None:
        hint = "; ids are <participant>_<image>" * (column == "trial")
        raise GazecapError(f"{row.place}: there is no {column} {row[column]!r}{hint}")
    return name


def listed_trials(
    path: Path, trials: Collection[str], columns: Columns | None = None
) -> Iterator[tuple[str, Row]]:
    rows = read_sheet(path, {"trial": []}, columns) if used(path).exists() else []
    refuse_misnamed(rows, columns or {})
    return ((_known(row, "trial", trials), row) for row in rows)


def read_reasons(path: Path, trials: Collection[str]) -> dict[str, str]:
    """The trials to exclude. One that has several rows keeps all their reasons."""
    reasons: dict[str, list[str]] = {}
    for trial, row in listed_trials(path, trials, {"reason": []}):
        given = reasons.setdefault(trial, [])
        if row["reason"] and row["reason"] not in given:
            given.append(row["reason"])
    return {trial: "; ".join(given) for trial, given in reasons.items()}


def read_transcripts(path: Path, trials: Collection[str]) -> dict[str, str]:
    """The transcripts that replace these trials' own."""
    found: dict[str, str] = {}
    for trial, row in listed_trials(path, trials, {"transcript": []}):
        if trial in found or not row["transcript"]:
            raise GazecapError(
                f"{row.place}: {trial} may have one row, with its text in the column transcript"
            )
        found[trial] = row["transcript"]
    return found


def read_shifts(path: Path, participant_of: Mapping[str, str]) -> Shifts:
    """A row without a trial is for all the trials of its participant."""
    try:
        rows = read_sheet(path, {"trial": []}, SHIFTS | {"participant": []}) if used(path).exists() else []
    except MissingColumnError as error:
        raise GazecapError(
            f"{error}. Add it, and leave it empty in a row that is for a whole participant"
        ) from error
    refuse_misnamed(rows, SHIFTS | {"participant": []}, LIKE_A_SHIFT)
    found, participants = Shifts({}, {}), set(participant_of.values())
    for row in rows:
        if row["participant"] and not row["trial"]:
            shifts, name = found.participants, _known(row, "participant", participants)
        else:
            shifts, name = found.trials, _known(row, "trial", participant_of)
            if row["participant"] and _known(row, "participant", participants) != participant_of[name]:
                raise GazecapError(
                    f"{row.place}: {name} is no trial of {row['participant']}; empty one of the two"
                )
        if name in shifts or not row.cells.keys() & SHIFTS.keys():
            raise GazecapError(
                f"{row.place}: {name} may have one row, under the columns trial, {', '.join(SHIFTS)}"
            )
        later, right, down = (row.seconds(column) if row[column] else 0.0 for column in SHIFTS)
        shifts[name] = (later, right, down)
    return found


def write_shifts(recordings: list[Path], dropped: Path, corrections: Path, shards: list[Path]) -> None:
    """Deals the sheet `corrections` out into `shards`, so that a change reruns one participant. It may name
    `dropped` trials.
    """
    *own, others = (
        tables.read_table(path, ["trial", "participant"]).to_numpy() for path in (*recordings, dropped)
    )
    shifts = read_shifts(corrections, {trial: who for ids in (*own, others) for trial, who in ids})
    for ids, shard in zip(own, shards, strict=True):
        rows = [(trial, *shift) for trial, who in ids if any(shift := shifts.of(trial, who))]
        tables.write_table(shard, pd.DataFrame(rows, columns=tables.SHIFTS.names), tables.SHIFTS)
