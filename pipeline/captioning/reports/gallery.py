"""The gallery: each speaker's gaze, own description and generated captions, side by side."""

import io
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pandas as pd
from PIL import Image

from pipeline import tables
from pipeline.captioning.scores import one_run
from pipeline.corpus.images import as_jpeg, decode, stored_images
from pipeline.gaze.saliency import from_cells
from pipeline.settings.label import Label
from pipeline.writing.pages import render_page

VEIL_PX = 32


def _veil(cells: bytes) -> bytes:
    """A small grey picture of a map, which the page multiplies with the image."""
    stream = io.BytesIO()
    small = Image.fromarray(from_cells(cells)).resize((VEIL_PX, VEIL_PX), Image.Resampling.BOX)
    small.point(lambda value: 40 + value * 215 // 255).save(stream, "PNG", optimize=True)
    return stream.getvalue()


def write_gallery(
    scores: list[Path],
    trials: Path,
    images: Path,
    maps: Path,
    word_maps: Path,
    by_speaker: list[str],
    label: Label,
    page: Path,
) -> None:
    """Writes the `page`. The models in `by_speaker` have a caption for each speaker, and the others one for the
    image.
    """
    captions = one_run(tables.read_tables(scores, tables.SCORES)).query("model != 'human'")
    models = list(captions.model.unique())
    said = captions.pivot(index="trial", columns="model", values="caption")
    spoken = tables.read_table(trials).merge(said, on="trial")
    rows_of, rasters = spoken.groupby("image").indices, tables.open_table(maps)
    looks = tables.read_table(word_maps).set_index(["trial", "position"])["map"].to_dict()

    def speakers(rows: pd.DataFrame, group: int) -> Iterator[dict[str, Any]]:
        cells = {row["map"]: row["cells"] for row in rasters.read_row_group(group).to_pylist()}
        for row in rows.to_dict("records"):
            gaze = [(word, looks.get((row["trial"], position))) for position, word in enumerate(row["words"])]
            yield row | {"gaze": [(word, _veil(cells[name])) for word, name in gaze if name]}

    entries = [
        {
            "image": image["image"],
            "picture": as_jpeg(decode(image["content"]), 480),
            "ratio": round(image["shown_width_px"] / image["shown_height_px"], 3),
            "speakers": list(speakers(spoken.iloc[rows_of[image["image"]]], group)),
        }
        for group, image in enumerate(stored_images(images))
        if image["image"] in rows_of
    ]
    by_image = [model for model in models if model not in by_speaker]
    render_page(page, "gallery.html", label=label, entries=entries, by_speaker=by_speaker, by_image=by_image)
