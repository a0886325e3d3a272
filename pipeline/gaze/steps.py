"""The fixation-window job, for one participant."""

from collections.abc import Callable
from functools import lru_cache
from pathlib import Path
from typing import Any

import pandas as pd

from pipeline.common import tables
from pipeline.common.errors import TrialError
from pipeline.corpora.exclusions import exclusion
from pipeline.gaze.formats import files_behind, read_gaze, select
from pipeline.gaze.recording import GazeTrial
from pipeline.gaze.windows import Area, Windows, build_windows
from pipeline.settings.gaze import Detection, Screen


def window_reader(screen: Screen, detection: Detection) -> Callable[[Any], Windows]:
    """From a row of the recordings table to its windows. Rows that share a file should come together."""

    @lru_cache(maxsize=1)
    def read(path: Path) -> list[GazeTrial] | TrialError:
        try:
            return read_gaze(path, screen, detection)
        except TrialError as error:
            return error

    def windows(row: Any) -> Windows:
        if not row.gaze:
            raise TrialError("missing_gaze", "no gaze file was named or found for it")
        if isinstance(trials := read(Path(row.gaze)), TrialError):
            raise trials
        area = Area(
            row.left_px, row.top_px, row.left_px + row.shown_width_px, row.top_px + row.shown_height_px
        )
        found = build_windows(
            select(trials, row.gaze_trial, row.image, Path(row.gaze)), area, screen, detection
        )
        if not len(found.rows):
            counts = ", ".join(f"{name} {count}" for name, count in found.counts.items() if count)
            raise TrialError("no_fixations", f"{row.gaze}: no fixation lies on the image ({counts})")
        rows = found.rows + [row.offset_s, row.offset_s, 0, -area.left, -area.top]  # noqa: RUF005
        return found._replace(rows=rows)

    return windows


def write_windows(
    recordings: Path, screen: Screen, detection: Detection, windows: Path, quality: Path, exclusions: Path
) -> list[Path]:
    trials, read = tables.read_table(recordings), window_reader(screen, detection)
    parts, counts, excluded = [], [], []
    for trial in trials.sort_values(["gaze", "trial"]).itertuples():
        try:
            found = read(trial)
        except TrialError as error:
            excluded.append(exclusion(trial, "gaze", error))
            continue
        parts.append(pd.DataFrame(found.rows, columns=tables.WINDOWS.names[1:]).assign(trial=trial.trial))
        counts.append({"trial": trial.trial} | found.counts)
    tables.write_table(windows, pd.concat(parts) if parts else [], tables.WINDOWS)
    tables.write_table(quality, counts, tables.GAZE_QUALITY)
    tables.write_table(exclusions, excluded, tables.EXCLUSIONS)
    return [file for name in trials.gaze.unique() if name for file in files_behind(Path(name))]
