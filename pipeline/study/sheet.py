"""A study's sample sheet, row by row."""

import math
import os
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import pairwise
from pathlib import Path, PureWindowsPath
from typing import Any

from pipeline.common.errors import GazecapError
from pipeline.reading.sheets import Row, loosely, read_sheet, without_encoded_files
from pipeline.reading.userfiles import parse_number
from pipeline.settings.corpus import Study
from pipeline.study.sheet_columns import OPTIONAL, REQUIRED, also_read, column_faults

SPLIT_NAMES = {"train": "train", "training": "train", "test": "test", "testing": "test"} | dict.fromkeys(
    ("val", "valid", "validation", "dev"), "val"
)
MAX_OFFSET_S = 4 * 3600
FILE_NAME = re.compile(
    r"\S\.(?:txt|lab|textgrid|json|csv|tsv|srt|vtt|docx?|wav|mp3|flac|m4a|webm)$", re.IGNORECASE
)
FILES = ("image_file", "audio", "gaze", "transcript_file", "words_file")


@dataclass(frozen=True)
class Entry:
    """One row. A file or a message that it does not name is the empty string, and such a time is NaN."""

    place: str
    trial: str
    participant: str
    image: str
    image_file: str
    audio: str
    gaze: str
    transcript: str
    transcript_file: str
    words_file: str
    split: str
    gaze_trial: str
    offset_s: float
    image_onset: str
    image_offset: str
    audio_onset: str
    audio_start_s: float
    audio_end_s: float
    coco_id: str
    variables: dict[str, str]
    item: str = ""
    trial_number: str = ""
    speaker: str = ""
    size_px: tuple[int, int] | None = None  # of a picture that has no file
    shared: bool = False  # its audio is a stimulus, which other participants hear too
    shares_words: bool = False  # other rows have the same words_file
    wordless: bool = False

    @property
    def text(self) -> tuple[str, str]:
        return self.transcript, self.transcript_file

    @property
    def is_cut(self) -> bool:
        return bool(self.audio_onset) or not (math.isnan(self.audio_start_s) and math.isnan(self.audio_end_s))


@dataclass
class Inspection:
    """The rows that make sense, how each column was read, what stops a run, and what may be a mistake."""

    entries: list[Entry] = field(default_factory=list)
    columns: dict[str, str] = field(default_factory=dict)
    problems: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def image_id(name: str) -> str:
    return PureWindowsPath(name).stem


def is_word_sheet(words_file: str) -> bool:
    return bool(words_file) and not words_file.lower().endswith((".textgrid", ".json"))


def _locate(name: str, folder: Path) -> str:
    """Sheets travel between systems, so either slash and either Unicode form of an accent will do."""
    if not name:
        return ""
    if name.isascii():
        return str(folder / name.replace("\\", "/"))
    for part in Path(name.replace("\\", "/")).parts:
        forms = [folder / unicodedata.normalize(form, part) for form in ("NFC", "NFD")]
        folder = next(filter(os.path.exists, forms), forms[0])
    return str(folder)


def decomposed_names(entries: list[Entry]) -> list[str]:
    """The files that were found under a decomposed name. One that arrives so changes what the sheet means."""
    names = {getattr(entry, column) for entry in entries for column in FILES}
    return sorted(name for name in names if not unicodedata.is_normalized("NFC", name))


def _size(place: str, own: dict[str, str], study: Study) -> tuple[int, int] | None:
    """Nothing is asked of these columns where the picture has a file, so any text may stand in them."""
    try:
        width, height = (
            round(parse_number(own.get(name) or str(getattr(study, name)), place))
            for name in ("image_width_px", "image_height_px")
        )
    except GazecapError:
        return None
    return (width, height) if min(width, height) >= 10 else None  # 1.920 has a thousands separator


def _entry(row: Row, study: Study, showings: Counter[str], further: dict[str, str]) -> Entry:
    """`further` has what each of the columns of the user's own is also read as."""
    participant, image = row["participant"], image_id(row["image"])
    if not participant or not image:
        raise GazecapError(f"{row.place}: the {'image' if participant else 'participant'} is empty")
    showings[trial := f"{participant}_{image}"] += 1
    trial += f"_{showings[trial]}" * (showings[trial] > 1)
    if row["split"] and row["split"].lower() not in SPLIT_NAMES:
        raise GazecapError(f"{row.place}: the split is {row['split']!r}; use train, val or test")
    if FILE_NAME.search(row["transcript"]):
        raise GazecapError(
            f"{row.place}: the transcript {row['transcript']!r} is a file's name; call its column transcript_file"
        )
    if row["transcript"] and row["transcript_file"]:
        raise GazecapError(f"{row.place}: has both a transcript and a transcript_file; empty one")
    offset = row.seconds("offset_s") if row["offset_s"] else study.offset_s
    start, end = (
        row.seconds(column) if row[column] else math.nan for column in ("audio_start_s", "audio_end_s")
    )
    if abs(offset) > MAX_OFFSET_S:
        raise GazecapError(f"{row.place}: offset_s is {offset:g}, over the limit of {MAX_OFFSET_S} seconds")
    if start < 0 or end <= 0 or start >= end:
        raise GazecapError(f"{row.place}: audio_start_s must be 0 or more, and before audio_end_s")

    own = {further[name]: text for name, text in row.others.items()}

    def given(column: str) -> str:
        """The cell, or else what params.yaml gives for all rows."""
        text = getattr(study, column) or ""
        for name, value in (("participant", participant), ("image", image), ("trial", trial)):
            text = text.replace(f"{{{name}}}", value.replace("/", "_") if column.endswith("file") else value)
        in_ms = row[column] and row.is_in_ms(column)
        return f"{row.seconds(column)} s" if in_ms else row[column] or text

    files = {
        "image_file": row["image"],
        "audio": row["audio"],
        "gaze": row["gaze"],
        "words_file": given("words_file"),
    }
    has_words = row["transcript"] or files["words_file"]
    files["transcript_file"] = row["transcript_file"] if has_words else given("transcript_file")
    values: dict[str, Any] = {name: _locate(file, study.sheet.parent) for name, file in files.items()}
    values |= {name: given(name) for name in ("image_onset", "image_offset", "audio_onset")}
    values |= {name: row[name] for name in ("transcript", "gaze_trial", "coco_id")}
    values |= {
        "split": SPLIT_NAMES.get(row["split"].lower(), ""),
        "variables": without_encoded_files(row.others),
    }
    values |= {"speaker": own.get("speaker") or given("speaker"), "size_px": _size(row.place, own, study)}
    values |= {name: own.get(name, "") for name in ("item", "trial_number")}
    return Entry(
        row.place, trial, participant, image, offset_s=offset, audio_start_s=start, audio_end_s=end, **values
    )


def _clash(entry: Entry, firsts: dict[tuple, Entry]) -> str:
    """What is wrong with this row, given the earlier ones."""

    def earlier(*key: object) -> Entry:
        return firsts.setdefault(key, entry)

    same_image, same_audio = earlier("image", entry.image), earlier("audio", entry.audio, entry.is_cut)
    gaze = (entry.gaze, entry.gaze_trial, entry.image_onset, entry.image_offset)
    if (other := earlier("trial", entry.trial)) is not entry:
        return f"the trial {entry.trial} is also on {other.place}"
    if (other := earlier("showing", entry.participant, entry.image, *gaze)) is not entry:
        return f"has the same participant, image and gaze as {other.place}; a second showing needs its own gaze_trial"
    if same_image.image_file != entry.image_file:
        return f"another image is also called {entry.image} ({same_image.place}); rename one"
    if same_image.size_px != entry.size_px and not os.path.exists(entry.image_file):  # noqa: PTH110
        return f"{entry.image} has another size on {same_image.place}; give each size a name of its own"
    if same_image.split != entry.split:
        return f"{entry.image} has another split on {same_image.place}; an image has one"
    # Listeners may all hear one file, with the same words.
    other_words = entry.text != same_audio.text
    if entry.audio and not entry.is_cut and not entry.words_file and other_words:
        return (
            f"{entry.audio} is also the audio of {same_audio.place}, with other words. For one recording of a whole "
            "session, give audio_onset, or audio_start_s and audio_end_s"
        )
    whole_words = entry.words_file and not is_word_sheet(entry.words_file) and not entry.is_cut
    if whole_words and (other := earlier("words", entry.words_file, entry.participant)).image != entry.image:
        return f"{entry.words_file} also has the words of {other.place}; for a session's, give audio_onset"
    return ""


def _with_kinds_of_speech(entries: list[Entry]) -> list[Entry]:
    """Where other rows have audio, one with a transcript but without audio is a mistake, and not a silent trial."""
    heard: dict[str, list[Entry]] = {}
    for entry in entries:
        if entry.audio and not entry.words_file:
            heard.setdefault(entry.audio, []).append(entry)
    shared = {
        audio
        for audio, own in heard.items()
        if len({entry.participant for entry in own}) > 1
        and len({(e.text, str(e.audio_start_s), str(e.audio_end_s)) for e in own}) == 1
    }
    uses = Counter(entry.words_file for entry in entries)
    return [
        replace(
            entry,
            shares_words=uses[entry.words_file] > 1,
            shared=entry.audio in shared and not entry.words_file,
            wordless=not (entry.audio or entry.words_file or (heard and entry.transcript)),
        )
        for entry in entries
    ]


def _respelled_participants(entries: list[Entry], sheet: Path) -> Iterator[str]:
    """P07 and p07, or 7 and 007. If both saw one picture, they are two people."""
    seen: dict[str, dict[str, set[str]]] = {}
    for entry in entries:
        seen.setdefault(loosely(entry.participant), {}).setdefault(entry.participant, set()).add(entry.image)
    for (one, own), (other, theirs) in (pair for alike in seen.values() for pair in pairwise(alike.items())):
        if own.isdisjoint(theirs):
            yield f"{sheet}: {one} and {other} may be one participant or two; spell them alike, or further apart"


def inspect_sheet(study: Study) -> Inspection:
    """Paths start from the sheet's folder."""
    rows, found = read_sheet(study.sheet, REQUIRED, OPTIONAL), Inspection()
    if not rows:
        return replace(found, problems=[f"{study.sheet}: has no rows yet; add one for each trial"])
    found.columns = rows[0].sheet.meanings
    found.problems, found.notes = column_faults(found.columns, study)
    found.notes += rows[0].sheet.notes
    further = {name: also_read(name, rows[0].others) for name in rows[0].others}
    showings, firsts = Counter[str](), dict[tuple, Entry]()
    for row in rows:
        try:
            entry = _entry(row, study, showings, further)
        except GazecapError as error:
            found.problems.append(str(error))
            continue
        found.entries.append(entry)
        found.problems += [f"{row.place}: {clash}" for clash in [_clash(entry, firsts)] if clash]
    found.entries = _with_kinds_of_speech(found.entries)
    if any(entry.split for entry in found.entries):
        found.problems += [
            f"{e.place}: the split is empty, but other rows have one" for e in found.entries if not e.split
        ]
    found.problems += _respelled_participants(found.entries, study.sheet)
    return found


def require_sheet(study: Study) -> Inspection:
    if problems := (found := inspect_sheet(study)).problems:
        more = f" (and {len(problems) - 1} more: `gazecap check` lists all)" * (len(problems) > 1)
        raise GazecapError(problems[0] + more)
    return found


def read_entries(study: Study) -> list[Entry]:
    return require_sheet(study).entries
