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
    "trial_number": ["trial_number", "trial_index", "trial_id"],
    "speaker": ["words_speaker"],
    "image_width_px": ["image_width_px", "image_width"],
    "image_height_px": ["image_height_px", "image_height"],
}
NEW_SHEET = ("participant", "image", "audio", "transcript", "gaze", "split", "gaze_trial", "offset_s")


def also_read(name: str, beside: Iterable[str] = ()) -> str:
    """What a further column is read as, or the empty string. One `beside` it may fit better, and is read instead."""
    names = list(dict.fromkeys([name, *beside]))
    found = find_columns(names, ALSO_READ, "The sample sheet")
    return next((meaning for meaning, number in found.items() if number == 0), "")


def _lookalike(name: str) -> str | None:
    keys = {column_key(column): column for column in OPTIONAL}
    key = column_key(name)
    stem = re.sub(r"(?:in)?(?:ms|msec|us|secs?|seconds|milliseconds|time)$", "", key)
    close = difflib.get_close_matches(key, keys, 1, 0.85) or [k for k in keys if k.removesuffix("s") == stem]
    return keys[close[0]] if close else "offset_s" if stem in ("gazeoffset", "audiooffset") else None


def column_faults(meanings: Mapping[str, str], study: Study) -> tuple[list[str], list[str]]:
    """Problems and notes. `meanings` has each column's name, and the column that it was read as or else ''."""
    problems, notes, read = [], [], {meaning: name for name, meaning in meanings.items()}
    if column_key(read.get("gaze_trial", "")) == "trial":
        problems.append(
            f"{study.sheet}: the column {read['gaze_trial']} could mean two things. Call it gaze_trial if it is the "
            "trial's name in the gaze file (`gazecap fixations FILE` lists those), or else trial_number"
        )
    if not (read.keys() & {"audio", "words_file"} or study.words_file):
        notes.append(
            f"{study.sheet}: has no column audio or words_file, so its trials have gaze but no words"
        )
    for name in (name for name, meaning in meanings.items() if not meaning):
        meant = _lookalike(name) or ""
        is_set_for_all = meant.endswith(("onset", "offset")) and getattr(study, meant)
        if meant and meant not in read and not is_set_for_all:
            problems.append(
                f"{study.sheet}: the column {name} would not be read as {meant}. Call it {meant} if it is that, or "
                "else give it a name that is less like it"
            )
    return problems, notes
