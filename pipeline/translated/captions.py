"""Caption files: COCO's result and annotation JSON, the authors' parallel lists, and CSV, TSV or xlsx."""

import json
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from pipeline.common.errors import GazecapError
from pipeline.reading.sheets import read_sheet
from pipeline.reading.userfiles import json_faults, read_json, read_text
from pipeline.reading.workbooks import is_workbook

COLUMNS = {"image_id": ["image", "img_id", "filename", "file_name"], "caption": ["description", "text"]}


class Caption(NamedTuple):
    image: str
    text: str


def read_captions(paths: Sequence[Path]) -> list[Caption]:
    """From one file, or from two parallel JSON lists: the captions, then their image ids."""
    if len(paths) == 2:
        return _parallel(*paths)
    (path,) = paths
    text = "" if is_workbook(path) else read_text(path)
    if path.suffix.lower() != ".json" and not re.match(r'\s*(\[\s*[{\]]|\{\s*")', text):
        return [_caption(row["image_id"], row["caption"], row.place) for row in read_sheet(path, COLUMNS)]
    with json_faults(path):
        content = json.loads(text)
    entries = content.get("annotations") if isinstance(content, dict) else content
    if not isinstance(entries, list):
        raise GazecapError(f"{path}: expected a list of captions, or an object with the list 'annotations'")
    captions = []
    for number, entry in enumerate(entries, 1):
        if not isinstance(entry, dict) or not COLUMNS.keys() <= entry.keys():
            raise GazecapError(f"{path}, entry {number}: expected an object with 'image_id' and 'caption'")
        captions.append(_caption(entry["image_id"], entry["caption"], f"{path}, entry {number}"))
    return captions


def _parallel(captions: Path, ids: Path) -> list[Caption]:
    texts, images = read_json(captions), read_json(ids)
    if not (isinstance(texts, list) and isinstance(images, list) and len(texts) == len(images)):
        raise GazecapError(f"{captions} and {ids} must be JSON lists of one length: captions, then image ids")
    rows = enumerate(zip(images, texts, strict=True), 1)
    return [_caption(image, text, f"{captions} and {ids}, entry {number}") for number, (image, text) in rows]


def _caption(image: Any, text: Any, place: str) -> Caption:
    if isinstance(image, float) and image.is_integer():
        image = int(image)
    if type(image) not in (str, int) or not str(image).strip():
        raise GazecapError(f"{place}: the image id is {image!r}; expected text or a whole number")
    if not isinstance(text, str):
        raise GazecapError(f"{place}: the caption is {text!r}; expected text")
    return Caption(str(image).strip(), text)
