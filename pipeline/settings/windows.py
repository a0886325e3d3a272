"""Moments in a trial, and the windows of time between them."""

import re
from typing import Annotated, NamedTuple, Self

from pydantic import AfterValidator, Field

LONGEST_S = 600
# A space must stand before the sign, since a message or a label may end in "-2".
SHIFTED = re.compile(r"(?P<moment>.+?)\s+(?P<sign>[-+])\s*(?P<seconds>\d*\.?\d+)(?:\s*s)?")


def _time_zero(text: str) -> str:
    kind, _, name = (part.strip() for part in text.partition(":"))
    if kind in ("name", "message", "column") and name:
        return f"{kind}:{name}"
    if text not in ("name", "speech", "picture"):
        raise ValueError("it should be name, speech, picture, name:ROLE, message:TEXT or column:NAME")
    return text


class Event(NamedTuple):
    """A `moment` that could be a time zero, or some seconds from it."""

    moment: str
    later_s: float = 0.0

    @classmethod
    def parse(cls, text: str) -> Self:
        shifted = SHIFTED.fullmatch(text.strip())
        try:
            if not shifted:
                return cls(_time_zero(text.strip()))
            return cls(_time_zero(shifted["moment"]), float(shifted["sign"] + shifted["seconds"]))
        except ValueError as error:
            raise ValueError(
                f"{text!r} is no number or event; {error}, with a shift as in picture + 0.2"
            ) from error

    def __str__(self) -> str:
        if not self.later_s:
            return self.moment
        return f"{self.moment} {'+' if self.later_s > 0 else '-'} {abs(self.later_s):g}"


def _forwards(span: tuple[float, float]) -> tuple[float, float]:
    first, last = span
    if first >= last:
        raise ValueError("it should be [from, to] in seconds, with from before to")
    if max(-first, last) > LONGEST_S:
        raise ValueError(
            f"it reaches past the limit of {LONGEST_S} s; give it in seconds, and not in milliseconds"
        )
    return span


def _window(bounds: tuple[float | str, float | str]) -> tuple[float | str, float | str]:
    first, last = bounds
    if not isinstance(first, str) and not isinstance(last, str):
        return _forwards((first, last))
    events = [Event.parse(bound) for bound in bounds if isinstance(bound, str)]
    if len(events) == 1:
        raise ValueError("give two numbers, or two events such as [picture + 0.2, speech]")
    start, end = events
    ends_before_any_speech = end.moment == "picture" and start.moment.startswith(("speech", "name"))
    if (start.moment == end.moment or ends_before_any_speech) and start.later_s >= end.later_s:
        raise ValueError("its first event must come before its second")
    if max(abs(start.later_s), abs(end.later_s)) > 60:
        raise ValueError(
            "an event may be shifted by up to 60 s; give that in seconds, and not in milliseconds"
        )
    return str(start), str(end)


TimeZero = Annotated[str, AfterValidator(_time_zero)]
Span = Annotated[tuple[float, float], AfterValidator(_forwards)]
_Bound = Annotated[float | str, Field(union_mode="left_to_right")]
Window = Annotated[tuple[_Bound, _Bound], AfterValidator(_window)]
