"""Which alignments deserve a look. A wrong transcript can align completely, so success proves little."""

import math
from dataclasses import dataclass

import numpy as np

from pipeline.settings.speech import Suspects

# The decoder gives each phone at least three frames, and words it cannot find are squeezed to that.
RUSHED_S_PER_LETTER = 0.035
OTHER_SPEECH_S = 0.25  # a cough or a click is shorter
# In a single word, one odd sound moves the score far. So its limit is lower, by this factor.
SHORT_SPEECH_S = 1.0
SHORT_SPEECH_ALLOWANCE = 1.4


@dataclass(frozen=True)
class Quality:
    """A row of the alignment quality table. The longest word and most flags come once all words are collected.

    A trial without an answer has a row, but no words.
    """

    trial: str
    origin: str
    score: float = math.nan
    audio_s: float = math.nan
    other_speech_s: float = math.nan
    on_silence: bool = False
    longest_word_s: float | None = None
    flags: list[str] | None = None


def flags(
    durations: np.ndarray,
    letters: int,
    score: float,
    suspects: Suspects,
    other_s: float = 0.0,
    on_silence: bool = False,
) -> list[str]:
    """From one trial's word durations and its number of letters. An imported alignment's `score` is NaN."""
    min_score = suspects.min_score
    if durations.sum() < SHORT_SPEECH_S:
        min_score *= SHORT_SPEECH_ALLOWANCE
    doubts = {
        "low_score": score < min_score,
        "long_word": durations.max() > suspects.long_word_s,
        "other_speech": other_s > OTHER_SPEECH_S,
        "misplaced_word": on_silence,
        "rushed": durations.sum() < RUSHED_S_PER_LETTER * letters,
    }
    return [name for name, holds in doubts.items() if holds]
