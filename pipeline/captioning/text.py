"""The text that one fold may learn from: its splits, pre-training captions, vocabulary and word vectors."""

import logging
from collections import Counter
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

import numpy as np
import pandas as pd

from pipeline import tables
from pipeline.captioning.vocabulary import SPECIALS
from pipeline.common.errors import GazecapError
from pipeline.corpus.descriptions import read_descriptions
from pipeline.corpus.splits import PRETRAINING, originals, shuffled, split_for_fold
from pipeline.metrics.examples import PAPER_EXAMPLES
from pipeline.metrics.vectors import read_vectors, train_vectors
from pipeline.settings.scoring import Vectors

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class SplitRow:
    image: str
    split: str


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
    corpus = read_descriptions(trials)
    stimuli = tables.read_table(images, ["image", "coco_id", "sha256"])
    _require_words(corpus)

    split_of = dict(zip(corpus.image, corpus.split, strict=True))
    if fold == PRETRAINING:
        split_of = dict.fromkeys(split_of, "test")
    elif folds:
        in_folds = [image for image, split in split_of.items() if test_images or split != "test"]
        split_of = _drawn_splits(stimuli[stimuli.image.isin(in_folds)], fold, folds)
    split_rows = [SplitRow(image, split) for image, split in sorted(split_of.items())]
    tables.write_table(splits, split_rows, tables.SPLITS)

    held_out = stimuli.coco_id[stimuli.image.map(split_of) != "train"]
    translated = _allowed_captions(captions, held_out, val_images)
    tables.write_table(allowed, translated, tables.CAPTIONS)

    spoken = Counter(chain.from_iterable(corpus.words[corpus.image.map(split_of) == "train"]))
    written = Counter(chain.from_iterable(translated.words[translated.split == "train"]))
    counts = spoken + written
    common = {word for word in counts if spoken[word] >= min_spoken_count or written[word] >= min_word_count}
    _write_vocabulary(vocabulary, common, counts)


def _require_words(corpus: pd.DataFrame) -> None:
    if corpus.empty:
        raise GazecapError(
            "The models need words, but no trial has any. `snakemake study` builds all that does not"
        )


def _drawn_splits(stimuli: pd.DataFrame, fold: str, folds: int) -> dict[str, str]:
    """Each image's split in this fold. Copies of one picture go together, or one would give the other away."""
    original_of = originals(stimuli.set_index("image").sha256.to_dict())
    split_of_original = split_for_fold(set(original_of.values()), fold, folds)
    return {image: split_of_original[original] for image, original in original_of.items()}


def _allowed_captions(captions: Path, held_out: pd.Series, val_images: int | None) -> pd.DataFrame:
    """The translated captions, without those of the images whose COCO ids are `held_out`."""
    translated = tables.read_table(captions).query("status == 'kept'")
    is_leaking = translated.image.isin(held_out)
    log.info("Left out the captions of %d held-out images", translated.image[is_leaking].nunique())
    translated = translated[~is_leaking]
    if not val_images:
        return translated
    candidates = set(translated.image[translated.split == "val"])
    validates = translated.image.isin(shuffled(candidates)[:val_images])
    return translated.assign(split=np.where(validates, "val", "train"))


def _write_vocabulary(path: Path, words: set[str], counts: Counter[str]) -> None:
    """The special words, and then the others from common to rare."""
    by_count = sorted(words.difference(SPECIALS), key=lambda word: (-counts[word], word))
    in_order = [*SPECIALS, *by_count]
    columns = {"word": in_order, "count": [counts[word] for word in in_order]}
    tables.write_table(path, columns, tables.VOCABULARY)


def in_split(trials: pd.DataFrame, splits: Path, split: str) -> pd.DataFrame:
    all_images = tables.read_table(splits)
    images = all_images.image[all_images.split == split]
    return trials[trials.image.isin(images)].reset_index(drop=True)


def write_vectors(
    trials: Path, splits: Path, allowed: Path, settings: Vectors, vectors: Path, file: Path | None = None
) -> None:
    """Trains vectors under these `settings` on the `allowed` captions and the training split, or reads them
    from a `file`.
    """
    corpus = read_descriptions(trials)
    translated = tables.read_table(allowed, ["words"]).words
    if file:
        wanted = set(chain(*corpus.words, *translated))
        for example in PAPER_EXAMPLES:  # Table 3 scores these sentences
            wanted.update(example.generated.split(), example.reference.split())
        read_vectors(file, wanted).save(vectors)
    else:
        sentences = chain(translated, in_split(corpus, splits, "train").words)
        train_vectors([list(words) for words in sentences], settings).save(vectors)
