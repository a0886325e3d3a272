"""Which alignments deserve a look. A wrong transcript can align completely, so success proves little."""

import pandas as pd

from pipeline.settings.speech import Suspects

# The decoder gives each phone at least three frames, and words it cannot find are squeezed to that.
RUSHED_S_PER_LETTER = 0.035


def flags(words: pd.DataFrame, score: float, suspects: Suspects) -> list[str]:
    """`words` is one trial's rows of the words table. An imported alignment's `score` is NaN."""
    durations = (words.end_s.to_numpy() - words.start_s.to_numpy()).round(6)
    found = {
        "low_score": score < suspects.min_score,
        "long_word": durations.max() > suspects.long_word_s,
        "rushed": durations.sum() < RUSHED_S_PER_LETTER * sum(map(len, words.word)),
    }
    return [name for name, holds in found.items() if holds]
