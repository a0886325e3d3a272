"""The fixation-window job, for one participant."""

import json
import math
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from pipeline.common import tables
from pipeline.common.errors import TrialError
from pipeline.corpora.exclusions import exclusion
from pipeline.gaze.agreement import named_pictures
from pipeline.gaze.formats import files_behind, read_gaze, select
from pipeline.gaze.recording import GazeTrial
from pipeline.gaze.timing import Timing, trial_timing
from pipeline.gaze.windows import Area, build_windows
from pipeline.settings.gaze import Detection, Screen
from pipeline.settings.trackers import Layout

LEAD_S = 0.5  # before the picture, to see whether its first fixation had begun already


class TrialGaze(NamedTuple):
    """`rows` are [start, end, duration, x, y], on the audio's clock and from the image's corner."""

    rows: np.ndarray
    counts: dict[str, int]
    timing: Timing
    pictures: list[str]
    variables: dict[str, str]


class WindowReader:
    """From a row of the recordings table to its windows. Rows that share a file should come together."""

    def __init__(self, screen: Screen, detection: Detection, trackers: list[Layout]) -> None:
        self._screen, self._detection, self._trackers = screen, detection, trackers
        self._cached = lru_cache(maxsize=1)(self._read)

    def _read(self, path: Path) -> list[GazeTrial] | TrialError:
        self._cached.cache_clear()  # or two sessions would be in memory at once
        try:
            return read_gaze(path, self._screen, self._detection, self._trackers)
        except TrialError as error:
            return error

    def trial(self, row: Any) -> GazeTrial:
        if not row.gaze:
            raise TrialError("missing_gaze", "no gaze file was named or found for it")
        if isinstance(trials := self._cached(Path(row.gaze)), TrialError):
            raise trials
        trial, screen = select(trials, row.gaze_trial, row.image, Path(row.gaze)), self._screen
        if (
            trial.resolution
            and np.abs(np.subtract(trial.resolution, (screen.width_px, screen.height_px))).max() > 1
        ):
            cause = "recorded on a screen of {}×{}, but params.yaml has {}×{}; set screen.width_px and screen.height_px"
            raise TrialError(
                "wrong_screen",
                f"{row.gaze}: " + cause.format(*trial.resolution, screen.width_px, screen.height_px),
            )
        return trial

    def __call__(self, row: Any, shift: tuple[float, float, float] = (0, 0, 0)) -> TrialGaze:
        """`shift` is the auditor's correction of the gaze: seconds later, pixels right, and pixels down."""
        trial, (later, right, down) = self.trial(row), shift
        timing = trial_timing(trial, row)
        onset = round(timing.image_onset_s - timing.offset_s, 9) if row.image_onset else -math.inf
        offset = round(timing.image_offset_s - timing.offset_s, 9) if row.image_offset else math.inf
        drops = self._detection.first_fixation == "drop"
        left, top = row.left_px - right, row.top_px - down
        area = Area(left, top, left + row.shown_width_px, top + row.shown_height_px)
        rows, counts = build_windows(
            trial.within(onset - LEAD_S * drops, offset), area, self._screen, self._detection
        )
        rows = rows[rows[:, 0] >= onset - 1e-6]
        if not len(rows):
            found = ", ".join(f"{name} {count}" for name, count in counts.items() if count)
            raise TrialError(
                "no_fixations", f"{row.gaze}: no fixation lies on the image while it is shown ({found})"
            )
        zero = timing.offset_s + later
        timing = timing._replace(
            offset_s=zero,
            image_onset_s=timing.image_onset_s + later,
            image_offset_s=timing.image_offset_s + later,
        )
        return TrialGaze(
            rows + np.array([zero, zero, 0, -left, -top]),
            counts | {"windows": len(rows)},
            timing,
            named_pictures(row, trial),
            dict(trial.variables),
        )


def write_windows(
    recordings: Path,
    screen: Screen,
    detection: Detection,
    trackers: list[Layout],
    windows: Path,
    quality: Path,
    timing: Path,
    exclusions: Path,
    shifts: Path | None = None,
) -> list[Path]:
    """Writes the trials' fixation `windows`, their sample counts (`quality`) and their `timing`, under the
    auditor's `shifts`.
    """
    trials, read = tables.read_table(recordings), WindowReader(screen, detection, trackers)
    corrections = {
        trial: tuple(shift)
        for trial, *shift in tables.read_tables([shifts] if shifts else [], tables.SHIFTS).to_numpy()
    }
    parts, counts, clocks, excluded = [], [], [], []
    for trial in trials.sort_values(["gaze", "trial"]).itertuples():
        try:
            found = read(trial, corrections.get(trial.trial, (0, 0, 0)))
        except TrialError as error:
            excluded.append(exclusion(trial, "gaze", error))
            continue
        parts.append(pd.DataFrame(found.rows, columns=tables.WINDOWS.names[1:]).assign(trial=trial.trial))
        counts.append({"trial": trial.trial} | found.counts)
        named = {"pictures": found.pictures, "variables": json.dumps(found.variables)}
        clocks.append({"trial": trial.trial} | found.timing._asdict() | named)
    tables.write_table(windows, pd.concat(parts) if parts else [], tables.WINDOWS)
    tables.write_table(quality, counts, tables.GAZE_QUALITY)
    tables.write_table(timing, clocks, tables.TIMING)
    tables.write_table(exclusions, excluded, tables.EXCLUSIONS)
    return [file for name in trials.gaze.unique() if name for file in files_behind(Path(name))]
