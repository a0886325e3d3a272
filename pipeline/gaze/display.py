"""What an EyeLink file says was on the screen: its `!V IAREA` areas and its `!V IMGLOAD` pictures."""

import math
import re
from collections.abc import Iterator
from pathlib import Path, PureWindowsPath
from typing import Any

from pipeline.common.errors import GazecapError, TrialError
from pipeline.common.usage import used
from pipeline.corpora.area_files import Area, from_ias, from_ias_line
from pipeline.corpora.areas import Box, placed
from pipeline.gaze.recording import GazeTrial

IAREA = re.compile(r"!V\s+IAREA\s+(FILE\s+)?(\S.*)", re.IGNORECASE)
IMGLOAD = re.compile(
    r"!V\s+IMGLOAD\s+(CENTER|TOP_LEFT|FILL)\s+(\S.*?\.\w{3,4})((?:\s+-?\d{1,6}(?:\.\d+)?){0,4})",
    re.IGNORECASE,
)
EARLY_S = 0.2  # a screen's messages may be sent just before it is shown


def places_for(name: str, gaze: Path) -> list[Path]:
    """Where a named file may lie: as written from the gaze file, or with its own folders under one above that."""
    written = PureWindowsPath(name.strip().strip('"'))
    parts = written.parts[1:] if written.anchor else written.parts
    own = [part for part in parts if part != ".."]
    return list(dict.fromkeys([gaze.parent.joinpath(*parts), *(f.joinpath(*own) for f in gaze.parents[:3])]))


def _defined(trial: GazeTrial, row: Any) -> Iterator[tuple[float, str, Area]]:
    place = f"{row.gaze}, trial {trial.name}"
    for at, text in trial.messages:
        if not (match := IAREA.fullmatch(text)):
            continue
        if not match[1]:
            yield at, *from_ias_line(match[2], place, row.image)
            continue
        places = places_for(match[2], Path(row.gaze))
        if not (file := next(filter(Path.is_file, map(used, places)), None)):
            raise GazecapError(f"{place}: its areas are in {match[2]}; put that file at {places[-1]}")
        yield from ((at, number, area) for number, area in from_ias(file, row.image))


def tracker_areas(trial: GazeTrial, row: Any, shown: tuple[float, float]) -> list[Box]:
    """Where several screens of the trial use the same numbers, the areas are those sent while the picture is `shown`."""

    def by_number(defined: list[tuple[float, str, Area]]) -> dict[str, Area] | None:
        distinct = {(number, area.label, *area.points): (number, area) for _, number, area in defined}
        return found if len(found := dict(distinct.values())) == len(distinct) else None

    try:
        defined = list(_defined(trial, row))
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
