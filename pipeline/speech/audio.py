"""Recordings, or a trial's part of one, as mono samples."""

import math
import os
import re
from pathlib import Path
from typing import NamedTuple

import numpy as np
import soundfile
import soxr

from pipeline.common.errors import GazecapError, TrialError
from pipeline.common.usage import recording, recordings_are_elsewhere
from pipeline.speech.audio_files import cut_off, open_audio

MAX_SECONDS = 600
SILENCE_PEAK = 10 ** (-70 / 20)
STREAMED_SIZE = 0x7FFF0000  # a program that writes to a pipe leaves a huge size in the header
# How libsndfile notes that a wav file's header states more bytes of samples than there are.
WRONG_SIZE = re.compile(r"^data : (?P<stated>\d+) \(should be (?P<real>\d+)\)", re.MULTILINE)
END_TOLERANCE_S = 0.01
CANCELLED_SHARE = 0.1  # of the loudest channel: a mean that is fainter comes from channels in opposite phase
SPLICED_S = 0.02
# In steps of a 16-bit sample.
PEAK_LEVEL = 20000
ROOM_NOISE = 40
FAINT_NOISE = 2


class Clip(NamedTuple):
    """`samples` are in [-1, 1], and the first lies at `start_s` in the file."""

    samples: np.ndarray
    rate: int
    start_s: float

    @property
    def end_s(self) -> float:
        return self.start_s + len(self.samples) / self.rate

    @property
    def is_silent(self) -> bool:
        """Without even a room's noise."""
        return bool(np.ptp(self.samples) / 2 < SILENCE_PEAK)


def read_clip(
    name: str | Path, start_s: float = math.nan, end_s: float = math.nan, may_be_silent: bool = False
) -> Clip:
    """From wav, mp3, flac, ogg, m4a or webm. A bound that is NaN is the file's own."""
    path = _existing(name)
    try:
        with open_audio(path) as file:
            rate = file.samplerate
            lacks_bytes = _lacks_bytes(file)
            first, count = _wanted_frames(file, path, start_s, end_s)
            channels = _read_frames(file, first, count)
    except soundfile.LibsndfileError as error:
        cause = error.error_string if path.stat().st_size else "the file is empty"
        raise TrialError("bad_audio", f"{path}: not readable as audio ({cause})") from error
    holds_the_trial = (first + count) / rate > end_s - END_TOLERANCE_S
    if len(channels) < count - rate // 2 or (lacks_bytes and not holds_the_trial):
        raise cut_off(path, (first + len(channels)) / rate)
    clip = Clip(_mono(channels, path), rate, first / rate)
    if clip.is_silent and not may_be_silent:
        raise TrialError("silent_audio", f"{path}: silent")
    return clip


def _existing(name: str | Path) -> Path:
    if not name:
        raise TrialError("missing_audio", "no audio was named or found")
    path = recording(Path(name))
    if os.path.isfile(path):  # noqa: PTH113 (Path.is_file raises on an overlong name)
        return path
    if recordings_are_elsewhere():
        cause = "They stay out of Git and DVC, so copy them into a clone yourself"
        raise GazecapError(f"{name} is not here, nor is any other recording of the sample sheet. {cause}")
    raise TrialError("missing_audio", f"{name}: no such file")


def _lacks_bytes(file: soundfile.SoundFile) -> bool:
    sizes = WRONG_SIZE.search(file.extra_info)
    return sizes is not None and int(sizes["real"]) + 2 < int(sizes["stated"]) < STREAMED_SIZE


def _wanted_frames(file: soundfile.SoundFile, path: Path, start_s: float, end_s: float) -> tuple[int, int]:
    """The first frame of the trial, and how many the header promises it."""
    rate = file.samplerate
    first = round(start_s * rate) if start_s > 0 else 0
    end = file.frames if math.isnan(end_s) else min(round(end_s * rate), file.frames)
    count = end - first
    if count <= 0 and file.frames > 0:
        cause = f"lasts {file.frames / rate:.1f} s, so it has nothing from {start_s:.1f} to {end_s:.1f} s"
        raise TrialError("outside_audio", f"{path}: {cause}; check audio_onset and the trial's times")
    if count > MAX_SECONDS * rate:
        cause = f"{count / rate:.0f} s, over the limit of {MAX_SECONDS} s for one trial"
        raise TrialError("too_long", f"{path}: {cause}; cut a session with audio_onset or audio_start_s")
    return first, count


def _read_frames(file: soundfile.SoundFile, first: int, count: int) -> np.ndarray:
    """[frames, channels]. It starts up to a second early, since an mp3's first frames after a jump come out wrong."""
    lead = min(first, file.samplerate)
    if first:
        file.seek(first - lead)
    return file.read(lead + count, dtype="float32", always_2d=True)[lead:]


def _mono(channels: np.ndarray, path: Path) -> np.ndarray:
    if not len(channels) or not np.isfinite(channels).all():
        raise TrialError("bad_audio", f"{path}: holds no samples, or some that are not numbers")
    mono = channels.mean(axis=1)
    loudest = channels[:, np.ptp(channels, axis=0).argmax()]
    if np.ptp(mono) < CANCELLED_SHARE * np.ptp(loudest):
        mono = loudest
    return mono


def to_pcm(samples: np.ndarray, rate: int, target_rate: int) -> bytes:
    """16-bit samples at a fixed level. Fixed noise fills digital silence, which has no spectrum.

    Where pauses were spliced in, it has to be as loud as a quiet room, or words are put into them.
    """
    sounding = np.flatnonzero(samples)
    is_spliced = np.diff(sounding).max(initial=0) > SPLICED_S * rate
    samples = soxr.resample(samples - samples.mean(), rate, target_rate)
    noise = np.random.default_rng(0).normal(0, ROOM_NOISE if is_spliced else FAINT_NOISE, len(samples))
    gain = PEAK_LEVEL / np.abs(samples).max(initial=1e-9)
    return (samples * gain + noise).round().astype("<i2").tobytes()
