"""A project for the `paper` preset, with GENERATED recordings and gaze for DIDEC's real pictures and transcripts.

    python -m tests.workflow.generated_project FOLDER MIRROR

makes it at DIDEC's size. MIRROR is the folder that holds didec-seq-gen/.
"""

import base64
import json
import sys
import zipfile
from collections import defaultdict
from pathlib import Path

import numpy as np
import pandas as pd
import soundfile

from pipeline.corpus.categories import CLASS_COUNT, class_words
from pipeline.corpus.images import coco_id
from pipeline.corpus.tokens import tokenize
from pipeline.demo import voices
from pipeline.demo.tracker import RATE, smi_export
from pipeline.new_project import create
from pipeline.settings.load import build, preset
from pipeline.translated.captions import read_captions
from pipeline.translated.coco import SAMPLE

CORNER, SHOWN, ANNOTATED = np.array([206, 50]), np.array([1267, 950]), np.array([640, 480])
LEAD_S = 1.3  # a speaker looks at an object for so long before naming it
REGION_SIZE = 128
NAMES = class_words("nl")
# What 2 cores cannot do as the paper does.
SHRUNK = {
    "backbone.architecture": "mobilenetv3_small_100",
    "backbone.weights": "timm/mobilenetv3_small_100.lamb_in1k",
    "model.hidden": 128, "model.embedding": 100, "model.attention": 48, "model.projection": 96,
    "model.tie_weights": True, "model.init_from_vectors": True,  # or so few steps teach it only the commonest words
    "pretraining.epochs": 2, "pretraining.learning_rate": 0.005, "pretraining.threads": 1,
    "training.epochs": 4, "training.learning_rate": 0.004, "training.threads": 1,
    "seeds": [1], "effect.folds": 3, "vectors.file": None,
}  # fmt: skip
NOTICE = """The recordings, the gaze and the region features under data/ are GENERATED. No person spoke and no eye was
tracked. The pictures and the transcripts are DIDEC's. planted/ has the true word onsets and fixations.
"""


def speak(words, participant, rng):
    pauses = np.where(rng.random(len(words)) < 0.1, rng.uniform(0.2, 0.5, len(words)), 0.02)
    pauses[0] = rng.uniform(0.8, 1.4)
    parts = []
    for word, pause in zip(words, pauses, strict=True):
        parts += [np.zeros(round(pause * voices.RATE)), voices.say(word, int(participant) % 2)]
    sound = np.concatenate([*parts, np.zeros(voices.RATE // 4)])
    onsets = np.cumsum(list(map(len, parts)))[::2] / voices.RATE
    return 0.7 * sound + rng.normal(0, 0.001, len(sound)), onsets


def look(words, onsets, seconds, objects, rng):
    """[start, end, x, y] on the picture: in the object that is about to be named, and else anywhere."""
    namings = []
    for word, onset in zip(words, onsets, strict=True):
        classes = [number for number, _ in NAMES.get(word, ())]
        if boxes := [each["bbox"] for each in objects if each["category_id"] in classes]:
            namings.append((onset, np.array(max(boxes, key=lambda box: box[2] * box[3]))))
    rows, start = [], 0.0
    while start < seconds:
        end = start + round(rng.uniform(0.2, 0.5) * RATE) / RATE
        box = next((box for onset, box in namings if 0 < onset - start < LEAD_S), None)
        if box is not None:
            place = (box[:2] + box[2:] * rng.uniform(0.3, 0.7, 2)) / ANNOTATED
        else:
            place = rng.uniform(0.02, 0.98, 2) if rng.random() < 0.97 else np.array([-0.1, 0.5])
        rows.append([start, end, *(place.clip([-1, 0.01], 0.99) * SHOWN)])
        start = round(end + (0.16 if rng.random() < 0.08 else 0.04), 3)  # now and then a blink
    return np.array(rows)


def region_line(image, classes, boxes, rng):
    """A line of the bottom-up features. Each region is its class's code, with noise."""
    codes = np.random.default_rng(0).exponential(size=(CLASS_COUNT, REGION_SIZE))
    features = codes[[*classes, *[0] * 36][:36]] + rng.exponential(0.3, (36, REGION_SIZE))
    corners = [*([x, y, x + w, y + h] for x, y, w, h in boxes), *[[0, 0, 640, 480]] * 36][:36]
    encoded = (base64.b64encode(np.array(values, "<f4")).decode() for values in (corners, features))
    return "\t".join([image, "640", "480", "36", *encoded]) + "\n"


def write_regions(path, annotations, coconl, coco_images):
    rng = np.random.default_rng(1)
    with zipfile.ZipFile(path, "w") as archive, archive.open("trainval_36/GENERATED.tsv", "w") as stream:
        for image, objects in annotations.items():
            line = region_line(image, [o["category_id"] for o in objects], [o["bbox"] for o in objects], rng)
            stream.write(line.encode())
        for part, count in (("train", coco_images), ("val", 100)):
            named = defaultdict(set)
            for image, caption in read_captions([coconl / name for name in SAMPLE[part]]):
                named[coco_id(image)] |= {n for word in tokenize(caption) for n, _ in NAMES.get(word, ())}
            for image in rng.permutation(sorted(named.keys() - annotations.keys()))[:count]:
                stream.write(region_line(image, sorted(named[image]), [], rng).encode())


def generate(folder, mirror, images_per_split=None, coco_images=2000):
    root, coconl = mirror / "didec-seq-gen/data_processing/data", mirror / "didec-seq-gen/coconl"
    annotations = json.loads((root / "didec_img2objs.json").read_bytes())
    coco_ids = dict(line.split("\t")[:2] for line in (root / "imgs2.tsv").read_text().splitlines())
    speakers = {}
    for split in ("train", "val", "test"):
        speakers |= sorted(json.loads((root / f"split_{split}.json").read_bytes()).items())[:images_per_split]
    (folder / "data/audio").mkdir(parents=True)
    (folder / "planted").mkdir()
    words, fixations = [], []
    with zipfile.ZipFile(folder / "data/gaze.zip", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for number, entry in enumerate(json.loads((root / "annotations_all_participants.json").read_bytes())):
            who, image, said = entry["participant"], entry["image"], tokenize(entry["raw_description"])
            if who not in speakers.get(image, ()):
                continue
            rng, trial = np.random.default_rng([int(who), int(image)]), f"{who}_{image}"
            sound, onsets = speak(said, who, rng)
            soundfile.write(folder / f"data/audio/Scan_Path_ppn{who}_{image}.mp3", sound, voices.RATE)
            looks = look(said, onsets, len(sound) / voices.RATE, annotations[coco_ids[image]], rng)
            name = f"DIDEC/list1/Ruud_exp3_list1_v1_ppn{who}_008_Trial{number:03} Samples.txt"
            archive.writestr(
                name, smi_export(looks + np.r_[0, 0, CORNER], f"{image}.jpg", rng, int(who) % 2 == 0)
            )
            words += [
                (trial, position, *pair) for position, pair in enumerate(zip(said, onsets, strict=True))
            ]
            fixations += [(trial, *row) for row in looks]
    pd.DataFrame(words, columns=["trial", "position", "word", "start_s"]).to_parquet(
        folder / "planted/words.parquet"
    )
    pd.DataFrame(fixations, columns=["trial", "start_s", "end_s", "x_px", "y_px"]).to_parquet(
        folder / "planted/fixations.parquet"
    )
    write_regions(folder / "data/trainval_36.zip", annotations, coconl, coco_images)
    inputs = {f"coco.{part}": [str(coconl / name) for name in SAMPLE[part]] for part in SAMPLE}
    inputs |= {"didec.gaze_archive": "data/gaze.zip", "didec.audio": "data/audio", "alignments": "computed"}
    inputs |= {"mirrors": [str(mirror)], "didec.images_per_split": images_per_split, "study.generated": True}
    create(folder, build(preset("paper") | {"preset": "paper"} | SHRUNK | inputs, "the generated project"))
    (folder / "GENERATED.txt").write_text(NOTICE)


if __name__ == "__main__":
    generate(Path(sys.argv[1]), Path(sys.argv[2]).absolute())
