"""Tells an eye tracker's format from its content, and picks a trial from the file."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from pipeline.common.delimited import headers
from pipeline.common.errors import GazecapError, TrialError
from pipeline.common.userfiles import MB, enclosing_zip, read_text
from pipeline.gaze.readers import bids, eyelink, lund, plain, smi, tobii
from pipeline.gaze.recording import GazeTrial, bad_gaze, checked, stimulus_name
from pipeline.settings.gaze import Detection, Screen

MAX_BYTES = 256 * MB


def files_behind(path: Path) -> list[Path]:
    """All the files whose content decides what `read_gaze` returns."""
    return [enclosing_zip(path) or path, *bids.companions(path)]


def read_gaze(path: Path, screen: Screen, detection: Detection) -> list[GazeTrial]:
    if not files_behind(path)[0].is_file():
        raise TrialError("missing_gaze", f"{path}: no such file")
    try:
        return [checked(trial, path) for trial in _read(path, screen, detection)]
    except TrialError:
        raise
    except GazecapError as error:
        raise TrialError("bad_gaze", str(error)) from error


def _read(path: Path, screen: Screen, detection: Detection) -> Iterator[GazeTrial]:
    if path.suffix.lower() == ".mat":
        return lund.read_mat(path)
    if path.suffix.lower() in (".edf", ".idf"):
        raise bad_gaze(
            path, "the tracker's binary format; export it as text with edf2asc or the IDF Converter"
        )
    text = read_text(path, MAX_BYTES)
    for header in headers(text):
        if smi.has_samples(header):
            return smi.read_samples(path, text, header)
        if smi.has_events(header):
            return smi.read_events(path, text, header)
        if tobii.is_studio(header):
            return tobii.read_studio(path, text, header)
        if tobii.is_sdk(header):
            return tobii.read_sdk(path, text, header, screen)
        if plain.is_plain(header):
            return plain.read_plain(path, text, header, detection.time_unit)
    if eyelink.is_asc(text):
        return eyelink.read_asc(path, text)
    if bids.companions(path):
        return bids.read_bids(path, text)
    raise bad_gaze(
        path,
        "not an SMI, EyeLink, Tobii or BIDS export, nor a table with the columns time, x, y or start, end, x, y"
        if text.strip()
        else "the file is empty",
    )


def select(trials: list[GazeTrial], wanted: str, image: str, path: Path) -> GazeTrial:
    """The trial or the stimulus named `wanted`. Unnamed: the file's only trial, or else the image's showing."""
    if wanted:
        found = [trial for trial in trials if trial.name == wanted]
        if not found and wanted.isdecimal():  # a spreadsheet turns 003 into 3
            found = [trial for trial in trials if trial.name.lstrip("0") == wanted.lstrip("0")]
    else:
        found = trials if len(trials) == 1 and len({name for name, _ in trials[0].stimuli}) <= 1 else []
    if not found:
        for trial in trials:
            ends = [moment for _, moment in trial.stimuli[1:]] + [np.inf]
            for (name, start), end in zip(trial.stimuli, ends, strict=False):
                if stimulus_name(name) == stimulus_name(wanted or image):
                    found.append(trial.between(start, end))
    if len(found) != 1:
        names = dict.fromkeys([*(t.name for t in trials), *(name for t in trials for name, _ in t.stimuli)])
        cause = f"{len(found)} of its trials and stimuli match {wanted or image!r}"
        raise bad_gaze(path, f"{cause}; set gaze_trial to one of {', '.join(list(names)[:12])}")
    return found[0]
