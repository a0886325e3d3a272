"""Whether a trial's gaze can belong to its participant, its picture and its audio. `gazecap check` and a run both ask."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from pipeline.common.errors import TrialError
from pipeline.gaze.recording import GazeTrial, stimulus_name
from pipeline.reading.names import fitting
from pipeline.reading.sheets import match_id

# Without audio, only the words say when the trial was, and people look for a while before and after them.
AROUND_WORDS_S = 30.0
# A trial that is so many times longer or shorter than the others, or than its audio, is in doubt, or cannot be one trial.
ODD_RATIO, IMPOSSIBLE_RATIO = 10, 100
ODD_EXCESS_S = 60.0  # a short sound may well be followed by a long look


def named_pictures(row: Any, trial: GazeTrial) -> list[str]:
    """The pictures that the gaze file names for this trial. None, if the row itself chose one of them."""
    return [] if row.gaze_trial and stimulus_name(row.gaze_trial) in trial.pictures else trial.pictures


def in_every_trial(images: Iterable[str], named: Iterable[Collection[str]]) -> set[str]:
    """Pictures such as a fixation cross, which say nothing of a trial. Each trial has one of `images`."""
    own = {image.casefold() for image in images}
    return set.intersection(*map(set, named)) - own if len(own) > 1 else set()


def without_areas(
    pictures: list[str], variables: Mapping[str, str], role_columns: Iterable[str]
) -> list[str]:
    """If a variable says which picture is the target, the display has several, and is named after none."""
    cells = [variables[name] for column in role_columns for name in fitting(column, variables)]
    areas = {stimulus_name(part.strip()) for cell in cells for part in cell.split("|")}
    return pictures if areas.isdisjoint(pictures) else []


def names_another_picture(image: str, pictures: Sequence[str], images: Collection[str]) -> bool:
    """`images` are the study's, in lower case. Naming one of those is an error; any other name may be a screenshot's."""
    if not len(pictures) or image.casefold() in pictures:
        return False
    if others := [name for name in pictures if name in images]:
        cause = f"its gaze file names the stimulus {others[0]}, but its row has {image}; check gaze and gaze_trial"
        raise TrialError("wrong_stimulus", cause)
    return True


def require_overlap(gaze: tuple[float, float], audio: tuple[float, float], what: str = "audio") -> None:
    slack = AROUND_WORDS_S * (what == "words")
    if gaze[0] >= audio[1] + slack or gaze[1] <= audio[0] - slack:
        cause = f"the gaze runs from {gaze[0]:.1f} to {gaze[1]:.1f} s, "
        cause += f"and the {what} from {audio[0]:.1f} to {audio[1]:.1f} s"
        raise TrialError("outside_audio", f"{cause}; check offset_s, which is in seconds")


def _is_stand_in(rows: pd.DataFrame) -> bool:
    """One short file in every row, as when someone wants only the words. It is too short to be their session."""
    seconds = (rows.source_to_s - rows.source_from_s).max()
    is_one = len(rows) > 2 and len(rows.drop_duplicates(["source", "source_from_s"])) == 1
    return bool(is_one and rows.speech_end_s.notna().all() and seconds < 2 * rows.speech_end_s.median())


def _shared(rows: pd.DataFrame) -> Iterator[tuple[str, TrialError]]:
    """Two trials that have more than half of the shorter one in common."""
    twice = rows[rows.source.duplicated(keep=False)].sort_values(["source", "source_from_s", "source_to_s"])
    longest = None
    for before, row in pairwise(twice.itertuples()):
        if longest is None or longest.source != before.source or longest.source_to_s <= before.source_to_s:
            longest = before
        common = min(longest.source_to_s, row.source_to_s) - row.source_from_s
        shorter = min(each.source_to_s - each.source_from_s for each in (longest, row))
        if longest.source == row.source and common >= shorter / 2:
            for one, other in ((longest, row), (row, longest)):
                remedy = (
                    "give each its gaze_trial, or its image_onset and image_offset"
                    if one.participant == other.participant
                    else "give each their own file, or name the file's column of people participant"
                )
                cause = f"{one.source} is also the gaze of {other.trial}"
                yield one.trial, TrialError("shared_gaze", f"{cause}; {remedy}")


def _of_another(rows: pd.DataFrame) -> Iterator[tuple[str, TrialError]]:
    """A name that most people's files have is a program's default, and says nothing."""
    people = set(rows.participant)
    for name, own in rows[rows.source_participant != ""].groupby("source_participant"):
        if (other := match_id(name, people)) and own.participant.nunique() <= len(people) / 2:
            for row in own[own.participant != other].itertuples():
                cause = f"the file calls its participant {name}, but the row has {row.participant}"
                remedy = f"check gaze, or if that is right, put {name}/ in front of gaze_trial"
                yield row.trial, TrialError("wrong_participant", f"{row.source}: {cause}; {remedy}")


def judge_study(rows: pd.DataFrame) -> tuple[dict[str, TrialError], dict[str, list[str]]]:
    """The trials whose gaze cannot be theirs, and the flags of those in doubt.

    `rows` have the trial, its participant, the timing table's `source` columns, how long its audio is (`audio_s`) and
    where its speech ends at the latest (`speech_end_s`). The last two may be NaN.
    """
    is_stand_in = bool(len(rows)) and _is_stand_in(rows)
    faults = dict(() if is_stand_in else _shared(rows)) | dict(_of_another(rows))
    flags = {trial: ["shared_gaze"] * is_stand_in for trial in rows.trial}
    seconds = (rows.source_to_s - rows.source_from_s).to_numpy(float)
    usual = np.full(len(rows), np.median(seconds) if len(rows) > 2 else np.nan)
    for what, others in (("the study's typical trial", usual), ("its audio", rows.audio_s.to_numpy(float))):
        longer, shorter = np.maximum(seconds, others), np.minimum(seconds, others)
        is_odd = (longer > ODD_RATIO * shorter) & (longer > shorter + ODD_EXCESS_S)
        is_impossible = (longer > IMPOSSIBLE_RATIO * shorter) & (is_odd | (seconds < others))
        for trial in rows.trial[is_odd]:
            flags[trial] = list(dict.fromkeys([*flags[trial], "odd_length"]))
        for n in np.flatnonzero(is_impossible):
            cause = f"{rows.source.iloc[n]}: its gaze lasts {seconds[n]:.3g} s, but {what} {others[n]:.3g} s"
            likely = "one of them may be a whole session or cut short, or the unit of time may be wrong"
            faults.setdefault(rows.trial.iloc[n], TrialError("wrong_length", f"{cause}; {likely}"))
    return faults, flags
