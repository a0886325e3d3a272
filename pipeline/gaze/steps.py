"""The fixation-window job, for one participant, or for those who share a gaze file."""

import json
import math
import os
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from pipeline import tables
from pipeline.common.errors import TrialError
from pipeline.corpus.exclusions import exclusion
from pipeline.gaze import display
from pipeline.gaze.agreement import named_pictures
from pipeline.gaze.choice import GazeFile
from pipeline.gaze.formats import read_gaze
from pipeline.gaze.recording import GazeTrial
from pipeline.gaze.survey import units_in
from pipeline.gaze.timing import SECONDS, Timing, trial_timing
from pipeline.gaze.tracks import as_row, is_off_image, track_loss, whole_track
from pipeline.gaze.windows import ANYWHERE, Area, build_windows, labelled
from pipeline.settings.gaze import Detection, Screen
from pipeline.settings.trackers import Layout

LEAD_S = 0.5  # before the picture, to see whether its first fixation had begun already


class TrialGaze(NamedTuple):
    """`rows` are the windows as [start, end, duration, x, y], on the audio's clock and from the image's corner.

    `track` is a row of the tracks table, and `areas` are rows of the boxes table. `source` has the timing table's
    columns that say where the gaze is from.
    """

    rows: np.ndarray
    counts: dict[str, int]
    timing: Timing
    pictures: list[str]
    variables: dict[str, str]
    track: dict[str, Any]
    flags: list[str]
    areas: list[dict[str, Any]]
    layers: list[list[Any]]
    source: dict[str, Any]

    def require_fixations(self, file: object) -> Self:
        if not len(self.rows):
            found = ", ".join(f"{name} {count}" for name, count in self.counts.items() if count)
            raise TrialError(
                "no_fixations", f"{file}: no fixation lies on the image while it is shown ({found})"
            )
        return self


class WindowReader:
    """From a row of the recordings table to its gaze. Rows that share a file should come together."""

    def __init__(
        self,
        screen: Screen,
        detection: Detection,
        trackers: list[Layout],
        speech_after_s: float = 0.0,
        tracker_areas: bool = False,
        units: Mapping[str, str] | None = None,
    ) -> None:
        self._screen, self._detection, self._trackers = screen, detection, trackers
        self._speech_after_s, self._tracker_areas, self._units = speech_after_s, tracker_areas, units
        self._cached = lru_cache(maxsize=1)(self._read)

    def _read(self, path: Path) -> GazeFile | TrialError:
        self._cached.cache_clear()  # or two sessions would be in memory at once
        try:
            return GazeFile(read_gaze(path, self._screen, self._detection, self._trackers, self._units), path)
        except TrialError as error:
            return error

    def trial(self, row: Any) -> GazeTrial:
        if not row.gaze:
            raise TrialError("missing_gaze", "no gaze file was named or found for it")
        if isinstance(content := self._cached(Path(row.gaze)), TrialError):
            raise content
        trial = content.select(row.gaze_trial, row.image, row.participant)
        screen = self._screen.size
        if trial.resolution and np.abs(np.subtract(trial.resolution, screen)).max() > 1:
            cause = "recorded on a screen of {}×{}, but the study's has {}×{}; set screen.width_px and screen.height_px"
            raise TrialError("wrong_screen", f"{row.gaze}: " + cause.format(*trial.resolution, *screen))
        shown = (row.left_px, row.top_px, row.shown_width_px - screen[0], row.shown_height_px - screen[1])
        if trial.on_picture and np.abs(shown).max() > 1:
            cause = "its positions are pixels of a reference image; make that the picture, and its size the screen's"
            raise TrialError("wrong_screen", f"{row.gaze}: {cause}")
        return trial

    def timing(self, row: Any) -> Timing:
        return trial_timing(self.trial(row), row, self._speech_after_s)

    def __call__(self, row: Any, shift: tuple[float, float, float] = (0, 0, 0)) -> TrialGaze:
        """`shift` is the auditor's correction of the gaze: seconds later, pixels right, and pixels down."""
        whole, screen = display.onto_picture(self.trial(row), row, self._tracker_areas), self._screen
        later, right, down = (shift[0], 0, 0) if whole.coded else shift
        timing = trial_timing(whole, row, self._speech_after_s)
        onset, offset = (
            bound if math.isnan(at) else round(at - timing.offset_s, 9)
            for at, bound in ((timing.image_onset_s, -math.inf), (timing.image_offset_s, math.inf))
        )
        drops = self._detection.first_fixation == "drop"
        left, top = row.left_px - right, row.top_px - down
        area = Area(left, top, left + row.shown_width_px, top + row.shown_height_px)
        trial = labelled(whole.within(onset - LEAD_S * drops, offset), screen, self._detection)
        rows, counts = build_windows(trial, area, screen, self._detection)
        rows = rows[rows[:, 0] >= onset - 1e-6]
        everywhere = build_windows(trial, ANYWHERE, screen, self._detection).rows[:, [0, 1, 3, 4]]
        is_seen_to_go = bool(row.image_offset) and not SECONDS.fullmatch(row.image_offset)
        track = whole_track(trial, everywhere, (onset, offset), drops, is_seen_to_go)
        source = {
            "source": f"{os.path.normpath(row.gaze)}, trial {whole.name}",
            "source_participant": whole.participant,
            "source_from_s": whole.zero + track["start_s"],
            "source_to_s": whole.zero + track["end_s"],
            "coded": bool(whole.coded),
        }
        doubts = {"noisy_gaze": trial.noisy, "off_image": is_off_image(track, area)}
        zero = timing.offset_s + later
        timing = timing._replace(
            offset_s=zero,
            image_onset_s=timing.image_onset_s + later,
            image_offset_s=timing.image_offset_s + later,
        )
        found = TrialGaze(
            rows + np.array([zero, zero, 0, -left, -top]),
            counts | {"windows": len(rows)},
            timing,
            named_pictures(row, whole),
            {**whole.cells, **whole.variables},
            as_row(track, whole, zero, (left, top)) | {"noisy": trial.noisy},
            [name for name, holds in doubts.items() if holds],
            display.tracker_areas(whole, row, (onset, offset)) if self._tracker_areas else [],
            display.layers(whole, row, offset, screen.size),
            source,
        )
        return found if len(track["fixation"]) or len(track["sample"]) else found.require_fixations(row.gaze)


def _ended_by_the_next(clocks: list[dict[str, Any]], trials: pd.DataFrame) -> None:
    """With a gaze file for each trial, only the other rows say when the next picture comes."""
    cut = trials[(trials.audio_onset != "") & trials.audio_end_s.isna()].set_index("trial")
    sessions: dict[tuple[str, ...], list[dict[str, Any]]] = {}
    files = dict(zip(cut.index, zip(cut.participant, cut.audio, cut.words_file, strict=True), strict=True))
    for clock in (clock for clock in clocks if clock["trial"] in files):
        sessions.setdefault(files[clock["trial"]], []).append(clock)
    for own in sessions.values():
        own.sort(key=lambda clock: clock["audio_start_s"])
        for clock, following in pairwise(own):
            if following["audio_start_s"] > clock["audio_start_s"]:
                limit = np.fmax(following["audio_start_s"], clock["image_offset_s"])
                clock["audio_end_s"] = min(clock["audio_end_s"], limit)


def write_windows(
    recordings: Path,
    screen: Screen,
    detection: Detection,
    trackers: list[Layout],
    windows: Path,
    quality: Path,
    timing: Path,
    exclusions: Path,
    tracks: Path,
    areas: Path,
    shifts: Sequence[Path] = (),
    speech_after_s: float = 0.0,
    tracker_areas: bool = False,
    needs_fixations: bool = False,
    stated: Path | None = None,
    sharing: Sequence[Path] = (),
) -> None:
    """Writes the trials' fixation `windows`, their sample counts (`quality`), their `timing` and all their gaze
    (`tracks`), under the auditor's `shifts`. `sharing` are further recordings, which lie in the same gaze files.

    With `tracker_areas`, `areas` gets those that the gaze files name. A trial's audio may run `speech_after_s`
    past its picture. With `needs_fixations`, a trial without one on its picture is excluded, as in the paper.
    """
    trials = tables.read_tables([recordings, *sharing], tables.RECORDINGS)
    read = WindowReader(
        screen.or_stated(stated), detection, trackers, speech_after_s, tracker_areas, units_in(stated)
    )
    corrections = {
        trial: tuple(shift) for trial, *shift in tables.read_tables(shifts, tables.SHIFTS).to_numpy()
    }
    parts, counts, clocks, boxes, excluded = [np.zeros((0, 5))], [], [], [], []

    def whole_tracks() -> Iterator[dict[str, Any]]:
        for trial in trials.sort_values(["gaze", "trial"]).itertuples():
            try:
                found = read(trial, corrections.get(trial.trial, (0, 0, 0)))
                if needs_fixations:
                    found.require_fixations(trial.gaze)
            except TrialError as error:
                excluded.append(exclusion(trial, "gaze", error))
                continue
            own = {"trial": trial.trial}
            parts.append(found.rows)
            counts.append(own | found.counts)
            boxes.extend(found.areas)
            texts = {"variables": json.dumps(found.variables), "layers": json.dumps(found.layers)}
            facts = {"pictures": found.pictures, "flags": found.flags, "track_loss": track_loss(found.track)}
            clocks.append(own | found.timing._asdict() | texts | facts | found.source)
            yield own | found.track

    tables.write_batches(tracks, tables.chunks(whole_tracks(), 32), tables.TRACKS)
    _ended_by_the_next(clocks, trials)
    rows = pd.DataFrame(np.vstack(parts), columns=tables.WINDOWS.names[1:])
    owners = [own["trial"] for own in counts for _ in range(own["windows"])]
    tables.write_table(windows, rows.assign(trial=owners), tables.WINDOWS)
    tables.write_table(quality, counts, tables.GAZE_QUALITY)
    tables.write_table(timing, clocks, tables.TIMING)
    tables.write_table(areas, boxes, tables.BOXES)
    tables.write_table(exclusions, excluded, tables.EXCLUSIONS)
