"""Recordings, or a trial's part of one, as mono samples."""

import math
import os
import re
import tempfile
from functools import lru_cache
from pathlib import Path
from typing import IO, NamedTuple

import numpy as np
import soundfile
import soxr

from pipeline.common.errors import GazecapError, TrialError
from pipeline.common.usage import recording, recordings_are_elsewhere

MAX_SECONDS, MAX_SESSION_SECONDS = 600, 4 * 3600
SILENCE_PEAK = 10 ** (-70 / 20)
STREAMED_SIZE = 0x7FFF0000  # a program that writes to a pipe leaves a huge size in the header
# What libsndfile cannot read, by a mark near the file's start, and the FFmpeg format that can.
CONTAINERS = {b"ftyp": "mp4", b"\x1a\x45\xdf\xa3": "matroska"}
OPTIONS = {"wav": {"ignore_length": "1"}}
UNKNOWN_FRAMES = 1 << 62
LEAST_UNCOUNTED_BYTES = 2048
UNPACKED_RATE = 16_000
SPLICED_S = 0.02


class Clip(NamedTuple):
    """`samples` are in [-1, 1], and the first lies at `start_s` in the file."""

    samples: np.ndarray
    rate: int
    start_s: float

    @property
    def end_s(self) -> float:
        return self.start_s + len(self.samples) / self.rate


def _cut_off(path: Path, seconds: float) -> TrialError:
    return TrialError("bad_audio", f"{path}: cut off after {seconds:.2f} s; its header promises more")


@lru_cache(maxsize=1)
def _unpacked(path: Path, container: str, changed_ns: int) -> IO[bytes]:
    """What libsndfile cannot read as a temporary wav file, since only that can be cut to the sample."""
    import av

    copy = tempfile.TemporaryFile()  # noqa: SIM115 (it lives as long as the cache holds it)
    try:
        with av.open(str(path.absolute()), format=container, options=OPTIONS.get(container)) as source:
            stream, mixer = source.streams.audio[0], av.AudioResampler("s16", "stereo", UNPACKED_RATE)
            # FFmpeg skips the encoder's lead-in that Apple's tag states, but goes on counting its time.
            lead_in = (source.start_time or 0) / av.time_base * ("iTunSMPB" in source.metadata)
            with soundfile.SoundFile(copy, "w", UNPACKED_RATE, 2, "PCM_16", format="WAV") as target:
                for frame in source.decode(stream):
                    if max(frame.time or 0, target.frames / UNPACKED_RATE) > MAX_SESSION_SECONDS:
                        hours = MAX_SESSION_SECONDS // 3600
                        raise TrialError("too_long", f"{path}: over the limit of {hours} hours")
                    # A browser drops packets when it is busy, and the times after that must stay right.
                    gap = round(((frame.time or 0) - lead_in) * UNPACKED_RATE) - target.frames
                    if gap > UNPACKED_RATE // 20:
                        target.write(np.zeros((gap, 2), "i2"))
                    for part in mixer.resample(frame):
                        target.write(part.to_ndarray().reshape(-1, 2))
                seconds = target.frames / UNPACKED_RATE
            promised = float((stream.duration or 0) * (stream.time_base or 0))
            promised = promised or (source.duration or 0) / av.time_base * (len(source.streams) == 1)
    except (av.FFmpegError, IndexError, ValueError) as error:
        raise TrialError("bad_audio", f"{path}: not readable as audio ({error})") from error
    if seconds < promised - 0.5 and container != "wav":
        raise _cut_off(path, seconds)
    return copy


def _is_unfinished_wav(stream: IO[bytes]) -> bool:
    """Whether samples go on past the size in the header. A recorder that streams, or crashes, never mends that size."""
    stream.seek(12)
    while len(chunk := stream.read(8)) == 8:
        size = int.from_bytes(chunk[4:], "little")
        stream.seek(size + size % 2, os.SEEK_CUR)
        if chunk[:4] == b"data":
            rest = stream.read(LEAST_UNCOUNTED_BYTES)
            return len(rest) == LEAST_UNCOUNTED_BYTES and not re.match(
                rb"ID3|TAG|[A-Za-z_][\w ]{3}.{3}\0", rest, re.DOTALL
            )
    return False


def _open(path: Path) -> soundfile.SoundFile:
    with path.open("rb") as stream:
        head = stream.read(8)
        container = CONTAINERS.get(head[4:], CONTAINERS.get(head[:4]))
        container = "wav" if head[:4] == b"RIFF" and _is_unfinished_wav(stream) else container
    if not container:
        if (file := soundfile.SoundFile(path)).format != "FLAC" or 0 < file.frames < UNKNOWN_FRAMES:
            return file
        file.close()  # it was streamed too
    (copy := _unpacked(path, container or "flac", path.stat().st_ctime_ns)).seek(0)
    return soundfile.SoundFile(copy)


def read_clip(name: str | Path, start_s: float = math.nan, end_s: float = math.nan) -> Clip:
    """From wav, mp3, flac, ogg, m4a or webm. A bound that is NaN is the file's own."""
    if not os.path.isfile(path := recording(Path(name)) if name else Path()):  # noqa: PTH113 (Path.is_file raises on an overlong name)
        if name and recordings_are_elsewhere():
            cause = "They stay out of Git and DVC, so copy them into a clone yourself"
            raise GazecapError(f"{name} is not here, nor is any other recording of the sample sheet. {cause}")
        raise TrialError("missing_audio", f"{name}: no such file" if name else "no audio was named or found")
    try:
        with _open(path) as file:
            rate, notes = file.samplerate, file.extra_info
            first = round(start_s * rate) if start_s > 0 else 0
            promised = (file.frames if math.isnan(end_s) else min(round(end_s * rate), file.frames)) - first
            if promised <= 0 < file.frames:
                cause = (
                    f"lasts {file.frames / rate:.1f} s, so it has nothing from {start_s:.1f} to {end_s:.1f} s"
                )
                raise TrialError("outside_audio", f"{path}: {cause}; check audio_onset and the trial's times")
            if promised > MAX_SECONDS * rate:
                cause = f"{promised / rate:.0f} s, over the limit of {MAX_SECONDS} s for one trial"
                raise TrialError(
                    "too_long", f"{path}: {cause}; cut a session with audio_onset or audio_start_s"
                )
            lead = min(first, rate)  # an mp3's first frames after a jump come out wrong
            if first:
                file.seek(first - lead)
            channels = file.read(lead + promised, dtype="float32", always_2d=True)[lead:]
    except soundfile.LibsndfileError as error:
        cause = error.error_string if path.stat().st_size else "the file is empty"
        raise TrialError("bad_audio", f"{path}: not readable as audio ({cause})") from error
    sizes = re.search(r"^data : (\d+) \(should be (\d+)\)", notes, re.MULTILINE)
    is_short = sizes and int(sizes[2]) + 2 < int(sizes[1]) < STREAMED_SIZE
    holds_the_trial = (first + promised) / rate > end_s - 0.01
    if len(channels) < promised - rate // 2 or (is_short and not holds_the_trial):
        raise _cut_off(path, (first + len(channels)) / rate)
    if not len(channels) or not np.isfinite(channels).all():
        raise TrialError("bad_audio", f"{path}: holds no samples, or some that are not numbers")
    mono = channels.mean(axis=1)
    loudest = channels[:, np.ptp(channels, axis=0).argmax()]
    if np.ptp(mono) < 0.1 * np.ptp(loudest):  # channels in opposite phase cancel
        mono = loudest
    if np.ptp(mono) / 2 < SILENCE_PEAK:
        raise TrialError("silent_audio", f"{path}: silent")
    return Clip(mono, rate, first / rate)


def to_pcm(samples: np.ndarray, rate: int, target_rate: int) -> bytes:
    """16-bit samples at a fixed level. Fixed noise fills digital silence, which has no spectrum.

    Where pauses were spliced in, it has to be as loud as a quiet room, or words are put into them.
    """
    sounding = np.flatnonzero(samples)
    is_spliced = np.diff(sounding).max(initial=0) > SPLICED_S * rate
    samples = soxr.resample(samples - samples.mean(), rate, target_rate)
    noise = np.random.default_rng(0).normal(0, 40 if is_spliced else 2, len(samples))
    return (samples * (20000 / np.abs(samples).max(initial=1e-9)) + noise).round().astype("<i2").tobytes()
