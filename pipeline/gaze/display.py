"""What a gaze file says was on the screen: its pictures, where they lay, and when they were drawn."""

import math
import re
from pathlib import Path, PureWindowsPath
from typing import Any

from pipeline.common.errors import TrialError, costing_the_trial
from pipeline.common.usage import used
from pipeline.gaze.recording import GazeTrial, Rectangle, stimulus_name
from pipeline.reading.userfiles import read_text

IMGLOAD = re.compile(
    r"!V\s+IMGLOAD\s+(CENTER|TOP_LEFT|FILL)\s+(\S.*?\.\w{3,4})((?:\s+-?\d{1,6}(?:\.\d+)?){0,4})",
    re.IGNORECASE,
)
DRAW_LIST = re.compile(r"!V\s+DRAW_LIST\s+(\S.*)", re.IGNORECASE)
# A line of such a list starts with the milliseconds since its message, as a negative number.
LISTED = re.compile(r"\s*(?:([+-]?\d{1,8})\s+)?(?:!V\s+)?(IMGLOAD\s.*?)\s*", re.IGNORECASE)
NARROWEST_PICTURE_PX = 200  # in a browser, a smaller element is a button or a fixation cross
EARLY_S = 0.2  # a screen's messages may be sent just before it is shown


def places_for(name: str, gaze: Path) -> list[Path]:
    """Where a named file may lie: as written from the gaze file, or with its own folders under one above that."""
    written = PureWindowsPath(name.strip().strip('"'))
    parts = written.parts[1:] if written.anchor else written.parts
    own = [part for part in parts if part != ".."]
    return list(dict.fromkeys([gaze.parent.joinpath(*parts), *(f.joinpath(*own) for f in gaze.parents[:3])]))


def named_file(name: str, row: Any) -> Path | None:
    return next(filter(Path.is_file, map(used, places_for(name, Path(row.gaze)))), None)


def drawn_at(trial: GazeTrial, row: Any) -> float:
    """The picture's onset by the trial's DRAW_LIST, or NaN. The list's file tells it from the screens before it."""
    lists = [(at, match[1]) for at, text in trial.messages if (match := DRAW_LIST.fullmatch(text))]
    drawn, missing = [], []
    for at, name in lists:
        if not (file := named_file(name, row)):
            missing.append(name)
            continue
        with costing_the_trial("bad_gaze"):
            lines = read_text(file).splitlines()
        for line in filter(None, map(LISTED.fullmatch, lines)):
            if picture := IMGLOAD.fullmatch(f"!V {line[2]}"):
                drawn.append((at + abs(int(line[1] or 0)) / 1e3, stimulus_name(picture[2])))
    own = [at for at, name in drawn if name == row.image.casefold()]
    # Experiment Builder renames pictures. If they all come at once, that moment is the onset.
    together = [at for at, _ in drawn] if drawn and max(drawn)[0] - min(drawn)[0] < EARLY_S else []
    if not own and (missing or (drawn and not together)):
        if missing:
            place = places_for(missing[0], Path(row.gaze))[-1]
            cause = f"its draw list {missing[0]} is missing, and says when the picture came. Put that file at {place}"
        else:
            cause = (
                f"its draw list has pictures at several times, and none is {row.image}. Name the image alike"
            )
        remedy = "or give image_onset, which is DRAW_LIST if the picture is the trial's first screen"
        raise TrialError("missing_message", f"{row.gaze}, trial {trial.name}: {cause}, {remedy}")
    onset = min(own or together or [at for at, _ in lists], default=math.nan)
    return onset if onset < trial.seconds else math.nan


def _picture_among(areas: tuple[Rectangle, ...], row: Any) -> Rectangle | None:
    """The target that is the picture: one of its proportions, which holds all the others."""
    for box in areas:
        width, height = box.right - box.left, box.bottom - box.top
        holds_all = all(box.holds(o.left, o.top) and box.holds(o.right, o.bottom) for o in areas)
        is_alike = abs(width / height * row.shown_height_px / row.shown_width_px - 1) < 0.02
        is_outermost = holds_all or box.label.startswith("jspsych-image")
        if is_alike and is_outermost and width >= NARROWEST_PICTURE_PX:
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
    return trial.moved(
        lambda x, y: (row.left_px + (x - frame.left) * across, row.top_px + (y - frame.top) * down)
    )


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
