"""Settings of the lexicon and the aligner."""

import unicodedata
from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, Field

from pipeline.common.plugins import REFERENCE
from pipeline.settings.section import Section


def _one_word(text: str) -> str:
    """In the form that a transcript's words have."""
    word = unicodedata.normalize("NFC", text.strip().lower())
    if not word or not word[0].isalnum() or any(sign.isspace() or sign in ",;|/" for sign in word):
        raise ValueError(f"{text!r} is not one word; list them as [one, another]")
    return word


SpokenWord = Annotated[str, Field(max_length=40), AfterValidator(_one_word)]


class Speech(Section):
    model: Path | None = Field(
        None, description="The aligner's acoustic model, as a Sphinx folder; null is the bundled one"
    )
    dictionary: Path | None = Field(None, description="Its dictionary; null looks in the model's folder")
    phone_map: str = Field(
        "auto", description="The table from IPA to that model's sounds: auto, arpabet, voxforge-nl or a file"
    )
    aligner: str | None = Field(
        None,
        pattern=f"^{REFERENCE}$",
        description="Your own aligner, as module:function; null is pocketsphinx",
    )
    fillers: list[SpokenWord] | None = Field(
        None,
        description="Hesitations, which are not the start of speech: [uh, um]; null has the language's usual ones",
    )


class Suspects(Section):
    long_word_s: float = Field(2.0, gt=0, description="A longer word flags its trial")
    min_score: float = Field(
        -30.0, description="A trial whose sounds fit its transcript worse than this is flagged"
    )
