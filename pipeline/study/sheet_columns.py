"""The sample sheet's columns, and the names that are more likely a mistake than a column of the user's own."""

import difflib
import re
from collections.abc import Iterable, Mapping

from pipeline.reading.names import column_key
from pipeline.reading.sheets import find_columns
from pipeline.settings.corpus import Study

REQUIRED = {
    "participant": ["participant_id", "subject"],
    "image": ["image_file", "stimulus", "scene", "display"],
    "gaze": ["gaze_file"],
}
OPTIONAL = {
    "audio": ["audio_file"],
    "transcript": ["description", "text"],
    "transcript_file": [],
    "words_file": [],
    "split": [],
    "gaze_trial": ["trial"],  # found so that it can be refused as ambiguous
    "offset_s": ["offset", "offset_ms"],
    "image_onset": ["image_onset_s", "image_onset_ms"],
    "image_offset": ["image_offset_s", "image_offset_ms"],
    "audio_onset": ["audio_onset_s", "audio_onset_ms"],
    "audio_start_s": ["audio_start", "audio_start_ms"],
    "audio_end_s": ["audio_end", "audio_end_ms"],
    "coco_id": [],
}
# These are carried into the exports too, like any column of the user's own.
ALSO_READ = {
    "item": ["item"],
    "expected": ["expected"],
    "trial_number": ["trial_number", "trial_index", "trial_id"],
    "speaker": ["words_speaker"],
    "image_width_px": ["image_width_px", "image_width"],
    "image_height_px": ["image_height_px", "image_height"],
}
NEW_SHEET = ("participant", "image", "audio", "transcript", "gaze", "split", "gaze_trial", "offset_s")
LOOKALIKE_LIKENESS = 0.85  # on difflib's scale from 0 to 1


def also_read(name: str, beside: Iterable[str] = ()) -> str:
    """What a further column is read as, or the empty string. One `beside` it may fit better, and is read instead."""
    names = list(dict.fromkeys([name, *beside]))
    for meaning, position in find_columns(names, ALSO_READ, "The sample sheet").items():
        if names[position] == name:
            return meaning
    return ""


def _lookalike(name: str) -> str | None:
    """The optional column that this name was probably meant to be."""
    column_with_key = {column_key(column): column for column in OPTIONAL}
    key = column_key(name)
    if close_keys := difflib.get_close_matches(key, column_with_key, n=1, cutoff=LOOKALIKE_LIKENESS):
        return column_with_key[close_keys[0]]
    without_unit = re.sub(r"(?:in)?(?:ms|msec|us|secs?|seconds|milliseconds|time)$", "", key)
    for known_key, column in column_with_key.items():
        if known_key.removesuffix("s") == without_unit:
            return column
    if without_unit in ("gazeoffset", "audiooffset"):
        return "offset_s"
    return None


def column_faults(meanings: Mapping[str, str], study: Study) -> tuple[list[str], list[str]]:
    """Problems and notes. `meanings` has each column's name, and the column that it was read as or else ''."""
    problems = []
    notes = []
    name_of = {meaning: name for name, meaning in meanings.items()}
    if column_key(name_of.get("gaze_trial", "")) == "trial":
        problems.append(
            f"{study.sheet}: the column {name_of['gaze_trial']} could mean two things. Call it gaze_trial if it is the "
            "trial's name in the gaze file (`gazecap fixations FILE` lists those), or else trial_number"
        )
    if not ("audio" in name_of or "words_file" in name_of or study.words_file):
        notes.append(
            f"{study.sheet}: has no column audio or words_file, so its trials have gaze but no words"
        )
    further_names = [name for name, meaning in meanings.items() if not meaning]
    for name in further_names:
        meant = _lookalike(name)
        if not meant or meant in name_of:
            continue
        is_set_for_all = meant.endswith(("onset", "offset")) and getattr(study, meant)
        if not is_set_for_all:
            problems.append(
                f"{study.sheet}: the column {name} would not be read as {meant}. Call it {meant} if it is that, or "
                "else give it a name that is less like it"
            )
    return problems, notes
