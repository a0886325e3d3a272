"""The files that a page loads when it shows a trial: its sound, its picture, and the data of its image."""

import base64
import io
import json
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import soundfile
import soxr
from PIL import Image

from pipeline import tables
from pipeline.audit.displays import layer_files, shown
from pipeline.audit.reuse import Site
from pipeline.audit.trials import Aligned, plain
from pipeline.common.errors import GazecapError
from pipeline.common.files import value_digest
from pipeline.common.usage import recording
from pipeline.corpus.corrections import Shifts
from pipeline.corpus.images import as_jpeg, stored_images
from pipeline.corpus.names import rows_by_trial
from pipeline.gaze.saliency import EDGES, from_cells
from pipeline.records.checksums import Checksums
from pipeline.speech.audio import read_clip
from pipeline.speech.textgrid import file_stem
from pipeline.writing.pages import write_script

PICTURE_SIDE, SOUND_RATE = 900, 16_000
AREA = ["object", "label", "role", "shape", "points", *EDGES]
FIXATION = ["position", "start_s", "end_s", "x_px", "y_px", "objects", "labels"]


def file_of(folder: str, *ids: str) -> str:
    """From what it shows and from nothing else, so that it means the same in every build. An id may be no file name."""
    return f"{folder}/{value_digest(ids)[:16]}"


def _write_sound(name: str, part: tuple[str, float, float], path: Path) -> None:
    """At full level, in one byte a sample (µ-law), which the page can play from any sample."""
    clip, stream = read_clip(*part), io.BytesIO()
    samples = soxr.resample(clip.samples - clip.samples.mean(), clip.rate, SOUND_RATE)
    samples *= 0.95 / np.abs(samples).max(initial=1e-9)
    soundfile.write(stream, samples, SOUND_RATE, "ULAW", format="RAW")
    text = base64.b64encode(stream.getvalue()).decode()
    write_script(path, name, {"start": clip.start_s, "rate": SOUND_RATE, "samples": text})


def write_sounds(site: Site, trials: pd.DataFrame) -> pd.DataFrame:
    """By trial, the name of its `clip`, or else its `audio_fault`. Those who heard one stimulus share its file."""
    names, faults, checksum = {}, {}, Checksums()
    for row in trials[trials.audio.fillna("") != ""].sort_values(["audio", "trial"]).itertuples():
        part = (row.audio, row.audio_start_s, row.audio_end_s)
        name = file_of("sounds", *map(str, part if row.shared else [row.trial]))
        try:
            made_from = [part, checksum(recording(Path(row.audio)))]
            site.add(f"{name}.js", made_from, partial(_write_sound, name, part))
            names[row.trial] = name
        except GazecapError as error:
            faults[row.trial] = str(error)
    if names:  # which holds for a copy of the folder too
        (site.folder / "sounds/.gitignore").write_text("*\n")
    return pd.DataFrame({"clip": names, "audio_fault": faults}, dtype=object)


def _map_picture(cells: bytes) -> str:
    stream = io.BytesIO()
    Image.fromarray(from_cells(cells)).reduce(2).save(stream, "PNG", compress_level=3)
    return base64.b64encode(stream.getvalue()).decode()


class _Grouped:
    """A table's rows by key, as lists for JSON."""

    def __init__(self, frame: pd.DataFrame, key: str, columns: list[str]) -> None:
        self._rows, self._indices = plain(frame[columns]), frame.groupby(key).indices

    def __getitem__(self, key: str) -> list[list[Any]]:
        return [self._rows[row] for row in self._indices.get(key, [])]


class Images:
    """Writes each image's picture, and a file with all that the page shows of its `trials`."""

    def __init__(
        self, corpus: Aligned, trials: pd.DataFrame, pictures: list[Path], lexicon: Path | None
    ) -> None:
        self._images, boxes, maps, word_maps = pictures
        self._maps, self._checksum, areas = tables.open_table(maps), Checksums(), tables.read_table(boxes)
        gaze = corpus.gaze.assign(labels=corpus.gaze.labels.map(list), objects=corpus.gaze.objects.map(list))
        own = ["trial", "participant", "transcript", "variables", "layers", "gaze", "audio_fault"]
        self._trials = _Grouped(trials.sort_values("trial"), "image", own)
        self._words = _Grouped(corpus.words, "trial", ["word", "start_s", "end_s"])
        self._fixations = _Grouped(gaze, "trial", FIXATION)
        self._looks = _Grouped(tables.read_table(word_maps), "trial", ["position", "map"])
        corners = [
            None if p is None else [None if np.isnan(v) else round(v, 1) for v in p.tolist()]
            for p in areas.points
        ]
        self._areas = plain(areas.assign(points=pd.Series(corners, areas.index, object))[AREA])
        self._area_rows = rows_by_trial(areas, trials)
        entries = tables.read_tables([lexicon] if lexicon else [], tables.LEXICON)
        self._sounds = _Grouped(entries, "word", ["ipa", "phones", "origin"])

    def _picture(self, site: Site, image: dict[str, Any], layers: str | None, gaze: str | None) -> str:
        layers = layers if image["content"] is None else None
        name = file_of("images", image["image"], layers or "") + ".jpg"
        files = [(self._checksum(file), place) for file, place in layer_files(layers, gaze)]
        made_from = [image["sha256"], image["shown_width_px"], image["shown_height_px"], files]
        site.add(
            name, made_from, lambda path: path.write_bytes(as_jpeg(shown(image, layers, gaze), PICTURE_SIDE))
        )
        return f"{name}?{value_digest(made_from)[:8]}"  # so that no cache has an older one

    def _content(self, site: Site, image: dict[str, Any], shifts: Shifts) -> dict[str, Any]:
        trials, areas = dict[str, Any](), dict[int, Any]()
        for trial, participant, transcript, variables, layers, gaze, fault in self._trials[image["image"]]:
            areas |= {row: self._areas[row] for row in self._area_rows[trial]}
            trials[trial] = {
                "transcript": transcript,
                "variables": json.loads(variables or "{}"),
                "stem": file_stem(trial),
                "picture": self._picture(site, image, layers, gaze),
                "areas": self._area_rows[trial],
                "words": self._words[trial],
                "fixations": self._fixations[trial],
                "shift": shifts.of(trial, participant),
                "maps": dict(self._looks[trial]),
                "audio_fault": fault,
            }
        spoken = sorted({word for trial in trials for word, *_ in self._words[trial]})
        return {
            "size": [image["shown_width_px"], image["shown_height_px"]],
            "areas": {"columns": [name.removesuffix("_px") for name in AREA], "rows": areas},
            "lexicon": [[word, self._sounds[word]] for word in spoken],
            "trials": trials,
        }

    def _write_data(self, name: str, content: dict[str, Any], number: int, path: Path) -> None:
        wanted = {own for trial in content["trials"].values() for own in trial["maps"].values()}
        rows = self._maps.read_row_group(number, ["map", "cells"]).to_pylist()
        maps = {row["map"]: _map_picture(row["cells"]) for row in rows if row["map"] in wanted}
        write_script(path, name, content | {"maps": maps})

    def write(self, site: Site, shifts: Shifts) -> None:
        for number, image in enumerate(stored_images(self._images)):
            name, content = file_of("images", image["image"]), self._content(site, image, shifts)
            # A map is named by its cells, so the names in the content stand for the maps.
            site.add(f"{name}.js", content, partial(self._write_data, name, content, number))
