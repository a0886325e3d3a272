"""The audit pages: one static page, an overview, and data files for each image and each trial's sound."""

import json
import shutil
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from pipeline.audit.corrections import marks
from pipeline.audit.trials import Aligned, map_picture, plain, sound_clip, titled
from pipeline.common import tables
from pipeline.common.errors import TrialError
from pipeline.common.files import atomic
from pipeline.corpora.corrections import read_shifts
from pipeline.corpora.images import as_jpeg, stored_images
from pipeline.corpora.names import targets_by_image
from pipeline.gaze.saliency import EDGES
from pipeline.reporting.render import write_script
from pipeline.settings.corpus import Corrections
from pipeline.settings.label import Label
from pipeline.speech.textgrid import file_stem

PICTURE_SIDE = 900
LISTED = [
    "trial",
    "suspicion",
    "why",
    "flags",
    "longest_word_s",
    "score",
    "track_loss",
    "off_image",
    "split",
    "text",
]
AREA = ["object", "label", "role", "shape", "points", *EDGES]


class Grouped:
    """A table's rows by key, as lists for JSON."""

    def __init__(self, frame: pd.DataFrame, key: str, columns: list[str]) -> None:
        self._rows, self._indices = plain(frame[columns]), frame.groupby(key).indices

    def __getitem__(self, key: str) -> list[list[Any]]:
        return [self._rows[row] for row in self._indices.get(key, [])]


def _write_sounds(site: Path, trials: pd.DataFrame) -> tuple[dict[str, str], dict[str, str]]:
    """The name of each trial's sound file, or else why it has none."""
    names, faults = {}, {}
    for number, row in enumerate(
        trials[trials.audio.fillna("") != ""].sort_values(["audio", "trial"]).itertuples()
    ):
        try:
            clip = sound_clip(row.audio, row.audio_start_s, row.audio_end_s)
        except TrialError as error:
            faults[row.trial] = str(error)
            continue
        names[row.trial] = f"sounds/{number}"
        write_script(site / f"sounds/{number}.js", names[row.trial], clip)
    return names, faults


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
) -> list[Path]:
    """Writes the pages into `folder`. `aligned` is the tables of `Aligned`, in its order. `lexicon` gives the
    pronunciations.
    """
    corpus, rasters, areas = Aligned.read(aligned), tables.open_table(maps), tables.read_table(boxes)
    known = {*corpus.trials.trial, *corpus.exclusions.trial}
    audio = tables.read_tables(recordings, tables.RECORDINGS)[["trial", "audio"]]
    ranked = corpus.ranked(targets_by_image(areas, language)).merge(audio, "left", "trial")
    gaze = corpus.gaze.assign(labels=corpus.gaze.labels.map(list), objects=corpus.gaze.objects.map(list))
    trials = Grouped(ranked, "image", ["trial", "transcript", "variables"])
    words = Grouped(corpus.words, "trial", ["word", "start_s", "end_s"])
    fixations = Grouped(gaze, "trial", ["position", "start_s", "end_s", "x_px", "y_px", "objects", "labels"])
    looks = Grouped(tables.read_table(word_maps), "trial", ["position", "map"])
    corners = [
        None if p is None else [None if np.isnan(v) else round(v, 1) for v in p.tolist()]
        for p in areas.points
    ]
    objects = Grouped(areas.assign(points=pd.Series(corners, areas.index, object)), "image", AREA)
    entries = tables.read_tables([lexicon] if lexicon else [], tables.LEXICON)
    pronunciations, shifts = (
        Grouped(entries, "word", ["ipa", "phones", "origin"]),
        read_shifts(corrections.gaze, known),
    )

    file_of = {}
    with atomic(folder) as site:
        shutil.copytree(Path(__file__).with_name("site"), site, copy_function=shutil.copyfile)
        site.chmod(0o755)
        (site / "images").mkdir()
        clips, faults = _write_sounds(site, ranked)
        for number, image in enumerate(stored_images(images)):
            file_of[image["image"]] = number
            (site / f"images/{number}.jpg").write_bytes(as_jpeg(image["content"], PICTURE_SIDE))
            own = {
                trial: {
                    "transcript": transcript,
                    "variables": json.loads(variables),
                    "stem": file_stem(trial),
                    "words": words[trial],
                    "fixations": fixations[trial],
                    "shift": shifts.get(trial, (0, 0, 0)),
                    "maps": dict(looks[trial]),
                    "audio_fault": faults.get(trial),
                }
                for trial, transcript, variables in trials[image["image"]]
            }
            stored = rasters.read_row_group(number, ["map", "cells"]).to_pylist()
            content = {
                "size": [image["shown_width_px"], image["shown_height_px"]],
                "areas": {
                    "columns": [name.removesuffix("_px") for name in AREA],
                    "rows": objects[image["image"]],
                },
                "maps": {row["map"]: map_picture(row["cells"]) for row in stored},
                "lexicon": [
                    [w, pronunciations[w]] for w in sorted({w for trial in own for w, *_ in words[trial]})
                ],
                "trials": own,
            }
            write_script(site / f"images/{number}.js", f"images/{number}", content)
        listed = ranked.assign(
            flags=ranked["flags"].map(" ".join), file=ranked.image.map(file_of), clip=ranked.trial.map(clips)
        )
        overview = {
            "label": label.caption,
            "generated": label.generated,
            "files": corrections.model_dump(mode="json"),
            "marks": marks(corrections, known),
            "stages": titled(corpus.stages()),
            "participants": titled(corpus.participants()),
            "excluded": titled(corpus.exclusions[["trial", "reason", "detail"]]),
            "trials": titled(listed[[*LISTED, "origin", "file", "clip"]]),
        }
        write_script(site / "overview.js", "overview", overview)
    return [*map(Path, filter(None, audio.audio.unique())), corrections.checked, corrections.gaze]
