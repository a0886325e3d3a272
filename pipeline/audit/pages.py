"""The audit pages: one static page, an overview, and a data file for each image that loads on demand."""

import base64
import os
import shutil
from pathlib import Path
from typing import Any
from urllib.parse import quote

import pandas as pd

from pipeline.audit.trials import Aligned, map_picture, plain, waveform
from pipeline.common import tables
from pipeline.common.files import atomic
from pipeline.corpora.images import as_jpeg, stored_images
from pipeline.gaze.saliency import EDGES
from pipeline.reporting.render import write_script
from pipeline.settings.label import Label

PICTURE_SIDE = 900


class Grouped:
    """A table's rows by key, as lists for JSON."""

    def __init__(self, frame: pd.DataFrame, key: str, columns: list[str]) -> None:
        self._rows, self._indices = plain(frame[columns]), frame.groupby(key).indices

    def __getitem__(self, key: str) -> list[list[Any]]:
        return [self._rows[row] for row in self._indices.get(key, [])]


def _audio(name: str | None, folder: Path) -> dict[str, Any] | None:
    """The page links to the recording where it lies, which keeps the pages small."""
    if not name or not (found := waveform(name)):
        return None
    peaks = base64.b64encode((found[0] * 255).astype("u1").tobytes()).decode()
    link = os.path.relpath(Path(name).resolve(), folder.resolve())
    return {"url": quote(Path(link).as_posix()), "peaks": peaks, "seconds": round(found[1], 3)}


def write_audit(
    aligned: list[Path],
    images: Path,
    boxes: Path,
    maps: Path,
    word_maps: Path,
    recordings: list[Path],
    label: Label,
    folder: Path,
    lexicon: Path | None = None,
) -> list[Path]:
    corpus, rasters = Aligned.read(aligned), tables.open_table(maps)
    sounds = tables.read_tables(recordings, tables.RECORDINGS).set_index("trial").audio.to_dict()
    gaze = corpus.gaze.assign(labels=corpus.gaze.labels.map(list), objects=corpus.gaze.objects.map(list))
    trials = Grouped(corpus.trials, "image", ["trial", "transcript"])
    words = Grouped(corpus.words, "trial", ["word", "start_s", "end_s"])
    fixations = Grouped(gaze, "trial", ["position", "start_s", "end_s", "x_px", "y_px", "objects", "labels"])
    looks = Grouped(tables.read_table(word_maps), "trial", ["position", "map"])
    objects = Grouped(tables.read_table(boxes), "image", ["object", "label", *EDGES])
    entries = tables.read_tables([lexicon] if lexicon else [], tables.LEXICON)
    pronunciations = Grouped(entries, "word", ["ipa", "phones", "origin"])

    file_of = {}
    with atomic(folder) as site:
        shutil.copytree(Path(__file__).with_name("site"), site, copy_function=shutil.copyfile)
        site.chmod(0o755)
        for number, image in enumerate(stored_images(images)):
            file_of[image["image"]] = number
            (site / f"images/{number}.jpg").parent.mkdir(exist_ok=True)
            (site / f"images/{number}.jpg").write_bytes(as_jpeg(image["content"], PICTURE_SIDE))
            own = {
                trial: {
                    "transcript": transcript,
                    "words": words[trial],
                    "fixations": fixations[trial],
                    "maps": dict(looks[trial]),
                    "audio": _audio(sounds.get(trial), folder),
                }
                for trial, transcript in trials[image["image"]]
            }
            stored = rasters.read_row_group(number, ["map", "cells"]).to_pylist()
            content = {
                "size": [image["shown_width_px"], image["shown_height_px"]],
                "boxes": objects[image["image"]],
                "maps": {row["map"]: map_picture(row["cells"]) for row in stored},
                "lexicon": [
                    [w, pronunciations[w]] for w in sorted({w for trial in own for w, *_ in words[trial]})
                ],
                "trials": own,
            }
            write_script(site / f"images/{number}.js", f"image{number}", content)
        listed = corpus.quality.assign(
            flags=corpus.quality["flags"].map(" ".join), file=corpus.quality.image.map(file_of)
        )
        columns = [
            "trial",
            "flags",
            "longest_word_s",
            "score",
            "track_loss",
            "off_image",
            "split",
            "text",
            "origin",
            "file",
        ]
        overview = {
            "label": label.caption,
            "generated": label.generated,
            "stages": corpus.stages(),
            "participants": corpus.participants(),
            "excluded": plain(corpus.exclusions[["trial", "stage", "reason", "detail"]]),
            "trials": plain(listed[columns]),
        }
        write_script(site / "overview.js", "overview", overview)
    return [Path(name) for name in sounds.values() if name]
