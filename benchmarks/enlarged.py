"""A GENERATED study of any size: copies of a corpus's images and words, with invented sample-level gaze."""

import os
from pathlib import Path

import numpy as np
import pandas as pd
import soundfile

from pipeline import tables
from pipeline.corpus.images import stored_images
from pipeline.demo import scenes, voices
from pipeline.demo.tracker import smi_export
from pipeline.public.didec_files import PLAIN
from pipeline.vision.detections import APPEARANCE_SIZE, REGION_COUNT, SYMBOLIC_SIZE
from pipeline.vision.store import feature_rows
from pipeline.writing.exports import write_csv

FIXATION_STARTS = np.arange(35) * 0.3
FIXATION_S = 0.26


def at(name: str) -> Path:
    return Path(f"{name}.parquet")


def _copied(frame: pd.DataFrame, copies: int) -> pd.DataFrame:
    ids = frame.dropna(axis=1, how="all").columns.intersection(["trial", "image"])
    parts = [frame.assign(**{i: frame[i] + f"c{n}" for i in ids}) for n in range(copies)]
    return pd.concat(parts, ignore_index=True)


def enlarge(trials: Path, words: Path, images: Path, boxes: Path, copies: int) -> None:
    """Into the working directory. The participants stay the same, so each one's shard grows too."""
    rng, corpus = np.random.default_rng(0), _copied(tables.read_table(trials), copies)
    Path("images").mkdir()
    for image in stored_images(images):
        content = image["content"]
        assert content, "DIDEC has a file for every picture"
        for number in range(copies):  # bytes after a picture's end make it another file
            Path(f"images/{image['image']}c{number}.img").write_bytes(content + bytes(number))
    sheet = corpus.assign(
        image="images/" + corpus.image + ".img",
        transcript=corpus.words.map(" ".join),
        audio="audio/" + corpus.trial + ".wav",
        gaze="gaze/" + corpus.trial + ".txt",
    )
    write_csv(Path("samples.csv"), sheet.drop(columns=["trial", "words"]))
    tables.write_table(at("spoken"), _copied(tables.read_table(words), copies), tables.WORDS)
    tables.write_table(at("boxes"), _copied(tables.read_table(boxes), copies), tables.BOXES)

    starts = np.tile(FIXATION_STARTS, len(corpus))
    times = {"start_s": starts, "end_s": starts + FIXATION_S, "duration_s": FIXATION_S}
    places = {"x_px": rng.uniform(0, 1260, len(starts)), "y_px": rng.uniform(0, 950, len(starts))}
    windows = pd.DataFrame({"trial": corpus.trial.to_numpy().repeat(len(FIXATION_STARTS))} | times | places)
    tables.write_table(at("looked"), windows, tables.WINDOWS)

    size = REGION_COUNT * (SYMBOLIC_SIZE + APPEARANCE_SIZE)
    regions = (
        feature_rows(keys, rng.random((len(keys), size)) / 10)
        for keys in tables.chunks(corpus.image.unique(), 64)
    )
    tables.write_batches(at("detections"), regions, tables.FEATURES, source="detector")
    _one_participant(corpus[corpus.participant == corpus.participant.min()], rng)


def _one_participant(trials: pd.DataFrame, rng: np.random.Generator) -> None:
    """Raw files, for the stages that take one participant at a time."""
    said = scenes.describe([thing.name for thing in scenes.make_scene(rng)])
    soundfile.write("a.wav", voices.speak(said, 0, rng)[0], voices.RATE)
    places = rng.uniform(300, 900, (len(FIXATION_STARTS), 2))
    fixations = np.column_stack([FIXATION_STARTS, FIXATION_STARTS + FIXATION_S, places])
    Path("gaze").mkdir()
    Path("gaze.txt").write_text(smi_export(fixations, "a.jpg", rng))
    Path("voices").mkdir()
    for trial in trials.trial:
        os.link("a.wav", f"voices/{trial}.wav")  # a name of its own, or the aligner would align it only once
        os.link("gaze.txt", f"gaze/{trial}.txt")
    area = {"left_px": 0.0, "top_px": 0.0, "shown_width_px": 1000.0, "shown_height_px": 1000.0}
    files = PLAIN | {"audio": "voices/" + trials.trial + ".wav", "gaze": "gaze/" + trials.trial + ".txt"}
    rows = trials.assign(words=[said] * len(trials), **files, **area)
    tables.write_table(at("participant"), rows, tables.RECORDINGS)
