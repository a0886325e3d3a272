"""The one reader of tables with named columns. It reads the columns, converts their units, splits the rows into
trials, and gives each trial its gaze, its messages and its stimuli."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from pipeline.common.delimited import Table
from pipeline.gaze.eyes import agreed_labels, mean_of_eyes
from pipeline.gaze.readers.columns import SHOWING, SUMMARIES, Columns, Rows, read_columns
from pipeline.gaze.readers.units import to_pixels, to_seconds
from pipeline.gaze.recording import (
    BLINK,
    FIXATION,
    SACCADE,
    SECONDS_PER,
    UNLABELLED,
    GazeTrial,
    Messages,
    bad_gaze,
    is_picture,
    part_repeats,
)
from pipeline.settings.gaze import Detection, Screen

MESSAGE_PREFIX = re.compile(r"(?i)^#\s*Message:\s*")
RAW_FILTER_SHARE = 0.9  # a tracker's raw filter calls every sample a fixation of its own


def read_described(
    path: Path, tables: Iterable[Table], found: Columns, screen: Screen, detection: Detection
) -> Iterator[GazeTrial]:
    layout = found.layout
    _require_readable(found, path)
    everything, said, texts = read_columns(tables, found)
    clock = to_seconds(everything, found, detection.time_unit, path)
    to_pixels(everything, found, screen, path)
    said = _with_times(said, found, clock)
    # Only where time never starts again is a message of another trial on this trial's clock.
    one_clock = "time" in everything and (layout.unordered or not (np.diff(everything["time"]) < 0).any())
    shared = _messages(said, {}) if one_clock else None

    for name, alias, key, chosen in _split(everything, found, texts):
        rows = _in_order({role: values[chosen] for role, values in everything.items()}, found, path)
        if layout.by_hand and name.lower() in SUMMARIES:
            raise bad_gaze(
                f"{path}, line {rows['line'][0]}", f"{name!r} is a summary and not a trial; remove that row"
            )
        trial, own = _gaze(name, rows, found, detection), _messages(said, key)
        trial = replace(trial, messages=tuple((at - trial.zero, text) for at, text in own))
        yield replace(
            trial,
            aliases=(alias,) * (alias != name),
            session=own if shared is None else shared,
            stimuli=_stimuli(trial, rows, found, texts),
            resolution=resolution_in(" ".join(texts[rows[role][0]] for role in found.all("screen"))),
        )


def _require_readable(found: Columns, path: Path) -> None:
    layout, header = found.layout, found.header
    if layout.refusal:
        raise bad_gaze(path, layout.refusal)
    if twice := [header.names[n] for n in found.at.values() if header.keys.count(header.keys[n]) > 1]:
        raise bad_gaze(f"{path}, line {header.line + 1}", f"two columns are named {twice[0]!r}; rename one")


class _Part(NamedTuple):
    """One trial of the file. `key` is its value in each trial column, and `alias` the name that repeats share."""

    name: str
    alias: str
    key: dict[str, int]
    rows: np.ndarray | slice


def _groups(rows: Rows, found: Columns) -> Iterator[np.ndarray]:
    """The rows of each trial, in the order in which the trials begin."""
    groups = [np.arange(len(rows["line"]))]
    if varying := [role for role in found.all("trial") if np.ptp(rows[role])]:
        keys = pd.DataFrame({role: rows[role] for role in varying})
        groups = sorted(keys.groupby(varying).indices.values(), key=lambda chosen: chosen[0])
    for chosen in groups:
        if found.layout.restarts:
            yield from np.split(chosen, np.flatnonzero(np.diff(rows["start"][chosen]) < 0) + 1)
        else:
            yield chosen


def _split(rows: Rows, found: Columns, texts: list[str]) -> Iterator[_Part]:
    """A trial is named by the last trial column and by those that vary. Trials of one name are numbered."""
    roles, last = found.all("trial"), f"trial{len(found.layout.trial) - 1}"
    naming = [role for role in roles if role == last or (role != SHOWING and np.ptp(rows[role]))]
    groups = list(_groups(rows, found))
    names = ["/".join(texts[rows[role][chosen[0]]] for role in naming) for chosen in groups]
    times, seen = Counter(names), Counter[str]()
    for name, chosen in zip(names, groups, strict=True):
        seen[name] += 1
        if not name or (found.layout.restarts and last not in roles):
            numbered = alias = f"{name}/{seen[name]}".lstrip("/")
        else:
            numbered, alias = f"{name}#{seen[name]}" if times[name] > 1 else name, name
        in_one_piece = chosen[-1] - chosen[0] + 1 == len(chosen)  # a slice spares the copy of a long session
        key = {role: rows[role][chosen[0]] for role in roles}
        yield _Part(numbered, alias, key, slice(chosen[0], chosen[-1] + 1) if in_one_piece else chosen)


def _in_order(rows: Rows, found: Columns, path: Path) -> Rows:
    clock = rows["time" if "time" in rows else "start"]
    if found.layout.unordered:
        return {role: values[np.argsort(clock, kind="stable")] for role, values in rows.items()}
    if (backwards := np.diff(clock) < 0).any():
        raise bad_gaze(f"{path}, line {rows['line'][backwards.argmax() + 1]}", "time runs backwards")
    return rows | {"time": part_repeats(clock)} if found.layout.whole_ms and "time" in rows else rows


def _gaze(name: str, rows: Rows, found: Columns, detection: Detection) -> GazeTrial:
    """A trial's samples and the tracker's fixations, as far as the table has each, counted from its time zero."""
    eyes = [(rows[role], rows[f"y{role[1]}"]) for role in found.all("x")]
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
    began = rows["time"][0] if has_samples else _recording_start(rows, found)
    zero = float(rows["start"].min()) if began is None else began
    if fixations is not None:
        fixations[:, :2] -= zero
        fixations[:, 0] = fixations[:, 0].clip(0 if has_samples else -np.inf)
    trial = GazeTrial(
        name, fixations=fixations, zero=zero, on_picture=found.layout.on_picture, starts_late=began is None
    )
    return replace(trial, time=rows["time"] - zero, x=x, y=y, labels=labels) if has_samples else trial


def _labels(rows: Rows, found: Columns, detection: Detection) -> np.ndarray | None:
    """What the tracker calls each sample, if it says."""
    eyes = []
    for eye in (role[-1] for role in found.all("x")):
        labels, tracked = rows.get(f"event{eye}"), np.isfinite(rows[f"x{eye}"])
        # Without a single saccade, the tracker's parser may have been off.
        if labels is None and np.any(rows.get(f"in_saccade{eye}", 0) == 1):
            kinds = [
                rows.get(f"in_blink{eye}", np.zeros(len(tracked))) == 1,
                rows[f"in_saccade{eye}"] == 1,
                tracked,
            ]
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
    point = (
        "last" if "in_fixation" in rows else "median"
    )  # one that is updated with every sample is best at its last
    whole = runs.agg({"start": "last" if "end" in rows else "first", "end": "last", "x": point, "y": point})
    return whole.dropna(subset=["x", "y"]).to_numpy(float, copy=True), inside


def _recording_start(rows: Rows, found: Columns) -> float | None:
    """Time zero of a table without samples. If the video's frames are numbered, they lead back to the first."""
    if not found.layout.from_first:
        return 0.0
    if {"frame", "frame_time"} <= rows.keys() and np.ptp(frames := rows["frame"]) > 0:
        return float(rows["frame_time"][0] - frames[0] * np.ptp(rows["frame_time"]) / np.ptp(frames))
    return None


def _with_times(said: Rows, found: Columns, clock: float) -> Rows:
    """The messages that have a time, which `at` gives in seconds."""
    if not said:
        return said
    at = said["time" if "time" in said else "start"] * clock
    spare = said.get("spare", np.nan) * SECONDS_PER.get(found.units.get("spare") or "", clock)
    at = np.where(np.isnan(at), spare, at)
    return {role: values[~np.isnan(at)] for role, values in (said | {"at": at}).items()}


def _messages(said: Rows, key: dict[str, int]) -> Messages:
    """Those of the trial with this key, on the file's clock."""
    if not said:
        return ()
    own = np.ones(len(said["at"]), bool)
    for role, value in key.items():
        own &= said[role] == value
    return tuple(
        zip(
            said["at"][own].tolist(),
            (MESSAGE_PREFIX.sub("", text) for text in said["text"][own]),
            strict=True,
        )
    )


def _stimuli(trial: GazeTrial, rows: Rows, found: Columns, texts: list[str]) -> tuple[tuple[str, float], ...]:
    """What came on the screen when: by the stimulus column, or else in SMI's files by the messages."""
    shown = []
    if len(trial.time) and "stimulus" in rows:
        changes = np.flatnonzero(np.diff(rows["stimulus"], prepend=-1))
        shown = [(texts[rows["stimulus"][row]], float(trial.time[row])) for row in changes]
    if not found.layout.message_after:
        return tuple((what, at) for what, at in shown if what != "-")
    named = tuple((what, at) for what, at in shown if what not in ("", "-"))
    return named or tuple((text, float(max(at, 0))) for at, text in trial.messages if is_picture(text))


def resolution_in(text: str) -> tuple[int, int] | None:
    match = re.fullmatch(r"\s*([1-9]\d{2,4})(?:[.,]0*)?[\sx×]+([1-9]\d{2,4})(?:[.,]0*)?\s*", text)
    return (int(match[1]), int(match[2])) if match else None
