"""Which layout a table has, and where in its header each of that layout's columns is."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from pipeline.gaze.clocks import SECONDS_PER
from pipeline.reading.delimited import Header, column_key
from pipeline.reading.yaml_text import parse_yaml
from pipeline.settings.trackers import Eye, Layout

UNIT_NAMES = {"": None, "sec": "s", "seconds": "s", "msec": "ms", "µs": "us"} | {u: u for u in SECONDS_PER}
TIMES = ("time", "start", "end", "duration")
WHO, SHOWING = "trialP", "trialS"  # the columns that tell trials apart, but are no part of their names
AREA_COLUMN = "on "  # with a column's position, the role of a column that may be an area's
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


def columns_named(header: Header, name: str) -> list[int]:
    """Those with just this name, or else those that have it without case and punctuation."""
    if name.endswith("*"):
        column = header.find(name)
        return [] if column is None else [column]
    if (key := column_key(name)) not in header.keys:
        return []
    alike = [column for column, other in enumerate(header.keys) if other == key]
    return [column for column in alike if header.names[column] == name] or alike


def _has(header: Header, names: list[str]) -> bool:
    return any(columns_named(header, name) for name in names)


def _is_plural(name: str) -> bool:
    """`times` and `TIMES` say nothing of seconds, as `time_s` and `timeS` do."""
    return bool(re.search(r"[^\W_]s$|[A-Z]S$", name))


@dataclass
class Roles:
    """Where each of a layout's roles is in a header: time, x0, y0, valid0, start, trial0 and so on."""

    layout: Layout
    header: Header
    at: dict[str, int] = field(default_factory=dict)
    units: dict[str, str | None] = field(default_factory=dict)
    invalid: dict[str, list[float]] = field(default_factory=dict)  # by the role of an eye's x
    hit_titles: dict[int, str] = field(default_factory=dict)  # of the tracker's columns for single areas
    rivals: list[int] = field(default_factory=list)  # columns of which each could be one role's

    def add(self, role: str, names: list[str]) -> None:
        is_time = role in (*TIMES, "spare")
        for name in names:
            base, _, stated = name.removesuffix("]").partition(" [") if is_time else (name, "", "")
            for suffix, unit in UNIT_NAMES.items() if is_time else [("", None)]:
                if not (columns := columns_named(self.header, base + suffix)):
                    continue
                if len(columns) > 1:
                    self.rivals = columns
                if suffix == "s" and _is_plural(self.header.names[columns[0]]):
                    unit = None
                self.at[role] = columns[0]
                self.units[role] = unit or stated or self._unit_in(name)
                return

    def _unit_in(self, name: str) -> str | None:
        ending = re.split(r"[\W_]+", name.strip("])").lower())[1:][-1:]
        return UNIT_NAMES.get(ending[0]) if ending and not self.layout.time_unit else None

    @property
    def clock(self) -> str:
        return "time" if "time" in self.at else "start"

    def all(self, prefix: str) -> list[str]:
        return [role for role in self.at if role[:-1] == prefix]

    @property
    def has_positions(self) -> bool:
        return bool(self.all("x")) or {"own_x", "own_y"} <= self.at.keys()

    @property
    def names_areas(self) -> bool:
        return "area" in self.at or bool(self.all("label"))

    @property
    def is_coded(self) -> bool:
        return bool(self.layout.area or self.hit_titles or self.names_areas)


def _add_eye(found: Roles, eye: Eye, number: int) -> None:
    # An x goes with the y that is named like it: R's column X of row numbers is not the x of gaze_y.
    for x, y in zip(eye.x, eye.y, strict=False):
        if columns_named(found.header, x) and columns_named(found.header, y):
            found.add(f"x{number}", [x])
            found.add(f"y{number}", [y])
            break
    found.invalid[f"x{number}"] = eye.invalid
    for role in ("x", "y", "valid", "event", "in_saccade", "in_blink"):
        if (names := getattr(eye, role)) and f"{role}{number}" not in found.at:
            found.add(f"{role}{number}", names)


def _add_areas(found: Roles) -> None:
    """The columns in which the tracker says which area is looked at."""
    layout, names = found.layout, found.header.names
    for number, labels in enumerate([] if "area" in found.at else layout.area_labels):
        found.add(f"label{number}", labels.area)
        if f"label{number}" in found.at:
            found.add(f"label_blink{number}", labels.blink)
            found.add(f"label_x{number}", labels.x)
    eyes_blinks = {name for labels in layout.area_labels for name in labels.blink}
    if found.all("label"):  # one eye's blink is not the other's
        found.at.pop("track_loss", None)
        found.add("track_loss", [name for name in layout.track_loss if name not in eyes_blinks])
    for column, name in enumerate(names if layout.area_hits else ()):
        if match := re.fullmatch(layout.area_hits, name, re.IGNORECASE):
            found.hit_titles[column] = match[1] or name
            found.at[f"{AREA_COLUMN}{column}"] = column
    if found.hit_titles and layout.lost_event:
        found.add("lost_event", layout.event)


def _find_roles(layout: Layout, header: Header, wants_areas: bool) -> Roles | None:
    """None if the header is not this layout's."""
    found, own = Roles(layout, header), layout.fixations
    if not all(_has(header, names) for names in layout.needs):
        return None
    eyes = [eye for eye in layout.eyes if _has(header, eye.x)] or filter(None, [layout.both_eyes])
    for number, eye in enumerate(eyes):
        if _has(header, eye.x) and _has(header, eye.y):
            _add_eye(found, eye, number)
    # Hundreds of lines are tried as the header, so most must be turned down early.
    if not (found.at or layout.area or layout.area_hits or _has(header, own.x)):
        return None
    roles = {
        "time": layout.time,
        "spare": layout.time[:0:-1],  # another clock, for the messages that lack the first
        "stamp": layout.stamp,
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
        if names:
            found.add(role, names)
    if layout.trial_start:
        found.at[SHOWING] = 0
    if wants_areas:
        _add_areas(found)
    has = found.at.keys()
    is_timed = "time" in has or ("start" in has and not has.isdisjoint(["end", "duration"]))
    return found if is_timed and (found.has_positions or found.hit_titles or layout.area) else None


def recognise(header: Header, layouts: Iterable[Layout], wants_areas: bool = False) -> Roles | None:
    """By the first layout with positions that fits. A study that `wants_areas` gets the tracker's too."""
    fits = (_find_roles(layout, header, wants_areas) for layout in layouts if not layout.area)
    return next(filter(None, fits), None) if header.names[1:] else None


def recognise_coded(header: Header, layouts: Iterable[Layout]) -> Roles | None:
    """By the first layout that fits and needs no positions."""
    fits = (_find_roles(layout, header, True) for layout in layouts if layout.area or layout.area_hits)
    return next(filter(None, fits), None) if header.names[1:] else None
