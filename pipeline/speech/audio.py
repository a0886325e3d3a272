"""Recordings as mono samples."""

import os
import re
from pathlib import Path

import numpy as np
import soundfile
import soxr

from pipeline.common.errors import TrialError

MAX_SECONDS = 600
SILENCE_PEAK = 10 ** (-70 / 20)
STREAMED_SIZE = 0x7FFF0000  # a program that writes to a pipe leaves a huge size in the header


def read_audio(name: str | Path) -> tuple[np.ndarray, int]:
    """Samples in [-1, 1] and their rate, from wav, mp3, flac or whatever else libsndfile reads."""
    if not os.path.isfile(path := Path(name)):  # noqa: PTH113 (Path.is_file raises on an overlong name)
        raise TrialError("missing_audio", f"{name}: no such file" if name else "no audio was named or found")
    try:
        with soundfile.SoundFile(path) as file:
            rate, promised, notes = file.samplerate, file.frames, file.extra_info
            if promised > MAX_SECONDS * rate:
                raise TrialError(
                    "too_long", f"{path}: {promised / rate:.0f} s, over the limit of {MAX_SECONDS} s"
                )
            channels = file.read(dtype="float32", always_2d=True)
    except soundfile.LibsndfileError as error:
        cause = error.error_string if path.stat().st_size else "the file is empty"
        raise TrialError("bad_audio", f"{path}: not readable as audio ({cause})") from error
    sizes = re.search(r"^data : (\d+) \(should be (\d+)\)", notes, re.MULTILINE)
    if len(channels) < promised - rate // 2 or (sizes and int(sizes[2]) + 2 < int(sizes[1]) < STREAMED_SIZE):
        raise TrialError(
            "bad_audio", f"{path}: cut off after {len(channels) / rate:.2f} s; its header promises more"
        )
    if not len(channels) or not np.isfinite(channels).all():
        raise TrialError("bad_audio", f"{path}: holds no samples, or some that are not numbers")
    mono = channels.mean(axis=1)
    loudest = channels[:, np.ptp(channels, axis=0).argmax()]
    if np.ptp(mono) < 0.1 * np.ptp(loudest):  # channels in opposite phase cancel
        mono = loudest
    if np.ptp(mono) / 2 < SILENCE_PEAK:
        raise TrialError("silent_audio", f"{path}: silent")
    return mono, rate


def to_pcm(samples: np.ndarray, rate: int, target_rate: int) -> bytes:
    """16-bit samples at a fixed level. Faint fixed noise fills digital silence, which has no spectrum."""
    samples = soxr.resample(samples - samples.mean(), rate, target_rate)
    noise = np.random.default_rng(0).normal(0, 2, len(samples))
    return (samples * (20000 / np.abs(samples).max(initial=1e-9)) + noise).round().astype("<i2").tobytes()
