"""Where a word's sound begins. After a pause, an acoustic model is often early, and now and then late."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from pipeline.speech.voice import ABOVE_NOISE_DB, BELOW_PEAK_DB, STEP_S, Voice, band_levels, runs, step_at

FRAME_S = 0.008
HOP_S = 0.001
BEFORE_S = 0.15  # so much of the pause says how loud the noise is
NOISE_PERCENTILE = 25
REACH_S = 0.2  # the onset moves by no more than this
LASTING_S = 0.01  # a shorter sound is a click
LEAST_WORD_S = 0.03
# A word's lead is its sound before the voice sets in. Acoustic models spell their phones alike for these.
HISSES = ("S", "Z", "CH", "JH", "TS")
STOPS = ("P", "T", "K", "B", "D", "G")
LONGEST_LEAD_S = 0.18
LONGEST_HISSED_LEAD_S = 0.33
LEAST_BREATH_S = 0.08
LEAST_GAP_S = 0.02


class Onset(NamedTuple):
    time_s: float
    is_clear: bool  # and not part of a sound that is too long for the word's first consonants


def word_onset(
    sound: np.ndarray,
    rate: int,
    voice: Voice,
    phones: Sequence[str],
    pause_s: float,
    span_s: tuple[float, float],
) -> Onset:
    """For the word with these `phones` that the aligner put in `span_s`, after a pause that began at `pause_s`."""
    start_s, end_s = span_s
    first_phone, second_phone, *_ = [phone.upper() for phone in (*phones, "")]
    starts_hissing = first_phone.startswith(HISSES)
    longest_lead_s = LONGEST_HISSED_LEAD_S if starts_hissing else LONGEST_LEAD_S
    voiced_s = voice.first_vowel_s(start_s, end_s)
    if voiced_s is None:  # as in a whisper
        return Onset(sound_onset(sound, rate, pause_s, start_s, end_s), is_clear=True)

    if starts_hissing:
        earliest_s = max(pause_s, voiced_s - longest_lead_s)
        start_s = _start_of_the_hiss(voice, start_s, earliest_s)
    # As between the s and the t of "star".
    has_gap_of_its_own = starts_hissing and second_phone.startswith(STOPS)
    if not has_gap_of_its_own:
        start_s = _after_a_breath(voice, start_s, voiced_s)
    onset_s = sound_onset(sound, rate, pause_s, start_s, end_s)
    return Onset(onset_s, is_clear=voiced_s - onset_s <= longest_lead_s)


def _start_of_the_hiss(voice: Voice, start_s: float, earliest_s: float) -> float:
    """A faint one may lie before `start_s`. A sound that began before `earliest_s` is no part of the word."""
    step = step_at(start_s)
    while step > 0 and voice.is_sounding[step - 1]:
        step -= 1
    if step == step_at(start_s) or step * STEP_S <= earliest_s:
        return start_s
    return (step - 1) * STEP_S


def _after_a_breath(voice: Voice, start_s: float, voiced_s: float) -> float:
    """To the model, a breath is an f or an h. But a silence parts it from the word."""
    first = step_at(start_s - LEAST_BREATH_S)  # the word may have got only the breath's end
    lead = voice.is_sounding[first : step_at(voiced_s)]
    for gap in reversed(runs(~lead)):
        is_gap = gap.stop - gap.start >= step_at(LEAST_GAP_S)
        if is_gap and lead[: gap.start].sum() >= step_at(LEAST_BREATH_S):
            return max(start_s, (first + gap.stop - 1) * STEP_S)
    return start_s


def sound_onset(sound: np.ndarray, rate: int, pause_s: float, start_s: float, end_s: float) -> float:
    """To the millisecond, the first sound from `start_s` on. It is `start_s` if none stands out from the noise."""
    first = round(max(pause_s, start_s - BEFORE_S) * rate)
    last = round(min(end_s, start_s + 3 * REACH_S) * rate)
    part = sound[first:last].astype(float)
    size = round(FRAME_S * rate)
    hop = round(HOP_S * rate)
    if len(part) < size + round(2 * LASTING_S * rate):
        return start_s
    frames = sliding_window_view(part, size)[::hop]
    times = (first + size / 2 + hop * np.arange(len(frames))) / rate
    levels = band_levels(frames, rate)

    is_pause = times <= max(start_s + LASTING_S, times[0])
    noise = np.percentile(levels[is_pause], NOISE_PERCENTILE, axis=0)
    least = np.maximum(noise * 10 ** (ABOVE_NOISE_DB / 10), levels.max() / 10 ** (BELOW_PEAK_DB / 10))
    sounding = (levels > least).any(axis=1)
    goes_on_sounding = np.asarray(sliding_window_view(sounding, round(LASTING_S / HOP_S)).all(axis=1))

    onsets = times[: len(goes_on_sounding)][goes_on_sounding]
    latest = min(start_s + REACH_S, end_s - LEAST_WORD_S)
    onsets = onsets[(start_s <= onsets) & (onsets <= latest)]
    return float(onsets[0]) if len(onsets) else start_s
