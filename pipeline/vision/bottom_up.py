"""Anderson et al.'s bottom-up features, read one line at a time."""

import base64
import binascii
import zipfile
import zlib
from collections.abc import Container, Iterator
from pathlib import Path
from typing import IO

import numpy as np

from pipeline.common.errors import GazecapError
from pipeline.corpus.images import coco_id
from pipeline.vision.detections import REGION_COUNT

MAX_LINE_BYTES = 4 << 20


def read_bottom_up(path: Path, wanted: Container[str]) -> Iterator[tuple[str, np.ndarray]]:
    """(COCO id, [36, features]) for each wanted image, from a TSV or from the TSVs in a zip."""
    return ((image, features) for image, features, _ in read_with_boxes(path, wanted))


def read_with_boxes(path: Path, wanted: Container[str]) -> Iterator[tuple[str, np.ndarray, np.ndarray]]:
    """The same, and [36, (left, top, right, bottom, score)] in shares of the image; NaN if a line has none."""
    seen: set[str] = set()
    size = None
    for place, line in _lines(path):
        fields = line.rstrip(b"\r\n").split(b"\t")
        if not line.strip() or fields[0].lower().endswith(b"image_id"):
            continue
        if len(fields) != 6:
            raise GazecapError(f"{place}: expected image_id, image_w, image_h, num_boxes, boxes and features")
        image = coco_id(fields[0].decode("utf-8-sig", "replace"))
        if image in wanted and image not in seen:
            if fields[3] != b"%d" % REGION_COUNT:
                raise GazecapError(
                    f"{place}: not {REGION_COUNT} boxes; use the features with 36 for each image"
                )
            try:
                features = np.frombuffer(base64.b64decode(fields[5], validate=True), "<f4")
                features = features.reshape(REGION_COUNT, size or -1)
            except (binascii.Error, ValueError) as error:
                raise GazecapError(f"{place}: the features are cut short or not base64 ({error})") from error
            if not (features.size and np.abs(features).max() < np.finfo(np.float16).max):
                raise GazecapError(f"{place}: the features are empty, not finite, or too large")
            size = features.shape[1]
            seen.add(image)
            yield image, features, _boxes(fields)


def _boxes(fields: list[bytes]) -> np.ndarray:
    """Only gaze-regions reads the boxes, so a copy without them is refused there and not here."""
    try:
        corners = np.frombuffer(base64.b64decode(fields[4], validate=True), "<f4").reshape(REGION_COUNT, 4)
        size = np.array([max(int(field), 1) for field in fields[1:3]] * 2, float)
    except (binascii.Error, ValueError, OverflowError):
        return np.full((REGION_COUNT, 5), np.nan)
    with np.errstate(invalid="ignore"):
        return np.column_stack([(corners / size).clip(0, 1), np.ones(REGION_COUNT)])


def _lines(path: Path) -> Iterator[tuple[str, bytes]]:
    def numbered(name: str, stream: IO[bytes]) -> Iterator[tuple[str, bytes]]:
        with stream:
            for number, line in enumerate(iter(lambda: stream.readline(MAX_LINE_BYTES), b""), 1):
                yield f"{name}, line {number}", line

    if not zipfile.is_zipfile(path):
        yield from numbered(str(path), path.open("rb"))
        return
    try:
        with zipfile.ZipFile(path) as archive:
            for name in sorted(name for name in archive.namelist() if ".tsv" in name):
                yield from numbered(f"{path}: {name}", archive.open(name))
    except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError) as error:
        raise GazecapError(
            f"{path}: cannot be read as a zip ({error}); unpack it and name the TSV"
        ) from error
