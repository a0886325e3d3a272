"""Descriptions spoken by eSpeak, one word at a time, so that every onset is known."""

import io
from functools import cache

import numpy as np
import soundfile
import soxr
from espeakng import Speaker

from pipeline.speech import espeak

RATE = 16_000
VOICES = ("nl", "nl+m3", "nl+m1", "nl+m2")


@cache
def say(word: str, speaker: int) -> np.ndarray:
    voice = Speaker(VOICES[speaker % len(VOICES)], wpm=150 + 7 * (speaker % 5), pitch=40 + 6 * (speaker % 4))
    samples, rate = soundfile.read(io.BytesIO(espeak.run(voice, ["--stdout"], word)))
    audible = np.flatnonzero(np.abs(samples) > 0.005)
    return soxr.resample(samples[audible[0] : audible[-1]], rate, RATE)


def speak(words: list[str], speaker: int, rng: np.random.Generator) -> tuple[np.ndarray, list[float]]:
    """The recording, and its words' onsets. A speaker hesitates before each article, while looking."""
    parts, onsets, length = [], [], 0
    for position, word in enumerate(words):
        pause = rng.uniform(0.6, 0.9) if position == 0 else rng.uniform(0.75, 0.9) if word == "een" else 0.03
        parts += [np.zeros(round(pause * RATE)), say(word, speaker)]
        onsets.append((length + len(parts[-2])) / RATE)
        length += len(parts[-2]) + len(parts[-1])
    samples = np.concatenate([*parts, np.zeros(RATE // 3)])
    return 0.7 * samples + rng.normal(0, 0.001, len(samples)), onsets
