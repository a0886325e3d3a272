"""An aligner's words in the transcript's spelling. Aligners join words, split them, and write <unk> for some."""

import re
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher

import numpy as np

from pipeline.speech.aligner import Word
from pipeline.speech.textgrid import UNKNOWN_WORD

# The Montreal Forced Aligner takes the end of a plural possessive for a clitic, and joins it to the next word.
JOINED = re.compile(r"(?<=\w\ws)'(?=\w{3})")


def _letters(word: str) -> str:
    return re.sub(r"['\-]", "", word)


def _recut(timed: Sequence[Word], said: Sequence[str]) -> list[Word]:
    """The same letters as other words. A bound inside a timed word lies where its share of the letters does."""
    old, new = (
        np.cumsum([0, *(len(_letters(w)) for w in words)]) for words in ([w.word for w in timed], said)
    )

    def at(letter: int, side: str) -> float:
        number = int(np.searchsorted(old, letter, "right" if side == "start" else "left")) - 1
        word, share = timed[number], (letter - old[number]) / (old[number + 1] - old[number])
        return float(word.start_s + share * (word.end_s - word.start_s))

    return [Word(word, at(new[n], "start"), at(new[n + 1], "end")) for n, word in enumerate(said)]


def _mended(timed: Sequence[Word], said: Sequence[str]) -> Iterator[Word]:
    """Of a stretch in which the two differ, as far as its start can be explained."""
    first = second = 0
    while first < len(timed) and second < len(said):
        if timed[first].word == UNKNOWN_WORD:
            is_last = first == len(timed) - 1
            if is_last and second < len(said) - 1:  # it stands for several words, or for one of them
                break
            yield timed[first]._replace(word=said[second])
            first, second = first + 1, second + 1
            continue
        ours, theirs, last, other = _letters(timed[first].word), _letters(said[second]), first + 1, second + 1
        while ours != theirs:
            if theirs.startswith(ours) and last < len(timed):
                ours, last = ours + _letters(timed[last].word), last + 1
            elif ours.startswith(theirs) and other < len(said):
                theirs, other = theirs + _letters(said[other]), other + 1
            else:
                break
        if ours != theirs:
            break
        yield from _recut(timed[first:last], said[second:other])
        first, second = last, other
    yield from timed[first:]


def respelled(timed: list[Word], said: Sequence[str]) -> list[Word]:
    """`said` are the transcript's words, if there is one. Words that really differ stay as they were timed."""
    found: list[Word] = []
    matcher = SequenceMatcher(None, [word.word for word in timed], said, False)
    for kind, first, last, start, end in matcher.get_opcodes():
        for word in timed[first:last] if kind == "equal" else _mended(timed[first:last], said[start:end]):
            found += [word] if word.word in said else _recut([word], JOINED.split(word.word))
    return found
