"""Areas of interest as rows of the boxes table: on which image or trial each lies, where, and what it means."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from difflib import get_close_matches
from itertools import chain
from pathlib import Path
from typing import Any

from pipeline.common.errors import GazecapError
from pipeline.common.usage import matching
from pipeline.corpus.tokens import spoken_words
from pipeline.reading.delimited import column_key
from pipeline.reading.sheets import loosely, match_id, read_sheet
from pipeline.study.area_files import MEANING, SIDES, Area, Images, areas_in
from pipeline.study.sheet import Entry, image_id

Box = dict[str, Any]
PICTURES = (".jpg", ".jpeg", ".png", ".bmp", ".tif", ".tiff", ".webp", ".gif")


def placed(area: Area, image: Mapping[str, Any]) -> Box:
    """In screen pixels from the shown image's corner."""
    xs, ys = area.points[::2], area.points[1::2]
    if area.shape == "polygon":
        is_whole, need = len(xs) == len(ys) >= 3, "three or more corners, as x y x y x y"
    else:
        is_whole = len(xs) == len(ys) == 2 and xs[0] < xs[1] and ys[0] < ys[1]
        need = "left below right, and top below bottom"
    if not (area.label and is_whole):
        raise GazecapError(f"{area.place}: an area needs a label, and {need}")
    if area.on_screen:
        xs, ys = [x - image["left_px"] for x in xs], [y - image["top_px"] for y in ys]
    else:
        width, height = area.size or (image["width_px"], image["height_px"])
        if not width > 0 < height:
            raise GazecapError(f"{area.place}: its picture's width and height must be above 0")
        xs = [x * image["shown_width_px"] / width for x in xs]
        ys = [y * image["shown_height_px"] / height for y in ys]
    edges = {"left_px": min(xs), "top_px": min(ys), "right_px": max(xs), "bottom_px": max(ys)}
    points = list(chain(*zip(xs, ys, strict=True))) if area.shape == "polygon" else None
    outline = {"label": area.label.lower(), "shape": area.shape, "points": points}
    return edges | outline | _meaning(area.role, area.words)


def _meaning(role: str, words: str) -> Box:
    names = [" ".join(spoken_words(name)) for name in re.split("[|,;/]", words)] if words else []
    return {"role": role.lower() or None, "names": list(filter(None, names)) or None}


def give_meanings(boxes: Iterable[Box], sheet: Path | None) -> None:
    """Sets each box's role and names by its label. A row that fits none is mistyped if some label lacks a row."""
    given, used = read_sheet(sheet, {"label": []}, MEANING | {"image": []}) if sheet else [], set()
    by_label = {(loosely(image_id(row["image"])), row["label"].lower()): row for row in given}
    lacking = set()
    for box in boxes if given else ():
        if row := by_label.get((loosely(box["image"]), box["label"])) or by_label.get(("", box["label"])):
            box.update({name: value for name, value in _meaning(row["role"], row["words"]).items() if value})
            used.add(row.place)
        elif not box["role"]:
            lacking.add(box["label"])
    for row in (row for row in by_label.values() if row.place not in used and lacking):
        close = get_close_matches(row["label"].lower(), lacking, 1, 0)[0]
        raise GazecapError(
            f"{row.place}: no area{' of that image' * bool(row['image'])} has the label {row['label']}, and {close} "
            "has no row. Mend this row, or remove it"
        )


def _layout_columns(areas: list[Area], entries: Sequence[Entry]) -> set[str]:
    """The sheet's further columns by which an image's areas differ, such as list: a label or a place comes again
    under another value of them."""
    known = {column_key(name) for e in entries[:1] for name in e.variables}
    found = set[str]()
    first_with = dict[tuple, Area]()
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
        keys = ((column_key(name), loosely(value)) for name, value in cells.items() if value)
        rows = (self._rows.get(key, set()) for key in keys)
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

    rows, strays, beside = list[Box](), list[tuple[Area, str]](), list[str]()
    for number, (area, cells, own) in enumerate(zip(areas, whose, owners, strict=True), 1):
        if area.image and not image_of[area.image]:
            strays.append((area, ""))
            continue
        if own == []:
            strays.append((area, ", ".join(f"{name} {value}" for name, value in cells.items() if value)))
        for image, trial in (
            [(image_of[area.image], None)] if own is None else [(e.image, e.trial) for e in own]
        ):
            rows.append({"image": image, "trial": trial, "object": str(number)} | placed(area, images[image]))
            beside += _beside(area, rows[-1], images[image])
    _refuse_mistyped(strays, rows, images, entries)
    notes = list(dict.fromkeys(beside))
    if images and len(beside) == len(rows):
        cause = notes[0] if notes else "an .ias file is named after its image"
        raise GazecapError(f"{path}: none of its areas is on an image of the sample sheet. {cause}")
    notes = notes[:10] + [f"{path}: and {len(notes) - 10} more such notes"] * (len(notes) > 10)
    give_meanings(rows, meanings)
    if bare := _bare(rows, images, entries):
        notes.append(f"{path}: has no area for {bare[0]}" + f" and {len(bare) - 1} more" * (len(bare) > 1))
    return rows, notes


def _bare(rows: list[Box], images: Iterable[str], entries: Sequence[Entry]) -> list[str]:
    """The images without any area, or else the trials."""
    covered = {(row["image"], row["trial"]) for row in rows}
    trials = [e.trial for e in entries if covered.isdisjoint([(e.image, None), (e.image, e.trial)])]
    return sorted(set(images) - {image for image, _ in covered}) or trials


def _refuse_mistyped(
    strays: list[tuple[Area, str]], rows: list[Box], images: Images, entries: Sequence[Entry]
) -> None:
    """A sheet may well have the areas of pictures and trials that the study lacks so far. They are taken for mistyped
    if something that it does have lacks areas: all, or just those.

    Each of the `strays` comes with its cells that fit no trial, or with none if its image is unknown.
    """
    folders = {Path(entry.image_file).parent for entry in entries} if strays else set()
    files = (path for folder in folders for path in matching(folder, "*.*"))
    real = {loosely(path.stem) for path in files if path.suffix.lower() in PICTURES}
    bare, counts = _bare(rows, images, entries), Counter((row["image"], row["trial"]) for row in rows)
    most, lost = max(counts.values(), default=0), Counter((area.image, cells) for area, cells in strays)
    fewest = {image: count for (image, _), count in counts.most_common()}
    for (name, cells), area in {(area.image, cells): area for area, cells in reversed(strays)}.items():
        if cells:
            meant = get_close_matches(cells, bare, 1, 0)
        elif loosely(stem := image_id(name)) in real:
            continue
        else:
            short = [image for image, count in fewest.items() if count + lost[name, cells] <= most]
            numbered = [i for i in images if re.findall(r"\d+", i) == re.findall(r"\d+", stem) != []]
            meant = get_close_matches(stem, bare, 1, 0) or get_close_matches(stem, short + numbered, 1, 0.8)
        if meant:
            raise GazecapError(
                f"{area.place}: {cells or name} is no {'trial' if cells else 'image'} of the sample sheet. If it "
                f"means {meant[0]}, mend it; if not, remove it"
            )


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
