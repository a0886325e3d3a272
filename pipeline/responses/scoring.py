"""From the words of an answer to its score."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from pipeline.corpus.fillers import Fillers, usual_articles
from pipeline.corpus.names import Name, name_spans
from pipeline.settings.responses import Matching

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
    hesitated: bool  # before the name, or else before the first real word
    doubt: str = ""  # why a person should decide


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
            return Score(OTHER if self.fillers.real_words(words) else NONE, starts_with_filler)
        first, end = spans[0]
        hesitated = any(word in self.fillers for word in words[:first])
        right = HESITATION if hesitated else CORRECT
        if self._takes_sentences:
            return Score(right, hesitated)
        if self.content_words(words[:first]):
            return Score(OTHER, words[0] in self.fillers, AMONG_OTHER_WORDS)
        if self.fillers.real_words(words[end:]):
            return Score(right, hesitated, AMONG_OTHER_WORDS)
        return Score(right, hesitated)

    def content_words(self, words: Sequence[str]) -> list[str]:
        return [word for word in self.fillers.real_words(words) if word not in self._articles]
