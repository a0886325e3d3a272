"""DIDEC, as Takmaz et al. released it, turned into the corpus tables."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from pipeline import tables
from pipeline.corpus.categories import labels
from pipeline.corpus.corrections import read_transcripts
from pipeline.corpus.images import image_row
from pipeline.corpus.tokens import tokenize
from pipeline.public.sources import source_folder
from pipeline.reading.userfiles import read_json, read_text

PLACEMENT = {"left_px": 206.0, "top_px": 50.0, "shown_width_px": 1267.0, "shown_height_px": 950.0}
ANNOTATED_SIZE = (640, 480)
SPLITS = ("train", "val", "test")
Row = dict[str, Any]


def ingest(
    receipt: Path,
    images_per_split: int | None,
    use_aligned_words: bool,
    trials: Path,
    images: Path,
    boxes: Path,
    exclusions: Path,
    words: Path,
    object_gaze: Path,
    transcripts: Path | None = None,
) -> None:
    """From the source behind `receipt` to the corpus tables, with the authors' `object_gaze`.

    `images_per_split` keeps a slice. With `use_aligned_words`, a trial's words are those of the authors'
    alignment. The sheet `transcripts` has those that the user has mended.
    """
    root = source_folder(receipt) / "data_processing/data"
    speakers = {split: read_json(root / f"split_{split}.json") for split in SPLITS}
    split_of = {image: split for split in SPLITS for image in sorted(speakers[split])[:images_per_split]}
    content_words = read_json(root / "CONTENT_captions.json")
    scanpaths = read_json(root / "scanpaths_DS_CONTENT_centroid.json")

    trial_rows, excluded, word_rows, gaze_rows = [], [], [], []
    entries = read_json(root / "annotations_all_participants.json")
    known = {f"{entry['participant']}_{entry['image']}" for entry in entries if entry["image"] in split_of}
    mended = read_transcripts(transcripts, known) if transcripts else {}
    for entry in sorted(entries, key=lambda entry: (entry["participant"], entry["image"])):
        participant, image, transcript = entry["participant"], entry["image"], entry["raw_description"]
        if image not in split_of:
            continue
        ids = {"trial": f"{participant}_{image}", "participant": participant, "image": image}
        alignment = root / f"alignments/cmu_mapped_{participant}_{image}.txt"
        if participant not in speakers[split_of[image]][image]:
            excluded.append(ids | {"stage": "ingest"} | _why_left_out(transcript, alignment))
            continue
        aligned, transcript = read_alignment(alignment), mended.get(ids["trial"], transcript)
        spoken = [row["word"] for row in aligned]
        text = spoken if use_aligned_words else tokenize(transcript)
        trial_rows.append(ids | {"split": split_of[image], "transcript": transcript, "words": text})
        word_rows += [{"trial": ids["trial"], **row} for row in aligned]
        fixations = _fixations(spoken, content_words[participant][image], scanpaths[participant][image])
        gaze_rows += [ids | {"fixation": number} | row for number, row in enumerate(fixations)]

    coco_ids = dict(line.split("\t")[:2] for line in read_text(root / "imgs2.tsv").splitlines())
    coco_ids = {image: coco_ids[image] for image in sorted(split_of)}
    pictures = (
        [{"image": image, "coco_id": coco_id} | PLACEMENT | image_row(root / f"images/{image}.jpg")]
        for image, coco_id in coco_ids.items()
    )
    tables.write_batches(images, pictures, tables.IMAGES)
    tables.write_table(boxes, list(_boxes(read_json(root / "didec_img2objs.json"), coco_ids)), tables.BOXES)
    tables.write_table(trials, trial_rows, tables.TRIALS)
    tables.write_table(exclusions, excluded, tables.EXCLUSIONS)
    tables.write_table(words, word_rows, tables.WORDS)
    tables.write_table(object_gaze, gaze_rows, tables.WORD_GAZE)


def read_alignment(path: Path) -> list[Row]:
    """The word rows of one of the authors' files. Its first line, the sentence, is sometimes wrong."""
    rows = [line.split() for line in read_text(path).splitlines()[1:] if line.strip()]
    return [
        {"position": n, "word": re.sub(r"\(\d+\)$", "", word), "start_s": float(start), "end_s": float(end)}
        for n, (word, start, end, _) in enumerate(row for row in rows if not row[0].startswith("<"))
    ]


def _why_left_out(transcript: str, alignment: Path) -> Row:
    if not tokenize(transcript):
        return {"reason": "empty_transcript", "detail": f"the transcript is {transcript!r}"}
    if not alignment.exists():
        return {"reason": "no_gaze", "detail": "the authors have no gaze for it, and made no alignment"}
    if not read_alignment(alignment):
        return {"reason": "not_aligned", "detail": f"the authors' {alignment.name} is empty"}
    return {"reason": "not_in_split", "detail": "the authors' splits leave it out"}


def _fixations(spoken: Sequence[str], content: Sequence[str], scanpath: Sequence[Any]) -> Iterator[Row]:
    """The release lists content words without positions, so each takes the first that keeps their order."""
    position = -1
    for word, fixations in zip(content, scanpath, strict=True):
        position = spoken.index(word, position + 1)
        for held in fixations:
            objects, names = [str(number) for number, _ in held], [label for _, label in held]
            yield {"position": position, "word": word, "objects": objects, "labels": names}


def _boxes(annotations: dict[str, list[Row]], coco_ids: dict[str, str]) -> Iterator[Row]:
    names = labels()
    across = PLACEMENT["shown_width_px"] / ANNOTATED_SIZE[0]
    down = PLACEMENT["shown_height_px"] / ANNOTATED_SIZE[1]
    for image, coco_id in coco_ids.items():
        for annotation in annotations[coco_id]:
            left, top, width, height = annotation["bbox"]
            yield {
                "image": image,
                "object": str(annotation["id"]),
                "label": names[annotation["category_id"]],
                "left_px": left * across,
                "top_px": top * down,
                "right_px": (left + width) * across,
                "bottom_px": (top + height) * down,
            }
