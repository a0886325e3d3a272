"""The sound that a page loads when it shows a trial."""

import base64
import io
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import soundfile
import soxr

from pipeline.audit.reuse import Site, file_of
from pipeline.common.errors import GazecapError
from pipeline.common.usage import recording
from pipeline.records.checksums import Checksums
from pipeline.speech.audio import read_clip
from pipeline.writing.pages import write_script

SOUND_RATE = 16_000
FULL_LEVEL = 0.95
LEAST_PEAK = 1e-9  # so that silence is not divided by zero


class AudioPart(NamedTuple):
    file: str
    start_s: float
    end_s: float


def _write_sound(name: str, part: AudioPart, path: Path) -> None:
    """At full level, in one byte a sample (µ-law), which the page can play from any sample."""
    clip = read_clip(part.file, part.start_s, part.end_s, may_be_silent=True)
    centred = clip.samples - clip.samples.mean()
    samples = soxr.resample(centred, clip.rate, SOUND_RATE)
    samples *= FULL_LEVEL / np.abs(samples).max(initial=LEAST_PEAK)
    stream = io.BytesIO()
    soundfile.write(stream, samples, SOUND_RATE, "ULAW", format="RAW")
    text = base64.b64encode(stream.getvalue()).decode()
    write_script(path, name, {"start": clip.start_s, "rate": SOUND_RATE, "samples": text})


def write_sounds(site: Site, trials: pd.DataFrame) -> pd.DataFrame:
    """By trial, the name of its `clip`, or else its `audio_fault`. Those who heard one stimulus share its file."""
    clips: dict[str, str] = {}
    faults: dict[str, str] = {}
    checksum = Checksums()
    with_audio = trials[trials.audio.fillna("") != ""]
    for row in with_audio.sort_values(["audio", "trial"]).itertuples():
        part = AudioPart(row.audio, row.audio_start_s, row.audio_end_s)
        if row.shared:
            name = file_of("sounds", str(part.file), str(part.start_s), str(part.end_s))
        else:
            name = file_of("sounds", str(row.trial))
        try:
            made_from = [part, checksum(recording(Path(part.file)))]
            site.add(f"{name}.js", made_from, partial(_write_sound, name, part))
            clips[row.trial] = name
        except GazecapError as error:
            faults[row.trial] = str(error)
    if clips:
        # This keeps the voices out of git, in a copy of the folder too.
        (site.folder / "sounds/.gitignore").write_text("*\n")
    return pd.DataFrame({"clip": clips, "audio_fault": faults}, dtype=object)
