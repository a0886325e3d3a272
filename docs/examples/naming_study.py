"""Writes a GENERATED picture-naming experiment of 2 × 2 conditions into the current folder.

Usage: python naming_study.py [PARTICIPANTS ITEMS]

People name a target, which stands beside a distractor. The target's name has a high or a low frequency, which is a
property of the item. The distractor is related or unrelated to it, and every item comes in both ways.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd

participants, items = map(int, sys.argv[1:] or (24, 24))
rng = np.random.default_rng(0)
PLACES = {"target": (250, 384), "distractor": (774, 384)}
TIMES_MS = np.arange(0, 3000, 4)
# What is planted in the speech latency, in seconds.
LOW, RELATED, INTERACTION, LETTER = 0.10, 0.06, 0.08, 0.015


def gaze_of(settled_s):
    """Fixations of about 250 ms on either object, which are mostly on the target once the speaker has settled on it."""
    starts = np.cumsum(np.append(0, rng.gamma(6, 0.04, 30)))
    chance = 0.4 + 0.5 / (1 + np.exp((settled_s - starts) / 0.1)) - 0.4 * (starts > settled_s + 1.2)
    places = np.where((rng.random(31) < chance)[:, None], *PLACES.values()) + rng.normal(0, 35, (31, 2))
    now = places[np.searchsorted(starts, TIMES_MS / 1000, "right") - 1]
    x, y = (now + rng.normal(0, 0.3, now.shape)).round(1).T
    lost = np.abs(TIMES_MS - rng.uniform(0, 6000)) < rng.exponential(120)
    return pd.DataFrame({"time_ms": TIMES_MS, "x": x, "y": y}).mask(np.outer(lost, [False, True, True]))


Path("gaze").mkdir(exist_ok=True)
letters, by_item, sheet, words = rng.integers(3, 10, items), rng.normal(0, (0.04, 0.02), (items, 2)), [], []
for who in range(participants):
    own, gaze, name = rng.normal(0, (0.1, 0.02, 0.02)), {}, f"p{who + 1:02}"
    for item in range(items):
        low, related, image = item % 2 - 0.5, (who + item // 2) % 2 - 0.5, f"scene{item + 1}"
        delay = (LOW + own[1]) * low + (RELATED + own[2] + by_item[item, 1] + INTERACTION * low) * related
        onset = 0.8 + own[0] + by_item[item, 0] + delay + LETTER * letters[item] + rng.gamma(4, 0.05)
        onset += 1.5 * (rng.random() < 0.02)  # now and then, the word does not come
        gaze[image] = gaze_of(0.6 + own[0] + 3 * delay)
        words.append((name, image, "thing", round(onset, 3), round(onset + 0.35, 3)))
        cell = ("low" if low > 0 else "high", "related" if related > 0 else "unrelated")
        sheet.append(
            (name, image, f"gaze/{name}.csv", image, "words.csv", *cell, letters[item], 20 + who % 9)
        )
    pd.concat(gaze, names=["trial", None]).droplevel(1).to_csv(f"gaze/{name}.csv")

areas = [
    (f"scene{item + 1}", role, role, "thing" if role == "target" else "other", x - 150, y - 150, 300, 300)
    for item in range(items)
    for role, (x, y) in PLACES.items()
]
for file, rows, columns in (
    ("samples.csv", sheet, "participant image gaze gaze_trial words_file frequency context letters age"),
    ("words.csv", words, "participant image word start end"),
    ("areas.csv", areas, "image label role words x y width height"),
):
    pd.DataFrame(rows, columns=columns.split()).to_csv(file, index=False)
