"""Areas of interest as rows of the boxes table: on which image or trial each lies, where, and what it means."""

import math
import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from pipeline.common.delimited import column_key
from pipeline.common.errors import GazecapError
from pipeline.common.sheets import loosely, match_id, read_sheet
from pipeline.common.wording import count_of
from pipeline.corpora.area_files import MEANING, SIDES, Area, Images, areas_in
from pipeline.corpora.sheet import Entry, image_id
from pipeline.corpora.tokens import spoken_words

Box = dict[str, Any]


def placed(area: Area, image: Mapping[str, Any]) -> Box:
    """In screen pixels from the shown image's corner."""
    xs, ys = area.points[::2], area.points[1::2]
    whole = len(xs) == len(ys) and (len(xs) >= 3 if area.shape == "polygon" else len(xs) == 2)
    if not (area.label and whole and (area.shape == "polygon" or (xs[0] < xs[1] and ys[0] < ys[1]))):
        need = (
            "three or more corners, as x y x y x y"
            if area.shape == "polygon"
            else "left below right, and top below bottom"
        )
        raise GazecapError(f"{area.place}: an area needs a label, and {need}")
    if area.on_screen:
        xs, ys = [x - image["left_px"] for x in xs], [y - image["top_px"] for y in ys]
    else:
        width, height = area.size or (image["width_px"], image["height_px"])
        if not width > 0 < height:
            raise GazecapError(f"{area.place}: its picture's width and height must be above 0")
        xs = [x * image["shown_width_px"] / width for x in xs]
        ys = [y * image["shown_height_px"] / height for y in ys]
    edges = (min(xs), min(ys), max(xs), max(ys))
    return (
        {f"{side}_px": value for side, value in zip(SIDES, edges, strict=True)}
        | {
            "label": area.label.lower(),
            "shape": area.shape,
            "points": [v for point in zip(xs, ys, strict=True) for v in point]
            if area.shape == "polygon"
            else None,
        }
        | _meaning(area.role, area.words)
    )


def _meaning(role: str, words: str) -> Box:
    names = [" ".join(spoken_words(name)) for name in re.split("[|,;/]", words)] if words else []
    return {"role": role.lower() or None, "names": list(filter(None, names)) or None}


def give_meanings(boxes: Iterable[Box], sheet: Path | None) -> list[str]:
    """Sets each box's role and names by its label, and returns notes on the rows of `sheet` that fit none."""
    given, used = read_sheet(sheet, {"label": []}, MEANING | {"image": []}) if sheet else [], set()
    by_label = {(loosely(image_id(row["image"])), row["label"].lower()): row for row in given}
    for box in boxes if given else ():
        if row := by_label.get((loosely(box["image"]), box["label"])) or by_label.get(("", box["label"])):
            box.update({name: value for name, value in _meaning(row["role"], row["words"]).items() if value})
            used.add(row.place)
    return [f"{row.place}: no area has the label {row['label']}" for row in given if row.place not in used]


def _layout_columns(areas: list[Area], entries: Sequence[Entry]) -> set[str]:
    """The sheet's further columns by which an image's areas differ, such as list: a label or a place comes again
    under another value of them."""
    known, found, first_with = (
        {column_key(name) for e in entries[:1] for name in e.variables},
        set[str](),
        dict[tuple, Area](),
    )
    for area in (area for area in areas if area.others):
        for again in (area.label, tuple(area.points)):
            other = first_with.setdefault((area.image, area.trial, area.participant, again), area)
            differing = [name for name, value in area.others.items() if other.others[name] != value]
            found.update(usable := [name for name in differing if column_key(name) in known])
            if differing and not usable and other.label != area.label:
                raise GazecapError(
                    f"{area.place}: {area.label} lies just where {other.label} does, under another {differing[0]}. "
                    "If the areas depend on that column, give it to the sample sheet too"
                )
    return found | {
        name for area in areas[:1] for name in area.others if not area.image and column_key(name) in known
    }


class _Trials:
    """The sample sheet's rows, by any of their cells."""

    def __init__(self, entries: Sequence[Entry]) -> None:
        self._entries, self._rows = entries, dict[tuple[str, str], set[int]]()
        for number, entry in enumerate(entries):
            cells = [(column_key(name), value) for name, value in entry.variables.items()]
            cells += [("trial", name) for name in (entry.trial, entry.gaze_trial, entry.trial_number)]
            for column, value in (*cells, ("participant", entry.participant), ("image", entry.image)):
                self._rows.setdefault((column, loosely(value)), set()).add(number)

    def having(self, cells: Mapping[str, str]) -> list[Entry]:
        rows = (
            self._rows.get((column_key(name), loosely(value)), set())
            for name, value in cells.items()
            if value
        )
        fewest, *others = sorted(rows, key=len)
        return [self._entries[n] for n in sorted(fewest) if all(n in other for other in others)]


def _has_one_layout_an_image(areas: list[Area]) -> bool:
    layouts: dict[tuple[str, ...], set[tuple]] = {}
    for area in areas:
        layouts.setdefault((area.image, area.trial, area.participant), set()).add((area.label, *area.points))
    distinct = {(image, frozenset(layout)) for (image, *_), layout in layouts.items()}
    return all(area.image for area in areas) and len(distinct) == len({area.image for area in areas})


def read_areas(
    path: Path, images: Images, meanings: Path | None = None, entries: Sequence[Entry] = ()
) -> tuple[list[Box], list[str]]:
    """Rows of the boxes table, and notes on what was passed over. `meanings` gives labels a role and words."""
    areas, entries = list(areas_in(path, images)), [entry for entry in entries if entry.image in images]
    columns, trials = _layout_columns(areas, entries), _Trials(entries)
    image_of = {
        n: match_id(n, images) or match_id(image_id(n), images) or "" for n in {a.image for a in areas}
    }
    whose = [
        {"trial": a.trial, "participant": a.participant} | {c: a.others[c] for c in columns} for a in areas
    ]
    owners = [
        trials.having(cells | {"image": image_of[area.image]}) if any(cells.values()) else None
        for area, cells in zip(areas, whose, strict=True)
    ]
    if not any(owners) and not columns and _has_one_layout_an_image(areas):  # a numbering of the user's own
        owners = [None] * len(areas)

    rows, unused, beside = list[Box](), dict[str, str](), list[str]()
    for number, (area, cells, own) in enumerate(zip(areas, whose, owners, strict=True), 1):
        if area.image and not image_of[area.image]:
            unused.setdefault(f"{area.image} is no image", area.place)
            continue
        if own == []:
            named = ", ".join(f"{name} {value}" for name, value in cells.items() if value)
            unused.setdefault(f"{named} is no trial", area.place)
        for image, trial in (
            [(image_of[area.image], None)] if own is None else [(e.image, e.trial) for e in own]
        ):
            rows.append({"image": image, "trial": trial, "object": str(number)} | placed(area, images[image]))
            beside += _beside(area, rows[-1], images[image])
    notes = [
        f"{place}: {cause} of the sample sheet, so its areas are not used" for cause, place in unused.items()
    ]
    notes += dict.fromkeys(beside)
    if images and len(beside) == len(rows):
        cause = notes[0] if notes else "an .ias file is named after its image"
        raise GazecapError(f"{path}: none of its areas is on an image of the sample sheet. {cause}")
    notes = notes[:10] + [f"{path}: and {len(notes) - 10} more such notes"] * (len(notes) > 10)
    notes += give_meanings(rows, meanings)
    covered = {(row["image"], row["trial"]) for row in rows}
    if bare := sorted(images.keys() - {image for image, _ in covered}):
        notes.append(f"{path}: has no area for {len(bare)} images, such as {bare[0]}")
    elif bare := [e.trial for e in entries if covered.isdisjoint([(e.image, None), (e.image, e.trial)])]:
        notes.append(f"{path}: has no area for {count_of(len(bare), 'trial')}, such as {bare[0]}")
    return rows, notes


def _beside(area: Area, box: Box, image: Mapping[str, Any]) -> list[str]:
    """A note, if the area misses its picture. Data Viewer's are in screen pixels, and may well do so."""
    if max(abs(value) for value in area.points if not math.isnan(value)) <= 2:
        raise GazecapError(f"{area.place}: its numbers look like shares of the picture; give them in pixels")
    left, top, right, bottom = (box[f"{side}_px"] for side in SIDES)
    misses = right < 0 or bottom < 0 or left > image["shown_width_px"] or top > image["shown_height_px"]
    if area.on_screen or not misses:
        return []
    return [
        f"{area.place}: {area.label} lies outside its picture of {image['width_px']}×{image['height_px']} pixels"
    ]


def rows_by_trial(boxes: pd.DataFrame, trials: pd.DataFrame) -> dict[str, tuple[int, ...]]:
    """The numbers of each trial's rows of `boxes`: its image's, and then its own."""
    of: dict[tuple[str, str], list[int]] = {}
    for number, key in enumerate(zip(boxes.image, boxes.trial.fillna(""), strict=True)):
        of.setdefault(key, []).append(number)
    return {
        trial: (*of.get((image, ""), ()), *of.get((image, trial), ()))
        for trial, image in zip(trials.trial, trials.image, strict=True)
    }
