"""A user's study, turned into the corpus tables."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from pipeline.common import tables
from pipeline.common.errors import GazecapError, TrialError
from pipeline.common.sheets import read_sheet
from pipeline.common.userfiles import parse_number
from pipeline.corpora.coco import coco_id
from pipeline.corpora.exclusions import exclusion
from pipeline.corpora.images import image_row
from pipeline.corpora.recordings import write_shards
from pipeline.corpora.sheet import image_id, read_entries
from pipeline.corpora.splits import split_by_image
from pipeline.corpora.tokens import require_speakable, tokenize
from pipeline.settings.corpus import Study
from pipeline.settings.gaze import Screen

SIDES = ("left", "top", "right", "bottom")
Row = dict[str, Any]


def placement(width: int, height: int, study: Study, screen: Screen) -> dict[str, float]:
    across, down = screen.width_px / width, screen.height_px / height
    across, down = {"none": (1, 1), "fit": (min(across, down),) * 2, "stretch": (across, down)}[
        study.image_scaling
    ]
    shown_width, shown_height = width * across, height * down
    return {
        "left_px": (screen.width_px - shown_width) / 2
        if study.image_left_px is None
        else study.image_left_px,
        "top_px": (screen.height_px - shown_height) / 2 if study.image_top_px is None else study.image_top_px,
        "shown_width_px": shown_width,
        "shown_height_px": shown_height,
    }


def read_boxes(path: Path, images: Mapping[str, Row]) -> list[Row]:
    """The sheet has them in the image file's pixels. Boxes of images that the study lacks are passed over."""
    boxes = []
    columns = {"image": ["image_file"], "label": ["object"]} | {side: [f"{side}_px"] for side in SIDES}
    for number, row in enumerate(read_sheet(path, columns), 1):
        left, top, right, bottom = (parse_number(row[side], f"{row.place}, {side}") for side in SIDES)
        if not (left < right and top < bottom and row["label"]):
            raise GazecapError(f"{row.place}: a box needs a label, left below right, and top below bottom")
        if image := images.get(name := row["image"] if row["image"] in images else image_id(row["image"])):
            across, down = (image[f"shown_{side}"] / image[side] for side in ("width_px", "height_px"))
            edges = {
                "left_px": left * across,
                "top_px": top * down,
                "right_px": right * across,
                "bottom_px": bottom * down,
            }
            boxes.append({"image": name, "object": str(number), "label": row["label"].lower()} | edges)
    if images and not boxes:
        raise GazecapError(f"{path}: none of its boxes is on an image of the sample sheet")
    return boxes


def ingest(
    sheet: Path,
    study: Study,
    screen: Screen,
    participants: list[str],
    trials: Path,
    images: Path,
    boxes: Path,
    exclusions: Path,
    shards: list[Path],
    box_sheet: Path | None = None,
) -> list[Path]:
    entries = sorted(read_entries(sheet), key=lambda entry: entry.trial)
    if {entry.participant for entry in entries} != set(participants):
        raise GazecapError(
            f"{sheet}: its participants changed after this run had started; run the same command again"
        )
    by_image = dict(sorted({entry.image: entry for entry in entries}.items()))
    shown: dict[str, Row] = {}
    faults: dict[str, TrialError] = {}

    def pictures() -> Iterator[list[Row]]:
        for image, entry in by_image.items():
            try:
                row = image_row(Path(entry.image_file))
            except TrialError as error:
                faults[image] = error
                continue
            row |= placement(row["width_px"], row["height_px"], study, screen)
            shown[image] = {name: value for name, value in row.items() if name != "content"}
            yield [row | {"image": image, "coco_id": coco_id(entry.coco_id)}]

    tables.write_batches(images, pictures(), tables.IMAGES)
    tables.write_table(boxes, read_boxes(box_sheet, shown) if box_sheet else [], tables.BOXES)
    split_of, rows, excluded = split_by_image(shown, study.held_out_share), [], []
    for entry in entries:
        try:
            require_speakable(words := tokenize(entry.transcript))
            if entry.image in faults:
                raise faults[entry.image]
        except TrialError as error:
            excluded.append(exclusion(entry, "ingest", error))
            continue
        rows.append(
            vars(entry) | shown[entry.image] | {"words": words, "split": entry.split or split_of[entry.image]}
        )
    tables.write_table(trials, rows, tables.TRIALS)
    tables.write_table(exclusions, excluded, tables.EXCLUSIONS)
    write_shards(pd.DataFrame(rows, columns=tables.RECORDINGS.names), participants, shards)
    return [Path(entry.image_file) for entry in by_image.values()]
