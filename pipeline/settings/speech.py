"""Settings of the lexicon and the aligner."""

from pathlib import Path

from pydantic import Field

from pipeline.settings.section import Section


class Speech(Section):
    model: Path | None = Field(None, description="A Sphinx model folder; null is the bundled English model")


class Suspects(Section):
    long_word_s: float = Field(2.0, gt=0, description="A longer word flags its trial")
