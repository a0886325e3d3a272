"""Transcripts and captions as lists of words."""

import unicodedata
from collections.abc import Callable, Sequence

import regex

from pipeline.common.errors import TrialError

FILLERS = frozenset(["uh", "uhm", "um", "eh", "ehm", "euh"])
MAX_WORDS = 1000
MAX_WORD_LETTERS = 100

# Only DIDEC's own tags go from any text, so that a stray "<" cannot swallow the words after it.
TAG = regex.compile(r"<\s*(?:rep|corr|pause|\?)\s*>")
# Unicode's word characters, which include combining marks and joiners. A word starts with a letter or a digit.
LETTERS = r"[\p{L}\p{N}][[\w\p{N}]--\p{Pc}]*"
WORD = regex.compile(rf"(?V1){LETTERS}(?:['\-]{LETTERS})*")
SPOKEN_WORD = regex.compile(rf"(?V1){LETTERS}(?:(?:['\-]|(?<=\d)[.,](?=\d)){LETTERS})*")
APOSTROPHES = str.maketrans("’‘´`ʼ", "'''''")
# What a transcriber adds: [inaudible], (laughs), <unk>, {breath}, *coughs*, and who is speaking.
# Double brackets hold words that were spoken but hard to hear.
MARKS = regex.compile(
    r"\[[^\[\]]{0,60}\]|\{[^{}]{0,60}\}|<(?!\s*(?i:uh|uhm|um|eh|ehm)\s*>)[^<>\s]{0,30}(?: [^<>\s]{1,30})?>"
    r"|(?<!\()\((?:[^()\s]{0,30}\s?){0,3}+\)|(?<!\S)\*[^*\s][^*]{0,30}\*"
    r"|\b(?i:speaker|spreker|sprecher|participant)[ _]?(?:\d+|[A-Z])\s*:"
    r"|(?m:^)\s*(?:\p{Lu}[\p{Lu}_]{0,19} ?\d{0,3}|Participant|Speaker|Subject)\s*:(?!\d)"
)
# Scripts that are written without spaces, and the mean length of a run of letters that is no longer one word.
UNSPACED = {r"[\p{Han}\p{Hiragana}\p{Katakana}ー]": 4, r"[\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]": 12}


def _tidy(text: str) -> str:
    return unicodedata.normalize("NFC", text.lower().translate(APOSTROPHES))


def tokenize(text: str) -> list[str]:
    """Lower-case NFC words. Inner apostrophes and hyphens stay, `<uh>` is `uh`, and DIDEC's other tags go."""
    return WORD.findall(TAG.sub(" ", _tidy(text)))


def spoken_words(transcript: str) -> list[str]:
    """The same, without a transcriber's marks, and with a number such as 1,000 or 3.5 as one word."""
    return SPOKEN_WORD.findall(_tidy(MARKS.sub(" ", transcript)))


def by_character(texts: Sequence[str]) -> Callable[[str], list[str]] | None:
    """A tokeniser that also splits a script into its characters, if these texts do not space its words."""
    scripts, foreign = [], [text for text in texts if not text.isascii()]
    for script, longest in UNSPACED.items():
        if runs := [found for text in foreign if (found := regex.findall(f"{script}+", text))]:
            lengths = [len(run) for found in runs for run in found]
            spaced = sum(bool(regex.search(rf"{script}\s+{script}", text)) for text in foreign)
            scripts += [script] * (spaced < len(runs) / 2 or sum(lengths) > longest * len(lengths))
    if not scripts:
        return None
    character = regex.compile(rf"(?={'|'.join(scripts)})\X")
    return lambda text: tokenize(character.sub(r" \g<0> ", text))


def require_speakable(words: Sequence[str]) -> None:
    if not words:
        raise TrialError("empty_transcript", "the transcript has no words")
    if len(words) > MAX_WORDS:
        raise TrialError("too_long", f"the transcript has {len(words)} words, over the limit of {MAX_WORDS}")
    if len(longest := max(words, key=len)) > MAX_WORD_LETTERS:
        raise TrialError(
            "too_long", f"the word {longest[:20]}… has over the limit of {MAX_WORD_LETTERS} letters"
        )
