"""A user's study, turned into the corpus tables."""

import json
import logging
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from pipeline import tables
from pipeline.common.errors import GazecapError, TrialError
from pipeline.corpus.corrections import read_transcripts
from pipeline.corpus.exclusions import exclusion
from pipeline.corpus.images import coco_id, image_row
from pipeline.corpus.recordings import write_shards
from pipeline.corpus.splits import lasting_splits
from pipeline.corpus.tokens import require_speakable, spoken_words
from pipeline.layout import DEALT
from pipeline.reading.accounts import Account
from pipeline.settings.corpus import Study
from pipeline.settings.gaze import Screen
from pipeline.study.areas import read_areas
from pipeline.study.sheet import Entry, read_entries
from pipeline.study.transcripts import is_draft, read_transcript

log = logging.getLogger(__name__)
Row = dict[str, Any]


def placement(width: int, height: int, study: Study, screen: Screen) -> dict[str, float]:
    screen_width, screen_height = screen.size
    across, down = screen_width / width, screen_height / height
    if study.image_scaling != "stretch":
        across = down = min(across, down) if study.image_scaling == "fit" else 1
    shown_width, shown_height = width * across, height * down
    is_placed = study.image_left_px is not None or study.image_top_px is not None
    if (shown_width > screen_width + 1 or shown_height > screen_height + 1) and not is_placed:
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


def with_mended(entries: list[Entry], transcripts: Path | None) -> list[Entry]:
    mended = read_transcripts(transcripts, {entry.trial for entry in entries}) if transcripts else {}
    return [
        replace(e, transcript=mended[e.trial], transcript_file="") if e.trial in mended else e
        for e in entries
    ]


def transcript_of(entry: Entry) -> tuple[str, list[str]]:
    """The text and its words. A words_file gives the words later, once the trial's times are known."""
    if entry.wordless:
        return entry.transcript, []
    text = read_transcript(Path(entry.transcript_file)) if entry.transcript_file else entry.transcript
    if not entry.words_file:
        require_speakable(spoken_words(text))
    return text, spoken_words(text)


def copies(entries: list[Entry], images: Mapping[str, Row]) -> tuple[list[str], list[str]]:
    """Problems and notes for one picture under two names. A model must not be tested on what it was trained on."""
    problems, notes, first_with = [], [], dict[str, Entry]()
    for entry in {entry.image: entry for entry in entries if entry.image in images}.values():
        if (first := first_with.setdefault(images[entry.image]["sha256"], entry)) is not entry:
            same = f"{entry.place}: {entry.image_file} is the same picture as {first.image_file}"
            if first.split != entry.split:
                problems.append(f"{same}, but in another split; give them one")
            else:
                notes.append(f"{same}; they are kept in one split")
    return problems, notes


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
    by_image = dict(sorted({entry.image: entry for entry in entries}.items()))
    screen = screen.or_stated(stated)
    shown: dict[str, Row] = {}
    faults: dict[str, TrialError] = {}

    def pictures() -> Iterator[list[Row]]:
        for image, entry in by_image.items():
            try:
                row = image_row(Path(entry.image_file), entry.size_px)
            except TrialError as error:
                faults[image] = error
                continue
            row |= placement(row["width_px"], row["height_px"], study, screen)
            row["coco_id"] = coco_id(entry.coco_id)
            shown[image] = {name: value for name, value in row.items() if name != "content"}
            yield [row | {"image": image}]

    tables.write_batches(corpus.images, pictures(), tables.IMAGES)
    account = Account()
    areas = read_areas(box_sheet, shown, entries, account) if box_sheet else []
    problems, notes = copies(entries, shown)
    if problems:
        raise GazecapError("\n".join(problems))
    for note in (*account.notes(), *notes):
        log.warning("gazecap: %s", note)
    tables.write_table(corpus.boxes, areas, tables.BOXES)
    rows, excluded, digests = [], [], {image: row["sha256"] for image, row in shown.items()}
    split_of = {} if entries[0].split else lasting_splits(DEALT, digests, study.held_out_share)
    for entry in entries:
        try:
            text, words = transcript_of(entry)
            if entry.image in faults:
                raise faults[entry.image]
        except TrialError as error:
            excluded.append(exclusion(entry, "ingest", error))
            continue
        split = entry.split or split_of[entry.image]
        rows.append(vars(entry) | shown[entry.image] | {"transcript": text, "words": words, "split": split})
    tables.write_table(corpus.trials, rows, tables.TRIALS)
    tables.write_table(corpus.exclusions, excluded, tables.EXCLUSIONS)
    facts = [
        {"trial": e.trial, "draft": is_draft(e.transcript_file), "variables": json.dumps(e.variables)}
        for e in entries
    ]
    tables.write_table(corpus.sheet_info, facts, tables.SHEET_INFO)
    write_shards(pd.DataFrame(rows, columns=tables.RECORDINGS.names), shard_of, shards)
    tables.write_table(corpus.shared_audio, [row for row in rows if row["shared"]], tables.RECORDINGS)
    lacking = {row["trial"] for row in excluded if row["image"] in shown}
    tables.write_table(
        corpus.untranscribed, [vars(e) for e in entries if e.trial in lacking], tables.RECORDINGS
    )
