"""EyeLink's text files: one eye or two, head-fixed or remote, up to 2 kHz."""

import re
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pipeline.gaze.account import GazeAccount
from pipeline.gaze.clocks import part_repeats
from pipeline.gaze.eyes import mean_of_eyes
from pipeline.gaze.readers.eyelink import Block, message, split_session
from pipeline.gaze.readers.gaze_input import GazeInput
from pipeline.gaze.recording import BLINK, SACCADE, GazeTrial, bad_gaze, require_few_samples
from pipeline.reading.delimited import Header, Table

# Every file is searched for this, and a pattern that starts with \n is far faster than one with ^.
SIGNATURE = re.compile(r"\n(?:START\s+\d+[.,]?\d*\s+(?:LEFT|RIGHT)|\*\* (?:CONVERTED FROM|TYPE: EDF))")
# The lines that change how those after them are read. A calibration, which starts with >>>>>>>, ends a recording.
MARKS = pa.array(["START", "END", "MSG", "SAMPLES", "EVENTS", ">>>>>>>"])
RESTART_S = 5.0
DEGREE = re.compile(r" RES (\d{1,4}[.,]\d+)")  # pixels in a degree, on a recording's END line
EVENTS = pa.array([f"{end}{kind}" for end in "SE" for kind in ("FIX", "SACC", "BLINK")])


def is_asc(text: str) -> bool:
    return bool(SIGNATURE.search("\n" + text[: 1 << 20]))


def _refuse_garbled(rows: Table) -> None:
    """Of the lines in a recording that start with no word that is read, those that hold an event or a sample."""
    for row in range(len(rows)):
        first, *rest = rows.row(row)
        if re.match(
            r"[LR] \d+ \d+ " if first.isalpha() else r"[LR] \d+ \d+ |(?:-?\d+[.,]\d+ ){2}", " ".join(rest)
        ):
            raise bad_gaze(rows.place(row), f"the line holds gaze, but starts with {first[:20]!r}")


class _Session:
    """Gathers a file's blocks of text. Where the tracker's clock starts again, it is moved on so as to keep rising."""

    def __init__(self, account: GazeAccount) -> None:
        self._account = account
        self.blocks: list[Block] = []
        self.messages: list[tuple[float, str]] = []
        self.samples: list[np.ndarray] = []
        self.events: dict[str, list[np.ndarray]] = {
            kind: [np.zeros((0, 5))] for kind in ("EFIX", "ESACC", "EBLINK")
        }
        self._eyes, self._shift, self._latest = 0, 0.0, -np.inf  # no eyes outside a recording

    def _mark(self, table: Table, row: int, words: list[str], at: float) -> None:
        if words[0] in ("SAMPLES", "EVENTS") and "GAZE" not in words:
            raise bad_gaze(table.place(row), "not in screen coordinates; convert the EDF with gaze positions")
        if words[0] == ">>>>>>>":
            self._eyes = 0
        if words[0] not in ("START", "END", "MSG"):
            return
        last_start = self.blocks[-1].start if self.blocks else -np.inf
        starts_again = words[0] == "START" and at + self._shift <= last_start
        if starts_again or at + self._shift < self._latest - RESTART_S:
            self._shift = self._latest + RESTART_S - at
        at += self._shift
        self._latest = max(self._latest, at)
        if words[0] == "MSG":
            self.messages.append(message(at, " ".join(words[2:])))
        elif words[0] == "START":
            self._eyes = max(len({"LEFT", "RIGHT"} & set(words)), 1)
            fault = f"{table.place(row)}: this recording has no END line, so it may be cut short"
            self.blocks.append(Block(at, np.inf, fault))
        elif self._eyes:
            stated = DEGREE.search(" ".join(words))
            degree = stated and float(stated[1].replace(",", "."))
            self.blocks[-1], self._eyes = Block(self.blocks[-1].start, at, "", degree or None), 0

    def add(self, table: Table) -> None:
        if len(table) and not table.ends_in_newline and self._may_be_cut(table):
            table = table.rows(np.arange(len(table) - 1))
        first = table.text(0)
        marks = np.flatnonzero(pc.is_in(first, MARKS).to_numpy(False))
        timed = pc.is_in(first.take(marks), MARKS[:3]).to_numpy(False)
        times = np.zeros(len(marks))
        times[timed] = table.rows(marks[timed]).times(1, False) / 1e3
        states = [(self._eyes, self._shift)]
        for row, at in zip(marks.tolist(), times.tolist(), strict=True):
            self._mark(table, row, table.row(row), at)
            states.append((self._eyes, self._shift))
        eyes, shift = np.array(states)[np.searchsorted(marks, np.arange(len(table)), "right")].T

        chosen = pc.match_substring_regex(first, r"^\d").to_numpy(False) & (eyes > 0)
        self._count_unrecorded(table.rows(eyes == 0))
        others = ~chosen & (eyes > 0) & ~pc.is_in(first, pa.concat_arrays([MARKS, EVENTS])).to_numpy(False)
        _refuse_garbled(table.rows(others))
        rows, count = table.rows(chosen), eyes[chosen]
        if (short := rows.widths < 1 + 3 * count).any():
            raise bad_gaze(rows.place(short.argmax()), "the line is cut short")
        other, both = np.full((2, len(rows)), np.nan), count == 2
        other[:, both] = [rows.rows(both).numbers(column) for column in (4, 5)]
        x, y = mean_of_eyes([(rows.numbers(1), rows.numbers(2)), (other[0], other[1])])
        clock = rows.times(0, False) / 1e3 + shift[chosen]
        if (backwards := np.diff(clock) < 0).any():
            raise bad_gaze(rows.place(backwards.argmax() + 1), "time runs backwards")
        self.samples.append(np.array([clock, x, y]))
        require_few_samples(table.path, sum(part.shape[1] for part in self.samples))
        for kind, parts in self.events.items():
            rows = table.rows(chosen := pc.equal(first, kind).to_numpy(False))
            span = [rows.times(column, False) / 1e3 + shift[chosen] for column in (2, 3)]
            place = [rows.numbers(column) if kind == "EFIX" else span[0] for column in (5, 6)]
            parts.append(np.column_stack([*span, *place, pc.equal(rows.text(1), "R").to_numpy(False)]))

    def _count_unrecorded(self, rows: Table) -> None:
        """A calibration's lines start with numbers too, but those are smaller than the tracker's clock."""
        rows = rows.rows(pc.match_substring_regex(rows.text(0), r"^\d{1,12}(?:\.[05])?$").to_numpy(False))
        firsts = [at for at, _ in self.messages[:1]] + [block.start for block in self.blocks[:1]]
        is_sample = rows.numbers(0) / 1e3 >= min(firsts, default=0)
        self._account.count_lines("samples outside any recording (left out)", rows.lines[is_sample])

    @staticmethod
    def _may_be_cut(table: Table) -> bool:
        last = table.row(len(table) - 1)
        return last[0] not in ("END", "MSG") or len(last) < 2 + (last[0] == "MSG")


def read(source: GazeInput) -> Iterator[GazeTrial]:
    source.account.format = "EyeLink ASC"
    session = _Session(source.account)
    for table in Table.blocks(source.path, source.blocks(), Header(-1, " ", [])):
        session.add(table)
    if not session.blocks:
        raise bad_gaze(source.path, "a header, but no recording (no START line)")
    time, x, y = np.concatenate(session.samples, axis=1)
    session.samples.clear()
    time = part_repeats(time)
    fixations, saccades, blinks = map(np.vstack, session.events.values())
    blocks = []
    for block, limit in zip(session.blocks, [*(b.start for b in session.blocks[1:]), np.inf], strict=True):
        last = max(time[: np.searchsorted(time, limit)][-1:].max(initial=0), block.start)
        last = fixations[fixations[:, 0] < limit, 1].max(initial=last) if block.fault else block.end
        blocks.append(replace(block, end=last))
    eyes = [fixations[fixations[:, 4] == side, :4] for side in (0, 1)]
    events = {SACCADE: saccades[:, :2], BLINK: blinks[:, :2]}
    return split_session(source, GazeTrial("", time, x, y), blocks, session.messages, eyes, events)
