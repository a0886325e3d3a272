"""Which layout a table has, and where in its header each of that layout's columns is."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from pipeline.gaze.clocks import SECONDS_PER
from pipeline.reading.delimited import Header
from pipeline.reading.yaml_text import parse_yaml
from pipeline.settings.trackers import Layout

UNIT_NAMES = {"": None, "sec": "s", "seconds": "s", "msec": "ms", "µs": "us"} | {u: u for u in SECONDS_PER}
TIMES = ("time", "start", "end", "duration")
WHO, SHOWING = "trialP", "trialS"  # the columns that tell trials apart, but are no part of their names
UNKNOWN = (
    "not an export that gazecap knows, nor a table with the columns time, x, y or start, end, x, y or time, area; "
    "describe its columns under `trackers` in params.yaml"
)


@cache
def built_in_layouts() -> list[Layout]:
    text = Path(__file__).with_name("layouts.yaml").read_text(encoding="utf-8")
    return [Layout(**entry) for entry in parse_yaml(text, "the layouts")]


def participant_names() -> list[str]:
    return next(layout.participant for layout in built_in_layouts() if layout.name == "a table of samples")


@dataclass
class Roles:
    """Where each of a layout's roles is in a header: time, x0, y0, valid0, start, trial0 and so on."""

    layout: Layout
    header: Header
    at: dict[str, int] = field(default_factory=dict)
    units: dict[str, str | None] = field(default_factory=dict)
    invalid: dict[str, list[float]] = field(default_factory=dict)  # by the role of an eye's x

    def add(self, role: str, names: list[str]) -> None:
        is_time = role in (*TIMES, "spare")
        for name in names:
            base, _, stated = name.removesuffix("]").partition(" [") if is_time else (name, "", "")
            for suffix, unit in UNIT_NAMES.items() if is_time else [("", None)]:
                if (column := self.header.find(base + suffix)) is not None:
                    self.at[role], self.units[role] = column, unit or stated or self._unit_in(name)
                    return

    def _unit_in(self, name: str) -> str | None:
        ending = re.split(r"[\W_]+", name.strip("])").lower())[1:][-1:]
        return UNIT_NAMES.get(ending[0]) if ending and not self.layout.time_unit else None

    @property
    def clock(self) -> str:
        return "time" if "time" in self.at else "start"

    def all(self, prefix: str) -> list[str]:
        return [role for role in self.at if role[:-1] == prefix]


def _find_roles(layout: Layout, header: Header) -> Roles | None:
    """None if the header is not this layout's."""
    found, own = Roles(layout, header), layout.fixations
    if any(header.find(*names) is None for names in layout.needs):
        return None
    eyes = [eye for eye in layout.eyes if header.find(*eye.x) is not None] or filter(None, [layout.both_eyes])
    for number, eye in enumerate(eyes):
        if None not in (header.find(*eye.x), header.find(*eye.y)):
            for role, names in eye:
                if role == "invalid":
                    found.invalid[f"x{number}"] = names
                else:
                    found.add(f"{role}{number}", names)
    roles = {
        "time": layout.time,
        "spare": layout.time[:0:-1],  # another clock, for the messages that lack the first
        "event": layout.event,
        "stimulus": layout.stimulus,
        "area": layout.area,
        "track_loss": layout.track_loss,
        WHO: layout.participant,
    }
    roles |= {"start": own.start, "end": own.end, "duration": own.duration}
    roles |= {"id": own.id, "own_x": own.x, "own_y": own.y, "in_fixation": own.valid}
    roles |= {"frame": layout.frame, "frame_time": layout.frame_time, SHOWING: layout.showing}
    roles |= {f"screen{n}": names for n, names in enumerate(layout.resolution)}
    roles |= {f"trial{n}": names for n, names in enumerate(layout.trial)}
    for role, names in (roles | {f"message{n}": names for n, names in enumerate(layout.message)}).items():
        found.add(role, names)
    if layout.trial_start:
        found.at[SHOWING] = 0
    has = found.at.keys()
    is_timed = "time" in has or ("start" in has and not has.isdisjoint(["end", "duration"]))
    return found if is_timed and (found.all("x") or {"own_x", "own_y"} <= has or layout.area) else None


def recognise(header: Header, layouts: Iterable[Layout], by_area: bool = False) -> Roles | None:
    """By the first layout that fits, of those with positions or of those that are coded `by_area`."""
    fits = (_find_roles(layout, header) for layout in layouts if bool(layout.area) == by_area)
    return next(filter(None, fits), None) if header.names[1:] else None
