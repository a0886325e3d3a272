"""Every problem of a study that shows without aligning or training."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import pandas as pd
from tqdm import tqdm

from pipeline.common.errors import GazecapError
from pipeline.corpora.exclusions import excluded_by_user
from pipeline.corpora.images import image_row
from pipeline.corpora.sheet import Entry, inspect_sheet
from pipeline.corpora.study import placement, read_boxes
from pipeline.corpora.tokens import require_speakable, tokenize
from pipeline.flow.preflight import missing_inputs, unread_corrections
from pipeline.gaze.steps import window_reader
from pipeline.settings.project import Settings
from pipeline.speech.acoustic import AcousticModel
from pipeline.speech.audio import read_audio
from pipeline.speech.lexicon import build_lexicon
from pipeline.speech.textgrid import read_corrections


class Findings:
    """Problems cost a trial or stop the run. Notes may be harmless."""

    def __init__(self) -> None:
        self.problems: list[str] = []
        self.notes: list[str] = []
        self.trials = 0

    @contextmanager
    def at(self, place: str = "") -> Iterator[None]:
        try:
            yield
        except GazecapError as error:
            self.problems.append(f"{place}: {error}" if place else str(error))


def check_study(settings: Settings) -> Findings:
    found = Findings()
    found.problems += missing_inputs(settings)
    found.notes += unread_corrections(settings)
    if settings.corpus != "study" or not settings.study.sheet.exists():
        return found
    entries, problems = inspect_sheet(settings.study.sheet)
    found.problems += problems
    found.trials = len(entries)
    images = _check_images(entries, settings, found)
    _check_recordings(entries, images, settings, found)
    _check_words(entries, settings, found)
    if settings.study.boxes and settings.study.boxes.exists():
        with found.at():
            read_boxes(settings.study.boxes, images)
    with found.at():
        read_corrections(settings.corrections.textgrids, [entry.trial for entry in entries])
    with found.at():
        excluded_by_user(settings.corrections.exclude, pd.DataFrame(entries))
    splits = {entry.split for entry in entries}
    if entries and (len(images) < 3 if splits == {""} else len(splits) < 3):
        found.notes.append("Training needs images for train, val and test. The word-aligned gaze does not.")
    return found


def _check_images(entries: list[Entry], settings: Settings, found: Findings) -> dict[str, dict[str, Any]]:
    images = {}
    for image, entry in {entry.image: entry for entry in reversed(entries)}.items():
        with found.at(entry.place):
            row = image_row(Path(entry.image_file))
            del row["content"]
            images[image] = row = row | placement(
                row["width_px"], row["height_px"], settings.study, settings.screen
            )
            if (
                row["shown_width_px"] > settings.screen.width_px + 1
                or row["shown_height_px"] > settings.screen.height_px + 1
            ):
                found.notes.append(f"{entry.image_file} is larger than the screen; check study.image_scaling")
    return images


def _check_recordings(
    entries: list[Entry], images: dict[str, Any], settings: Settings, found: Findings
) -> None:
    read = window_reader(settings.screen, settings.detection)
    everywhere = {"left_px": 0, "top_px": 0, "shown_width_px": 1e6, "shown_height_px": 1e6}
    for entry in tqdm(
        sorted(entries, key=lambda entry: entry.gaze), "Checking", unit="trial", disable=None, leave=False
    ):
        seconds = None
        with found.at(entry.place):
            samples, rate = read_audio(entry.audio)
            seconds = len(samples) / rate
        with found.at(entry.place):
            rows, counts = read(SimpleNamespace(**vars(entry) | images.get(entry.image, everywhere)))
            if seconds and (rows[0, 0] > seconds or rows[-1, 1] < 0):
                cause = f"the gaze runs from {rows[0, 0]:.1f} to {rows[-1, 1]:.1f} s, and the audio lasts {seconds:.1f} s"
                raise GazecapError(f"{cause}; check offset_s")
            if counts["windows_dropped"] > counts["windows"]:
                found.notes.append(
                    f"{entry.place}: most fixations are lost or off the image; check where it lies"
                )


def _check_words(entries: list[Entry], settings: Settings, found: Findings) -> None:
    places: dict[str, str] = {}
    for entry in reversed(entries):
        with found.at(entry.place):
            require_speakable(words := tokenize(entry.transcript))
            places |= dict.fromkeys(words, entry.place)
    with found.at():
        overrides = settings.corrections.pronunciations
        model = AcousticModel(settings.speech, settings.language)
        lexicon = build_lexicon(places, model, overrides if overrides.exists() else None)
        found.problems += [f"{places[entry.word]}: {entry.problem}" for entry in lexicon if entry.problem]
