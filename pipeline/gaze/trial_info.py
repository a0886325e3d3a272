"""What is known of each trial beyond its words and fixations: its times, its flags and its variables."""

import json
import logging
from functools import reduce
from typing import Any

import numpy as np
import pandas as pd

from pipeline.common.errors import TrialError
from pipeline.corpora.exclusions import exclusion
from pipeline.gaze.agreement import names_another_picture, require_overlap
from pipeline.gaze.timing import Timing

log = logging.getLogger(__name__)
POOR_SHARE = 0.3


def _variables(row: Any) -> str:
    """The sheet's columns, and then the gaze file's. Where both have a name, the latter gets the ending _tracker."""
    sheet, tracker = (
        json.loads(t if isinstance(t, str) else "{}") for t in (row.variables_sheet, row.variables)
    )
    taken = {name.casefold() for name in sheet}
    return json.dumps(
        sheet | {name + "_tracker" * (name.casefold() in taken): v for name, v in tracker.items()}
    )


def describe_trials(
    trials: pd.DataFrame, words: pd.DataFrame, windows: pd.DataFrame, by_trial: list[pd.DataFrame]
) -> tuple[dict[str, dict[str, Any]], list[dict[str, str]]]:
    """Rows of the trial_info table by trial, and the exclusions of trials whose gaze cannot be theirs.

    `by_trial` is the alignment quality, gaze quality, timing and sheet_info tables.
    """
    spans = [
        frame.groupby("trial")
        .agg(**{f"{name}_from": ("start_s", "min"), f"{name}_to": ("end_s", "max")})
        .reset_index()
        for name, frame in (("words", words), ("gaze", windows))
    ]
    rows = reduce(
        lambda a, b: a.merge(b, "left", "trial", suffixes=("", "_sheet")), [*by_trial, *spans], trials
    )
    images, info, excluded = set(trials.image.str.casefold()), {}, []
    for row in rows.itertuples():
        try:
            other = isinstance(row.pictures, np.ndarray) and names_another_picture(
                row.image, list(row.pictures), images
            )
            if row.audio_s > 0:
                require_overlap((row.gaze_from, row.gaze_to), (np.nan_to_num(row.audio_start_s), row.audio_s))
            else:
                require_overlap((row.gaze_from, row.gaze_to), (row.words_from, row.words_to), "words")
        except TrialError as error:
            excluded.append(exclusion(row, "gaze", error))
            continue
        doubts = {
            "track_loss": row.lost + row.blink > POOR_SHARE * row.samples,
            "off_image": row.off_image > POOR_SHARE * row.samples,
            "other_stimulus": other,
            "draft_transcript": row.draft is True and row.origin != "corrected",
        }
        flags = [*(row.flags if isinstance(row.flags, np.ndarray) else ()), *filter(doubts.get, doubts)]
        times = {
            name: None if np.isnan(value := getattr(row, name)) else round(value, 6)
            for name in Timing._fields
        }
        info[row.trial] = {"trial": row.trial, **times, "flags": flags, "variables": _variables(row)}
    if odd := [trial for trial, row in info.items() if "other_stimulus" in row["flags"]]:
        log.warning(
            "gazecap: for %d trials, such as %s, the gaze file names a stimulus that is not the row's image",
            len(odd),
            odd[0],
        )
    return info, excluded
