"""Which words are function words, such as "the" and "of". All the others are content words.

Only training data decides, so the answer is a property of the vocabulary and holds for generated words too.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import chain
from pathlib import Path

from pipeline import tables
from pipeline.captioning.text import in_split
from pipeline.corpus.descriptions import read_descriptions

MIN_GAZE_SHARE = 0.25
MIN_LIFT = 2.0
MIN_AGREEMENT = 0.4
MIN_REPEATS = 10  # where a content word would hardly be repeated, a lack of repeats says nothing


def without_gaze(spoken: Iterable[str], with_gaze: Iterable[str]) -> set[str]:
    """Object-level gaze hangs on content words only. One use is added to both counts, so rare words are content."""
    uses_with_gaze = Counter(with_gaze)
    function_words = set()
    for word, uses in Counter(spoken).items():
        gaze_share = (uses_with_gaze[word] + 1) / (uses + 1)
        if gaze_share < MIN_GAZE_SHARE:
            function_words.add(word)
    return function_words


def unrelated_to_images(images: Sequence[str], descriptions: Iterable[Sequence[str]]) -> set[str]:
    """A content word that one description of an image uses is far likelier than usual in its other descriptions.

    Where every image has one description, there is no evidence, and every word is a content word.
    """
    descriptions_of_image = Counter(images)
    uses_in_image: Counter[tuple[str, str]] = Counter()
    for image, words in zip(images, descriptions, strict=True):
        for word in set(words):
            uses_in_image[word, image] += 1

    uses: Counter[str] = Counter()  # descriptions that have the word
    pairs: Counter[str] = Counter()  # pairs of such a description and another of its image
    repeats: Counter[str] = Counter()  # those pairs in which the other has the word too
    for (word, image), count in uses_in_image.items():
        uses[word] += count
        pairs[word] += count * (descriptions_of_image[image] - 1)
        repeats[word] += count * (count - 1)

    function_words = set()
    for word, count in uses.items():
        share = count / len(images)
        # A common word cannot become twice as likely, so for it a part of the way to certainty is enough.
        share_if_content = min(MIN_LIFT * share, share + MIN_AGREEMENT * (1 - share))
        expected = pairs[word] * share_if_content
        if expected >= MIN_REPEATS and repeats[word] <= expected:
            function_words.add(word)
    return function_words


def write_function_words(
    trials: Path, splits: Path, function_words: Path, object_gaze: Path | None = None
) -> None:
    """Writes `function_words`: those that never have a fixation in `object_gaze`, or without it, that say
    nothing about an image.
    """
    training = in_split(read_descriptions(trials), splits, "train")
    if object_gaze:
        gaze = tables.read_table(object_gaze, ["trial", "position", "word"]).drop_duplicates()
        with_gaze = gaze.word[gaze.trial.isin(training.trial)]
        words = without_gaze(chain.from_iterable(training.words), with_gaze)
    else:
        words = unrelated_to_images(list(training.image), training.words)
    tables.write_table(function_words, {"word": sorted(words)}, tables.FUNCTION_WORDS)
