"""What a study's gaze files have in common, and is therefore decided once: the screen, and the units of time."""

import json
import logging
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np

from pipeline.common.errors import TrialError
from pipeline.common.files import write_json
from pipeline.gaze.clocks import TypicalStep, likeliest_unit
from pipeline.gaze.formats import read_gaze
from pipeline.gaze.readers.units import pace_of
from pipeline.settings.gaze import Detection, Screen
from pipeline.settings.trackers import Layout

log = logging.getLogger(__name__)
STATE_THEIR_UNITS = (".asc", ".edf", ".mat", ".json")
LEAD = 3  # files are read until one unit leads by so many


def stated_screen(
    files: Iterable[str], screen: Screen, detection: Detection, trackers: list[Layout]
) -> Screen:
    """`screen`, filled in from the first file that can be read. A later one that differs costs its trials."""
    for file in () if screen.has_size and screen.has_degrees else files:
        with suppress(TrialError):
            trials = read_gaze(Path(file), screen, detection, trackers)
            sizes = [trial.resolution for trial in trials if trial.resolution]
            degrees = [found for trial in trials if (found := trial.px_per_degree or trial.own_px_per_degree)]
            return screen.filled_in(
                sizes[0] if sizes else None, float(np.median(degrees)) if degrees else None
            )
    return screen


def _spread(files: Sequence[str]) -> list[str]:
    """Up to 15 from all over the sheet, since neighbours are often one participant's."""
    halving = (int(f"{n:04b}"[::-1], 2) / 16 for n in range(1, 16))  # 1/2, 1/4, 3/4, 1/8 and so on
    return list(dict.fromkeys(files[int(share * len(files))] for share in halving))


def agreed_units(
    files: Sequence[str], screen: Screen, detection: Detection, trackers: list[Layout]
) -> dict[str, str]:
    """For each layout's columns of time that state no unit."""
    kinds: dict[str, list[str]] = {}
    for file in files:
        kinds.setdefault(Path(file.lower().removesuffix(".gz")).suffix, []).append(file)
    steps: dict[str, list[TypicalStep]] = {}

    def is_settled(column: str) -> bool:
        (_, most), *others = Counter(
            likeliest_unit([s], pace_of(column)) for s in steps[column]
        ).most_common()
        return most - sum(count for _, count in others) >= LEAD

    for suffix, own in kinds.items():
        for file in _spread(own) if len(files) > 1 and suffix not in STATE_THEIR_UNITS else ():
            with suppress(TrialError):
                trials = read_gaze(Path(file), screen, detection, trackers)
                unstated = next(trial.unstated for trial in trials if not trial.fault)
                for column, step in unstated.items():
                    steps.setdefault(column, []).append(step)
                if all(map(is_settled, unstated)):
                    break
    return {column: likeliest_unit(own, pace_of(column)) for column, own in steps.items()}


def units_in(stated: Path | None) -> dict[str, str]:
    return json.loads(stated.read_bytes())["units"] if stated else {}


def write_survey(
    files: list[str], screen: Screen, detection: Detection, trackers: list[Layout], stated: Path
) -> None:
    """`stated` gets the screen and the units, with what the settings leave open taken from the gaze `files`."""
    found = stated_screen(files, screen, detection, trackers)
    log.info("The screen has %d×%d pixels", *found.size)
    units = agreed_units(files, found, detection, trackers)
    for column, unit in units.items():
        log.info("%s is taken to be in %s", column, unit)
    write_json(stated, {"format": 1, "screen": found.model_dump(), "units": units})
