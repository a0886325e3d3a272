"""Areas of interest as rows of the boxes table: on which image or trial each lies, where, and what it means."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from difflib import get_close_matches
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

from pipeline.common.errors import GazecapError
from pipeline.common.usage import matching
from pipeline.corpus.tokens import spoken_words
from pipeline.reading.accounts import Account, Claims, refuse_near_match
from pipeline.reading.sheets import account_for_columns, loosely, match_id
from pipeline.study.area_files import MEANING, SIDES, Area, Images, areas_in
from pipeline.study.owners import WHOSE, Cells, Owner, Owners, in_words, trial_column
from pipeline.study.sheet import Entry, image_id

Box = dict[str, Any]
PICTURES = (".jpg", ".jpeg", ".png", ".bmp", ".tif", ".tiff", ".webp", ".gif")


class Meaning(NamedTuple):
    role: str | None = None
    names: tuple[str, ...] = ()

    @property
    def cells(self) -> Box:
        return {"role": self.role, "names": list(self.names) or None}


def meaning_of(role: str, words: str) -> Meaning:
    names = [" ".join(spoken_words(name)) for name in re.split("[|,;/]", words)] if words else []
    return Meaning(role.lower() or None, tuple(filter(None, names)))


def unseen_area(image: str, trial: str, label: str) -> Box:
    """An area of coded gaze that was not looked at. It must count, with no gaze.

    The other areas' ids are numbers, and a label may be one too.
    """
    nowhere = {f"{side}_px": -1.0 for side in SIDES}
    return (
        {"image": image, "trial": trial, "object": f"unseen {label}", "label": label}
        | nowhere
        | Meaning().cells
    )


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
    return edges | outline | meaning_of(area.role, area.words).cells


def refuse_twin_labels(areas: Iterable[Area]) -> None:
    """Labels are kept in lower case, so the areas A and a of one display would become one."""
    spellings = Claims[str]()
    for area in areas:
        display = (area.image, area.trial, area.participant)
        remedy = "letter case does not count, so spell them alike if they are one area, or else further apart"
        spellings.add((display, area.label.lower()), area.label, area.place, "the label", remedy)


def _layout_columns(areas: list[Area], owners: Owners) -> dict[str, str]:
    """The sheet's further columns by which an image's areas differ, such as list: a label or a place comes again
    under another value of them. Each comes with the sample sheet's name for it."""
    if not areas:
        return {}
    meant = {name: owners.variable(name, areas[0].place) for name in areas[0].others}
    known = {name: column for name, column in meant.items() if column}
    columns = set() if areas[0].image else set(known)
    first_with = dict[tuple, Area]()
    for area in (area for area in areas if area.others):
        for again in (area.label, tuple(area.points)):
            other = first_with.setdefault((area.image, area.trial, area.participant, again), area)
            differing = [name for name, value in area.others.items() if other.others[name] != value]
            columns.update(usable := [name for name in differing if name in known])
            if differing and not usable and other.label != area.label:
                raise GazecapError(
                    f"{area.place}: {area.label} lies just where {other.label} does, under another {differing[0]}. "
                    "If the areas depend on that column, give it to the sample sheet too"
                )
    return {name: column for name, column in known.items() if name in columns}


def _whose(areas: list[Area], columns: Mapping[str, str], owners: Owners) -> list[Cells]:
    """For each area, the filled cells that make it only some trials'."""
    rows = [area.row for area in areas if area.row]
    trial = owners.trial_column(trial_column(rows[0]), rows[0].place) if rows else "trial"
    whose: list[Cells] = []
    for area in areas:
        cells = {trial: area.trial, "participant": area.participant}
        cells |= {column: area.others[name] for name, column in columns.items()}
        whose.append({column: value for column, value in cells.items() if value})
    return whose


def _has_one_layout_an_image(areas: list[Area]) -> bool:
    layouts: dict[tuple[str, ...], set[tuple]] = {}
    for area in areas:
        layouts.setdefault((area.image, area.trial, area.participant), set()).add((area.label, *area.points))
    distinct = {(image, frozenset(layout)) for (image, *_), layout in layouts.items()}
    return all(area.image for area in areas) and len(distinct) == len({area.image for area in areas})


class _Stray(NamedTuple):
    """An area of no trial. If the study has its image, it is the `cells` that fit none."""

    area: Area
    cells: Cells


class _Boxes:
    """Gathers the rows of the boxes table. A trial gets each area once, and with one role."""

    def __init__(self, images: Images) -> None:
        self.rows: list[Box] = []
        self.beside: list[str] = []
        self._images = images
        self._seen: set[tuple] = set()
        self._roles = Claims[str]()

    def add(self, area: Area, number: int, image: str, trial: str | None) -> bool:
        """False if it only repeats an earlier one."""
        box = {"image": image, "trial": trial, "object": str(number)} | placed(area, self._images[image])
        outline = (image, trial, box["label"], area.shape, *area.points)
        thing = f"the role of {area.label}"
        self._roles.add(outline, box["role"] or "empty", area.place, thing)
        if (outline, area.words) in self._seen:
            return False
        self._seen.add((outline, area.words))
        self.rows.append(box)
        self.beside += _beside(area, box, self._images[image])
        return True


def read_areas(path: Path, images: Images, entries: Sequence[Entry], account: Account) -> list[Box]:
    """Rows of the boxes table. The `account` gets what is not used."""
    areas = list(areas_in(path, images))
    refuse_twin_labels(areas)
    entries = [entry for entry in entries if entry.image in images]
    owners = Owners(map(Owner.of, entries))
    columns = _layout_columns(areas, owners)
    sheet_rows = [area.row for area in areas if area.row]
    account_for_columns(sheet_rows, [*WHOSE, *MEANING, "shape"], account, columns)
    names = {area.image for area in areas}
    image_of = {name: match_id(name, images) or match_id(image_id(name), images) for name in names}

    whose = _whose(areas, columns, owners)
    for number, area in enumerate(areas):
        if whose[number] and (image := image_of[area.image]):
            whose[number] = {**whose[number], "image": image}
    trials = [
        owners.having(cells, area.place) if cells else [] for area, cells in zip(areas, whose, strict=True)
    ]
    if any(whose) and not any(trials) and not columns and _has_one_layout_an_image(areas):
        account.remark(
            f"{path}: its trials or participants are not the sample sheet's, so its areas go by image"
        )
        whose = [{}] * len(areas)

    boxes, strays = _Boxes(images), list[_Stray]()
    for number, (area, cells, its_trials) in enumerate(zip(areas, whose, trials, strict=True), 1):
        image = image_of[area.image]
        if area.image and not image:
            strays.append(_Stray(area, {}))
            continue
        if cells and not its_trials:
            strays.append(_Stray(area, cells))
            continue
        if its_trials:
            added = [boxes.add(area, number, each.image, each.trial) for each in its_trials]
        else:
            added = [boxes.add(area, number, str(image), None)]
        if not any(added):
            account.pass_over(area.place, "an earlier row has the same area")
    _account_for_strays(strays, boxes.rows, images, entries, owners, account)

    if images and len(boxes.beside) == len(boxes.rows):
        cause = boxes.beside[0] if boxes.beside else "an .ias file is named after its image"
        raise GazecapError(f"{path}: none of its areas is on an image of the sample sheet. {cause}")
    if bare := _bare(boxes.rows, images, entries):
        more = f" and {len(bare) - 1} more" if len(bare) > 1 else ""
        account.remark(f"{path}: has no area for {bare[0]}{more}")
    for note in boxes.beside:
        account.remark(note)
    return boxes.rows


def _bare(rows: list[Box], images: Iterable[str], entries: Sequence[Entry]) -> list[str]:
    """The images without any area, or else the trials."""
    covered = {(row["image"], row["trial"]) for row in rows}
    trials = [e.trial for e in entries if covered.isdisjoint([(e.image, None), (e.image, e.trial)])]
    return sorted(set(images) - {image for image, _ in covered}) or trials


def _pictures_in(folder: Path) -> list[Path]:
    """Only those are looked for, or any new file in the folder would make the job out of date."""
    pictures = []
    for ending in PICTURES:
        in_any_case = "".join(f"[{letter}{letter.upper()}]" for letter in ending[1:])
        pictures += matching(folder, f"*.{in_any_case}")
    return pictures


def _account_for_strays(
    strays: list[_Stray],
    rows: list[Box],
    images: Images,
    entries: Sequence[Entry],
    owners: Owners,
    account: Account,
) -> None:
    """A sheet may well have the areas of pictures and trials that the study lacks so far. They are taken for mistyped
    if something that it does have lacks areas: all, or just those.
    """
    if not strays:
        return
    folders = {Path(entry.image_file).parent for entry in entries}
    real = {loosely(path.stem) for folder in folders for path in _pictures_in(folder)}
    bare = _bare(rows, images, entries)
    counts = Counter((row["image"], row["trial"]) for row in rows)
    groups: dict[tuple[str, str], list[_Stray]] = {}
    for stray in strays:
        groups.setdefault((stray.area.image, in_words(stray.cells)), []).append(stray)
        account.pass_over(
            stray.area.place, f"the sample sheet has no such {'trial' if stray.cells else 'image'}"
        )
    for group in groups.values():
        if group[0].cells:
            _refuse_mistyped_trial(group, owners, counts, bare)
        elif loosely(image_id(group[0].area.image)) not in real:
            _refuse_mistyped_image(group, images, counts, bare)


def _refuse_mistyped_trial(
    group: list[_Stray], owners: Owners, counts: Counter[tuple], bare: list[str]
) -> None:
    """`counts` are the areas by image and trial, and the `bare` images or trials have none."""
    area, cells = group[0]
    most = max(counts.values(), default=0)
    owners.refuse_mistyped(
        cells, area.place, lambda each: counts[each.image, each.trial] + len(group) <= most
    )
    if meant := get_close_matches(in_words(cells), bare, 1, 0):
        raise GazecapError(
            f"{area.place}: {in_words(cells)} is no trial of the sample sheet. If it means {meant[0]}, mend it; if "
            "not, remove it"
        )


def _refuse_mistyped_image(
    group: list[_Stray], images: Images, counts: Counter[tuple], bare: list[str]
) -> None:
    area = group[0].area
    stem = image_id(area.image)
    most = max(counts.values(), default=0)
    fewest = {image: count for (image, _), count in counts.most_common()}
    short = [image for image, count in fewest.items() if count + len(group) <= most]
    numbered = [image for image in images if re.findall(r"\d+", image) == re.findall(r"\d+", stem) != []]
    # A whole set of areas is that of another picture, such as a practice trial's, however like its name is.
    is_fragment = len(group) < min(counts.values(), default=0)
    lacking = short + numbered if is_fragment else short
    if meant := get_close_matches(stem, bare, 1, 0) or get_close_matches(stem, lacking, 1, 0.8):
        raise GazecapError(
            f"{area.place}: {area.image} is no image of the sample sheet. If it means {meant[0]}, mend it; if not, "
            "remove it"
        )
    refuse_near_match(area.place, "image", stem, images, lambda image: is_fragment or image in short)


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
