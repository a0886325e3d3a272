"""The audit pages: one static page, an overview, and data files for each image and each trial's sound."""

import json
import shutil
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from pipeline import tables
from pipeline.analysis.reports.overview import MEANINGS
from pipeline.audit.displays import shown
from pipeline.audit.saved import SHEETS, marks, participants_of, sheet_layout
from pipeline.audit.trials import Aligned, map_picture, plain, sound_clip, titled
from pipeline.common.errors import GazecapError
from pipeline.common.files import atomic, value_digest
from pipeline.common.usage import matching, used
from pipeline.corpus.corrections import Shifts, read_shifts
from pipeline.corpus.images import as_jpeg, stored_images
from pipeline.corpus.names import rows_by_trial, targets_by_trial
from pipeline.gaze.saliency import EDGES
from pipeline.settings.corpus import Corrections
from pipeline.settings.label import Label
from pipeline.speech.textgrid import file_stem
from pipeline.writing.pages import write_script

PICTURE_SIDE = 900
IDS = ["trial", "participant", "image"]
LISTED = [
    "suspicion",
    "why",
    "flags",
    "longest_word_s",
    "score",
    "track_loss",
    "off_image",
    "split",
    "text",
    "origin",
]
AREA = ["object", "label", "role", "shape", "points", *EDGES]


def _file(folder: str, *ids: str) -> str:
    """From what it shows and from nothing else, so that it means the same in every build. An id may be no file name."""
    return f"{folder}/{value_digest(ids)[:16]}"


class Grouped:
    """A table's rows by key, as lists for JSON."""

    def __init__(self, frame: pd.DataFrame, key: str, columns: list[str]) -> None:
        self._rows, self._indices = plain(frame[columns]), frame.groupby(key).indices

    def __getitem__(self, key: str) -> list[list[Any]]:
        return [self._rows[row] for row in self._indices.get(key, [])]


def _write_sounds(site: Path, trials: pd.DataFrame) -> tuple[dict[str, str], dict[str, str]]:
    """The name of each trial's sound file, or else why it has none. Those who heard one stimulus share its file."""
    names, faults = {}, {}
    for row in trials[trials.audio.fillna("") != ""].sort_values(["audio", "trial"]).itertuples():
        name = _file(
            "sounds",
            *(map(str, (row.audio, row.audio_start_s, row.audio_end_s)) if row.shared else [row.trial]),
        )
        try:
            if not (path := site / f"{name}.js").exists():
                write_script(path, name, sound_clip(row.audio, row.audio_start_s, row.audio_end_s))
            names[row.trial] = name
        except GazecapError as error:
            faults[row.trial] = str(error)
    if names:  # which holds for a copy of the folder too
        (site / "sounds/.gitignore").write_text("*\n")
    return names, faults


class _Images:
    """Writes each image's picture, and a file with all that the page shows of its trials."""

    def __init__(
        self,
        corpus: Aligned,
        ranked: pd.DataFrame,
        areas: pd.DataFrame,
        word_maps: Path,
        lexicon: Path | None,
    ) -> None:
        gaze = corpus.gaze.assign(labels=corpus.gaze.labels.map(list), objects=corpus.gaze.objects.map(list))
        self._trials = Grouped(
            ranked, "image", ["trial", "participant", "transcript", "variables", "layers", "gaze"]
        )
        self._words = Grouped(corpus.words, "trial", ["word", "start_s", "end_s"])
        self._fixations = Grouped(
            gaze, "trial", ["position", "start_s", "end_s", "x_px", "y_px", "objects", "labels"]
        )
        self._looks = Grouped(tables.read_table(word_maps), "trial", ["position", "map"])
        corners = [
            None if p is None else [None if np.isnan(v) else round(v, 1) for v in p.tolist()]
            for p in areas.points
        ]
        self._areas = plain(areas.assign(points=pd.Series(corners, areas.index, object))[AREA])
        self._area_rows = rows_by_trial(areas, corpus.trials)
        entries = tables.read_tables([lexicon] if lexicon else [], tables.LEXICON)
        self._sounds = Grouped(entries, "word", ["ipa", "phones", "origin"])

    def write(
        self,
        site: Path,
        image: dict[str, Any],
        maps: list[dict[str, Any]],
        shifts: Shifts,
        faults: dict[str, str],
    ) -> None:
        trials, areas = dict[str, Any](), dict[int, Any]()
        for trial, participant, transcript, variables, layers, gaze in self._trials[image["image"]]:
            picture = _file("images", image["image"], (image["content"] is None and layers) or "") + ".jpg"
            if not (site / picture).exists():
                (site / picture).write_bytes(as_jpeg(shown(image, layers, gaze), PICTURE_SIDE))
            areas |= {int(row): self._areas[row] for row in self._area_rows[trial]}
            trials[trial] = {
                "transcript": transcript,
                "variables": json.loads(variables),
                "stem": file_stem(trial),
                "picture": picture,
                "areas": list(map(int, self._area_rows[trial])),
                "words": self._words[trial],
                "fixations": self._fixations[trial],
                "shift": shifts.of(trial, participant),
                "maps": dict(self._looks[trial]),
                "audio_fault": faults.get(trial),
            }
        content = {
            "size": [image["shown_width_px"], image["shown_height_px"]],
            "areas": {"columns": [name.removesuffix("_px") for name in AREA], "rows": areas},
            "maps": {row["map"]: map_picture(row["cells"]) for row in maps},
            "lexicon": [
                [w, self._sounds[w]] for w in sorted({w for t in trials for w, *_ in self._words[t]})
            ],
            "trials": trials,
        }
        name = _file("images", image["image"])
        write_script(site / f"{name}.js", name, content)


def write_audit(
    aligned: list[Path],
    images: Path,
    boxes: Path,
    maps: Path,
    word_maps: Path,
    recordings: list[Path],
    language: str,
    corrections: Corrections,
    label: Label,
    folder: Path,
    lexicon: Path | None = None,
) -> None:
    """Writes the pages into `folder`. `aligned` is the tables of `Aligned`, in its order. `lexicon` gives the
    pronunciations. The models' captions are those of the last Table 2, if there is one.
    """
    corpus, rasters, areas = Aligned.read(aligned), tables.open_table(maps), tables.read_table(boxes)
    participant_of = participants_of(corpus.trials, corpus.exclusions)
    files = tables.read_tables(recordings, tables.RECORDINGS)[["trial", "audio", "gaze", "shared"]]
    ranked = corpus.ranked(targets_by_trial(areas, corpus.trials, language)).merge(files, "left", "trial")
    writer, shifts = (
        _Images(corpus, ranked, areas, word_maps, lexicon),
        read_shifts(corrections.gaze, participant_of),
    )
    with atomic(folder) as site:
        shutil.copytree(Path(__file__).with_name("site"), site, copy_function=shutil.copyfile)
        site.chmod(0o755)
        (site / "images").mkdir()
        captions = used(folder.parent / "captions.js")
        (site / captions.name).write_bytes(captions.read_bytes() if captions.exists() else b"")
        clips, faults = _write_sounds(site, ranked)
        for number, image in enumerate(stored_images(images)):
            writer.write(
                site, image, rasters.read_row_group(number, ["map", "cells"]).to_pylist(), shifts, faults
            )
        listed = ranked.assign(
            flags=ranked["flags"].map(" ".join),
            file=[_file("images", name) for name in ranked.image],
            clip=ranked.trial.map(clips),
        )
        overview = {
            "label": label.caption,
            "generated": label.generated,
            "timed": bool(len(corpus.gaze_quality)),
            "gallery": bool(matching(folder.parent, "gallery.html")),
            "meanings": MEANINGS,
            "files": corrections.model_dump(mode="json"),
            "sheets": {
                name: sheet_layout(getattr(corrections, name), columns) for name, columns in SHEETS.items()
            },
            "marks": marks(corrections, participant_of),
            "stages": titled(corpus.stages()),
            "participants": titled(corpus.participants()),
            "excluded": titled(corpus.exclusions[[*IDS, "reason", "detail"]]),
            "trials": titled(listed[[*IDS, *LISTED, "file", "clip"]]),
        }
        write_script(site / "overview.js", "overview", overview)
