"""The screen, as far as a study's gaze files state it."""

import logging
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import numpy as np

from pipeline.common.errors import TrialError
from pipeline.common.files import write_json
from pipeline.gaze.formats import read_gaze
from pipeline.settings.gaze import Detection, Screen
from pipeline.settings.trackers import Layout

log = logging.getLogger(__name__)


def stated_screen(
    files: Iterable[str], screen: Screen, detection: Detection, trackers: list[Layout]
) -> Screen:
    """`screen`, filled in from the first file that can be read. A later one that differs costs its trials."""
    for file in files:
        with suppress(TrialError):
            trials = read_gaze(Path(file), screen, detection, trackers)
            sizes = [trial.resolution for trial in trials if trial.resolution]
            degrees = [found for trial in trials if (found := trial.px_per_degree or trial.own_px_per_degree)]
            return screen.filled_in(
                sizes[0] if sizes else None, float(np.median(degrees)) if degrees else None
            )
    return screen


def write_screen(
    files: list[str], screen: Screen, detection: Detection, trackers: list[Layout], stated: Path
) -> None:
    """`stated` gets the screen, with what the settings leave open taken from the gaze `files`."""
    found = stated_screen(files, screen, detection, trackers)
    log.info("The screen has %d×%d pixels", *found.size)
    write_json(stated, {"format": 1, "screen": found.model_dump()})
