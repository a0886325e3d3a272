"""Tells an eye tracker's format from its content, and picks a trial from the file."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path

import numpy as np

from pipeline.common.delimited import Header, Table, headers
from pipeline.common.errors import GazecapError, TrialError
from pipeline.common.usage import used
from pipeline.common.userfiles import MB, enclosing_zip, read_text, text_blocks
from pipeline.common.workbooks import is_workbook, worksheet_headers
from pipeline.gaze.readers import asc, bids, edf, lund, smi
from pipeline.gaze.readers.columns import Columns, built_in_layouts, find_columns
from pipeline.gaze.readers.described import read_described, resolution_in
from pipeline.gaze.recording import GazeTrial, bad_gaze, checked, stimulus_name
from pipeline.settings.gaze import Detection, Screen, UnknownScreenError
from pipeline.settings.trackers import Layout

MAX_BYTES = 8192 * MB
UNKNOWN = (
    "not an export that gazecap knows, nor a table with the columns time, x, y or start, end, x, y; "
    "describe its columns under `trackers` in params.yaml"
)


def read_gaze(
    path: Path, screen: Screen, detection: Detection, trackers: Sequence[Layout] = ()
) -> list[GazeTrial]:
    if not used(enclosing_zip(path) or path).is_file():
        raise TrialError("missing_gaze", f"{path}: no such file")
    try:
        trials = [
            checked(trial, path) for trial in _read(path, screen, detection, [*trackers, *built_in_layouts()])
        ]
    except (TrialError, UnknownScreenError):
        raise
    except GazecapError as error:
        raise TrialError("bad_gaze", str(error)) from error
    if all(trial.fault for trial in trials):
        raise TrialError("bad_gaze", trials[0].fault if trials else f"{path}: holds no trial")
    return trials


def _recognise(header: Header, layouts: list[Layout]) -> Columns | None:
    return (
        next(filter(None, (find_columns(layout, header) for layout in layouts)), None)
        if header.names[1:]
        else None
    )


def _read(path: Path, screen: Screen, detection: Detection, layouts: list[Layout]) -> Iterator[GazeTrial]:
    suffix, one_eye = path.suffix.lower(), detection.one_eye_is_enough
    if suffix == ".mat":
        return lund.read_mat(path)
    if suffix == ".edf":
        return edf.read_edf(path, one_eye)
    if suffix == ".idf":
        raise bad_gaze(path, "SMI's binary format; export it as text with the IDF Converter")
    if is_workbook(path):
        for header, rows in worksheet_headers(path, MAX_BYTES):
            if found := _recognise(header, layouts):
                return read_described(path, Table.of_rows(path, header, rows), found, screen, detection)
        raise bad_gaze(path, UNKNOWN)
    blocks = text_blocks(path, MAX_BYTES)
    head = next(blocks, "")
    texts = chain([head], blocks)
    if asc.is_asc(head):
        return asc.read_asc(path, texts, one_eye)
    for header in headers(head):
        if smi.has_events(header):
            return smi.read_events(path, read_text(path), header, one_eye)
        if found := _recognise(header, layouts):
            break
    else:
        if bids.NAME.fullmatch(path.name):
            return bids.read_bids(path, texts, screen)
        implied = smi.implied_header(path, head)
        if not implied or not (found := _recognise(implied, layouts)):
            raise bad_gaze(path, UNKNOWN if head.strip() else "the file is empty")
    trials = read_described(path, Table.blocks(path, texts, found.header), found, screen, detection)
    if stated := re.search(r"^Recording resolution:(.*)", head[:2000], re.MULTILINE):  # above Tobii's header
        trials = (replace(trial, resolution=resolution_in(stated[1].strip("\t,; "))) for trial in trials)
    return (smi.with_preamble(trial, head) for trial in trials)


def _showings(trials: list[GazeTrial], stimulus: str) -> Iterator[GazeTrial]:
    for trial in trials:
        ends = [moment for _, moment in trial.stimuli[1:]] + [np.inf]
        for (name, start), end in zip(trial.stimuli, ends, strict=False):
            if name and stimulus_name(name) == stimulus_name(stimulus):
                yield replace(trial.between(start, end), stimuli=((name, 0.0),))


def _matching(trials: list[GazeTrial], wanted: str, image: str) -> list[GazeTrial]:
    if not wanted and len(trials) == 1 and len({name for name, _ in trials[0].stimuli if name}) <= 1:
        return trials
    found = [trial for trial in trials if wanted == trial.name] or [t for t in trials if wanted in t.aliases]
    if not found and wanted.isdecimal():  # a spreadsheet turns 003 into 3
        found = [
            t for t in trials if any(name.lstrip("0") == wanted.lstrip("0") for name in (t.name, *t.aliases))
        ]
    found = found or list(_showings(trials, wanted or image))
    return found or [
        trial for trial in trials if not trial.stimuli and stimulus_name(wanted or image) in trial.pictures
    ]


def select(trials: list[GazeTrial], wanted: str, image: str, path: Path) -> GazeTrial:
    """The trial or the stimulus named `wanted`. Unnamed: the file's only trial, or else the image's showing.

    Of several with one name, `name#2` is the second.
    """
    found, (name, mark, attempt) = _matching(trials, wanted, image), wanted.rpartition("#")
    if not found and mark and attempt.isdecimal() and len(attempt) < 9 and int(attempt):
        found = _matching(trials, name, image)[int(attempt) - 1 : int(attempt)]
    if len(found) > 1:
        choices = " or ".join(f"{wanted or image}#{n}" for n in range(1, min(len(found), 12) + 1))
        cause = f"{len(found)} of its trials and stimuli match {wanted or image!r}"
        raise bad_gaze(path, f"{cause}; to choose one by its order, set gaze_trial to {choices}")
    if not found:
        names = dict.fromkeys(
            [*(t.name for t in trials), *(name for t in trials for name, _ in t.stimuli if name)]
        )
        cause = f"none of its trials and stimuli match {wanted or image!r}"
        raise bad_gaze(path, f"{cause}; set gaze_trial to one of {', '.join(list(names)[:12])}")
    if found[0].fault:
        raise TrialError("bad_gaze", found[0].fault)
    return found[0]
