"""Translated COCO captions, cleaned and split, with an account of the rows that are left out."""

import html
import logging
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import pairwise
from pathlib import Path
from typing import Any

import pandas as pd

from pipeline import tables
from pipeline.corpus.images import coco_id
from pipeline.corpus.splits import shuffled
from pipeline.corpus.tokens import tokenize
from pipeline.public.sources import source_folder
from pipeline.translated.captions import Caption, read_captions
from pipeline.writing.exports import write_csv

log = logging.getLogger(__name__)

SAMPLE = {
    "train": ("captions_train2017_NL3.json", "train_cap_img_ids3.json"),
    "val": ("captions_val2017_NL.json", "val_cap_img_ids.json"),
}
# Frequent in English captions. "a", "in", "is", "of", "on" and "to" are words of other languages too.
ENGLISH = frozenset(
    [
        "the",
        "with",
        "and",
        "at",
        "next",
        "sitting",
        "standing",
        "some",
        "his",
        "their",
        "that",
        "from",
        "while",
        "there",
        "top",
    ]
)
ENGLISH_PAIRS = frozenset((word, "a") for word in ("in", "on", "of", "to", "by"))


def looks_english(words: list[str]) -> bool:
    signs = sum(word in ENGLISH for word in words) + sum(pair in ENGLISH_PAIRS for pair in pairwise(words))
    return signs + (words[0] == "a") >= 2


def clean(captions: Iterable[Caption], split_of: dict[str, str], language: str) -> Iterator[dict[str, Any]]:
    seen = set()
    for name, text in captions:
        image, text = coco_id(name), html.unescape(text)
        words = tokenize(text)
        key = (image, " ".join(words))
        if not words:
            status = "empty"
        elif not language.startswith("en") and looks_english(words):
            status = "untranslated"
        else:
            status = "duplicate" if key in seen else "kept"
        seen.add(key)
        split = split_of.get(image, "train")
        yield {"image": image, "split": split, "caption": text, "words": words, "status": status}


def ingest(
    language: str,
    captions: Path,
    dropped: Path,
    receipt: Path | None = None,
    train: list[Path] | None = None,
    val: list[Path] | None = None,
) -> None:
    """Writes the `captions` table and the list of those `dropped`, from a source's `receipt` or the files
    `train` and `val`.

    With neither, the table is empty.
    """
    if receipt:
        folder = source_folder(receipt) / "coconl"
        train, val = ([folder / name for name in SAMPLE[split]] for split in ("train", "val"))
    training, held_out = (read_captions(paths) if paths else [] for paths in (train, val))
    images = shuffled({coco_id(caption.image) for caption in held_out})
    halves = {image: "val" if 2 * rank < len(images) else "test" for rank, image in enumerate(images)}
    rows = list(clean([*training, *held_out], halves, language))
    log.info("Captions: %s", dict(Counter(row["status"] for row in rows)))
    tables.write_table(captions, rows, tables.CAPTIONS)
    left_out = [row for row in rows if row["status"] != "kept"]
    write_csv(dropped, pd.DataFrame(left_out, columns=["image", "split", "status", "caption"]))
