"""A user's study, turned into the corpus tables."""

import json
import logging
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from pipeline import tables
from pipeline.common.errors import GazecapError, TrialError
from pipeline.corpus.corrections import read_transcripts
from pipeline.corpus.exclusions import Exclusion, exclusion
from pipeline.corpus.images import ImagePlace, StoredImage, coco_id, image_row
from pipeline.corpus.recordings import write_shards
from pipeline.corpus.splits import lasting_splits
from pipeline.corpus.tokens import require_speakable, spoken_words
from pipeline.layout import DEALT
from pipeline.reading.accounts import Account
from pipeline.settings.corpus import Study
from pipeline.settings.gaze import Screen
from pipeline.study.area_files import Images
from pipeline.study.areas import read_areas
from pipeline.study.sheet import Entry, read_entries
from pipeline.study.transcripts import is_draft, read_transcript

log = logging.getLogger(__name__)
ROUNDING_PX = 1
# All that is known of a trial and its image. The trials table and the recordings table each take their columns from it.
TrialRow = Mapping[str, object]


def placement(width: int, height: int, study: Study, screen: Screen) -> ImagePlace:
    """Where a picture of this size is on the screen. By default it is centred."""
    screen_width, screen_height = screen.size
    scale_x = screen_width / width
    scale_y = screen_height / height
    if study.image_scaling == "fit":
        scale_x = scale_y = min(scale_x, scale_y)
    elif study.image_scaling != "stretch":
        scale_x = scale_y = 1
    shown_width = width * scale_x
    shown_height = height * scale_y

    is_too_large = shown_width > screen_width + ROUNDING_PX or shown_height > screen_height + ROUNDING_PX
    is_placed = study.image_left_px is not None or study.image_top_px is not None
    if is_too_large and not is_placed:
        raise GazecapError(
            f"A picture of {width}×{height} pixels is larger than the screen of {screen_width}×{screen_height}. If it "
            "was shrunk, set study.image_scaling. If it was cut off, set study.image_left_px and study.image_top_px"
        )
    return {
        "left_px": (screen_width - shown_width) / 2 if study.image_left_px is None else study.image_left_px,
        "top_px": (screen_height - shown_height) / 2 if study.image_top_px is None else study.image_top_px,
        "shown_width_px": shown_width,
        "shown_height_px": shown_height,
    }


def placed_image(entry: Entry, study: Study, screen: Screen) -> StoredImage:
    """The row of the images table for the entry's picture."""
    file = image_row(Path(entry.image_file), entry.size_px)
    place = placement(file["width_px"], file["height_px"], study, screen)
    return {"image": entry.image, "coco_id": coco_id(entry.coco_id), **file, **place}


def with_mended(entries: list[Entry], transcripts: Path | None) -> list[Entry]:
    """The entries, with the texts of the sheet `transcripts` in place of their own."""
    mended = read_transcripts(transcripts, {entry.trial for entry in entries}) if transcripts else {}
    mended_entries = []
    for entry in entries:
        if entry.trial in mended:
            mended_entries.append(replace(entry, transcript=mended[entry.trial], transcript_file=""))
        else:
            mended_entries.append(entry)
    return mended_entries


def transcript_of(entry: Entry) -> tuple[str, list[str] | None]:
    """The text and its words, which are None for audio without a transcript.

    A words_file gives the words later, once the trial's times are known.
    """
    if entry.wordless:
        return entry.transcript, []
    text = read_transcript(Path(entry.transcript_file)) if entry.transcript_file else entry.transcript or None
    if text is None:
        if entry.words_file and entry.transcript_file:
            raise TrialError("empty_transcript", f"{entry.transcript_file}: no such file")
        return "", [] if entry.words_file else None
    words = spoken_words(text)
    if words and not entry.words_file:
        require_speakable(words)
    return text, words


def copies(entries: list[Entry], images: Images) -> tuple[list[str], list[str]]:
    """Problems and notes for one picture under two names. A model must not be tested on what it was trained on."""
    problems = []
    notes = []
    entry_of_image = {entry.image: entry for entry in entries if entry.image in images}
    first_with_digest: dict[str, Entry] = {}
    for image, entry in entry_of_image.items():
        first = first_with_digest.setdefault(images[image]["sha256"], entry)
        if first is entry:
            continue
        same = f"{entry.place}: {entry.image_file} is the same picture as {first.image_file}"
        if first.split != entry.split:
            problems.append(f"{same}, but in another split; give them one")
        else:
            notes.append(f"{same}; they are kept in one split")
    return problems, notes


class _Pictures(NamedTuple):
    """By image: the row of each that can be `shown`, without its content, and the `faults` of the others."""

    shown: dict[str, StoredImage]
    faults: dict[str, TrialError]


@dataclass(frozen=True)
class _SheetInfo:
    """A row of the table of that name."""

    trial: str
    draft: bool
    variables: str


class CorpusTables(NamedTuple):
    """`shared_audio` has the recordings that several participants hear, and `untranscribed` those that lack a
    usable transcript.
    """

    trials: Path
    images: Path
    boxes: Path
    exclusions: Path
    sheet_info: Path
    shared_audio: Path
    untranscribed: Path


def ingest(
    sheet: Path,
    study: Study,
    screen: Screen,
    shard_of: dict[str, str],
    corpus: CorpusTables,
    shards: list[Path],
    box_sheet: Path | None = None,
    stated: Path | None = None,
    transcripts: Path | None = None,
) -> None:
    """From the sample `sheet` to the `corpus`, and to the recordings' `shards`.

    `shard_of` gives each participant's shard. `box_sheet` has the areas of interest. The sheet
    `transcripts` has those that the user has mended.
    """
    entries = sorted(with_mended(read_entries(study), transcripts), key=lambda entry: entry.trial)
    if {entry.participant for entry in entries} != shard_of.keys():
        raise GazecapError(
            f"{sheet}: its participants changed after this run had started; run the same command again"
        )
    pictures = _write_images(corpus.images, entries, study, screen.or_stated(stated))

    account = Account()
    areas = read_areas(box_sheet, pictures.shown, entries, account) if box_sheet else []
    problems, notes = copies(entries, pictures.shown)
    if problems:
        raise GazecapError("\n".join(problems))
    for note in (*account.notes(), *notes):
        log.warning("gazecap: %s", note)
    tables.write_table(corpus.boxes, areas, tables.BOXES)

    trials, excluded = _trials_and_exclusions(entries, pictures, study.held_out_share)
    tables.write_table(corpus.trials, [{**row, "words": row["words"] or []} for row in trials], tables.TRIALS)
    tables.write_table(corpus.exclusions, excluded, tables.EXCLUSIONS)
    sheet_info = [
        _SheetInfo(entry.trial, is_draft(entry.transcript_file), json.dumps(entry.variables))
        for entry in entries
    ]
    tables.write_table(corpus.sheet_info, sheet_info, tables.SHEET_INFO)

    write_shards(pd.DataFrame(trials, columns=tables.RECORDINGS.names), shard_of, shards)
    tables.write_table(corpus.shared_audio, [row for row in trials if row["shared"]], tables.RECORDINGS)
    # A trial whose picture is sound was excluded for its transcript.
    without_transcript = {row["trial"] for row in excluded if row["image"] in pictures.shown}
    untranscribed = [entry for entry in entries if entry.trial in without_transcript]
    tables.write_table(corpus.untranscribed, untranscribed, tables.RECORDINGS)


def _write_images(table: Path, entries: list[Entry], study: Study, screen: Screen) -> _Pictures:
    """Writes the images table, with one picture in memory at a time."""
    entry_of_image = {entry.image: entry for entry in entries}
    pictures = _Pictures(shown={}, faults={})

    def batches() -> Iterator[list[StoredImage]]:
        for image in sorted(entry_of_image):
            try:
                row = placed_image(entry_of_image[image], study, screen)
            except TrialError as error:
                pictures.faults[image] = error
                continue
            pictures.shown[image] = {**row, "content": None}
            yield [row]

    tables.write_batches(table, batches(), tables.IMAGES)
    return pictures


def _trials_and_exclusions(
    entries: list[Entry], pictures: _Pictures, held_out_share: float
) -> tuple[list[TrialRow], list[Exclusion]]:
    """A trial is excluded if its transcript or its picture cannot be used."""
    split_of = {}
    if not entries[0].split:  # either all rows have a split, or none has
        digests = {image: row["sha256"] for image, row in pictures.shown.items()}
        split_of = lasting_splits(DEALT, digests, held_out_share)

    trials: list[TrialRow] = []
    excluded = []
    for entry in entries:
        try:
            text, words = transcript_of(entry)
            if entry.image in pictures.faults:
                raise pictures.faults[entry.image]
        except TrialError as error:
            excluded.append(exclusion(entry, "ingest", error))
            continue
        row = {**vars(entry), **pictures.shown[entry.image]}
        row["transcript"] = text
        row["words"] = words
        row["split"] = entry.split or split_of[entry.image]
        trials.append(row)
    return trials, excluded
