"""The usual measures of each trial and area: fixations, dwell, looks, and the eye–voice span."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from pipeline.analysis.looks import Gaze
from pipeline.settings.analysis import Analysis

COLUMNS = [
    "fixations",
    "dwell_s",
    "dwell_share",
    "looks",
    "first_look_latency_s",
    "first_look_duration_s",
    "span_s",
    "first_look_span_s",
]


def area_measures(
    gaze: Gaze, fixations: Gaze, shown_s: float, named_s: Sequence[float], settings: Analysis
) -> Iterator[tuple[float, ...]]:
    """`COLUMNS` for each target of a trial whose picture came at `shown_s`. `named_s` are their names' onsets."""
    lengths = gaze.end - gaze.start
    whole = lengths @ gaze.counted(settings.denominator)
    for target, onset in enumerate(named_s):
        looks, dwell = gaze.looks(target, settings.max_gap_s), lengths @ gaze.on[:, target]
        first = (looks[0, 0] - shown_s, np.ptp(looks[0])) if len(looks) else (math.nan, math.nan)
        before = looks[looks[:, 0] < onset, 0]
        spans = (onset - before[-1], onset - before[0]) if len(before) else (math.nan, math.nan)
        yield (
            fixations.on[:, target].sum(),
            dwell,
            dwell / whole if whole else math.nan,
            len(looks),
            *first,
            *spans,
        )
