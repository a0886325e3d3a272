"""Captions that were made elsewhere, matched with the test trials."""

from pathlib import Path

import pandas as pd

from pipeline import tables
from pipeline.common.errors import GazecapError
from pipeline.common.files import write_json
from pipeline.corpus.tokens import MAX_WORDS, tokenize
from pipeline.reading.sheets import match_id
from pipeline.study.sheet import image_id
from pipeline.translated.captions import read_captions


def captions_for(test: pd.DataFrame, path: Path) -> list[str]:
    """One for each test trial. An id in the file is a trial's, or an image's and then serves all its trials."""
    known, images, given = {*test.trial, *test.image}, set(test.image), dict[str, str]()
    for name, text in read_captions([path]):
        key, words = name if name in known else match_id(image_id(name), images) or name, tokenize(text)
        if len(words) > MAX_WORDS:
            raise GazecapError(f"{path}: the caption of {name} has over the limit of {MAX_WORDS} words")
        if key in known and given.setdefault(key, " ".join(words)) != " ".join(words):
            raise GazecapError(f"{path}: {name} has two different captions; keep one")
    found = [given.get(trial, given.get(image)) for trial, image in zip(test.trial, test.image, strict=True)]
    if missing := [image for image, caption in zip(test.image, found, strict=True) if caption is None]:
        raise GazecapError(
            f"{path} has no caption for {len(missing)} of the {len(test)} test trials, such as those of the image "
            f"{missing[0]}. The ids are the image and trial columns of artifacts/aligned/trials.parquet."
        )
    return [caption or "" for caption in found]


def check_captions(trials: Path, splits: Path, files: list[Path], receipt: Path) -> None:
    """Fails on any of the `files` that could not be scored, and so before the training. Then writes a `receipt`."""
    tested = tables.read_table(splits).query("split == 'test'").image
    test = (kept := tables.read_table(trials))[kept.image.isin(tested)]
    write_json(
        receipt, {"format": 1, "captions": {str(path): len(captions_for(test, path)) for path in files}}
    )
