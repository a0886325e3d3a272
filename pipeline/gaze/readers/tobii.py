"""Tobii Studio's all-data export, and gaze data saved from the Tobii Pro SDK."""

import logging
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pipeline.common.delimited import Header, Table, changes
from pipeline.gaze.recording import FIXATION, UNLABELLED, GazeTrial, bad_gaze, mean_of_eyes
from pipeline.settings.gaze import Screen

log = logging.getLogger(__name__)
EYES = ("left", "right")
INVALID = pa.array(["0", "0.0", "false"])
WORST_USABLE_VALIDITY = 1  # from 2 up, Studio does not know which eye it saw


def is_studio(header: Header) -> bool:
    return (
        header.find("Timestamp") is not None and header.find("GazePointXLeft", "GazePointXRight") is not None
    )


def is_sdk(header: Header) -> bool:
    points = (f"{eye}_gaze_point_on_display_area" for eye in EYES)
    return (
        header.find(*points) is not None and header.find("device_time_stamp", "system_time_stamp") is not None
    )


def read_studio(path: Path, text: str, header: Header) -> Iterator[GazeTrial]:
    table, find = Table.parse(path, text, header), header.find
    eyes = [(find(f"GazePointX{eye}"), find(f"GazePointY{eye}"), find(f"Validity{eye}")) for eye in EYES]
    columns = [(x, y, validity) for x, y, validity in eyes if x is not None and y is not None]
    if not columns:
        raise bad_gaze(f"{path}, line {header.line + 1}", "there is a GazePointX column but no GazePointY")
    if (event := find("Event")) is not None:  # key presses and the like have rows of their own
        is_event = pc.and_(pc.not_equal(table.text(event), ""), pc.equal(table.text(columns[0][0]), ""))
        table = table.rows(~is_event.to_numpy(zero_copy_only=False))
    fine, coarse = find("MicroSecondTimestamp"), find("Timestamp") or 0
    table.require_whole_rows([coarse, fine, *(column for eye in columns for column in eye)])
    clock = table.times(coarse) / 1e3 if fine is None else table.times(fine) / 1e6
    time = clock - clock[0]

    positions = []
    for x_column, y_column, validity in columns:
        unusable = validity is not None and table.numbers(validity) > WORST_USABLE_VALIDITY
        positions.append((np.where(unusable, np.nan, table.numbers(x_column)), table.numbers(y_column)))
    x, y = mean_of_eyes(positions)
    shown = () if (media := find("StimuliName")) is None else tuple(changes(*table.categories(media), time))
    index = (
        np.full(len(table), np.nan) if (column := find("FixationIndex")) is None else table.numbers(column)
    )
    inside = np.isfinite(index)
    # With the raw-data filter, every sample is a "fixation" of its own.
    if not inside.any() or len(np.unique(index[inside])) > 0.9 * inside.sum():
        yield GazeTrial("1", time, x, y, stimuli=shown)
    else:
        labels = np.where(inside, FIXATION, UNLABELLED)
        yield GazeTrial("1", time, x, y, labels, _fixations(index, time, x, y), shown)


def _fixations(index: np.ndarray, time: np.ndarray, x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Studio's own points are relative to the media, so each fixation lies at its samples' median instead."""
    rows = np.flatnonzero(np.isfinite(index))
    fixations = []
    for run in np.split(rows, np.flatnonzero(np.diff(index[rows])) + 1):
        if len(tracked := run[np.isfinite(x[run])]):
            fixations.append([time[run[0]], time[run[-1]], np.median(x[tracked]), np.median(y[tracked])])
    return np.array(fixations).reshape(-1, 4)


def read_sdk(path: Path, text: str, header: Header, screen: Screen) -> Iterator[GazeTrial]:
    """Points are shares of the screen, whose size the file does not give."""
    table, find = Table.parse(path, text, header), header.find
    if not table.ends_in_newline and len(table) > 1 and table.widths[-1] < table.widths[-2]:
        # These files are written while recording, and a script that is stopped leaves half a line.
        log.warning("%s: this last line is incomplete, and is ignored", table.place(-1))
        table = table.rows(np.arange(len(table) - 1))
    stamp = find("device_time_stamp", "system_time_stamp") or 0
    points = [(find(f"{eye}_gaze_point_on_display_area"), find(f"{eye}_gaze_point_validity")) for eye in EYES]
    table.require_whole_rows([stamp, *(column for eye in points for column in eye)])
    positions = []
    for point, validity in points:
        if point is not None:
            inner = pc.utf8_trim(table.text(point), "()[] ")
            x, y = (
                table.numbers(point, pc.replace_substring_regex(inner, part, ""))
                for part in (r"\s*,.*", r"^.*?,\s*")
            )
            unusable = validity is not None and pc.is_in(
                pc.utf8_lower(table.text(validity)), INVALID
            ).to_numpy(False)
            positions.append((np.where(unusable, np.nan, x * screen.width_px), y * screen.height_px))
    log.info("%s gives shares of the screen; taking it to be %d×%d", path, screen.width_px, screen.height_px)
    clock = table.times(stamp)
    yield GazeTrial("1", (clock - clock[0]) / 1e6, *mean_of_eyes(positions))
