"""iCoder's charts, as infant labs keep their looks: a row for each trial, and a column for each frame of the video.

A frame's column is named by its milliseconds from the onset of the critical word, as in -33, F0 and F33.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from pipeline.gaze.account import NO_TRIAL, VARIABLE, distinct_name
from pipeline.gaze.readers.coded import with_looks
from pipeline.gaze.readers.gaze_input import GazeInput
from pipeline.gaze.readers.roles import participant_names
from pipeline.gaze.recording import GazeTrial, attempts, bad_gaze, require_few_samples
from pipeline.reading.delimited import Header, Lines

# R writes a dot for the minus, and an X before a bare number.
FRAME = re.compile(r"(?:[FX](?=[-.\d]))?([-.]?)(\d{1,6}(?:[.,]\d+)?)", re.IGNORECASE)
ONSET_FRAME = re.compile(r"Word\W*Onset\W*Frame", re.IGNORECASE)
# Older charts title the first frame so, and leave the others before the word without a name.
FIRST_FRAME = re.compile(r"Frames\b.*word starts", re.IGNORECASE)
TRIAL = ("Tr Num", "trial", "trial_number", "trial_num")
AREAS = (("target",), ("distractor",), ())
# The x of each code. A dot is a shift between the pictures, a dash a look away, and 0.5 the centre.
STRIPS = (
    dict.fromkeys(("1", "1.0", "1,0"), 0.5)
    | dict.fromkeys(("0", "0.0", "0,0"), 1.5)
    | dict.fromkeys((".", "-", "0.5", "0,5", ".5"), 2.5)
    | dict.fromkeys(("", "na", "n/a", "nan"), np.nan)
)
FEWEST_FRAMES, SHORTEST_FRAME_MS = 5, 4
RENAME = "name each frame's column by its milliseconds from the word's onset, as in F0, F33 and F67"


@dataclass(frozen=True)
class _Chart:
    """Where a header has the trial, the participant and the first frame, and the time of each frame."""

    header: Header
    trial: int
    participant: int | None
    first: int
    time: np.ndarray

    @property
    def variables(self) -> list[int]:
        further = [*range(self.first), *range(self.first + len(self.time), len(self.header.names))]
        return [n for n in further if self.header.names[n] and n not in (self.trial, self.participant)]


def _frame_ms(name: str) -> float | None:
    if match := FRAME.fullmatch(name):
        ms = float(match[2].replace(",", "."))
        return -ms if match[1] else ms
    return 0.0 if ONSET_FRAME.fullmatch(name) else None


def _is_icoder(header: Header) -> bool:
    return {"subnum", "trnum"} <= set(header.keys)


def is_chart(header: Header) -> bool:
    if not (_is_icoder(header) or "f0" in header.keys):
        return False
    frames = sum(bool(FRAME.fullmatch(name)) for name in header.names)
    return frames >= FEWEST_FRAMES and header.find(*TRIAL) is not None


def refuse_untimed(source: GazeInput, header: Header) -> None:
    """For a header that no reader knows."""
    if _is_icoder(header):
        place = f"{source.path}, line {header.line + 1}"
        raise bad_gaze(place, f"an iCoder chart whose frames have no times; {RENAME}")


def _chart(header: Header, source: GazeInput) -> _Chart:
    place, names = f"{source.path}, line {header.line + 1}", header.names
    matches = {n: ms for n, name in enumerate(names) if (ms := _frame_ms(name)) is not None}
    if len(matches) < FEWEST_FRAMES:
        raise bad_gaze(place, f"an iCoder chart whose frames have no times; {RENAME}")
    times = list(matches.values())
    first, last = min(matches), max(matches)
    steps = np.diff(times)
    if last - first >= len(matches) or steps.min() < SHORTEST_FRAME_MS:
        raise bad_gaze(place, f"its frames are not side by side and in order of time; {RENAME}")

    # Frames without a name go on at the same pace, before the named ones and after them.
    start, end = first, last + 1
    while start > 0 and (not names[start - 1] or FIRST_FRAME.match(names[start - 1])):
        start -= 1
    while end < len(names) and not names[end]:
        end += 1
    before = times[0] + steps.mean() * np.arange(start - first, 0)
    after = times[-1] + steps.mean() * np.arange(1, end - last)
    time = np.concatenate([before, times, after]) / 1e3
    return _Chart(header, header.find(*TRIAL) or 0, header.find("Sub Num", *participant_names()), start, time)


def _trial(chart: _Chart, cells: list[str], place: str) -> GazeTrial:
    names = chart.header.names
    trial = GazeTrial(
        cells[chart.trial],
        participant="" if chart.participant is None else cells[chart.participant],
        cells={distinct_name(names, n): cells[n] for n in chart.variables if cells[n]},
    )
    codes = cells[chart.first : chart.first + len(chart.time)]
    for at, code in zip(chart.time, codes, strict=True):
        if code.lower() not in STRIPS:
            cause = f"the frame at {at * 1e3:.0f} ms is {code[:20]!r}, and not 1, 0, 0.5, a dot or a dash"
            return replace(trial, fault=f"{place}: {cause}")
    if any(cells[len(names) :]):
        return replace(trial, fault=f"{place}: it has more frames than the header; {RENAME}")
    if any(cell for name, cell in zip(names[: chart.first], cells, strict=False) if not name):
        return replace(trial, fault=f"{place}: it has cells under no name, which may be frames; {RENAME}")
    x = np.array([STRIPS[code.lower()] for code in codes])
    if not len(coded := np.flatnonzero(np.isfinite(x))):
        return replace(trial, fault=f"{place}: no frame of this trial is coded")
    span = slice(coded[0], coded[-1] + 1)  # the chart is as wide as its longest trial
    trial = replace(trial, time=chart.time[span], x=x[span], y=np.full(len(x[span]), 0.5))
    return with_looks(trial.timed_from_a_word(), AREAS, ("target", "distractor"))


def read(source: GazeInput, header: Header, rows: Lines) -> Iterator[GazeTrial]:
    chart, account = _chart(header, source), source.account
    account.format = "iCoder's chart"
    meanings = dict.fromkeys(range(chart.first, chart.first + len(chart.time)), "read as frames")
    meanings |= dict.fromkeys(chart.variables, VARIABLE)
    meanings[chart.trial] = "read as trial"
    if chart.participant is not None:
        meanings[chart.participant] = "read as participant"
    account.describe(header.names, meanings)

    trials, samples = [], 0
    for line, row in rows:
        cells = [cell.strip() for cell in row]
        cells += [""] * (len(chart.header.names) - len(cells))
        if cells[chart.trial] == chart.header.names[chart.trial]:  # each child may have a header of their own
            chart = _chart(Header(line - 1, header.separator, cells), source)
        elif cells[chart.trial]:
            trials.append(_trial(chart, cells, f"{source.path}, line {line}"))
            samples += len(trials[-1].time)
            require_few_samples(source.path, samples)
        elif any(cells):
            account.count(NO_TRIAL, 1, f"line {line}")
    several = len({trial.participant for trial in trials}) > 1
    for trial, attempt in zip(trials, attempts([(t.participant, t.name) for t in trials]), strict=True):
        yield trial.named(attempt, several)
