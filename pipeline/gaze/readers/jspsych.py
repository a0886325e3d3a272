"""jsPsych's data as CSV or JSON. Its WebGazer extension gives a trial a list of samples, and the boxes of its targets."""

import json
import math
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from pipeline.gaze.account import NOT_READ, TIED, VARIABLE, GazeAccount, distinct_name
from pipeline.gaze.clocks import share_ties, without_bursts
from pipeline.gaze.readers.gaze_input import GazeInput
from pipeline.gaze.readers.roles import participant_names
from pipeline.gaze.recording import (
    PICTURE,
    GazeTrial,
    Rectangle,
    attempts,
    bad_gaze,
    is_picture,
    require_few_samples,
)
from pipeline.reading.delimited import Header, Lines, column_key, free_text_rows
from pipeline.reading.userfiles import json_faults

SAMPLES, TARGETS = "webgazerdata", "webgazertargets"
OWN_COLUMNS = (SAMPLES, TARGETS, "trialindex", "timeelapsed", "internalnodeid", "pluginversion")
MEANINGS = {
    "webgazer_data": "read as the samples",
    "webgazer_targets": "read as the areas",
    "trial_index": "read as trial",
}
LONGEST_VARIABLE = 200  # anything longer is a page of HTML
PlacedCells = tuple[str, dict[str, Any]]  # a row's place, and its cells


def has_gaze(header: Header) -> bool:
    return SAMPLES in header.keys


def is_json(text: str) -> bool:
    return bool(re.match(r'\s*(?:\[\s*)*\{\s*"', text)) and '"trial_' in text


def read_csv(source: GazeInput, header: Header) -> Iterator[GazeTrial]:
    text = "".join(source.blocks())
    return read_rows(source, header, free_text_rows(source.path, text, header, len(text)))


def read_rows(source: GazeInput, header: Header, rows: Lines) -> Iterator[GazeTrial]:
    path = source.path
    names = [name and distinct_name(header.names, column) for column, name in enumerate(header.names)]

    def records() -> Iterator[PlacedCells]:
        for line, cells in rows:
            if any(cell.strip() for cell in cells[len(header.names) :]):
                cause = f"{len(cells)} cells under {len(header.names)} columns; put quotes around the JSON"
                raise bad_gaze(f"{path}, line {line}", cause)
            if (cells := [cell.strip() for cell in cells]) != header.names:  # files joined end to end
                yield f"{path}, line {line}", dict(zip(names, cells, strict=False))

    return _trials(source, records())


def read_entries(source: GazeInput) -> Iterator[GazeTrial]:
    """A server such as JATOS writes one list after another."""

    def entries(content: Any) -> Iterator[dict[str, Any]]:
        if isinstance(content, dict) and "trial_type" not in content and "webgazer_data" not in content:
            content = [value for value in content.values() if isinstance(value, list)]
        if isinstance(content, list):
            yield from (entry for part in content for entry in entries(part))
        elif isinstance(content, dict):
            yield content

    path, text = source.path, "".join(source.blocks())
    found, at, following = list[dict[str, Any]](), 0, re.compile(r"[^\s,]")
    with json_faults(path):
        while start := following.search(text, at):
            content, at = json.JSONDecoder().raw_decode(text, start.start())
            found += entries(content)
    return _trials(source, ((f"{path}, entry {number}", entry) for number, entry in enumerate(found, 1)))


def _unpacked(cell: Any) -> Any:
    if not isinstance(cell, str):
        return cell
    return None if cell.casefold() in ("", "na", "n/a", "nan", "undefined") else json.loads(cell)


def _text(value: Any) -> str:
    return value if isinstance(value, str) else "" if value is None else json.dumps(value)


def _areas(targets: Any) -> Iterator[Rectangle]:
    """Version 6 has a list of them, and later ones have them by their selectors. A hidden one has no size."""
    boxes = (
        [(box["selector"], box) for box in targets] if isinstance(targets, list) else (targets or {}).items()
    )
    for selector, box in boxes:
        left, top, right, bottom = (float(box[side]) for side in ("left", "top", "right", "bottom"))
        if left < right < math.inf and top < bottom < math.inf:
            yield Rectangle(left, top, right, bottom, selector.lstrip("#."))


def _gaze(name: str, place: str, cells: dict[str, Any], account: GazeAccount) -> GazeTrial | None:
    """Times count from the moment at which the trial's page was loaded."""
    cause = "expected WebGazer's samples with x, y and t, and its targets' boxes"
    try:
        if (samples := _unpacked(cells.get(SAMPLES))) is None:
            return None
        time, x, y = np.array([[each["t"], each["x"], each["y"]] for each in samples], float).reshape(-1, 3).T
        areas = tuple(dict.fromkeys(_areas(_unpacked(cells.get(TARGETS)))))
    except json.JSONDecodeError as error:
        return GazeTrial(name, fault=f"{place}: {cause}; a spreadsheet may have cut the cell off ({error})")
    except (AttributeError, KeyError, TypeError, ValueError, OverflowError, RecursionError) as error:
        return GazeTrial(name, fault=f"{place}: {cause} ({type(error).__name__}: {error})")
    if not len(time):
        return GazeTrial(name, fault=f"{place}: WebGazer gave no sample in this trial")
    timed = np.flatnonzero(np.isfinite(time))
    if not len(timed):
        cause = "WebGazer saved null for every sample's time, so its gaze cannot be timed"
        return GazeTrial(name, fault=f"{place}: {cause}")
    account.count("samples whose time is null (left out)", len(time) - len(timed), f"trial {name}")
    order = timed[np.argsort(time[timed], kind="stable")]  # predictions may finish out of turn
    x = np.where(np.isfinite(x) & np.isfinite(y), x, np.nan)
    time, tied = share_ties(without_bursts(time[order] / 1e3))
    account.count(TIED, len(tied), f"trial {name}")
    return GazeTrial(name, time, x[order], y[order], areas=areas)


def _by_key(record: dict[str, Any], read: Mapping[str, str], place: str) -> dict[str, Any]:
    """The cells that are `read`, which has each one's name by its key. That very name goes before any like it."""
    cells: dict[str, Any] = {}
    for name, value in record.items():
        if (key := column_key(name)) not in read:
            continue
        if read[key] in record:
            cells[key] = record[read[key]]
        elif cells.setdefault(key, value) != value:
            raise bad_gaze(place, f"two columns are named like {name!r}, and they differ; rename one")
    return cells


def _trials(source: GazeInput, records: Iterable[PlacedCells]) -> Iterator[GazeTrial]:
    path, account = source.path, source.account
    account.format = "jsPsych's data"
    who_keys = list(map(column_key, participant_names()))
    read = {column_key(name): name for name in (*MEANINGS, "stimulus", *participant_names())}
    meanings = {column_key(name): meaning for name, meaning in MEANINGS.items()}
    trials, count = [], 0
    for number, (place, record) in enumerate(records):
        cells = _by_key(record, read, place)
        for name in filter(None, record):
            account.columns.setdefault(name, meanings.get(column_key(name), NOT_READ))
        if not (trial := _gaze(_text(cells.get("trialindex")) or str(number), place, cells, account)):
            account.count("rows without webgazer_data (left out)", 1, place.removeprefix(f"{path}, "))
            continue
        require_few_samples(path, count := count + len(trial.time))
        who, stimulus = next((key for key in who_keys if key in cells), ""), _text(cells.get("stimulus"))
        texts = {n: _text(v) for n, v in record.items() if n and column_key(n) not in (*OWN_COLUMNS, who)}
        # A page with several pictures is named after none of them.
        pictures = (
            [stimulus] if is_picture(stimulus) else list(set(PICTURE.findall(stimulus.replace("'", '"'))))
        )
        short = {name: text for name, text in texts.items() if 0 < len(text) <= LONGEST_VARIABLE}
        account.columns |= dict.fromkeys(short, VARIABLE)
        account.columns |= {name: "read as participant" for name in record if who and column_key(name) == who}
        messages = ((0.0, pictures[0]),) if len(pictures) == 1 else ()
        participant = _text(cells.get(who)) if who else ""
        trials.append(replace(trial, participant=participant, messages=messages, cells=short))
    if not trials:
        raise bad_gaze(path, "jsPsych's data, but no trial has webgazer_data")
    several = len({trial.participant for trial in trials}) > 1
    for trial, attempt in zip(trials, attempts([(t.participant, t.name) for t in trials]), strict=True):
        yield trial.named(attempt, several)
