"""The one reader of tables with named columns. It reads the columns, converts their units, splits the rows into
trials, and gives each trial its gaze, its messages and its stimuli."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from pipeline.gaze.account import NO_TRIAL, TIED, GazeAccount
from pipeline.gaze.clocks import SECONDS_PER, part_repeats, share_ties, without_bursts
from pipeline.gaze.readers import parts, row_checks, screen_start, smi
from pipeline.gaze.readers.area_columns import add_candidates
from pipeline.gaze.readers.area_labels import OTHER_EYE, lone_eye
from pipeline.gaze.readers.coded import Strips, without_contradictions
from pipeline.gaze.readers.columns import SUMMARIES, ZONE, Rows, read_columns
from pipeline.gaze.readers.gaze_input import GazeInput
from pipeline.gaze.readers.marks import variable_in
from pipeline.gaze.readers.meanings import meanings
from pipeline.gaze.readers.roles import WHO, Roles
from pipeline.gaze.readers.table_gaze import gaze_of
from pipeline.gaze.readers.units import on_screen, to_pixels, to_seconds
from pipeline.gaze.recording import (
    GazeTrial,
    Messages,
    Rectangle,
    bad_gaze,
    is_picture,
)
from pipeline.reading.delimited import Table
from pipeline.settings.gaze import Screen


def read_delimited(source: GazeInput, found: Roles) -> Iterator[GazeTrial]:
    """With the screen that SMI and Tobii describe above their headers."""
    stated = smi.preamble(source.head)
    if match := re.search(r"^Recording resolution:(.*)", source.head[:2000], re.MULTILINE):
        stated = {"resolution": _resolution_in(match[1].strip("\t,; "))} | stated
    return read(source, Table.blocks(source.path, source.blocks(), found.header), found, stated)


def read(
    source: GazeInput, tables: Iterator[Table], found: Roles, stated: dict[str, Any] | None = None
) -> Iterator[GazeTrial]:
    """`stated` has the `resolution` and `px_per_degree`, as far as the file gives them above its table."""
    stated = stated or {}
    path, screen, account, layout = source.path, source.screen, source.account, found.layout
    _require_readable(found, path)
    first = next(tables)
    if layout.area:
        add_candidates(found, first)
    columns = read_columns(chain([first], tables), found, account)
    everything, texts = columns.rows, columns.texts
    row_checks.drop_timeless(source, columns, found)
    has_both_ends = layout.by_hand and {"start", "end", "duration"} <= everything.keys()
    clock, unstated = to_seconds(everything, found, source)
    duration_s = row_checks.duration_scale(everything) if has_both_ends else None
    said = _with_times(columns.said, found, clock, account)
    own_parts = parts.split(everything, said, found, texts)
    if found.has_positions:
        to_pixels(everything, found, screen, path)
    strips = None
    if layout.area or layout.refusal or (found.is_coded and not _defines_areas(said)):
        strips = Strips(source, columns, found, [part.rows for part in own_parts])
    faults = row_checks.stray_rows(everything, found, own_parts, path)
    if strips:
        faults |= _of_the_other_eye(everything, found, own_parts, strips, path)
    sessions = _sessions(everything, said, found, own_parts)
    area_names = strips.columns.names if strips else {}
    lines = [everything["line"][part.rows] for part in own_parts]
    cells = columns.variables.by_trial(lines, account, area_names)
    begin = float(everything["time"].min()) if layout.from_zero and "time" in everything else 0.0
    account.format = layout.name
    read_as = meanings(found, columns.variables.carried, area_names)
    if has_both_ends and not duration_s:
        del read_as[found.at["duration"]]
    account.describe(found.header.names, read_as)

    for number, (part, own_cells) in enumerate(zip(own_parts, cells, strict=True)):
        rows = {role: values[part.rows] for role, values in everything.items()}
        if layout.by_hand and part.name.lower() in SUMMARIES:
            cause = f"{part.name!r} is a summary and not a trial; remove that row"
            raise bad_gaze(f"{path}, line {rows['line'][0]}", cause)
        if part.name == parts.BETWEEN_TRIALS:
            account.count_lines(NO_TRIAL, rows["line"])
        fault = faults.get(number, "")
        if duration_s and not fault:
            fault = row_checks.wrong_duration(rows, duration_s, path)
        start = screen_start.screen_start(said, part.said)
        if start and not fault:
            fault = screen_start.count_from(start, rows, clock, path)
        if fault := fault or _put_in_order(rows, found, source):
            trial = GazeTrial(part.name, fault=fault, participant=part.participant)
            yield trial.named(part.attempt, len(sessions) > 1)
            continue
        trial = gaze_of(part.name, rows, found, source.detection)
        own = _messages(said, part.said, found)
        messages = tuple((at - trial.zero, text) for at, text in own)
        session = sessions[part.participant]
        resolution = _resolution_in(" ".join(texts[rows[role][0]] for role in found.all("screen")))
        trial = replace(
            trial,
            messages=messages,
            session=own if session is None else session,
            stimuli=_stimuli(trial.time, messages, rows, found, texts),
            areas=_areas(said, part.said, found, screen),
            participant=part.participant,
            cells=own_cells,
            on_picture=layout.on_picture,
            begin=0.0 if start else begin,
            unstated=unstated,
            resolution=stated.get("resolution", resolution),
            px_per_degree=stated.get("px_per_degree"),
        )
        if layout.stamp and not start and not trial.time[:1].any():
            account.count_lines(screen_start.NO_START, rows["line"][:1])
            trial = replace(trial, unknown_start=screen_start.ADVICE)
        if layout.from_word and len(trial.time):
            trial = trial.timed_from_a_word()
        if layout.trial_start:
            trial = _as_marked(trial, layout.trial_start, account)
        if strips:
            trial = strips.with_areas(trial, part.rows)
        yield trial.named(part.attempt, len(sessions) > 1) if not layout.trial_start else trial


def _require_readable(found: Roles, path: Path) -> None:
    layout, header = found.layout, found.header
    if layout.refusal and not found.is_coded:
        raise bad_gaze(path, layout.refusal)
    if found.rivals:
        one, other = (header.names[column] for column in found.rivals[:2])
        names = repr(one) if one == other else f"alike, {one!r} and {other!r}"
        raise bad_gaze(f"{path}, line {header.line + 1}", f"two columns are named {names}; rename one")


def _defines_areas(said: Rows) -> bool:
    """Areas that messages draw go before the tracker's labels, since they leave the gaze its positions."""
    return any("!V IAREA" in text for text in said.get("text", ()))


def _of_the_other_eye(
    rows: Rows, found: Roles, own: list[parts.Part], strips: Strips, path: Path
) -> dict[int, str]:
    """The faults of the trials, by their number, of anyone who was tracked by the eye that has no labels."""
    if not (column := lone_eye(found)):
        return {}
    if found.all("label_blink") or found.all("label_x"):  # these say whether that eye was tracked
        labelled = {part.participant for part in own if np.isfinite(rows["strip"][part.rows]).any()}
    else:
        labelled = {part.participant for part in own if strips.is_on_an_area(rows["strip"][part.rows])}
    return {
        number: f"{path}, trial {part.full_name}: {column} {OTHER_EYE}"
        for number, part in enumerate(own)
        if part.participant not in labelled
    }


def _put_in_order(rows: Rows, found: Roles, source: GazeInput) -> str:
    """Mends the rows' times in place, and returns their fault."""
    clock = rows[found.clock]
    if found.layout.unordered:
        order = np.argsort(clock, kind="stable")
        rows |= {role: values[order] for role, values in rows.items()}
    elif (backwards := clock[1:] < clock[:-1]).any():
        return f"{source.path}, line {rows['line'][backwards.argmax() + 1]}: time runs backwards"
    if "time" in rows:
        rows["time"] = part_repeats(rows["time"]) if found.layout.whole_ms else without_bursts(rows["time"])
        if "strip" in rows:
            rows["strip"] = without_contradictions(rows, source.account)
        rows["time"], tied = share_ties(rows["time"])
        source.account.count_lines(TIED, rows["line"][tied])
    return ""


def _with_times(said: Rows, found: Roles, clock: float, account: GazeAccount) -> Rows:
    """The messages that have a time, which `at` gives in seconds."""
    if not said:
        return said
    at = said[found.clock] * clock
    spare = said.get("spare", np.nan) * SECONDS_PER.get(found.units.get("spare") or "", clock)
    at = np.where(np.isnan(at), 0 if found.layout.zones else spare, at)
    account.count_lines("messages without a time (left out)", said["line"][np.isnan(at)])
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


def _as_marked(trial: GazeTrial, mark: str, account: GazeAccount) -> GazeTrial:
    """With the name that follows its first message, if one does, and with the variables that its messages give."""
    texts = [text for _, text in trial.messages]
    name = next((text.removeprefix(mark).strip() for text in texts if text.startswith(mark)), "")
    variables = account.trial_variables(filter(None, map(variable_in, texts)), name or trial.name)
    return replace(trial, name=name or trial.name, variables=variables)


def _stimuli(
    time: np.ndarray, messages: Messages, rows: Rows, found: Roles, texts: list[str]
) -> tuple[tuple[str, float], ...]:
    """What came on the screen when: by the stimulus column, or else in SMI's files by the messages."""
    shown = []
    if len(time) and "stimulus" in rows:
        changes = np.flatnonzero(np.diff(rows["stimulus"], prepend=-1))
        shown = [(texts[rows["stimulus"][row]], float(time[row])) for row in changes]
    if not found.layout.message_after:
        return tuple((what, at) for what, at in shown if what != "-")
    named = tuple((what, at) for what, at in shown if what not in ("", "-"))
    return named or tuple((text, float(max(at, 0))) for at, text in messages if is_picture(text))


def _resolution_in(text: str) -> tuple[int, int] | None:
    match = re.fullmatch(r"\s*([1-9]\d{2,4})(?:[.,]0*)?[\sx×]+([1-9]\d{2,4})(?:[.,]0*)?\s*", text)
    return (int(match[1]), int(match[2])) if match else None
