"""What each column of a table was read as, in words."""

from collections.abc import Collection, Mapping

from pipeline.gaze.account import VARIABLE
from pipeline.gaze.readers.roles import SHOWING, WHO, Roles

# By a role's name, without the number of its eye.
WORDS = {
    "time": "time",
    "spare": "the time of messages",
    "stamp": "the computer's clock",
    "start": "start",
    "end": "end",
    "duration": "duration",
    "x": "x",
    "y": "y",
    "own_x": "the fixation's x",
    "own_y": "the fixation's y",
    "id": "the fixation's number",
    "in_fixation": "whether the eyes rest",
    "in_saccade": "saccades",
    "in_blink": "blinks",
    "event": "the kind of eye movement",
    "valid": "whether gaze is lost",
    "track_loss": "whether gaze is lost",
    "area": "the area's name",
    "label": "the area's name",
    "label_blink": "blinks",
    "label_x": "whether gaze is lost",
    WHO: "participant",
    "trial": "trial",
    SHOWING: "the trial's showing",
    "stimulus": "stimulus",
    "message": "messages",
    "screen": "the screen's size",
    "frame": "the video's frame",
    "frame_time": "the frame's time",
}


def meanings(found: Roles, variables: Collection[int], areas: Mapping[int, str]) -> dict[int, str]:
    """By the columns' positions. `areas` has the name of the area of each column that is one."""
    layout, header = found.layout, found.header
    read_as: dict[int, str] = {}
    for role, column in found.at.items():
        words = WORDS.get(role.rstrip("0123456789"))
        if not words or (role == SHOWING and layout.trial_start):
            continue
        if role == "spare" and not found.all("message"):
            continue
        if role[0] == "y" and read_as.get(column) == "x":
            read_as[column] = "x and y"
        if role.rstrip("0123456789") in ("x", "y", "own_x", "own_y") and found.is_coded:
            words = "whether gaze is lost"
        if unit := found.units.get(role):
            words += f", in {unit}"
        read_as.setdefault(column, words)
    further = [([name], "the kind of row") for name in layout.samples]
    if zones := layout.zones:
        further += [
            (names, "the areas") for names in (zones.name, zones.x, zones.y, zones.width, zones.height)
        ]
    for names, words in further:
        if (position := header.find(*names)) is not None:
            read_as.setdefault(position, words)
    read_as |= {column: f"the area {name}" for column, name in areas.items()}
    return dict.fromkeys(variables, VARIABLE) | {n: f"read as {words}" for n, words in read_as.items()}
