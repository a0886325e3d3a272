"""Transcripts and captions as lists of words."""

import re
import unicodedata

# Only the transcribers' own tags go, so that a stray "<" cannot swallow the words after it.
TAG = re.compile(r"<\s*(?:rep|corr|pause|\?)\s*>")
LETTERS = r"(?:[^\W_]|[\u0300-\u036f\u0900-\u0963\u0980-\u0dff])+"
WORD = re.compile(rf"{LETTERS}(?:['-]{LETTERS})*")
APOSTROPHES = str.maketrans("’‘´`ʼ", "'''''")


def tokenize(text: str) -> list[str]:
    """Lower-case NFC words. Inner apostrophes and hyphens stay, `<uh>` is `uh`, and other tags go."""
    text = unicodedata.normalize("NFC", text.lower().translate(APOSTROPHES))
    return WORD.findall(TAG.sub(" ", text))
