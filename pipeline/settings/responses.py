"""Settings of the scoring of spoken responses."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from pipeline.settings.analysis import Level, MeasureName, Texts
from pipeline.settings.section import Excerpt, Section
from pipeline.settings.speech import SpokenWord

MAX_CODE_VALUES = 10  # each has a digit as its key
# The other columns of the coders' sheets and of responses.csv.
TAKEN = {"trial", "participant", "image", "item", "condition", "response", "onset_s", "expected", "words"}
TAKEN.update(
    [
        "hesitated",
        "to_check",
        "why",
        "scored_by",
        "excluded",
        "recording",
        "transcript",
        "accuracy",
        "hesitation",
        "silence",
    ]
)
CodeValue = Annotated[Level, Field(min_length=1, max_length=40, pattern=r"^\S(.*\S)?$")]


class Matching(Excerpt):
    """The settings that say whether some words are a right answer."""

    match: Literal["whole", "anywhere"] = "whole"
    articles: list[str] | None = None


class ForAnalysis(Excerpt):
    """The settings that the analysis of a scored study needs."""

    role: str = "target"
    codes: list[str] = Field([])


class Responses(Section):
    score: bool | None = Field(
        None, description="Score what was said; null does if the sample sheet has a column expected"
    )
    role: str = Field("target", description="Without that column, the words of this role's area are expected")
    match: Literal["whole", "anywhere"] = Field(
        "whole",
        description="whole: a right answer is just the name; anywhere: it may be a sentence with the name",
    )
    articles: list[SpokenWord] | None = Field(
        None, description="Words that may stand before the name: [a, the]; null has the language's articles"
    )
    models: Texts = Field(
        ["openai/whisper-base", "openai/whisper-small"],
        min_length=1,
        max_length=2,
        description="The Whisper models, by hub name or folder. The second hears only what the first is unsure of",
    )
    codes: dict[MeasureName, Annotated[list[CodeValue], Field(min_length=1)]] = Field(
        {}, description="Your own codes to give by ear, which become columns: {voice: [active, passive]}"
    )
    second_share: float = Field(
        0.2, gt=0, le=1, description="The share of the trials that a second coder gets"
    )

    @model_validator(mode="after")
    def check_codes(self) -> Self:
        for name, values in self.codes.items():
            if name in TAKEN:
                raise ValueError(f"codes: the name {name} is taken; choose another")
            if len({value.casefold() for value in values}) < len(values):
                raise ValueError(f"codes: {name} has a value twice")
        if sum(len(values) for values in self.codes.values()) > MAX_CODE_VALUES:
            raise ValueError(f"codes: there may be {MAX_CODE_VALUES} values in all, one for each digit key")
        return self

    @property
    def for_analysis(self) -> ForAnalysis:
        return ForAnalysis(role=self.role, codes=list(self.codes))

    @property
    def matching(self) -> Matching:
        return Matching(match=self.match, articles=self.articles)
