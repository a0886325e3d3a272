"""Captions that were made elsewhere, matched with the test trials."""

from pathlib import Path

import pandas as pd

from pipeline import tables
from pipeline.common.errors import GazecapError
from pipeline.common.files import write_json
from pipeline.corpus.descriptions import read_descriptions
from pipeline.corpus.tokens import MAX_WORDS, tokenize
from pipeline.reading.sheets import match_id
from pipeline.study.sheet import image_id
from pipeline.translated.captions import read_captions


def _captions_by_id(test: pd.DataFrame, path: Path) -> dict[str, str]:
    """The file's captions of the test trials and their images, as words with single spaces between them."""
    images = set(test.image)
    known_ids = images.union(test.trial)
    caption_of: dict[str, str] = {}
    for name, text in read_captions([path]):
        key = name
        if name not in known_ids:
            key = match_id(image_id(name), images) or name
        words = tokenize(text)
        if len(words) > MAX_WORDS:
            raise GazecapError(f"{path}: the caption of {name} has over the limit of {MAX_WORDS} words")
        if key not in known_ids:
            continue
        caption = " ".join(words)
        if key in caption_of and caption_of[key] != caption:
            raise GazecapError(f"{path}: {name} has two different captions; keep one")
        caption_of[key] = caption
    return caption_of


def captions_for(test: pd.DataFrame, path: Path) -> list[str]:
    """One for each test trial. An id in the file is a trial's, or an image's and then serves all its trials."""
    caption_of = _captions_by_id(test, path)
    captions = []
    missing = []
    for trial, image in zip(test.trial, test.image, strict=True):
        if trial in caption_of:
            captions.append(caption_of[trial])
        elif image in caption_of:
            captions.append(caption_of[image])
        else:
            missing.append(image)
    if missing:
        raise GazecapError(
            f"{path} has no caption for {len(missing)} of the {len(test)} test trials, such as those of the image "
            f"{missing[0]}. The ids are the image and trial columns of artifacts/aligned/trials.parquet."
        )
    return captions


def check_captions(trials: Path, splits: Path, files: list[Path], receipt: Path) -> None:
    """Fails on any of the `files` that could not be scored, and so before the training. Then writes a `receipt`."""
    test_images = tables.read_table(splits).query("split == 'test'").image
    corpus = read_descriptions(trials)
    test = corpus[corpus.image.isin(test_images)]
    caption_counts = {str(path): len(captions_for(test, path)) for path in files}
    write_json(receipt, {"format": 1, "captions": caption_counts})
