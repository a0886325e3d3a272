"""The areas of interest that a gaze file itself gives for a trial, as rows of the boxes table."""

import math
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pandas as pd

from pipeline.common.errors import GazecapError, costing_the_trial
from pipeline.gaze.display import EARLY_S, named_file, places_for
from pipeline.gaze.recording import GazeTrial
from pipeline.study.area_files import Area, at_rest, from_ias, from_ias_line
from pipeline.study.areas import Box, placed, refuse_twin_labels, unseen_area

IAREA = re.compile(r"!V\s+IAREA\s+(FILE\s+)?(\S.*)", re.IGNORECASE)
NO_AREAS = (
    "study.boxes is tracker, but no trial of the gaze files has areas: neither a message `!V IAREA`, nor jsPsych's "
    "targets, nor Gorilla's zones"
)
LISTED = "shown "  # opens the ids of a trial's areas if its file says which areas it shows
BRIEF_S = 0.05  # an area that overlaps the picture's time by less is of the screen before or after it


def _defined(trial: GazeTrial, row: Any) -> Iterator[tuple[float, str, Area]]:
    place = f"{row.gaze}, trial {trial.name}"
    for number, (*sides, label) in enumerate(trial.areas, 1):
        area_id = f"{LISTED}{number}" if trial.lists_areas else str(number)
        yield 0.0, area_id, Area(place, row.image, label, "rectangle", sides, on_screen=True)
    for at, text in trial.messages:
        if not (match := IAREA.fullmatch(text)):
            continue
        if not match[1]:
            yield at, *from_ias_line(match[2], place, row.image)
            continue
        if not (file := named_file(match[2], row)):
            last = places_for(match[2], Path(row.gaze))[-1]
            raise GazecapError(f"{place}: its areas are in {match[2]}; put that file at {last}")
        yield from ((at, number, area) for number, area in from_ias(file, row.image))


def tracker_areas(trial: GazeTrial, row: Any, shown: tuple[float, float]) -> list[Box]:
    """Where several screens of the trial use the same numbers, the areas are those sent while the picture is `shown`."""

    def by_number(defined: list[tuple[float, str, Area]]) -> dict[str, Area] | None:
        distinct = {(number, area.label, *area.points): (number, area) for _, number, area in defined}
        return found if len(found := dict(distinct.values())) == len(distinct) else None

    def is_shown(at: float, area: Area) -> bool:
        first, last = area.seconds or (-math.inf, math.inf)
        return not (at + first > shown[1] - BRIEF_S or at + last < shown[0] + BRIEF_S)

    with costing_the_trial("bad_areas"):
        defined = [each for each in _defined(trial, row) if is_shown(each[0], each[2])]
        timed = at_rest([(number, area) for _, number, area in defined if area.seconds])
        defined = [
            (at, number, area) for at, number, area in defined if not area.seconds or (number, area) in timed
        ]
        if (areas := by_number(defined)) is None:
            areas = by_number(
                [each for each in defined if shown[0] - EARLY_S <= each[0] < shown[1] - EARLY_S]
            )
            if not areas:
                cause = "its areas change; give image_onset and image_offset for the screen that counts"
                raise GazecapError(f"{row.gaze}, trial {trial.name}: {cause}")
        refuse_twin_labels(areas.values())
        corner, ids = {"left_px": row.left_px, "top_px": row.top_px}, {"image": row.image, "trial": row.trial}
        return [ids | {"object": number} | placed(area, corner) for number, area in areas.items()]


def never_looked_at(boxes: list[Box], coded: pd.DataFrame) -> list[Box]:
    """Gaze that is coded by area names only those that it is on. The others must count, with no gaze.

    A trial has the areas that any trial of its image has, and those that most images have.
    """
    coded = coded[~coded.trial.isin({box["trial"] for box in boxes if box["object"].startswith(LISTED)})]
    own, of_image = {trial: set[str]() for trial in coded.trial}, {image: set[str]() for image in coded.image}
    for box in (box for box in boxes if box["trial"] in own):
        own[box["trial"]].add(box["label"])
        of_image[box["image"]].add(box["label"])
    counts = Counter(label for labels in of_image.values() for label in labels)
    usual = {label for label, count in counts.items() if count > len(of_image) / 2}
    return [
        unseen_area(image, trial, label)
        for trial, image in zip(coded.trial, coded.image, strict=True)
        for label in sorted((usual | of_image[image]) - own[trial])
    ]
