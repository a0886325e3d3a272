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

from pipeline.common.errors import GazecapError
from pipeline.reading.sheets import Row, loosely, read_sheet, without_encoded_files
from pipeline.reading.userfiles import parse_number
from pipeline.settings.corpus import Study
from pipeline.study.sheet_columns import OPTIONAL, REQUIRED, also_read, column_faults

SPLIT_NAMES = {
    "train": "train",
    "training": "train",
    "test": "test",
    "testing": "test",
    "val": "val",
    "valid": "val",
    "validation": "val",
    "dev": "val",
}
MAX_OFFSET_S = 4 * 3600
FILE_NAME = re.compile(
    r"\S\.(?:txt|lab|textgrid|json|csv|tsv|srt|vtt|docx?|wav|mp3|flac|m4a|webm)$", re.IGNORECASE
)
FILES = ("image_file", "audio", "gaze", "transcript_file", "words_file")
PICTURE_ENDINGS = (".jpg", ".jpeg", ".png", ".bmp", ".tif", ".tiff", ".webp", ".gif")
SMALLEST_SIDE_PX = 10  # a smaller number, such as 1.920, has a thousands separator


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
    expected: str = ""
    size_px: tuple[int, int] | None = None  # of a picture that has no file
    shared: bool = False  # its audio is a stimulus, which other participants hear too
    shares_words: bool = False  # other rows have the same words_file
    wordless: bool = False

    @property
    def text(self) -> tuple[str, str]:
        return self.transcript, self.transcript_file

    @property
    def is_cut(self) -> bool:
        """Whether the trial's speech is only a part of its recording."""
        has_times = not math.isnan(self.audio_start_s) or not math.isnan(self.audio_end_s)
        return bool(self.audio_onset) or has_times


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
    path = folder
    for part in Path(name.replace("\\", "/")).parts:
        composed = path / unicodedata.normalize("NFC", part)
        decomposed = path / unicodedata.normalize("NFD", part)
        path = decomposed if not _exists(composed) and _exists(decomposed) else composed
    return str(path)


def _exists(path: Path | str) -> bool:
    return os.path.exists(path)  # noqa: PTH110 (Path.exists raises on an overlong name)


def decomposed_names(entries: list[Entry]) -> list[str]:
    """The files that were found under a decomposed name. One that arrives so changes what the sheet means."""
    names: set[str] = set()
    for entry in entries:
        names.update(getattr(entry, column) for column in FILES)
    return sorted(name for name in names if not unicodedata.is_normalized("NFC", name))


def _entry(row: Row, study: Study, showings: Counter[str], further_meanings: dict[str, str]) -> Entry:
    """`further_meanings` has what each of the columns of the user's own is also read as."""
    participant = row["participant"]
    image = image_id(row["image"])
    if not participant or not image:
        raise GazecapError(f"{row.place}: the {'image' if participant else 'participant'} is empty")
    trial = _new_trial_id(participant, image, showings)
    _check_split_and_transcript(row)
    offset_s, audio_start_s, audio_end_s = _times(row, study)
    further_cells = {further_meanings[name]: cell for name, cell in row.others.items()}
    ids = {"participant": participant, "image": image, "trial": trial}

    words_file = _cell_or_setting(row, "words_file", study, ids)
    if row["transcript"] or words_file:
        transcript_file = row["transcript_file"]  # the setting is only for rows that have no words otherwise
    else:
        transcript_file = _cell_or_setting(row, "transcript_file", study, ids)
    folder = study.sheet.parent
    return Entry(
        place=row.place,
        trial=trial,
        participant=participant,
        image=image,
        image_file=_locate(row["image"], folder),
        audio=_locate(row["audio"], folder),
        gaze=_locate(row["gaze"], folder),
        transcript=row["transcript"],
        transcript_file=_locate(transcript_file, folder),
        words_file=_locate(words_file, folder),
        split=SPLIT_NAMES.get(row["split"].lower(), ""),
        gaze_trial=row["gaze_trial"],
        offset_s=offset_s,
        image_onset=_cell_or_setting(row, "image_onset", study, ids),
        image_offset=_cell_or_setting(row, "image_offset", study, ids),
        audio_onset=_cell_or_setting(row, "audio_onset", study, ids),
        audio_start_s=audio_start_s,
        audio_end_s=audio_end_s,
        coco_id=row["coco_id"],
        variables=without_encoded_files(row.others),
        item=further_cells.get("item", ""),
        expected=further_cells.get("expected", ""),
        trial_number=further_cells.get("trial_number", ""),
        speaker=further_cells.get("speaker") or _cell_or_setting(row, "speaker", study, ids),
        size_px=_size(row.place, further_cells, study),
    )


def _new_trial_id(participant: str, image: str, showings: Counter[str]) -> str:
    """Counts this showing in `showings`. From the second on, the id ends in that count."""
    trial = f"{participant}_{image}"
    showings[trial] += 1
    if showings[trial] > 1:
        return f"{trial}_{showings[trial]}"
    return trial


def _check_split_and_transcript(row: Row) -> None:
    if row["split"] and row["split"].lower() not in SPLIT_NAMES:
        raise GazecapError(f"{row.place}: the split is {row['split']!r}; use train, val or test")
    if FILE_NAME.search(row["transcript"]):
        raise GazecapError(
            f"{row.place}: the transcript {row['transcript']!r} is a file's name; call its column transcript_file"
        )
    if row["transcript"] and row["transcript_file"]:
        raise GazecapError(f"{row.place}: has both a transcript and a transcript_file; empty one")


def _times(row: Row, study: Study) -> tuple[float, float, float]:
    """The row's offset_s, audio_start_s and audio_end_s."""
    offset = row.seconds("offset_s") if row["offset_s"] else study.offset_s
    start = row.seconds("audio_start_s") if row["audio_start_s"] else math.nan
    end = row.seconds("audio_end_s") if row["audio_end_s"] else math.nan
    if abs(offset) > MAX_OFFSET_S:
        raise GazecapError(f"{row.place}: offset_s is {offset:g}, over the limit of {MAX_OFFSET_S} seconds")
    if start < 0 or end <= 0 or start >= end:  # no comparison with NaN is true, so an empty cell passes
        raise GazecapError(f"{row.place}: audio_start_s must be 0 or more, and before audio_end_s")
    return offset, start, end


def _cell_or_setting(row: Row, column: str, study: Study, ids: dict[str, str]) -> str:
    """The cell, or else what params.yaml gives for all rows, with the row's `ids` for {participant} and the like."""
    if row[column]:
        return f"{row.seconds(column)} s" if row.is_in_ms(column) else row[column]
    setting = getattr(study, column) or ""
    for name, row_id in ids.items():
        filling = row_id.replace("/", "_") if column.endswith("file") else row_id
        setting = setting.replace("{" + name + "}", filling)
    return setting


def _size(place: str, further_cells: dict[str, str], study: Study) -> tuple[int, int] | None:
    """Nothing is asked of these columns where the picture has a file, so any text may stand in them."""
    width_text = further_cells.get("image_width_px") or str(study.image_width_px)
    height_text = further_cells.get("image_height_px") or str(study.image_height_px)
    try:
        width = round(parse_number(width_text, place))
        height = round(parse_number(height_text, place))
    except GazecapError:
        return None
    if min(width, height) < SMALLEST_SIDE_PX:
        return None
    return width, height


def _clash(entry: Entry, firsts: dict[tuple[object, ...], Entry]) -> str:
    """What is wrong with this row, given the earlier ones. `firsts` keeps the first row with each image and so on."""

    def first_with(*key: object) -> Entry:
        """That is this row itself, if no earlier one had the `key`."""
        return firsts.setdefault(key, entry)

    same_image = first_with("image", entry.image)
    same_audio = first_with("audio", entry.audio, entry.is_cut)
    same_trial = first_with("trial", entry.trial)
    if same_trial is not entry:
        return f"the trial {entry.trial} is also on {same_trial.place}"
    gaze = (entry.gaze, entry.gaze_trial, entry.image_onset, entry.image_offset)
    same_showing = first_with("showing", entry.participant, entry.image, gaze)
    if same_showing is not entry:
        remedy = "a second showing needs its own gaze_trial"
        return f"has the same participant, image and gaze as {same_showing.place}; {remedy}"

    if same_image.image_file != entry.image_file:
        return f"another image is also called {entry.image} ({same_image.place}); rename one"
    if same_image.size_px != entry.size_px and not _exists(entry.image_file):
        return f"{entry.image} has another size on {same_image.place}; give each size a name of its own"
    if same_image.split != entry.split:
        return f"{entry.image} has another split on {same_image.place}; an image has one"

    if entry.is_cut:
        return ""
    # Listeners may all hear one file, with the same words.
    if entry.audio and not entry.words_file and entry.text != same_audio.text:
        return (
            f"{entry.audio} is also the audio of {same_audio.place}, with other words. For one recording of a whole "
            "session, give audio_onset, or audio_start_s and audio_end_s"
        )
    if entry.words_file and not is_word_sheet(entry.words_file):
        same_words = first_with("words", entry.words_file, entry.participant)
        if same_words.image != entry.image:
            return f"{entry.words_file} also has the words of {same_words.place}; for a session's, give audio_onset"
    return ""


def _is_stimulus(entries: list[Entry]) -> bool:
    """Whether the rows with one recording are several participants who hear the same words in the same part of it."""
    participants = {entry.participant for entry in entries}
    # The times as text, since one NaN does not equal another.
    speeches = {(entry.text, str(entry.audio_start_s), str(entry.audio_end_s)) for entry in entries}
    return len(participants) > 1 and len(speeches) == 1


def _with_kinds_of_speech(entries: list[Entry]) -> list[Entry]:
    """Where other rows have audio, one with a transcript but without audio is a mistake, and not a silent trial."""
    entries_by_audio: dict[str, list[Entry]] = {}
    for entry in entries:
        if entry.audio and not entry.words_file:
            entries_by_audio.setdefault(entry.audio, []).append(entry)
    stimuli = {audio for audio, with_audio in entries_by_audio.items() if _is_stimulus(with_audio)}
    words_file_uses = Counter(entry.words_file for entry in entries)

    marked = []
    for entry in entries:
        should_have_audio = entries_by_audio and entry.transcript
        marked.append(
            replace(
                entry,
                shares_words=words_file_uses[entry.words_file] > 1,
                shared=entry.audio in stimuli and not entry.words_file,
                wordless=not (entry.audio or entry.words_file or should_have_audio),
            )
        )
    return marked


def _empty_splits(entries: list[Entry]) -> Iterator[str]:
    if any(entry.split for entry in entries):
        for entry in entries:
            if not entry.split:
                yield f"{entry.place}: the split is empty, but other rows have one"


def _respelled_participants(entries: list[Entry], sheet: Path) -> Iterator[str]:
    """P07 and p07, or 7 and 007. If both saw one picture, they are two people."""
    images_of: dict[str, set[str]] = {}
    for entry in entries:
        images_of.setdefault(entry.participant, set()).add(entry.image)
    spellings_of: dict[str, list[str]] = {}
    for participant in images_of:
        spellings_of.setdefault(loosely(participant), []).append(participant)
    for spellings in spellings_of.values():
        for one, other in pairwise(spellings):
            if images_of[one].isdisjoint(images_of[other]):
                yield f"{sheet}: {one} and {other} may be one participant or two; spell them alike, or further apart"


def inspect_sheet(study: Study) -> Inspection:
    """Paths start from the sheet's folder."""
    rows = read_sheet(study.sheet, REQUIRED, OPTIONAL)
    if not rows:
        return Inspection(problems=[f"{study.sheet}: has no rows yet; add one for each trial"])
    sheet = rows[0].sheet
    problems, notes = column_faults(sheet.meanings, study)
    notes += sheet.notes
    further_meanings = {name: also_read(name, rows[0].others) for name in rows[0].others}

    entries = []
    showings: Counter[str] = Counter()
    firsts: dict[tuple[object, ...], Entry] = {}
    for row in rows:
        try:
            entry = _entry(row, study, showings, further_meanings)
        except GazecapError as error:
            problems.append(str(error))
            continue
        entries.append(entry)
        if clash := _clash(entry, firsts):
            problems.append(f"{row.place}: {clash}")

    entries = _with_kinds_of_speech(entries)
    problems.extend(_empty_splits(entries))
    problems.extend(_respelled_participants(entries, study.sheet))
    return Inspection(entries, sheet.meanings, problems, notes)


def require_sheet(study: Study) -> Inspection:
    inspection = inspect_sheet(study)
    problems = inspection.problems
    if len(problems) > 1:
        raise GazecapError(f"{problems[0]} (and {len(problems) - 1} more: `gazecap check` lists all)")
    if problems:
        raise GazecapError(problems[0])
    return inspection


def is_scored(entries: list[Entry], asked: bool | None) -> bool:
    """Whether the study's responses are. Listeners give none, whatever their column expected may mean."""
    if asked is not None:
        return asked
    return any(entry.expected and not entry.wordless and not entry.shared for entry in entries)


def read_entries(study: Study) -> list[Entry]:
    return require_sheet(study).entries
