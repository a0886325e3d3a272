"""Settings of a study's curves, measures and tests."""

from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from pipeline.settings.section import Section


def _texts(value: Any) -> Any:
    """One value or several. YAML takes a bare true for a truth value, which a sheet has as text."""
    values = value if isinstance(value, list | tuple) else [value]
    return [str(each).lower() if isinstance(each, bool) else each for each in values]


def _time_zero(text: str) -> str:
    kind, _, name = (part.strip() for part in text.partition(":"))
    if kind in ("name", "message", "column") and name:
        return f"{kind}:{name}"
    if text not in ("name", "speech", "picture"):
        raise ValueError("it should be name, speech, picture, name:ROLE, message:TEXT or column:NAME")
    return text


def _forwards(span: tuple[float, float]) -> tuple[float, float]:
    if span[0] >= span[1]:
        raise ValueError("it should be [from, to] in seconds, with from before to")
    if max(-span[0], span[1]) > 600:
        raise ValueError("it reaches past the limit of 600 s; give it in seconds, and not in milliseconds")
    return span


Texts = Annotated[list[str], BeforeValidator(_texts)]
Pair = Annotated[Texts, Field(min_length=2, max_length=2)]
TimeZero = Annotated[str, AfterValidator(_time_zero)]
Span = Annotated[tuple[float, float], AfterValidator(_forwards)]
# The flags that put a trial's identity, or the times of its words, in doubt.
Doubt = Literal[
    "other_stimulus",
    "odd_length",
    "draft_transcript",
    "low_score",
    "misplaced_word",
    "rushed",
    "long_word",
    "other_speech",
    "speech_cut_off",
]


class Contrast(Section):
    """Two `conditions` on one `area`, or two `areas` in one `condition` or in all trials."""

    conditions: Pair | None = None
    area: str | None = None
    areas: Pair | None = None
    condition: str | None = None
    column: str | None = None  # the conditions are values of this column, and not of analysis.by
    per_label: bool = False  # a role of several labels counts as their mean, and not as all of them together
    aligned_to: TimeZero | None = None  # null is the first of analysis.aligned_to
    window: Span | None = None  # the part of the curves to test; null is all

    @model_validator(mode="after")
    def check_two_sides(self) -> Self:
        of_conditions = self.conditions and self.area and not (self.areas or self.condition)
        if not (of_conditions or (self.areas and not (self.conditions or self.area))):
            raise ValueError("give either conditions: [A, B] and area, or areas: [A, B]")
        if len({side.casefold() for side in self.conditions or self.areas or ()}) < 2:
            raise ValueError("its two sides are the same")
        return self


class Analysis(Section):
    by: Texts = Field(
        ["condition"], description="The columns or trial variables that make a condition, if present"
    )
    aligned_to: Annotated[list[TimeZero], BeforeValidator(_texts)] = Field(
        ["name"],
        min_length=1,
        description="Time zero: name, speech, picture, name:ROLE, message:TEXT or column:NAME",
    )
    before_s: float = Field(2.0, ge=0, le=60, description="The time course starts so long before time zero")
    after_s: float = Field(1.0, ge=0, le=60, description="And ends so long after it")
    bin_s: float = Field(0.05, ge=0.005, le=5, description="The width of its bins")
    zero_at: Literal["middle", "edge"] = Field(
        "middle", description="Time zero lies in the middle of a bin, or on the edge between two"
    )
    source: Literal["auto", "fixations", "samples"] = Field(
        "auto", description="Measure fixations or samples; auto takes samples if the gaze is too noisy"
    )
    denominator: Literal["tracked", "areas"] = Field(
        "tracked", description="A share is of all tracked gaze, or of the gaze on any of the areas"
    )
    max_gap_s: float = Field(0.3, ge=0, le=10, description="A look goes on through lost gaze up to this long")
    keep_if: dict[str, Texts] = Field({}, description="Use only trials with these values: {correct: 1}")
    drop_if: dict[str, Texts] = Field({}, description="Leave out trials with these values: {type: filler}")
    max_track_loss: float = Field(
        1.0, ge=0, le=1, description="Leave out trials that lost more than this share of the curve's time"
    )
    drop_participants: Texts = Field([], description="Leave out these participants")
    allow_flags: Annotated[list[Doubt], BeforeValidator(_texts)] = Field(
        [], description="Use trials with these flags even if nobody has checked them: [other_stimulus]"
    )
    min_trial_share: float = Field(
        0.0,
        ge=0,
        le=1,
        description="And those who keep less than this share of their trials after track loss",
    )
    windows: dict[str, Span] = Field(
        {}, description="Named spans of seconds to average over: {early: [0.2, 0.8]}"
    )
    contrasts: dict[str, Contrast] = Field(
        {},
        description="Curves to test: {name: {conditions: [A, B], area: target}} or {name: {areas: [A, B]}}",
    )
    divergence_s: float = Field(
        0.2, gt=0, le=10, description="Two curves have diverged once they differ for this long in a row"
    )

    @property
    def time_zeros(self) -> list[str]:
        own = (contrast.aligned_to for contrast in self.contrasts.values())
        return list(dict.fromkeys([*self.aligned_to, *filter(None, own)]))

    def zero_of(self, contrast: Contrast) -> str:
        return contrast.aligned_to or self.aligned_to[0]

    def without_words(self) -> Self:
        """There are no names then, so the default time zero is the picture."""
        return self.model_copy(update={"aligned_to": ["picture"]}) if self.aligned_to == ["name"] else self
