"""Corpus scores for anyone's captions: what `gazecap score` and `gazecap.score` compute."""

from collections.abc import Mapping, Sequence
from itertools import chain
from pathlib import Path

import numpy as np

from pipeline import __version__
from pipeline.common.errors import GazecapError
from pipeline.corpus.tokens import MAX_WORDS, by_character, tokenize
from pipeline.metrics.ngrams import Comparison, bleu
from pipeline.metrics.ssd import to_references
from pipeline.metrics.vectors import read_vectors
from pipeline.settings.scoring import GREEN_WEIGHTS

METRICS = ("bleu4", "rouge_l", "cider", "green", "ssd")
MAX_PAIRS = 5_000_000


def score(
    hypotheses: Sequence[tuple[str, str]],
    references: Mapping[str, Sequence[str]],
    *,
    metrics: Sequence[str] | None = None,
    vectors: str | Path | None = None,
    tokenized: bool = False,
) -> dict[str, float | str]:
    """Score (image, caption) pairs against each image's references. N-gram metrics are times 100.

    Document frequencies come from the references of the hypotheses' images. SSD is the mean over references.
    """
    metrics = list(metrics or (METRICS if vectors else METRICS[:-1]))
    if unknown := [name for name in metrics if name not in METRICS]:
        raise GazecapError(f"There is no metric {unknown[0]!r}; choose from {', '.join(METRICS)}")
    if "ssd" in metrics and not vectors:
        raise GazecapError("SSD needs word vectors: name a word2vec or fastText file with --vectors")
    if not hypotheses:
        raise GazecapError("There are no hypotheses to score")
    images = [image for image, _ in hypotheses]
    if missing := list(dict.fromkeys(image for image in images if not references.get(image))):
        example = f"; the references have ids like {next(iter(references))!r}" if references else ""
        raise GazecapError(f"{len(missing)} images have no reference, such as {missing[0]!r}{example}")
    if sum(len(references[image]) for image in images) > MAX_PAIRS:
        raise GazecapError(f"More than the limit of {MAX_PAIRS:,} pairs of hypothesis and reference")

    characters = (
        None
        if tokenized
        else by_character([text for image in dict.fromkeys(images) for text in references[image]])
    )

    def words(image: str, text: str) -> list[str]:
        found = text.split() if tokenized else (characters or tokenize)(text)
        if len(found) > MAX_WORDS:
            raise GazecapError(
                f"A caption of {image!r} has {len(found)} words, over the limit of {MAX_WORDS}"
            )
        return found

    said = [words(*pair) for pair in hypotheses]
    expected = {image: [words(image, text) for text in references[image]] for image in dict.fromkeys(images)}
    if blank := [image for image, group in expected.items() if not all(group)]:
        raise GazecapError(f"A reference of {blank[0]!r} has no words; fill it in or remove it")
    compared = Comparison(said, images, expected)
    compute = {
        "bleu4": lambda: bleu(compared.bleu_counts().sum(axis=0)),
        "rouge_l": compared.rouge_l,
        "cider": compared.cider,
        "green": compared.green,
    }
    scores = {name: 100 * float(np.mean(compute[name]())) for name in metrics if name in compute}
    signature = [
        f"gazecap:{__version__}",
        f"tok:{'none' if tokenized else 'gazecap+char' if characters else 'gazecap'}",
        f"hyps:{len(said)}",
    ]
    signature += [f"refs:{len(compared.reference)}", "green:" + ",".join(map(str, GREEN_WEIGHTS))]
    if "ssd" in metrics and vectors:
        known = read_vectors(Path(vectors), set(chain(*said, *chain(*expected.values()))))
        scores["ssd"] = float(compared.mean_by_item(to_references(said, images, expected, known)).mean())
        signature.append(f"vectors:{known.name}")
    return {**{name: scores[name] for name in metrics}, "signature": "|".join(signature)}
