"""Draws method.png, beside this file. Run it in the folder that `gazecap demo` makes."""

import io
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import soundfile
from PIL import Image

import gazecap

TRIAL, IMAGE, GAZE, CHOSEN = "p01_scene01", "scene01", "#e6b800", "#d9480f"
words, looks, maps = (
    gazecap.table(name).query("trial == @TRIAL")
    for name in ("aligned/words", "aligned/word_gaze", "word_maps")
)
look = looks.iloc[2]
word = words.set_index("position").loc[look.position]
picture = Image.open(io.BytesIO(gazecap.table("images").set_index("image").content[IMAGE])).convert("RGB")
cells = gazecap.table("maps").set_index("map").cells[maps.set_index("position")["map"][look.position]]
gaze_map = np.asarray(Image.frombytes("L", (224, 224), cells).resize(picture.size)) / 255
sound, rate = soundfile.read(f"audio/{TRIAL}.flac")

figure, axes = plt.subplot_mosaic("AAA;BCD", figsize=(10, 5.2), height_ratios=(1, 1.5), layout="constrained")
time = axes["A"]
time.plot(np.arange(len(sound)) / rate, sound / np.abs(sound).max(), color="0.6", linewidth=0.4)
for own in words.itertuples():
    colour = CHOSEN if own.position == look.position else "C0"
    time.axvspan(own.start_s, own.end_s, 0.25, color=colour, alpha=0.15)
    time.text((own.start_s + own.end_s) / 2, 1.15, own.word, ha="center", color=colour)
for number, own in enumerate(looks.itertuples(), 1):
    colour = CHOSEN if own.fixation == look.fixation else GAZE
    time.barh(-1.5, own.duration_s, 0.45, own.start_s, color=colour, alpha=0.7)
    time.text(own.start_s + 0.04, -1.52, f"fixation {number}", va="center")
    axes["B"].annotate(
        str(number),
        (own.x_px, own.y_px),
        ha="center",
        va="center",
        bbox={"boxstyle": "circle", "color": colour},
    )
time.set(
    ylim=(-1.9, 1.6),
    yticks=[],
    xlabel="Seconds",
    title="1. Time the words and the fixations (generated data)",
)
axes["B"].plot(looks.x_px, looks.y_px, "k--", linewidth=0.8)
for name, content, title in (
    ("B", picture, f"2. Fixation 3 belongs to the next\nword that starts, “{word.word}”"),
    ("C", gaze_map, "3. Blur that word's fixations\ninto a gaze map"),
    ("D", np.asarray(picture) / 255 * gaze_map[..., None], "4. Mask the picture\nwith the map"),
):
    axes[name].imshow(content, cmap="gray")
    axes[name].set(title=title, xticks=[], yticks=[])
figure.savefig(Path(__file__).with_name("method.png"), dpi=100)
