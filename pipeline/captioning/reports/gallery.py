"""The gallery: each speaker's gaze, own description and generated captions, side by side."""

import io
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import pandas as pd
from PIL import Image

from pipeline import tables
from pipeline.captioning.scores import one_run
from pipeline.corpus.descriptions import read_descriptions
from pipeline.corpus.images import as_jpeg, decode, stored_images
from pipeline.gaze.saliency import from_cells
from pipeline.settings.label import Label
from pipeline.writing.pages import render_page

PICTURE_PX = 480
VEIL_PX = 32
DARKEST = 40  # the grey of a veil where there is no gaze, through which the picture still shows
WHITE = 255


class Look(NamedTuple):
    word: str
    veil: bytes


@dataclass(frozen=True)
class Speaker:
    """One trial, with what each model said of it."""

    trial: str
    participant: str
    words: list[str]
    looks: list[Look]
    captions: dict[str, str]  # by model


@dataclass(frozen=True)
class Entry:
    """One image."""

    image: str
    picture: bytes
    ratio: float
    speakers: list[Speaker]


def _veil(cells: bytes) -> bytes:
    """A small grey picture of a map, which the page multiplies with the image."""
    small = Image.fromarray(from_cells(cells)).resize((VEIL_PX, VEIL_PX), Image.Resampling.BOX)
    lightened = small.point(lambda grey: DARKEST + grey * (WHITE - DARKEST) // WHITE)
    stream = io.BytesIO()
    lightened.save(stream, "PNG", optimize=True)
    return stream.getvalue()


def _speakers(
    trials: pd.DataFrame,
    captions_of_trial: dict[str, dict[str, str]],
    map_of_word: dict[tuple[str, int], str],
    cells_of_map: dict[str, bytes],
) -> list[Speaker]:
    speakers = []
    for row in trials.itertuples():
        looks = []
        for position, word in enumerate(row.words):
            if map_name := map_of_word.get((row.trial, position)):
                looks.append(Look(word, _veil(cells_of_map[map_name])))
        speakers.append(
            Speaker(row.trial, row.participant, list(row.words), looks, captions_of_trial[row.trial])
        )
    return speakers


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
    # The captions stay apart from the trials' columns, since a model may have any name.
    captions_of_trial = captions.pivot(index="trial", columns="model", values="caption").to_dict("index")
    all_trials = read_descriptions(trials)
    test = all_trials[all_trials.trial.isin(captions.trial)]
    rows_of_image = test.groupby("image").indices
    rasters = tables.open_table(maps)  # one row group for each image, in the images' order
    map_of_word = tables.read_table(word_maps).set_index(["trial", "position"])["map"].to_dict()

    entries = []
    for number, image in enumerate(stored_images(images)):
        if image["image"] not in rows_of_image:
            continue
        cells_of_map = {row["map"]: row["cells"] for row in rasters.read_row_group(number).to_pylist()}
        its_trials = test.iloc[rows_of_image[image["image"]]]
        entry = Entry(
            image=image["image"],
            picture=as_jpeg(decode(image["content"]), PICTURE_PX),
            ratio=round(image["shown_width_px"] / image["shown_height_px"], 3),
            speakers=_speakers(its_trials, captions_of_trial, map_of_word, cells_of_map),
        )
        entries.append(entry)
    by_image = [model for model in models if model not in by_speaker]
    render_page(page, "gallery.html", label=label, entries=entries, by_speaker=by_speaker, by_image=by_image)
