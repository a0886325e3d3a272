"""What is known of each trial beyond its words and fixations: its times, its flags and its variables."""

import json
import logging
import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np
import pandas as pd

from pipeline.aligned.files import Inputs, words_by_trial
from pipeline.common.errors import TrialError
from pipeline.corpus.exclusions import exclusion
from pipeline.corpus.fillers import Fillers
from pipeline.gaze.agreement import (
    Verdict,
    in_every_trial,
    judge_study,
    names_another_picture,
    require_overlap,
    without_areas,
)
from pipeline.gaze.tracks import POOR_SHARE

log = logging.getLogger(__name__)
TOUCHING_S = 0.03
WARNINGS = {
    "noisy_gaze": "the gaze is too noisy for fixations, so word_gaze.csv is unreliable",
    "shared_gaze": "the gaze is that of one file for all, so only the results of the words mean anything",
    "only_one_word": "the words_file has one word, which is taken for all the speech. Set study.timed_words to "
    "all if that is so, or else to some",
}


@dataclass(frozen=True)
class TrialInfo:
    """A row of the trial_info table. Times are on the audio's clock, and None where nothing gives them."""

    trial: str
    offset_s: float | None
    image_onset_s: float | None
    image_offset_s: float | None
    audio_start_s: float | None
    audio_end_s: float | None
    speech_onset_s: float | None
    speech_offset_s: float | None
    track_loss: float | None
    flags: list[str]
    variables: str
    layers: str


class Described(NamedTuple):
    """The `info` by trial, and rows of the exclusions table for the trials whose gaze cannot be theirs."""

    info: dict[str, TrialInfo]
    refused: Sequence[Mapping[str, object]]


class _Trial(Protocol):
    """A row of `_one_row_each`. The cells from a table that lacks the trial are NaN."""

    # From the trials table, whose `words` are the transcript's, and from the sample sheet.
    trial: str
    participant: str
    image: str
    words: np.ndarray
    draft: bool | float
    variables_sheet: str
    # From the alignment quality table.
    origin: str
    audio_s: float
    flags: np.ndarray | float
    # From the gaze quality table, which counts the fixations under the name `windows`.
    samples: float
    off_image: float
    windows: float
    # From the timing table.
    offset_s: float
    image_onset_s: float
    image_offset_s: float
    audio_start_s: float
    audio_end_s: float
    track_loss: float
    pictures: np.ndarray | float
    gaze_flags: np.ndarray | float
    variables: str
    layers: str
    # Where its timed words, those that are no fillers, and its fixations begin and end.
    speech_from: float
    speech_to: float
    words_from: float
    words_to: float
    gaze_from: float
    gaze_to: float


@dataclass(frozen=True)
class _Study:
    """What each trial is held against."""

    images: set[str]  # in lower case
    common_pictures: set[str]  # which the gaze of every trial names
    needs_fixations: bool
    verdict: Verdict


def describe_trials(
    inputs: Inputs, fillers: Fillers, timed_words: str = "auto", role_columns: Collection[str] = ()
) -> Described:
    """`timed_words` and `role_columns` are the study's settings."""
    rows = _one_row_each(inputs, fillers)
    study = _study(rows, inputs)
    timed_by_trial = words_by_trial(inputs.words)
    info = {}
    refused = []
    for row in rows.fillna({"layers": "[]", "variables": "{}", "variables_sheet": "{}"}).itertuples():
        try:
            if row.trial in study.verdict.faults:
                raise study.verdict.faults[row.trial]
            has_other_stimulus = _has_other_stimulus(row, study, role_columns)
            _require_gaze(row, study.needs_fixations)
        except TrialError as error:
            refused.append(exclusion(row, "gaze", error))
            continue
        timed = timed_by_trial.get(row.trial, [])
        flags = [
            *_listed(row.flags),
            *_listed(row.gaze_flags),
            *study.verdict.flags.get(row.trial, []),
            *_gaze_flags(row, has_other_stimulus),
            *_speech_flags(row, timed, timed_words, study_has_words=bool(timed_by_trial)),
        ]
        info[row.trial] = _trial_info(row, flags, _speech_bounds(row, timed, timed_words, fillers))
    _warn_of_flags(info.values())
    return Described(info, refused)


def joined_variables(sheet: Mapping[str, str], tracker: Mapping[str, str]) -> str:
    """The sheet's columns, and then the gaze file's. Where both have a name, the latter gets the ending _tracker."""
    taken = {name.casefold() for name in sheet}
    variables = dict(sheet)
    for name, cell in tracker.items():
        column = f"{name}_tracker" if name.casefold() in taken else name
        variables[column] = cell
    return json.dumps(variables)


def _one_row_each(inputs: Inputs, fillers: Fillers) -> pd.DataFrame:
    """All that the earlier stages say of each trial, side by side."""
    real_words = inputs.words[inputs.words.word.isin(fillers.real_words(inputs.words.word.unique()))]
    parts = [
        inputs.word_quality,
        inputs.gaze_quality,
        inputs.timing.rename(columns={"flags": "gaze_flags"}),
        inputs.sheet_info,  # the timing has `variables` too, so these become `variables_sheet`
        _bounds(inputs.words, "words"),
        _bounds(real_words, "speech"),
        _bounds(inputs.fixations, "gaze"),
    ]
    rows = inputs.trials
    for part in parts:
        rows = rows.merge(part, how="left", on="trial", suffixes=("", "_sheet"))
    return rows


def _bounds(spans: pd.DataFrame, name: str) -> pd.DataFrame:
    """Each trial's first start and last end, as the columns `name`_from and `name`_to."""
    columns = {f"{name}_from": ("start_s", "min"), f"{name}_to": ("end_s", "max")}
    return spans.groupby("trial").agg(**columns).reset_index()


def _study(rows: pd.DataFrame, inputs: Inputs) -> _Study:
    with_pictures = rows.dropna(subset="pictures")
    share_without_fixations = (inputs.gaze_quality.windows == 0).mean()
    # In the tables `audio_s` is where a trial's audio ends, but `judge_study` asks how long it is.
    heard = rows.assign(
        audio_s=rows.audio_s - rows.audio_start_s.fillna(0),
        speech_end_s=rows.audio_s.fillna(rows.words_to),
    )
    return _Study(
        images=set(inputs.trials.image.str.casefold()),
        common_pictures=in_every_trial(with_pictures.image, with_pictures.pictures),
        # A few participants may look beside a picture. If most do, it is not where the settings say.
        needs_fixations=share_without_fixations > 0.5,
        verdict=judge_study(heard.dropna(subset="source")),
    )


def _listed(cell: np.ndarray | float) -> list[str]:
    """A trial that a table lacks has NaN in place of a list."""
    return list(cell) if isinstance(cell, np.ndarray) else []


def _has_other_stimulus(row: _Trial, study: _Study, role_columns: Collection[str]) -> bool:
    """Whether its gaze file names a picture that is not the row's. If that is another of the study's, it is an error."""
    if len(json.loads(row.layers)) > 1:
        return False  # a display that is put together from several pictures is named after none of them
    pictures = [name for name in _listed(row.pictures) if name not in study.common_pictures]
    pictures = without_areas(pictures, json.loads(row.variables), role_columns)
    return names_another_picture(row.image, pictures, study.images)


def _require_gaze(row: _Trial, needs_fixations: bool) -> None:
    if needs_fixations and row.windows == 0:
        raise TrialError(
            "no_fixations", "no fixation lies on the image while it is shown; check where it lies"
        )
    gaze = (row.gaze_from, row.gaze_to)
    if row.audio_s > 0:
        require_overlap(gaze, (np.nan_to_num(row.audio_start_s), row.audio_s))
    else:
        require_overlap(gaze, (row.words_from, row.words_to), "words")


def _gaze_flags(row: _Trial, has_other_stimulus: bool) -> list[str]:
    doubts = {
        "track_loss": row.track_loss > POOR_SHARE,
        "off_image": row.off_image > POOR_SHARE * row.samples,
        "no_fixations": row.windows == 0,
        "other_stimulus": has_other_stimulus,
    }
    return [flag for flag, holds in doubts.items() if holds]


def _speech_flags(row: _Trial, timed: list[str], timed_words: str, study_has_words: bool) -> list[str]:
    """`timed` are those of the trial's words that have times."""
    is_corrected = row.origin == "corrected"
    is_cut = not math.isnan(row.audio_end_s) and not is_corrected
    is_taken_for_all_speech = row.origin == "imported" and timed_words == "auto" and not len(row.words)
    doubts = {
        "draft_transcript": row.draft is True and not is_corrected,  # not merely true, which NaN is too
        "no_words": study_has_words and not timed,
        "only_one_word": is_taken_for_all_speech and len(timed) == 1,
        "speech_after_picture": row.words_to > row.image_offset_s + TOUCHING_S,
        "speech_cut_off": is_cut and row.words_to > row.audio_end_s - TOUCHING_S,
    }
    return [flag for flag, holds in doubts.items() if holds]


def _speech_bounds(row: _Trial, timed: list[str], timed_words: str, fillers: Fillers) -> tuple[float, float]:
    """Its onset and its end, without the fillers.

    A words_file may time only some words, and then it does not say where the rest are.
    """
    said = fillers.real_words(row.words)
    timed = fillers.real_words(timed)
    times_all = timed_words == "all" or (timed_words == "auto" and len(timed) >= len(said))
    if row.origin != "imported" or times_all:
        return row.speech_from, row.speech_to
    onset = row.speech_from if said[:1] == timed[:1] else math.nan
    end = row.speech_to if said[-1:] == timed[-1:] else math.nan
    return onset, end


def _trial_info(row: _Trial, flags: list[str], speech: tuple[float, float]) -> TrialInfo:
    speech_onset, speech_offset = speech
    return TrialInfo(
        trial=row.trial,
        offset_s=_as_stored(row.offset_s),
        image_onset_s=_as_stored(row.image_onset_s),
        image_offset_s=_as_stored(row.image_offset_s),
        audio_start_s=_as_stored(row.audio_start_s),
        audio_end_s=_as_stored(row.audio_end_s),
        speech_onset_s=_as_stored(speech_onset),
        speech_offset_s=_as_stored(speech_offset),
        track_loss=_as_stored(row.track_loss),
        flags=list(dict.fromkeys(flags)),  # two stages may raise the same one
        variables=joined_variables(json.loads(row.variables_sheet), json.loads(row.variables)),
        layers=row.layers,
    )


def _as_stored(number: float) -> float | None:
    return None if math.isnan(number) else round(number, 6)


def _warn_of_flags(trials: Collection[TrialInfo]) -> None:
    for flag, cause in WARNINGS.items():
        flagged = [info.trial for info in trials if flag in info.flags]
        if flagged:
            log.warning("gazecap: for %d trials, such as %s, %s", len(flagged), flagged[0], cause)
