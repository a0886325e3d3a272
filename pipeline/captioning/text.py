"""The text that one fold may learn from: its splits, pre-training captions, vocabulary and word vectors."""

import logging
from collections import Counter
from itertools import chain
from pathlib import Path

import numpy as np
import pandas as pd

from pipeline import tables
from pipeline.captioning.vocabulary import SPECIALS
from pipeline.common.errors import GazecapError
from pipeline.common.wording import count_of
from pipeline.corpus.splits import PRETRAINING, originals, shuffled, split_for_fold
from pipeline.metrics.examples import PAPER_EXAMPLES
from pipeline.metrics.vectors import read_vectors, train_vectors
from pipeline.settings.scoring import Vectors

log = logging.getLogger(__name__)


def prepare_fold(
    trials: Path,
    images: Path,
    captions: Path,
    fold: str,
    folds: int | None,
    min_word_count: int,
    val_images: int | None,
    splits: Path,
    allowed: Path,
    vocabulary: Path,
    min_spoken_count: int = 1,
    test_images: bool = True,
) -> None:
    """Divides the images, in one of so many `folds` if that is given, and writes the `captions` that are
    `allowed` for it.

    `val_images` of their images validate. A word of theirs needs `min_word_count` uses to enter the vocabulary,
    and one of the training split `min_spoken_count`.
    Without `test_images`, the corpus's own test split is in no part of a fold.
    """
    corpus, stimuli = tables.read_table(trials), tables.read_table(images, ["image", "coco_id", "sha256"])
    if len(silent := corpus.trial[corpus.words.map(len) == 0]):
        raise GazecapError(
            f"The models need every trial's words, but lack those of {count_of(len(silent), 'trial')}, "
            f"such as {silent.iloc[0]}. `snakemake study` builds all that does not"
        )
    split_of = dict(zip(corpus.image, corpus.split, strict=True))
    if fold == PRETRAINING:
        split_of = dict.fromkeys(split_of, "test")
    elif folds:
        split_of = {image: split for image, split in split_of.items() if test_images or split != "test"}
        original = originals(stimuli[stimuli.image.isin(split_of)].set_index("image").sha256.to_dict())
        drawn = split_for_fold(set(original.values()), fold, folds)
        split_of = {image: drawn[first] for image, first in original.items()}
    tables.write_table(splits, [{"image": i, "split": s} for i, s in sorted(split_of.items())], tables.SPLITS)

    held_out = stimuli.coco_id[stimuli.image.map(split_of) != "train"]
    translated = tables.read_table(captions).query("status == 'kept'")
    leaking = translated.image.isin(held_out)
    log.info("Left out the captions of %d held-out images", translated.image[leaking].nunique())
    translated = translated[~leaking]
    if val_images:
        checking = shuffled(set(translated.image[translated.split == "val"]))[:val_images]
        translated = translated.assign(split=np.where(translated.image.isin(checking), "val", "train"))
    tables.write_table(allowed, translated, tables.CAPTIONS)

    spoken = Counter(chain.from_iterable(corpus.words[corpus.image.map(split_of) == "train"]))
    written = Counter(chain.from_iterable(translated.words[translated.split == "train"]))
    counts = spoken + written
    known = {word for word in counts if spoken[word] >= min_spoken_count or written[word] >= min_word_count}
    words = [*SPECIALS, *sorted(known.difference(SPECIALS), key=lambda word: (-counts[word], word))]
    tables.write_table(vocabulary, {"word": words, "count": [counts[w] for w in words]}, tables.VOCABULARY)


def in_split(trials: pd.DataFrame, splits: Path, split: str) -> pd.DataFrame:
    images = tables.read_table(splits)
    return trials[trials.image.isin(images.image[images.split == split])].reset_index(drop=True)


def write_vectors(
    trials: Path, splits: Path, allowed: Path, settings: Vectors, vectors: Path, file: Path | None = None
) -> None:
    """Trains vectors under these `settings` on the `allowed` captions and the training split, or reads them
    from a `file`.
    """
    corpus, translated = tables.read_table(trials), tables.read_table(allowed, ["words"]).words
    if file:
        quoted = (text.split() for example in PAPER_EXAMPLES for text in example[:2])
        read_vectors(file, set(chain(*corpus.words, *translated, *quoted))).save(vectors)
    else:
        sentences = chain(translated, in_split(corpus, splits, "train").words)
        train_vectors([list(words) for words in sentences], settings).save(vectors)
