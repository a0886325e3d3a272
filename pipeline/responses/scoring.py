"""From the words of an answer to its score."""

import unicodedata
from collections.abc import Collection, Sequence
from typing import NamedTuple

from pipeline.corpus.fillers import Fillers, usual_articles
from pipeline.corpus.names import Name, name_spans
from pipeline.settings.responses import Matching
from pipeline.speech.textgrid import UNKNOWN_WORD

CORRECT = "correct"
OTHER = "other"
HESITATION = "hesitation"
NONE = "none"
RESPONSES = (CORRECT, OTHER, HESITATION, NONE)
# Who has scored a response.
RECOGNISER = "recogniser"
TRANSCRIPT = "transcript"
PERSON = "person"
AMONG_OTHER_WORDS = "the name stands among other words"


class Score(NamedTuple):
    response: str
    hesitated: bool  # before the name or in its sentence, or else before the first real word
    doubt: str = ""  # why a person should decide


def _bare_letters(words: Sequence[str]) -> str:
    return "".join(sign for sign in unicodedata.normalize("NFD", "".join(words)) if sign.isalnum())


class Scorer:
    def __init__(self, matching: Matching, language: str, fillers: Sequence[str] | None) -> None:
        self.fillers = Fillers(language, fillers)
        self._articles = set(usual_articles(language) if matching.articles is None else matching.articles)
        self._takes_sentences = matching.match == "anywhere"

    def score(self, words: Sequence[str], names: Collection[Name]) -> Score:
        """The first response counts, as is usual in naming studies. So "cat, no, dog" is no right answer for a dog."""
        spans = list(name_spans(words, names))
        if not spans:
            starts_with_filler = bool(words) and words[0] in self.fillers
            if not self.fillers.real_words(words):
                return Score(NONE, starts_with_filler)
            return Score(OTHER, starts_with_filler, self._why_it_may_be_right(words, names))
        first, end = spans[0]
        if self._takes_sentences:
            # Not only one before the name, or a sentence's word order would decide which fillers count.
            hesitated = any(word in self.fillers for word in words[:-1])
            return Score(HESITATION if hesitated else CORRECT, hesitated)
        hesitated = any(word in self.fillers for word in words[:first])
        right = HESITATION if hesitated else CORRECT
        if self.content_words(words[:first]):
            return Score(OTHER, words[0] in self.fillers, AMONG_OTHER_WORDS)
        if self.fillers.real_words(words[end:]):
            return Score(right, hesitated, AMONG_OTHER_WORDS)
        return Score(right, hesitated)

    def _why_it_may_be_right(self, words: Sequence[str], names: Collection[Name]) -> str:
        if UNKNOWN_WORD in words:
            return "a word is unknown"
        said = _bare_letters(self.content_words(words))
        if any(said == _bare_letters(self.content_words(name)) for name in names):
            return "it differs from a name only in an article, an accent or a space"
        return ""

    def content_words(self, words: Sequence[str]) -> list[str]:
        return [word for word in self.fillers.real_words(words) if word not in self._articles]
