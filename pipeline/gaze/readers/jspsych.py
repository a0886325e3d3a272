"""jsPsych's data as CSV or JSON. Its WebGazer extension gives a trial a list of samples, and the boxes of its targets."""

import json
import math
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from pipeline.gaze.clocks import without_bursts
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
LONGEST_VARIABLE = 200  # anything longer is a page of HTML
PlacedCells = tuple[str, dict[str, Any]]  # a row's place, and its cells


def has_gaze(header: Header) -> bool:
    return SAMPLES in header.keys


def is_json(text: str) -> bool:
    return bool(re.match(r'\s*(?:\[\s*)*\{\s*"', text)) and '"trial_' in text


def read_csv(source: GazeInput, header: Header) -> Iterator[GazeTrial]:
    text = "".join(source.blocks())
    return read_rows(source.path, header, free_text_rows(source.path, text, header, len(text)))


def read_rows(path: Path, header: Header, rows: Lines) -> Iterator[GazeTrial]:
    def records() -> Iterator[PlacedCells]:
        for line, cells in rows:
            if any(cell.strip() for cell in cells[len(header.names) :]):
                cause = f"{len(cells)} cells under {len(header.names)} columns; put quotes around the JSON"
                raise bad_gaze(f"{path}, line {line}", cause)
            if (cells := [cell.strip() for cell in cells]) != header.names:  # files joined end to end
                yield f"{path}, line {line}", dict(zip(header.names, cells, strict=False))

    return _trials(path, records())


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
    return _trials(path, ((f"{path}, entry {number}", entry) for number, entry in enumerate(found, 1)))


def _unpacked(cell: Any) -> Any:
    if not isinstance(cell, str):
        return cell
    return None if cell.casefold() in ("", "na", "n/a", "nan", "undefined") else json.loads(cell)


def _text(value: Any) -> str:
    return value if isinstance(value, str) else "" if value is None else json.dumps(value)


def _areas(targets: Any) -> Iterator[Rectangle]:
    """Version 6 has a list of them, and later ones have them by their selectors. A hidden one has no size."""
    boxes = {box["selector"]: box for box in targets} if isinstance(targets, list) else targets or {}
    for selector, box in boxes.items():
        left, top, right, bottom = (float(box[side]) for side in ("left", "top", "right", "bottom"))
        if left < right < math.inf and top < bottom < math.inf:
            yield Rectangle(left, top, right, bottom, selector.lstrip("#."))


def _gaze(name: str, place: str, cells: dict[str, Any]) -> GazeTrial | None:
    """Times count from the moment at which the trial's page was loaded."""
    try:
        if (samples := _unpacked(cells.get(SAMPLES))) is None:
            return None
        time, x, y = np.array([[each["t"], each["x"], each["y"]] for each in samples], float).reshape(-1, 3).T
        areas = tuple(_areas(_unpacked(cells.get(TARGETS))))
        if not np.isfinite(time).all():
            raise ValueError("a sample has no time")
    except (AttributeError, KeyError, TypeError, ValueError, OverflowError, RecursionError) as error:
        cause = "expected WebGazer's samples with x, y and t, and its targets' boxes"
        return GazeTrial(name, fault=f"{place}: {cause}; a spreadsheet may have cut the cell off ({error})")
    if not len(time):
        return GazeTrial(name, fault=f"{place}: WebGazer gave no sample in this trial")
    order = np.argsort(time, kind="stable")  # predictions may finish out of turn
    x = np.where(np.isfinite(x) & np.isfinite(y), x, np.nan)
    return GazeTrial(name, without_bursts(time[order] / 1e3), x[order], y[order], areas=areas)


def _trials(path: Path, records: Iterable[PlacedCells]) -> Iterator[GazeTrial]:
    trials, count, who_keys = [], 0, list(map(column_key, participant_names()))
    for number, (place, record) in enumerate(records):
        cells = {column_key(name): value for name, value in record.items()}
        if not (trial := _gaze(_text(cells.get("trialindex")) or str(number), place, cells)):
            continue
        require_few_samples(path, count := count + len(trial.time))
        who, stimulus = next((key for key in who_keys if key in cells), ""), _text(cells.get("stimulus"))
        texts = {n: _text(v) for n, v in record.items() if n and column_key(n) not in (*OWN_COLUMNS, who)}
        # A page with several pictures is named after none of them.
        pictures = (
            [stimulus] if is_picture(stimulus) else list(set(PICTURE.findall(stimulus.replace("'", '"'))))
        )
        short = {name: text for name, text in texts.items() if 0 < len(text) <= LONGEST_VARIABLE}
        messages = ((0.0, pictures[0]),) if len(pictures) == 1 else ()
        participant = _text(cells.get(who)) if who else ""
        trials.append(replace(trial, participant=participant, messages=messages, cells=short))
    if not trials:
        raise bad_gaze(path, "jsPsych's data, but no trial has webgazer_data")
    several = len({trial.participant for trial in trials}) > 1
    for trial, attempt in zip(trials, attempts([(t.participant, t.name) for t in trials]), strict=True):
        yield trial.named(attempt, several)
