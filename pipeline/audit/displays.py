"""What a trial's screen showed: its picture's file, or else the pictures that its gaze file names, on grey."""

import json
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from PIL import Image

from pipeline.common.errors import GazecapError
from pipeline.common.usage import used
from pipeline.corpus.images import decode, read_picture
from pipeline.gaze.display import places_for

BLANK, LONGEST_SIDE = (225, 228, 232), 2000


def layer_files(layers: str | None, gaze: str | None) -> Iterator[tuple[Path, list[Any]]]:
    """Those of a trial's `layers` that can be found, each with its anchor, place and size."""
    for name, *place in json.loads(layers or "[]") if gaze else ():
        if file := next(filter(Path.is_file, map(used, places_for(name, Path(gaze or "")))), None):
            yield file, place


def shown(image: Mapping[str, Any], layers: str | None, gaze: str | None) -> Image.Image:
    """`image` is a row of the images table, and `layers` the trial's. A picture that cannot be read is left out."""
    if image["content"] is not None:
        return decode(image["content"])
    size = image["shown_width_px"], image["shown_height_px"]
    scale = min(LONGEST_SIDE / max(size), 1)
    screen = Image.new("RGB", (max(round(size[0] * scale), 1), max(round(size[1] * scale), 1)), BLANK)
    for file, (anchor, x, y, *stated) in layer_files(layers, gaze):
        with suppress(GazecapError):
            picture = read_picture(file)
            width, height = (
                min(max(round(side * scale), 1), 2 * LONGEST_SIDE)
                for side in (stated if all(stated) else picture.size)
            )
            back = (width // 2, height // 2) if anchor == "center" else (0, 0)
            screen.paste(
                picture.resize((width, height)), (round(x * scale) - back[0], round(y * scale) - back[1])
            )
    return screen
