"""Settings of the lexicon and the aligner."""

from pathlib import Path

from pydantic import Field

from pipeline.common.plugins import REFERENCE
from pipeline.settings.section import Section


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


class Suspects(Section):
    long_word_s: float = Field(2.0, gt=0, description="A longer word flags its trial")
    min_score: float = Field(
        -30.0, description="A trial whose sounds fit its transcript worse than this is flagged"
    )
