"""The one reader of tables with named columns. It reads the columns, converts their units, splits the rows into
trials, and gives each trial its gaze, its messages and its stimuli."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain
from pathlib import Path

import numpy as np
import pandas as pd

from pipeline.gaze.clocks import SECONDS_PER, part_repeats, without_bursts
from pipeline.gaze.eyes import agreed_labels, mean_of_eyes
from pipeline.gaze.readers import parts, smi
from pipeline.gaze.readers.coded import Strips, add_area_columns
from pipeline.gaze.readers.columns import SUMMARIES, ZONE, Rows, read_columns
from pipeline.gaze.readers.gaze_input import GazeInput
from pipeline.gaze.readers.marks import variable_in
from pipeline.gaze.readers.roles import UNKNOWN, WHO, Roles
from pipeline.gaze.readers.units import on_screen, to_pixels, to_seconds
from pipeline.gaze.recording import (
    BLINK,
    FIXATION,
    SACCADE,
    UNLABELLED,
    GazeTrial,
    Messages,
    Rectangle,
    bad_gaze,
    is_picture,
)
from pipeline.reading.delimited import Table
from pipeline.settings.gaze import Detection, Screen

RAW_FILTER_SHARE = 0.9  # a tracker's raw filter calls every sample a fixation of its own
NO_START = (
    "it does not say when its recording starts. Use the file of gaze, or give its first fixation's offset_s"
)


def read_delimited(source: GazeInput, found: Roles) -> Iterator[GazeTrial]:
    """With the screen that SMI and Tobii describe above their headers."""
    stated = smi.preamble(source.head)
    if match := re.search(r"^Recording resolution:(.*)", source.head[:2000], re.MULTILINE):
        stated = {"resolution": _resolution_in(match[1].strip("\t,; "))} | stated
    trials = read(source, Table.blocks(source.path, source.blocks(), found.header), found)
    return (replace(trial, **stated) for trial in trials)


def read(source: GazeInput, tables: Iterator[Table], found: Roles) -> Iterator[GazeTrial]:
    path, screen, detection, layout = source.path, source.screen, source.detection, found.layout
    first = next(tables)
    if layout.area and not add_area_columns(found, first):
        raise bad_gaze(path, UNKNOWN)
    _require_readable(found, path)
    everything, said, texts, variables = read_columns(chain([first], tables), found)
    clock, unstated = to_seconds(everything, found, source)
    said = _with_times(said, found, clock)
    own_parts = parts.split(everything, said, found, texts)
    strips = Strips(everything, found, texts, [part.rows for part in own_parts]) if layout.area else None
    if not strips:
        to_pixels(everything, found, screen, path)
    sessions = _sessions(everything, said, found, own_parts)
    cells = variables.by_trial([everything["line"][part.rows] for part in own_parts])
    begin = float(everything["time"].min()) if layout.from_zero and "time" in everything else 0.0

    for part, own_cells in zip(own_parts, cells, strict=True):
        rows = {role: values[part.rows] for role, values in everything.items()}
        if layout.by_hand and part.name.lower() in SUMMARIES:
            cause = f"{part.name!r} is a summary and not a trial; remove that row"
            raise bad_gaze(f"{path}, line {rows['line'][0]}", cause)
        if fault := _put_in_order(rows, found, path):
            trial = GazeTrial(part.name, fault=fault, participant=part.participant)
            yield trial.named(part.attempt, len(sessions) > 1)
            continue
        trial, own = _gaze(part.name, rows, found, detection), _messages(said, part.said, found)
        trial = replace(trial, messages=tuple((at - trial.zero, text) for at, text in own))
        session = sessions[part.participant]
        trial = replace(
            trial,
            session=own if session is None else session,
            stimuli=_stimuli(trial, rows, found, texts),
            resolution=_resolution_in(" ".join(texts[rows[role][0]] for role in found.all("screen"))),
            areas=_areas(said, part.said, found, screen),
            participant=part.participant,
            cells=own_cells,
            on_picture=layout.on_picture,
            begin=begin,
            unstated=unstated,
        )
        if layout.trial_start:
            trial = _as_marked(trial, layout.trial_start)
        trial = strips.with_areas(trial) if strips else trial
        yield trial.named(part.attempt, len(sessions) > 1) if not layout.trial_start else trial


def _require_readable(found: Roles, path: Path) -> None:
    layout, header = found.layout, found.header
    if layout.refusal:
        raise bad_gaze(path, layout.refusal)
    if twice := [header.names[n] for n in found.at.values() if header.keys.count(header.keys[n]) > 1]:
        raise bad_gaze(f"{path}, line {header.line + 1}", f"two columns are named {twice[0]!r}; rename one")


def _put_in_order(rows: Rows, found: Roles, path: Path) -> str:
    """Mends the rows' times in place, and returns their fault."""
    clock = rows[found.clock]
    if found.layout.unordered:
        order = np.argsort(clock, kind="stable")
        rows |= {role: values[order] for role, values in rows.items()}
    elif (backwards := np.diff(clock) < 0).any():
        return f"{path}, line {rows['line'][backwards.argmax() + 1]}: time runs backwards"
    if "time" in rows:
        rows["time"] = part_repeats(rows["time"]) if found.layout.whole_ms else without_bursts(rows["time"])
    return ""


def _gaze(name: str, rows: Rows, found: Roles, detection: Detection) -> GazeTrial:
    """A trial's samples and the tracker's fixations, as far as the table has each, counted from its time zero."""
    eyes = [(values, rows[f"y{role[1]}"]) for role, values in rows.items() if role[:-1] == "x"]
    x, y = mean_of_eyes(eyes or [(rows["own_x"], rows["own_y"])])
    labels, fixations, has_samples = _labels(rows, found, detection), None, "time" in rows
    if "id" in rows or "end" in rows:
        fixations, inside = _own_fixations(rows, x, y, labels)
        if "end" in rows:
            one_row_each = inside.all() and len(np.unique(rows.get("id", x))) == len(x)
            has_samples &= not one_row_each
        elif not inside.any() or len(fixations) > RAW_FILTER_SHARE * inside.sum():
            fixations = labels = None
        if labels is None and fixations is not None:
            labels = np.where(inside, FIXATION, UNLABELLED).astype(np.int8)
    began = rows["time"][0] if has_samples and not found.layout.from_zero else _recording_start(rows, found)
    zero = float(rows["start"].min()) if began is None else began
    if fixations is not None:
        fixations[:, :2] -= zero
        fixations[:, 0] = fixations[:, 0].clip(0 if has_samples else -np.inf)
    trial = GazeTrial(name, fixations=fixations, zero=zero, unknown_start=NO_START * (began is None))
    return replace(trial, time=rows["time"] - zero, x=x, y=y, labels=labels) if has_samples else trial


def _labels(rows: Rows, found: Roles, detection: Detection) -> np.ndarray | None:
    """What the tracker calls each sample, if it says."""
    eyes = []
    for eye in (role[-1] for role in found.all("x")):
        labels, tracked = rows.get(f"event{eye}"), np.isfinite(rows[f"x{eye}"])
        # Without a single saccade, the tracker's parser may have been off.
        if labels is None and np.any(rows.get(f"in_saccade{eye}", 0) == 1):
            blinks = rows.get(f"in_blink{eye}", np.zeros(len(tracked))) == 1
            kinds = [blinks, rows[f"in_saccade{eye}"] == 1, tracked]
            labels = np.select(kinds, [BLINK, SACCADE, FIXATION], UNLABELLED).astype(np.int8)
        # An export for two eyes has empty columns for one that was not recorded.
        if labels is not None and labels.any() and tracked.any():
            eyes.append((labels, tracked))
    if eyes:
        return agreed_labels(
            [own for own, _ in eyes], [t for _, t in eyes] if detection.one_eye_is_enough else None
        )
    return rows["event"] if "event" in rows and rows["event"].any() else None


def _own_fixations(
    rows: Rows, x: np.ndarray, y: np.ndarray, labels: np.ndarray | None
) -> tuple[np.ndarray, np.ndarray]:
    """[start, end, x, y] of the tracker's fixations, and which rows are in one."""
    ids = rows.get("id", np.arange(len(x)))
    inside = (
        np.isfinite(ids)
        & (rows.get("in_fixation", 1) != 0)
        & (True if labels is None else labels == FIXATION)
    )
    if "end" in rows:
        start, end = rows["start"], rows["end"]
    else:  # a fixation lasts through its last sample
        start, end = rows["time"], rows["time"] + GazeTrial("", rows["time"]).period
    each = np.column_stack([start, end, rows.get("own_x", x), rows.get("own_y", y)])[inside]
    if "id" not in rows:
        return each[~np.isnan(each[:, 2:]).any(axis=1)], inside
    runs = pd.DataFrame(each, columns=["start", "end", "x", "y"]).groupby(
        np.cumsum(np.diff(ids[inside], prepend=np.nan) != 0)
    )
    # A position that is updated with every sample is best at its last.
    point = "last" if "in_fixation" in rows else "median"
    whole = runs.agg({"start": "last" if "end" in rows else "first", "end": "last", "x": point, "y": point})
    return whole.dropna(subset=["x", "y"]).to_numpy(float, copy=True), inside


def _recording_start(rows: Rows, found: Roles) -> float | None:
    """Time zero of a table without samples. If the video's frames are numbered, they lead back to the first."""
    if not found.layout.from_first:
        return 0.0
    if {"frame", "frame_time"} <= rows.keys() and np.ptp(frames := rows["frame"]) > 0:
        return float(rows["frame_time"][0] - frames[0] * np.ptp(rows["frame_time"]) / np.ptp(frames))
    return None


def _with_times(said: Rows, found: Roles, clock: float) -> Rows:
    """The messages that have a time, which `at` gives in seconds."""
    if not said:
        return said
    at = said[found.clock] * clock
    spare = said.get("spare", np.nan) * SECONDS_PER.get(found.units.get("spare") or "", clock)
    at = np.where(np.isnan(at), 0 if found.layout.zones else spare, at)
    return {role: values[~np.isnan(at)] for role, values in (said | {"at": at}).items()}


def _messages(said: Rows, own: np.ndarray, found: Roles) -> Messages:
    """Those with these numbers, on the file's clock."""
    if not len(own) or found.layout.zones:
        return ()
    separator = found.layout.message_separator
    return tuple(
        (at, smi.MESSAGE_PREFIX.sub("", text.strip()))
        for at, cell in zip(said["at"][own].tolist(), said["text"][own], strict=True)
        for text in (cell.split(separator) if separator else [cell])
        if text.strip()
    )


def _sessions(rows: Rows, said: Rows, found: Roles, own: list[parts.Part]) -> dict[str, Messages | None]:
    """All of each participant's messages. Only where time never starts again are they on each trial's clock."""
    people: dict[str, list[parts.Part]] = {}
    for part in own:
        people.setdefault(part.participant, []).append(part)
    sessions: dict[str, Messages | None] = dict.fromkeys(people)
    for who, theirs in people.items() if said and "time" in rows else ():
        ends = np.array([rows["time"][p.rows][[0, -1]] for p in theirs if p.name != parts.BETWEEN_TRIALS])
        if found.layout.unordered or not (np.diff(ends.ravel()) < 0).any():
            # A message before the first trial, or between two, may be in no trial.
            codes = rows.get(WHO)
            is_theirs = (
                np.ones(len(said["at"]), bool) if codes is None else said[WHO] == codes[theirs[0].rows][0]
            )
            sessions[who] = _messages(said, np.flatnonzero(is_theirs), found)
    return sessions


def _areas(said: Rows, own: np.ndarray, found: Roles, screen: Screen) -> tuple[Rectangle, ...]:
    if not (len(own) and (zones := found.layout.zones)):
        return ()
    x, y, width, height = (said[part][own] for part in ZONE)
    other = y + height if zones.y_is == "least" else y - height
    (left, one), (right, two) = on_screen(x, y, found, screen), on_screen(x + width, other, found, screen)
    boxes = map(Rectangle, left, np.minimum(one, two), right, np.maximum(one, two), said["text"][own])
    return tuple(dict.fromkeys(box for box in boxes if box.left < box.right and box.top < box.bottom))


def _as_marked(trial: GazeTrial, mark: str) -> GazeTrial:
    """With the name that follows its first message, if one does, and with the variables that its messages give."""
    texts = [text for _, text in trial.messages]
    name = next((text.removeprefix(mark).strip() for text in texts if text.startswith(mark)), "")
    return replace(trial, name=name or trial.name, variables=dict(filter(None, map(variable_in, texts))))


def _stimuli(trial: GazeTrial, rows: Rows, found: Roles, texts: list[str]) -> tuple[tuple[str, float], ...]:
    """What came on the screen when: by the stimulus column, or else in SMI's files by the messages."""
    shown = []
    if len(trial.time) and "stimulus" in rows:
        changes = np.flatnonzero(np.diff(rows["stimulus"], prepend=-1))
        shown = [(texts[rows["stimulus"][row]], float(trial.time[row])) for row in changes]
    if not found.layout.message_after:
        return tuple((what, at) for what, at in shown if what != "-")
    named = tuple((what, at) for what, at in shown if what not in ("", "-"))
    return named or tuple((text, float(max(at, 0))) for at, text in trial.messages if is_picture(text))


def _resolution_in(text: str) -> tuple[int, int] | None:
    match = re.fullmatch(r"\s*([1-9]\d{2,4})(?:[.,]0*)?[\sx×]+([1-9]\d{2,4})(?:[.,]0*)?\s*", text)
    return (int(match[1]), int(match[2])) if match else None
