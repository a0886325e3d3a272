"""Areas of interest, from a sheet, Data Viewer's .ias files or COCO's JSON."""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from pipeline.common.errors import GazecapError
from pipeline.common.sheets import Row, match_id, read_sheet
from pipeline.common.userfiles import parse_number, read_json, read_text
from pipeline.corpora.sheet import image_id
from pipeline.corpora.tokens import spoken_words

SIDES = ("left", "top", "right", "bottom")
SHAPES = {
    "": "rectangle",
    "rect": "rectangle",
    "box": "rectangle",
    "circle": "ellipse",
    "freehand": "polygon",
}
SHAPES |= {shape: shape for shape in ("rectangle", "ellipse", "polygon")}
MEANING = {"role": [], "words": ["names"]}
BY_TRIAL = {
    "trial": ["gaze_trial", "trial_number", "trial_index", "trial_id"],
    "participant": ["subject", "participant_id"],
}
PLACE: dict[str, list[str]] = {side: [f"{side}_px"] for side in SIDES} | {
    "shape": [],
    "points": [],
    "x": [],
    "y": [],
    "width": [],
    "height": [],
}
Images = Mapping[str, Mapping[str, Any]]


@dataclass(frozen=True)
class Area:
    """`points` are x, y, x, y…: two opposite corners, or a polygon's, with a pair of NaNs between its pieces.

    They are in the image file's pixels, in those of a picture of `size`, or `on_screen`.
    """

    place: str
    image: str
    label: str
    shape: str
    points: Sequence[float]
    role: str = ""
    words: str = ""
    size: tuple[float, float] | None = None
    on_screen: bool = False


def _from_row(row: Row) -> Area:
    if (shape := SHAPES.get(row["shape"].lower() or "polygon" * bool(row["points"]))) is None:
        raise GazecapError(f"{row.place}: the shape is {row['shape']!r}; use rectangle, ellipse or polygon")
    if shape == "polygon":
        points = [
            parse_number(part, f"{row.place}, points")
            for part in re.findall(r"[^\s,;|()\[\]]+", row["points"])
        ]
    elif row["width"] and not row["right"]:
        x, y = (row.number(a if row[a] else b) for a, b in (("left", "x"), ("top", "y")))
        points = [x, y, x + row.number("width"), y + row.number("height")]
    else:
        points = list(map(row.number, SIDES))
    return Area(row.place, row["image"], row["label"], shape, points, row["role"], row["words"])


def _from_ias(path: Path) -> Iterator[Area]:
    for number, line in enumerate(read_text(path).splitlines(), 1):
        if not (words := line.split()) or line.lstrip().startswith("#"):
            continue
        place = f"{path}, line {number}"
        if (
            words[0] == "0" and words[1:]
        ):  # Experiment Builder's offset in time, for an area that is there throughout
            words = words[1:]
        if words[0].upper() not in ("RECTANGLE", "ELLIPSE", "FREEHAND"):
            raise GazecapError(
                f"{place}: expected RECTANGLE, ELLIPSE or FREEHAND; areas that change in time are not read"
            )
        shape, rest = SHAPES[words[0].lower()], words[2:]
        count = (
            next((n for n, word in enumerate(rest) if "," not in word), len(rest))
            if shape == "polygon"
            else 4
        )
        numbers = (
            [part for pair in rest[:count] for part in pair.split(",")]
            if shape == "polygon"
            else rest[:count]
        )
        points = [parse_number(text, place) for text in numbers]
        yield Area(place, path.stem, " ".join(rest[count:] or words[1:2]), shape, points, on_screen=True)


def _from_coco(path: Path, images: Images) -> Iterator[Area]:
    content, by_coco_id = read_json(path), {row.get("coco_id"): name for name, row in images.items()}
    try:
        labels = {category["id"]: str(category["name"]) for category in content["categories"]}
        pictures = {picture["id"]: picture for picture in content["images"]}
        for number, entry in enumerate(content["annotations"], 1):
            picture, outline = pictures[entry["image_id"]], entry.get("segmentation")
            name = by_coco_id.get(str(picture["id"])) or str(picture.get("file_name", picture["id"]))
            if outline and isinstance(outline, list):
                shape, points = (
                    "polygon",
                    [float(v) for piece in outline for v in (math.nan, math.nan, *piece)][2:],
                )
            else:
                x, y, width, height = map(float, entry["bbox"])
                shape, points = "rectangle", [x, y, x + width, y + height]
            meaning = entry | entry.get("attributes", {})
            words = meaning.get("words", "")
            size = (float(picture["width"]), float(picture["height"])) if picture.get("width") else None
            described = (
                str(meaning.get("role", "")),
                "|".join(words) if isinstance(words, list) else str(words),
                size,
            )
            yield Area(
                f"{path}, annotation {number}", name, labels[entry["category_id"]], shape, points, *described
            )
    except (KeyError, TypeError, ValueError, AttributeError, OverflowError) as error:
        raise GazecapError(
            f"{path}: not COCO's JSON with images, annotations and categories ({error!r})"
        ) from error


def _areas(path: Path, images: Images) -> Iterator[Area]:
    if path.is_dir() or path.suffix.lower() == ".ias":
        files = sorted(p for p in path.iterdir() if p.suffix.lower() == ".ias") if path.is_dir() else [path]
        return (area for file in files for area in _from_ias(file))
    if path.suffix.lower() == ".json":
        return _from_coco(path, images)
    rows = read_sheet(path, {"image": ["image_file"], "label": ["object"]}, PLACE | MEANING | BY_TRIAL)
    _require_one_layout(rows)
    return map(_from_row, rows)


def _require_one_layout(rows: list[Row]) -> None:
    """An image's areas serve all its trials, so those of several trials would be laid over each other."""
    layouts: dict[str, dict[tuple[str, ...], set[tuple[str, ...]]]] = {}
    for row in rows:
        area = tuple(row[column] for column in ("label", *PLACE, *MEANING))
        layouts.setdefault(row["image"], {}).setdefault(tuple(row[column] for column in BY_TRIAL), set()).add(
            area
        )
    for row in rows:
        first = next(iter(layouts[row["image"]].values()))
        if layouts[row["image"]][tuple(row[column] for column in BY_TRIAL)] != first:
            raise GazecapError(
                f"{row.place}: {row['image']} has other areas here than in an earlier trial or participant, but "
                "areas belong to an image. Give each arrangement an image file of its own"
            )


def _placed(area: Area, image: Mapping[str, Any]) -> dict[str, Any]:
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
    width, height = area.size or (image["width_px"], image["height_px"])
    if area.on_screen:
        xs, ys = [x - image["left_px"] for x in xs], [y - image["top_px"] for y in ys]
    elif width > 0 < height:
        xs, ys = (
            [x * image["shown_width_px"] / width for x in xs],
            [y * image["shown_height_px"] / height for y in ys],
        )
    edges = dict(zip(PLACE, (min(xs), min(ys), max(xs), max(ys)), strict=False))
    names = [" ".join(spoken_words(name)) for name in re.split("[|,;/]", area.words)]
    return {f"{side}_px": value for side, value in edges.items()} | {
        "label": area.label.lower(),
        "shape": area.shape,
        "points": [v for point in zip(xs, ys, strict=True) for v in point]
        if area.shape == "polygon"
        else None,
        "role": area.role.lower() or None,
        "names": list(filter(None, names)) or None,
    }


def read_areas(
    path: Path, images: Images, meanings: Path | None = None
) -> tuple[list[dict[str, Any]], list[str]]:
    """Rows of the boxes table, and notes on what was passed over. `meanings` gives labels a role and words."""
    given = read_sheet(meanings, {"label": []}, MEANING | {"image": []}) if meanings else []
    by_label = {
        (match_id(image_id(row["image"]), images) or row["image"], row["label"].lower()): row for row in given
    }
    rows, unknown, used, known = [], dict[str, str](), set(), dict[str, str | None]()
    for number, area in enumerate(_areas(path, images), 1):
        if area.image not in known:
            known[area.image] = match_id(area.image, images) or match_id(image_id(area.image), images)
        if (image := known[area.image]) is None:
            unknown.setdefault(area.image, area.place)
            continue
        if row := by_label.get((image, area.label.lower())) or by_label.get(("", area.label.lower())):
            area = replace(area, role=row["role"] or area.role, words=row["words"] or area.words)
            used.add(row.place)
        rows.append({"image": image, "object": str(number)} | _placed(area, images[image]))
    if images and not rows:
        raise GazecapError(
            f"{path}: none of its areas is on an image of the sample sheet; an .ias file is named after its image"
        )
    notes = [
        f"{place}: {name} is no image of the sample sheet, so its areas are not used"
        for name, place in unknown.items()
    ]
    notes = notes[:10] + [f"{path}: the same holds for {len(notes) - 10} more images"] * (len(notes) > 10)
    notes += [f"{row.place}: no area has the label {row['label']}" for row in given if row.place not in used]
    if bare := sorted(images.keys() - {row["image"] for row in rows}):
        notes.append(f"{path}: has no area for {len(bare)} images, such as {bare[0]}")
    return rows, notes
