"""Areas of interest as their files have them: a sheet, Data Viewer's .ias files or COCO's JSON."""

import math
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations, takewhile
from pathlib import Path
from typing import Any

import numpy as np

from pipeline.common.errors import GazecapError
from pipeline.corpus.images import MAX_PIXELS
from pipeline.reading.accounts import Claims
from pipeline.reading.sheets import Row, match_id, read_sheet
from pipeline.reading.userfiles import parse_number, read_json, read_text
from pipeline.study.owners import WHOSE
from pipeline.study.sheet import image_id

SIDES = ("left", "top", "right", "bottom")
SHAPES = {shape: shape for shape in ("rectangle", "ellipse", "polygon")}
SHAPES |= dict.fromkeys(("", "rect", "box"), "rectangle") | {"circle": "ellipse", "freehand": "polygon"}
MEANING = {"role": [], "words": ["names"]}
PLACE: dict[str, list[str]] = {side: [f"{side}_px"] for side in SIDES}
PLACE |= {name: [] for name in ("shape", "points", "x", "y", "width", "height")}
LATE_MS = 100  # an area that starts no later than this after its message is there throughout
IAS_TIMES = re.compile(
    r"\s*(?:([+-]?\d{1,9})\s+(?:([+-]?\d{1,9})\s+)?)?(?:!V\s+)?(?:IAREA\s+)?", re.IGNORECASE
)
Images = Mapping[str, Mapping[str, Any]]


@dataclass(frozen=True)
class Area:
    """`points` are x, y, x, y…: two opposite corners, or a polygon's, with a pair of NaNs between its pieces.

    They are in the image file's pixels, in those of a picture of `size`, or `on_screen`. An area with a `trial` or
    a `participant` is only theirs. `row` is its row, if it is from a sheet. One with times is there for these
    `seconds` after the message that names it.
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
    trial: str = ""
    participant: str = ""
    row: Row | None = None
    seconds: tuple[float, float] | None = None

    @property
    def others(self) -> Mapping[str, str]:
        """Its row's further cells."""
        return self.row.others if self.row else {}


def _corners(text: str, place: str) -> list[float]:
    """In "100,5 200,5 300,5 …" the commas may be decimal marks, or part each x from its y."""
    parts = re.findall(r"[^\s;|()\[\]]+", text)
    if len(parts) >= 6 and all(re.fullmatch(r"-?\d+(?:,\d+)?", part) for part in parts):
        after = [part.partition(",")[2] for part in parts]
        is_decimal = not all(after) or any(re.match(r"0\d", digits) for digits in after)
        if not is_decimal and len(parts) % 2 == 0 and not re.search(r"[;|()\[\]]", text):
            # Corners that all lie within ten pixels of the top are no outline.
            is_decimal = max(map(len, after)) == 1
            if not is_decimal and max(map(len, after)) == 2:
                raise GazecapError(
                    f"{place}: the commas in {text[:30]!r} may be decimal marks or part x from y; "
                    "write x y x y with decimal points"
                )
        if is_decimal:
            return [parse_number(part, place) for part in parts]
    return [parse_number(part, place) for part in re.findall(r"[^\s,;|()\[\]]+", text)]


def _from_row(row: Row) -> Area:
    if (shape := SHAPES.get(row["shape"].lower() or "polygon" * bool(row["points"]))) is None:
        raise GazecapError(f"{row.place}: the shape is {row['shape']!r}; use rectangle, ellipse or polygon")
    if shape == "polygon":
        points = _corners(row["points"], f"{row.place}, points")
    elif row["points"] and not (row["right"] or row["width"]):
        cause = f"only a polygon has points; give this {shape} left, top, right and bottom"
        raise GazecapError(f"{row.place}: {cause}")
    elif row["width"] and not row["right"]:
        x, y = (row.number(a if row[a] else b) for a, b in (("left", "x"), ("top", "y")))
        points = [x, y, x + row.number("width"), y + row.number("height")]
    else:
        points = list(map(row.number, SIDES))
        if row["width"] and abs(abs(points[2] - points[0]) - row.number("width")) > 1:
            raise GazecapError(
                f"{row.place}: its width is not from its left to its right; remove one set of columns"
            )
    if not (row["image"] or row["trial"]):
        raise GazecapError(f"{row.place}: an area needs its image or its trial")
    whose: dict[str, Any] = {"trial": row["trial"], "participant": row["participant"], "row": row}
    return Area(row.place, row["image"], row["label"], shape, points, row["role"], row["words"], **whose)


def from_ias_line(line: str, place: str, image: str) -> tuple[str, Area]:
    """The area's number, and the area. The line may start with its times, as negative milliseconds."""
    times = IAS_TIMES.match(line)
    assert times
    words, seconds = line[times.end() :].split(), None
    if times[2] or abs(int(times[1] or 0)) > LATE_MS:
        seconds = (abs(int(times[1])) / 1e3, abs(int(times[2] or 0)) / 1e3 or math.inf)
    if "".join(words[:1]).upper() not in ("RECTANGLE", "ELLIPSE", "FREEHAND"):
        raise GazecapError(f"{place}: expected RECTANGLE, ELLIPSE or FREEHAND, after at most two times")
    shape, rest = SHAPES[words[0].lower()], words[2:]
    given = list(takewhile(lambda word: "," in word, rest)) if shape == "polygon" else rest[:4]
    numbers = [part for pair in given for part in pair.split(",")] if shape == "polygon" else given
    points = [parse_number(text, place) for text in numbers]
    label = " ".join(rest[len(given) :] or words[1:2])
    return "".join(words[1:2]), Area(place, image, label, shape, points, on_screen=True, seconds=seconds)


def _replaces(one: Area, other: Area) -> bool:
    """Whether they share a place, but not a time."""
    (first, last), (other_first, other_last) = (area.seconds or (0, math.inf) for area in (one, other))
    axes = ((one.points[axis::2], other.points[axis::2]) for axis in (0, 1))
    is_apart = min(last, other_last) <= max(first, other_first)
    return is_apart and all(a and b and min(a) < max(b) and min(b) < max(a) for a, b in axes)


def at_rest(numbered: Iterable[tuple[str, Area]]) -> list[tuple[str, Area]]:
    """Each area with times once, however many spans it has. One that moves or takes another's place is refused."""
    found, firsts = [], dict[str, Area]()
    for number, area in numbered:
        first = firsts.setdefault(number, area) if area.seconds else area
        if (first.label, first.points) != (area.label, area.points):
            raise GazecapError(
                f"{area.place}: area {number} moves or changes, and only areas at rest are read"
            )
        found += [(number, area)] * (first is area)
    for one, other in combinations(firsts.values(), 2):
        if one.label != other.label and _replaces(one, other):
            raise GazecapError(
                f"{other.place}: {other.label} takes the place of {one.label} at another time. Set study.boxes to "
                "tracker, with image_onset and image_offset for the screen that counts, or remove one"
            )
    return found


def from_ias(path: Path, image: str) -> Iterator[tuple[str, Area]]:
    for number, line in enumerate(read_text(path).splitlines(), 1):
        if line.strip() and not line.lstrip().startswith("#"):
            yield from_ias_line(line, f"{path}, line {number}", image)


def _run_lengths(counts: str | list[int]) -> list[int]:
    """COCO may pack them into text: five bits a letter, and from the fourth on as a difference."""
    if not isinstance(counts, str):
        return list(map(int, counts))
    runs: list[int] = []
    value = shift = 0
    for code in (ord(letter) - 48 for letter in counts):
        value, shift = value | (code & 31) << shift, shift + 5
        if shift > 40:
            raise ValueError("a run is too long")
        if not code & 32:
            runs.append(value - (code & 16 and 1 << shift) + (runs[-2] if len(runs) > 2 else 0))
            value = shift = 0
    return runs


def _mask_pieces(mask: Mapping[str, Any]) -> list[list[float]]:
    """A run-length mask as rectangles. It runs down each column of pixels, and equal neighbours are joined."""
    (height, width), runs = map(int, mask["size"]), _run_lengths(mask["counts"])
    if not 0 < height * width <= MAX_PIXELS or min(runs) < 0 or sum(runs) > height * width:
        raise ValueError("a mask's counts do not fit its size")
    cells = np.zeros(height * width, np.int8)
    cells[: sum(runs)] = np.repeat(np.arange(len(runs), dtype=np.uint8) % 2, runs)
    columns = cells.reshape(width, height)
    firsts = np.flatnonzero(np.append(True, (columns[1:] != columns[:-1]).any(axis=1))).tolist()
    return [
        [left, top, right, top, right, bottom, left, bottom]
        for left, right in zip(firsts, [*firsts[1:], width], strict=True)
        for top, bottom in np.flatnonzero(np.diff(columns[left], prepend=0, append=0)).reshape(-1, 2).tolist()
    ]


def _outline(entry: Mapping[str, Any], degrees: float) -> tuple[str, list[float]]:
    """CVAT turns a box clockwise about its middle."""
    pieces = entry.get("segmentation")
    if isinstance(pieces, dict):
        pieces = _mask_pieces(pieces)
    if pieces:
        return "polygon", [float(v) for piece in pieces for v in (math.nan, math.nan, *piece)][2:]
    x, y, width, height = map(float, entry["bbox"])
    if not degrees % 180:
        return "rectangle", [x, y, x + width, y + height]
    corners = np.array([-1 - 1j, 1 - 1j, 1 + 1j, -1 + 1j])
    corners = (corners.real * width + 1j * corners.imag * height) / 2 * np.exp(1j * math.radians(degrees))
    corners = (corners + complex(x + width / 2, y + height / 2)).round(6)
    return "polygon", np.column_stack([corners.real, corners.imag]).ravel().tolist()


def _by_id(entries: Sequence[Mapping[str, Any]], name: str, kind: str, path: Path) -> dict[Any, Any]:
    """COCO's images or categories. Two with one id must have the same `name`."""
    names = Claims[str]()
    for number, entry in enumerate(entries, 1):
        names.add(entry["id"], str(entry.get(name)), f"{path}, {kind} {number}", f"the id {entry['id']}")
    return {entry["id"]: entry for entry in entries}


def _from_coco(path: Path, images: Images) -> Iterator[Area]:
    """A file of the user's own numbers its pictures anew, so the sheet's coco_id counts only where no name does."""
    content, by_coco_id = read_json(path), {row.get("coco_id"): name for name, row in images.items()}
    try:
        categories = _by_id(content["categories"], "name", "category", path)
        pictures = _by_id(content["images"], "file_name", "image", path)
        names = {key: str(picture.get("file_name", key)) for key, picture in pictures.items()}
        by_name = {key: match_id(image_id(name), images) for key, name in names.items()}
        taken = set(by_name.values())
        for number, entry in enumerate(content["annotations"], 1):
            picture, meaning = pictures[key := entry["image_id"]], entry | entry.get("attributes", {})
            by_id = by_coco_id.get(str(key))
            words = meaning.get("words", "")
            yield Area(
                f"{path}, annotation {number}",
                by_name[key] or (by_id if by_id not in taken else None) or names[key],
                str(categories[entry["category_id"]]["name"]),
                *_outline(entry, float(meaning.get("rotation") or 0)),
                str(meaning.get("role", "")),
                "|".join(words) if isinstance(words, list) else str(words),
                (float(picture["width"]), float(picture["height"])) if picture.get("width") else None,
            )
    except (KeyError, TypeError, ValueError, AttributeError, OverflowError) as error:
        raise GazecapError(
            f"{path}: not COCO's JSON with images, annotations and categories ({error!r})"
        ) from error


def areas_in(path: Path, images: Images) -> Iterator[Area]:
    if path.is_dir() or path.suffix.lower() == ".ias":
        files = sorted(p for p in path.iterdir() if p.suffix.lower() == ".ias") if path.is_dir() else [path]
        return (area for file in files for _, area in at_rest(from_ias(file, file.stem)))
    if path.suffix.lower() == ".json":
        return _from_coco(path, images)
    return map(_from_row, read_sheet(path, {"label": ["object"]}, WHOSE | PLACE | MEANING))
