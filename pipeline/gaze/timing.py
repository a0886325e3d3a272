"""Where a trial's picture and audio lie in its gaze, from the sample sheet's messages and times."""

import math
import re
from collections.abc import Iterable
from typing import Any, NamedTuple

from pipeline.common.errors import TrialError
from pipeline.gaze.display import drawn_at
from pipeline.gaze.readers.marks import MARKS
from pipeline.gaze.recording import GazeTrial

SECONDS = re.compile(r"([+-]?\d{1,9}(?:[.,]\d*)?(?:e-\d+)?)\s*(s?)")
NUMBER = re.compile(r"#\d+$")
NEARBY_S = 1.0  # a message may be sent just before the first sample or after the last


class Timing(NamedTuple):
    """On the audio's clock. `offset_s` is the trial's first gaze sample, and a bound that nothing gives is NaN."""

    offset_s: float
    image_onset_s: float
    image_offset_s: float
    audio_start_s: float
    audio_end_s: float


def _plain(text: str) -> str:
    """Without the !V that opens a message to Data Viewer."""
    return " ".join(text.casefold().split()).removeprefix("!v ")


def message_times(messages: Iterable[tuple[float, str]], wanted: str) -> list[float]:
    """Of the messages that are this text, or else that start with it. `text#2` is the second of them."""
    wanted, said = _plain(wanted), [(at, _plain(text)) for at, text in messages]
    start = re.compile(rf"{re.escape(wanted)}(?![\w-])")
    found = [at for at, text in said if text == wanted] or [at for at, text in said if start.match(text)]
    if not found and (numbered := re.fullmatch(r"(.+)#([1-9]\d{0,5})", wanted)):
        return message_times(said, numbered[1])[int(numbered[2]) - 1 : int(numbered[2])]
    return sorted(set(found))


def _candidates(trial: GazeTrial, row: Any, column: str, reach: tuple[float, float]) -> list[float]:
    """Seconds from the trial's first sample. The file's other messages count only within `reach`."""
    wanted, place = getattr(row, column), f"{row.gaze}, trial {trial.name}"
    own = [*trial.messages, *((at, name) for name, at in trial.stimuli)]
    if number := SECONDS.fullmatch(wanted):
        if not number[2] and any(text == wanted for _, text in own):
            cause = f"{column} is {wanted}, which is also a message; write '{wanted} s' or '{wanted}#1'"
            raise TrialError("bad_message", f"{place}: {cause}")
        return [float(number[1].replace(",", "."))]
    others = [
        (at - trial.zero, text) for at, text in trial.session if reach[0] <= at - trial.zero <= reach[1]
    ]
    found = message_times(own, wanted) or message_times(others, wanted)
    if any(map(math.isnan, found)):
        raise TrialError(
            "bad_message",
            f"{place}: {wanted!r} was sent between two recordings; convert the file with edf2asc",
        )
    if not found:
        texts = list(
            dict.fromkeys(text for _, text in own if not text.startswith("!") and not text[:1].isdigit())
        )
        there = f"its messages include {', '.join(map(repr, texts[-8:]))}" if texts else "it has no messages"
        raise TrialError("missing_message", f"{place}: no message is {wanted!r}, the {column}; {there}")
    return found


def _speech_limit(trial: GazeTrial, row: Any, gone: float, after_s: float) -> float:
    """Speech may outlast the picture, but not run into the next picture, or without such a message the next trial."""
    later = [(at - trial.zero, text) for at, text in trial.session if 0 <= at - trial.zero - gone <= after_s]
    named = row.image_onset and not SECONDS.fullmatch(row.image_onset)
    wanted = [NUMBER.sub("", row.image_onset)] if named else MARKS
    return min((at for text in wanted for at in message_times(later, text)), default=gone + after_s)


def trial_timing(trial: GazeTrial, row: Any, speech_after_s: float = 0.0) -> Timing:
    """`row` is a row of the recordings table."""
    onset, offset, place = math.nan, math.nan, f"{row.gaze}, trial {trial.name}"
    if trial.unknown_start and (row.audio or row.words_file):
        is_cut_at_picture = row.image_onset and not math.isnan(row.audio_start_s)
        if not (row.offset_s or row.audio_onset or is_cut_at_picture):
            raise TrialError("bad_gaze", f"{place}: {trial.unknown_start}")
    near = (-NEARBY_S, trial.seconds + NEARBY_S)
    if row.image_onset:
        onset, *more = _candidates(trial, row, "image_onset", near)
        if more:
            cause = f"{len(more) + 1} messages are {row.image_onset!r}; choose one, as in {row.image_onset}#2"
            raise TrialError("bad_message", f"{place}: {cause}")
    else:
        onset = drawn_at(trial, row) if math.isnan(trial.onset) else trial.onset
    shown = 0.0 if math.isnan(onset) else onset
    if row.image_offset:
        offset = next((at for at in _candidates(trial, row, "image_offset", near) if at > shown), -math.inf)
    elif NUMBER.search(row.image_onset):  # one of several pictures, which stays until the next
        onsets = message_times(trial.messages, NUMBER.sub("", row.image_onset))
        offset = next((at for at in onsets if at > shown), math.nan)
    if offset <= shown or (row.image_onset and shown > trial.seconds):
        cause = f"image_onset is at {shown:g} s, which is not before image_offset and the gaze's end at {trial.seconds:g} s"
        raise TrialError("bad_message", f"{place}: {cause}")

    start, end, zero = row.audio_start_s, row.audio_end_s, row.offset_s
    gone = trial.seconds if math.isnan(offset) else offset
    if row.audio_onset:
        # Of the recordings that start before the picture goes, the last holds this trial.
        starts = _candidates(trial, row, "audio_onset", (-math.inf, gone))
        zero -= max((at for at in starts if at < gone), default=starts[0])
        if not row.shared:  # a stimulus is all the trial's
            start = max(zero + shown, 0) if math.isnan(start) else start
            end = zero + _speech_limit(trial, row, gone, speech_after_s) if math.isnan(end) else end
    elif not math.isnan(start):  # a cut that is given directly starts with the picture
        zero += start - shown
    return Timing(zero, zero + onset, zero + offset, start, end)
