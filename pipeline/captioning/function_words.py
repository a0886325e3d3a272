"""Which words are function words, such as "the" and "of". All the others are content words.

Only training data decides, so the answer is a property of the vocabulary and holds for generated words too.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import chain
from pathlib import Path

from pipeline import tables
from pipeline.captioning.text import in_split

MIN_GAZE_SHARE = 0.25
MIN_LIFT = 2.0
MIN_AGREEMENT = 0.4
MIN_REPEATS = 10  # where a content word would hardly be repeated, a lack of repeats says nothing


def without_gaze(spoken: Iterable[str], with_gaze: Iterable[str]) -> set[str]:
    """Object-level gaze hangs on content words only. One use is added to both counts, so rare words are content."""
    looked = Counter(with_gaze)
    return {
        word for word, uses in Counter(spoken).items() if (looked[word] + 1) / (uses + 1) < MIN_GAZE_SHARE
    }


def unrelated_to_images(images: Sequence[str], descriptions: Iterable[Sequence[str]]) -> set[str]:
    """A content word that one description of an image uses is far likelier than usual in its other descriptions.

    Where every image has one description, there is no evidence, and every word is a content word.
    """
    sizes = Counter(images)
    by_image = Counter(
        (word, image) for image, words in zip(images, descriptions, strict=True) for word in set(words)
    )
    uses, pairs, repeats = Counter[str](), Counter[str](), Counter[str]()
    for (word, image), count in by_image.items():
        uses[word] += count
        pairs[word] += count * (sizes[image] - 1)
        repeats[word] += count * (count - 1)
    found = set()
    for word, count in uses.items():
        share = count / len(images)
        # A common word cannot become twice as likely, so for it a part of the way to certainty is enough.
        expected = pairs[word] * min(MIN_LIFT * share, share + MIN_AGREEMENT * (1 - share))
        if expected >= MIN_REPEATS and repeats[word] <= expected:
            found.add(word)
    return found


def write_function_words(
    trials: Path, splits: Path, function_words: Path, object_gaze: Path | None = None
) -> None:
    """Writes `function_words`: those that never have a fixation in `object_gaze`, or without it, that say
    nothing about an image.
    """
    training = in_split(tables.read_table(trials), splits, "train")
    if object_gaze:
        gaze = tables.read_table(object_gaze, ["trial", "position", "word"]).drop_duplicates()
        found = without_gaze(chain(*training.words), gaze.word[gaze.trial.isin(training.trial)])
    else:
        found = unrelated_to_images(list(training.image), training.words)
    tables.write_table(function_words, {"word": sorted(found)}, tables.FUNCTION_WORDS)
