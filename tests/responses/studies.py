"""Small naming studies: real or synthesised words in GENERATED noise, with generated gaze."""

import io
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import soundfile
import soxr
from scipy.signal import butter, sosfilt

from tests.helpers import configure, sh

RATE = 16_000
TRIAL_S = 3.5
DIGITS = ["zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine"]
SETTINGS = {
    "screen.width_px": 1000,
    "screen.height_px": 800,
    "screen.width_cm": 38,
    "screen.distance_cm": 65,
    "study.image_width_px": 1000,
    "study.image_height_px": 800,
    "study.generated": True,
    "study.max_jobs": 2,
}


def synthesised(text, voice="en-us"):
    wav = subprocess.run(
        ["espeak-ng", "-v", voice, "-s", "150", "--stdout", text], capture_output=True
    ).stdout
    samples, rate = soundfile.read(io.BytesIO(wav))
    audible = np.flatnonzero(np.abs(samples) > 0.005)
    return soxr.resample(samples[audible[0] : audible[-1]], rate, RATE)


def digit(samples, number, speaker, take):
    sound, rate = soundfile.read(samples / f"speech/digits/{number}_{speaker}_{take}.wav")
    return soxr.resample(sound, rate, RATE)


def timit_words(samples, region):
    """Words of a quarter of a second or more, cut out of their sentences."""
    for path in sorted(samples.glob(f"speech/timit/{region}*/*.wav")):
        sound, _ = soundfile.read(path)
        for start, end, word in map(str.split, path.with_suffix(".wrd").read_text().splitlines()):
            if int(end) - int(start) >= RATE / 4 and len(word) >= 4 and word.isalpha():
                yield word, sound[int(start) : int(end)]


def breath(seconds, level, seed=0):
    noise = np.random.default_rng(seed).normal(size=round(seconds * RATE))
    noise = sosfilt(butter(2, [400, 3000], "band", fs=RATE, output="sos"), noise)
    return level * noise / noise.std() * np.hanning(len(noise)) ** 0.5


def in_noise(*timed_sounds, seed=0, below_db=30):
    """Each is a sound with its onset. The noise lies so far below the last."""
    level = timed_sounds[-1][0].std() if timed_sounds else 0.05
    mix = np.random.default_rng(seed).normal(0, level / 10 ** (below_db / 20), round(TRIAL_S * RATE))
    for sound, onset_s in timed_sounds:
        mix[round(onset_s * RATE) :][: len(sound)] += sound
    return 0.9 * mix / max(np.abs(mix).max(), 0.9)


def write_study(folder, rows, settings=None, rate=RATE):
    """Each row has cells of the sample sheet, and may have a `sound`. Its gaze is on the left, and then on the right."""
    sh(folder.parent, "gazecap", "init", folder.name)
    sheet = []
    gaze = []
    for number, row in enumerate(rows):
        cells = {
            "participant": f"p{number % 2}",
            "image": f"i{number:04}",
            "gaze": "gaze.csv",
            "gaze_trial": number,
        }
        cells.update(row)
        if "sound" in cells:
            cells["audio"] = f"{number}.wav"
            soundfile.write(folder / cells["audio"], soxr.resample(cells.pop("sound"), RATE, rate), rate)
        sheet.append(cells)
        gaze += [(number, 0, 600, 250, 400), (number, 640, 1000 * TRIAL_S, 750, 400)]
    pd.DataFrame(sheet).to_csv(folder / "samples.csv", index=False)
    pd.DataFrame(gaze, columns=["trial", "start_ms", "end_ms", "x", "y"]).to_csv(
        folder / "gaze.csv", index=False
    )
    configure(folder, SETTINGS | (settings or {}))
    return folder


def responses(folder: Path):
    table = pd.read_csv(folder / "reports/responses.csv", dtype={"words": str, "response": str, "why": str})
    return table.fillna({"words": "", "response": "", "why": ""}).set_index("image").sort_index()
