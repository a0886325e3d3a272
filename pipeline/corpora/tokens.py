"""Transcripts and captions as lists of words."""

import re
import unicodedata
from collections.abc import Sequence

from pipeline.common.errors import TrialError

MAX_WORDS = 1000
MAX_WORD_LETTERS = 100

# Only the transcribers' own tags go, so that a stray "<" cannot swallow the words after it.
TAG = re.compile(r"<\s*(?:rep|corr|pause|\?)\s*>")
LETTERS = r"(?:[^\W_]|[\u0300-\u036f\u0900-\u0963\u0980-\u0dff])+"
WORD = re.compile(rf"{LETTERS}(?:['-]{LETTERS})*")
APOSTROPHES = str.maketrans("’‘´`ʼ", "'''''")


def tokenize(text: str) -> list[str]:
    """Lower-case NFC words. Inner apostrophes and hyphens stay, `<uh>` is `uh`, and other tags go."""
    text = unicodedata.normalize("NFC", text.lower().translate(APOSTROPHES))
    return WORD.findall(TAG.sub(" ", text))


def require_speakable(words: Sequence[str]) -> None:
    if not words:
        raise TrialError("empty_transcript", "the transcript has no words")
    if len(words) > MAX_WORDS:
        raise TrialError("too_long", f"the transcript has {len(words)} words, over the limit of {MAX_WORDS}")
    if len(longest := max(words, key=len)) > MAX_WORD_LETTERS:
        raise TrialError(
            "too_long", f"the word {longest[:20]}… has over the limit of {MAX_WORD_LETTERS} letters"
        )
