"""A study's sample sheet. It imports nothing heavy, since the Snakefile reads it on every call."""

import hashlib
import os
import re
import unicodedata
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath

from pipeline.common.errors import GazecapError
from pipeline.common.sheets import Row, read_sheet
from pipeline.common.userfiles import parse_number

REQUIRED = {
    "participant": ["participant_id", "subject"],
    "image": ["image_file", "stimulus"],
    "audio": ["audio_file"],
    "transcript": ["description", "text"],
    "gaze": ["gaze_file"],
}
OPTIONAL = {"split": [], "gaze_trial": ["trial"], "offset_s": ["offset"], "coco_id": []}
SPLIT_NAMES = {"train": "train", "training": "train", "test": "test", "testing": "test"} | dict.fromkeys(
    ("val", "valid", "validation", "dev"), "val"
)
MAX_OFFSET_S = 4 * 3600


@dataclass(frozen=True)
class Entry:
    """One row. A file that it does not name is the empty string."""

    place: str
    trial: str
    participant: str
    image: str
    image_file: str
    audio: str
    gaze: str
    transcript: str
    split: str
    gaze_trial: str
    offset_s: float
    coco_id: str


def shard_name(participant: str) -> str:
    """A name that is safe in a path, a shell and a wildcard, on file systems that ignore case too."""
    if re.fullmatch(r"[a-z0-9_]{1,40}", participant):
        return participant
    return (
        re.sub(r"[^a-z0-9]", "", participant.lower())[:20]
        + "-"
        + hashlib.sha256(participant.encode()).hexdigest()[:8]
    )


def image_id(name: str) -> str:
    return PureWindowsPath(name).stem


def _locate(name: str, folder: Path) -> str:
    """Sheets travel between systems, so either slash and either Unicode form of an accent will do."""
    if not name:
        return ""
    path = folder
    for part in Path(name.replace("\\", "/")).parts:
        forms = [path / unicodedata.normalize(form, part) for form in ("NFC", "NFD")]
        path = next(filter(os.path.exists, forms), forms[0])
    return str(path)


def respelled(entries: list[Entry]) -> list[str]:
    """The files that were found under a decomposed name. One that arrives so changes what the sheet means."""
    names = {name for entry in entries for name in (entry.image_file, entry.audio, entry.gaze)}
    return sorted(name for name in names if not unicodedata.is_normalized("NFC", name))


def _entry(row: Row, folder: Path) -> Entry:
    participant, image = row["participant"], image_id(row["image"])
    if not participant or not image:
        raise GazecapError(f"{row.place}: the {'image' if participant else 'participant'} is empty")
    if row["split"] and row["split"].lower() not in SPLIT_NAMES:
        raise GazecapError(f"{row.place}: the split is {row['split']!r}; use train, val or test")
    offset = parse_number(row["offset_s"] or "0", f"{row.place}, offset_s")
    if abs(offset) > MAX_OFFSET_S:
        raise GazecapError(f"{row.place}: offset_s is {offset:g}, over the limit of {MAX_OFFSET_S} seconds")
    image_file, audio, gaze = (_locate(row[column], folder) for column in ("image", "audio", "gaze"))
    split, trial = SPLIT_NAMES.get(row["split"].lower(), ""), f"{participant}_{image}"
    rest = (row["transcript"], split, row["gaze_trial"], offset, row["coco_id"])
    return Entry(row.place, trial, participant, image, image_file, audio, gaze, *rest)


def inspect_sheet(path: Path) -> tuple[list[Entry], list[str]]:
    """The rows that make sense, and all that is wrong with the sheet. Paths start from the sheet's folder."""
    entries: dict[str, Entry] = {}
    first_with_image: dict[str, Entry] = {}
    problems = []
    for row in read_sheet(path, REQUIRED, OPTIONAL):
        try:
            entry = _entry(row, path.parent)
        except GazecapError as error:
            problems.append(str(error))
            continue
        first = first_with_image.setdefault(entry.image, entry)
        if other := entries.get(entry.trial):
            problems.append(f"{row.place}: the trial {entry.trial} is also on {other.place}")
        elif first.image_file != entry.image_file:
            problems.append(
                f"{row.place}: another image is also called {entry.image} ({first.place}); rename one"
            )
        elif first.split != entry.split:
            problems.append(
                f"{row.place}: {entry.image} has another split on {first.place}; an image has one"
            )
        else:
            entries[entry.trial] = entry
    if any(entry.split for entry in entries.values()):
        problems += [
            f"{e.place}: the split is empty, but other rows have one" for e in entries.values() if not e.split
        ]
    if not entries and not problems:
        problems.append(f"{path}: has no rows yet; add one for each trial")
    return list(entries.values()), problems


def read_entries(path: Path) -> list[Entry]:
    entries, problems = inspect_sheet(path)
    if problems:
        more = f" (and {len(problems) - 1} more: `gazecap check` lists all)" * (len(problems) > 1)
        raise GazecapError(problems[0] + more)
    return entries
