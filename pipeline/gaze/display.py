"""What a gaze file says was on the screen: its areas, its pictures, and when those were drawn."""

import math
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path, PureWindowsPath
from typing import Any

import numpy as np
import pandas as pd

from pipeline.common.errors import GazecapError, TrialError
from pipeline.common.usage import used
from pipeline.gaze.recording import Box as Rectangle
from pipeline.gaze.recording import GazeTrial, stimulus_name
from pipeline.reading.userfiles import read_text
from pipeline.study.area_files import Area, at_rest, from_ias, from_ias_line
from pipeline.study.areas import Box, placed

IAREA = re.compile(r"!V\s+IAREA\s+(FILE\s+)?(\S.*)", re.IGNORECASE)
IMGLOAD = re.compile(
    r"!V\s+IMGLOAD\s+(CENTER|TOP_LEFT|FILL)\s+(\S.*?\.\w{3,4})((?:\s+-?\d{1,6}(?:\.\d+)?){0,4})",
    re.IGNORECASE,
)
DRAW_LIST = re.compile(r"!V\s+DRAW_LIST\s+(\S.*)", re.IGNORECASE)
# A line of such a list starts with the milliseconds since its message, as a negative number.
LISTED = re.compile(r"\s*(?:([+-]?\d{1,8})\s+)?(?:!V\s+)?(IMGLOAD\s.*?)\s*", re.IGNORECASE)
NARROWEST_PICTURE_PX = 200  # in a browser, a smaller element is a button or a fixation cross
NO_AREAS = (
    "study.boxes is tracker, but no trial of the gaze files has areas: neither a message `!V IAREA`, nor jsPsych's "
    "targets, nor Gorilla's zones"
)
BRIEF_S = 0.05  # an area that overlaps the picture's time by less is of the screen before or after it
EARLY_S = 0.2  # a screen's messages may be sent just before it is shown


def places_for(name: str, gaze: Path) -> list[Path]:
    """Where a named file may lie: as written from the gaze file, or with its own folders under one above that."""
    written = PureWindowsPath(name.strip().strip('"'))
    parts = written.parts[1:] if written.anchor else written.parts
    own = [part for part in parts if part != ".."]
    return list(dict.fromkeys([gaze.parent.joinpath(*parts), *(f.joinpath(*own) for f in gaze.parents[:3])]))


def _beside(name: str, row: Any) -> Path | None:
    return next(filter(Path.is_file, map(used, places_for(name, Path(row.gaze)))), None)


def drawn_at(trial: GazeTrial, row: Any) -> float:
    """The picture's onset by the trial's DRAW_LIST, or NaN. The list's file tells it from the screens before it."""
    lists = [(at, match[1]) for at, text in trial.messages if (match := DRAW_LIST.fullmatch(text))]
    drawn = []
    for at, name in lists:
        try:
            lines = read_text(file).splitlines() if (file := _beside(name, row)) else []
        except GazecapError as error:
            raise TrialError("bad_gaze", str(error)) from error
        for line in filter(None, map(LISTED.fullmatch, lines)):
            if picture := IMGLOAD.fullmatch(f"!V {line[2]}"):
                drawn.append((at + abs(int(line[1] or 0)) / 1e3, stimulus_name(picture[2])))
    own = [at for at, name in drawn if name == row.image.casefold()]
    # Experiment Builder renames pictures. If they all come at once, that moment is the onset.
    together = [at for at, _ in drawn] if drawn and max(drawn)[0] - min(drawn)[0] < EARLY_S else []
    onset = min(own or together or [at for at, _ in lists], default=math.nan)
    return onset if onset < trial.seconds else math.nan


def _picture_among(areas: tuple[Rectangle, ...], row: Any) -> Rectangle | None:
    """The target that is the picture: one of its proportions, which holds all the others."""
    for box in areas:
        width, height = box.right - box.left, box.bottom - box.top
        holds_all = all(
            box.left <= o.left and o.right <= box.right and box.top <= o.top and o.bottom <= box.bottom
            for o in areas
        )
        is_alike = abs(width / height * row.shown_height_px / row.shown_width_px - 1) < 0.02
        if (
            is_alike
            and width >= NARROWEST_PICTURE_PX
            and (holds_all or box.label.startswith("jspsych-image"))
        ):
            return box
    return None


def onto_picture(trial: GazeTrial, row: Any, has_own_areas: bool) -> GazeTrial:
    """Gaze from a browser's window, in which the picture may lie anywhere, and gaze that was coded by area."""
    if trial.coded and not has_own_areas:
        raise TrialError(
            "bad_areas",
            f"{row.gaze}: its gaze is coded by area, and has no positions; set study.boxes to tracker",
        )
    if not (frame := trial.coded or (None if has_own_areas else _picture_among(trial.areas, row))):
        return trial
    across = row.shown_width_px / (frame.right - frame.left)
    down = row.shown_height_px / (frame.bottom - frame.top)

    def moved(x: Any, y: Any) -> tuple[Any, Any]:
        return row.left_px + (x - frame.left) * across, row.top_px + (y - frame.top) * down

    areas = tuple(Rectangle(a.label, *moved(a.left, a.top), *moved(a.right, a.bottom)) for a in trial.areas)
    (x, y), fixations = moved(trial.x, trial.y), trial.fixations
    if fixations is not None:
        fixations = np.column_stack([fixations[:, :2], *moved(*fixations[:, 2:].T)])
    return replace(trial, x=x, y=y, fixations=fixations, areas=areas)


def _defined(trial: GazeTrial, row: Any) -> Iterator[tuple[float, str, Area]]:
    place = f"{row.gaze}, trial {trial.name}"
    for number, (label, *sides) in enumerate(trial.areas, 1):
        yield 0.0, str(number), Area(place, row.image, label, "rectangle", sides, on_screen=True)
    for at, text in trial.messages:
        if not (match := IAREA.fullmatch(text)):
            continue
        if not match[1]:
            yield at, *from_ias_line(match[2], place, row.image)
            continue
        if not (file := _beside(match[2], row)):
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

    try:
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
        corner, ids = {"left_px": row.left_px, "top_px": row.top_px}, {"image": row.image, "trial": row.trial}
        return [ids | {"object": number} | placed(area, corner) for number, area in areas.items()]
    except GazecapError as error:
        raise TrialError("bad_areas", str(error)) from error


def never_looked_at(boxes: list[Box], coded: pd.DataFrame) -> list[Box]:
    """Gaze that is coded by area names only those that it is on. The others must count, with no gaze.

    A trial has the areas that any trial of its image has, and those that most images have.
    """
    own, of_image = {trial: set[str]() for trial in coded.trial}, {image: set[str]() for image in coded.image}
    for box in (box for box in boxes if box["trial"] in own):
        own[box["trial"]].add(box["label"])
        of_image[box["image"]].add(box["label"])
    counts = Counter(label for labels in of_image.values() for label in labels)
    usual = {label for label, count in counts.items() if count > len(of_image) / 2}
    nowhere = dict.fromkeys(("left_px", "top_px", "right_px", "bottom_px"), -1.0)
    return [
        {"image": image, "trial": trial, "object": label, "label": label, "role": None, "names": None}
        | nowhere
        for trial, image in zip(coded.trial, coded.image, strict=True)
        for label in sorted((usual | of_image[image]) - own[trial])
    ]


def layers(trial: GazeTrial, row: Any, gone_s: float, screen: tuple[int, int]) -> list[list[Any]]:
    """The pictures drawn before `gone_s`, as [name, anchor, x, y, width, height], from the image's corner."""
    found = []
    for at, text in trial.messages:
        if (match := IMGLOAD.fullmatch(text)) and (math.isnan(at) or at < gone_s - EARLY_S):
            numbers, anchor = list(map(float, match[3].split())), match[1].lower()
            if anchor == "fill":
                numbers, anchor = [0, 0, *screen], "top_left"
            x, y = numbers[:2] if numbers[1:] else (screen[0] / 2, screen[1] / 2)
            size = numbers[2:] if len(numbers) == 4 else [None, None]
            found.append([match[2], anchor, x - row.left_px, y - row.top_px, *size])
    return found
