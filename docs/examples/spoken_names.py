"""Writes a GENERATED picture-naming experiment, with recordings but no transcripts, into the current folder.

Usage: python spoken_names.py [PARTICIPANTS]

People name a target, which stands beside a distractor. The speech synthesiser eSpeak NG gives their voices. In the hard
condition they are slower, and more often wrong, hesitant or silent. planted.csv has the truth of each trial.
"""

import io
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import soundfile

NAMES = [
    "apple",
    "banana",
    "basket",
    "bottle",
    "camera",
    "candle",
    "elephant",
    "flower",
    "guitar",
    "hammer",
    "lemon",
    "monkey",
]
NAMES += [
    "mountain",
    "pencil",
    "piano",
    "rabbit",
    "spider",
    "table",
    "tiger",
    "tomato",
    "umbrella",
    "window",
    "sofa",
    "island",
]
SYNONYMS = {"sofa": "sofa|couch", "rabbit": "rabbit|bunny"}
VOICES = ("en-us", "en-us+m3", "en-us+f3", "en-gb", "en-us+m7", "en-us+f4")
RESPONSES = ("correct", "other", "hesitation", "none")
CHANCES = {"easy": (0.92, 0.04, 0.02, 0.02), "hard": (0.66, 0.14, 0.14, 0.06)}
HARD_DELAY_S = 0.15
TRIAL_S = 3.5
PLACES = {"target": (250, 384), "distractor": (774, 384)}
rng = np.random.default_rng(0)


def say(word, voice):
    """The word without the silence around it, and its sampling rate."""
    command = ["espeak-ng", "-v", voice, "-s", "150", "--stdout", word]
    samples, rate = soundfile.read(
        io.BytesIO(subprocess.run(command, capture_output=True, check=True).stdout)
    )
    audible = np.flatnonzero(np.abs(samples) > 0.005)
    return samples[audible[0] : audible[-1]], rate


def write_audio(path, timed_words, voice):
    _, rate = say("a", voice)
    sound = rng.normal(0, 0.002, round(TRIAL_S * rate))
    for word, onset_s in timed_words:
        samples, _ = say(word, voice)
        first = round(onset_s * rate)
        sound[first : first + len(samples)] += 0.7 * samples
    soundfile.write(path, sound, rate)


def gaze_of(onset_s):
    """Three fixations. The one on the target ends 0.15 s before its name starts."""
    first_end_s = rng.uniform(0.15, 0.3)
    starts_s = np.array([0, first_end_s + 0.03, onset_s - 0.12])
    ends_s = np.array([first_end_s, onset_s - 0.15, TRIAL_S])
    places = np.array([PLACES["distractor"], PLACES["target"], PLACES["distractor"]]) + rng.normal(
        0, 25, (3, 2)
    )
    columns = {"start_ms": 1000 * starts_s, "end_ms": 1000 * ends_s, "x": places[:, 0], "y": places[:, 1]}
    return pd.DataFrame(columns).round()


def write_participant(number, item_delays_s):
    """Returns the rows of the sample sheet, and those of the truth."""
    participant = f"p{number + 1:02}"
    own_delay_s = rng.normal(0, 0.07)
    rows = []
    truth = []
    gaze = {}
    for item, name in enumerate(NAMES):
        condition = "hard" if (number + item) % 2 else "easy"
        response = rng.choice(RESPONSES, p=CHANCES[condition])
        onset_s = 0.75 + own_delay_s + item_delays_s[item] + rng.gamma(4, 0.04)
        if condition == "hard":
            onset_s += HARD_DELAY_S
        timed_words = [(name, onset_s)]
        if response == "other":
            timed_words = [(NAMES[item - 1], onset_s)]
        elif response == "hesitation":
            timed_words = [("uh", onset_s), (name, onset_s + 0.8)]
            onset_s += 0.8
        elif response == "none":
            timed_words = []

        audio = f"audio/{participant}_{name}.wav"
        write_audio(audio, timed_words, VOICES[number % len(VOICES)])
        gaze[name] = gaze_of(onset_s)
        rows.append(
            (participant, name, audio, f"gaze/{participant}.csv", name, SYNONYMS.get(name, name), condition)
        )
        truth.append((f"{participant}_{name}", response, round(onset_s, 4) if timed_words else None))
    pd.concat(gaze, names=["trial", None]).droplevel(1).to_csv(f"gaze/{participant}.csv")
    return rows, truth


Path("audio").mkdir(exist_ok=True)
Path("gaze").mkdir(exist_ok=True)
item_delays_s = rng.normal(0, 0.04, len(NAMES))
sheet = []
planted = []
for number in range(int(sys.argv[1]) if sys.argv[1:] else 10):
    rows, truth = write_participant(number, item_delays_s)
    sheet += rows
    planted += truth

areas = []
for name in NAMES:
    for role, (x, y) in PLACES.items():
        areas.append((name, name if role == "target" else "other", role, x - 150, y - 150, 300, 300))
columns = ["participant", "image", "audio", "gaze", "gaze_trial", "expected", "condition"]
pd.DataFrame(sheet, columns=columns).to_csv("samples.csv", index=False)
pd.DataFrame(areas, columns=["image", "label", "role", "x", "y", "width", "height"]).to_csv(
    "areas.csv", index=False
)
pd.DataFrame(planted, columns=["trial", "response", "planted_onset_s"]).to_csv("planted.csv", index=False)
