"""One trial as a figure for a paper: the scanpath, the timing, and each word's masked image."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from pipeline import tables
from pipeline.audit.displays import shown
from pipeline.common.errors import GazecapError
from pipeline.corpus.images import stored_images
from pipeline.corpus.names import rows_by_trial
from pipeline.gaze.saliency import SIZE, from_cells
from pipeline.layout import ARTIFACTS
from pipeline.settings.label import Label
from pipeline.writing.figures import figure

if TYPE_CHECKING:
    from matplotlib.figure import Figure

COLUMNS, MAX_WORDS_SHOWN = 6, 60
RECORDINGS, MOST_NAMED, AREA_COLOUR = ARTIFACTS / "corpus/recordings", 12, "#1971c2"
ALIGNED = ("trials", "words", "word_gaze", "exclusions", "trial_info", "shown_boxes")
TABLES = (*(f"aligned/{name}" for name in ALIGNED), "corpus/images", "vision/maps", "vision/word_maps")
INPUTS = [ARTIFACTS / f"{name}.parquet" for name in TABLES]


def draw_trial(trial: str, label: Label, picture: Sequence[Path] = ()) -> "Figure":
    *aligned, images, maps, word_maps = INPUTS
    trials, words, gaze, exclusions, info, areas = map(tables.read_table, aligned)
    for dropped in exclusions[exclusions.trial == trial].itertuples():
        raise GazecapError(f"The trial {trial} is excluded: {dropped.reason} ({dropped.detail})")
    if (found := trials[trials.trial == trial]).empty:
        raise GazecapError(f"There is no trial {trial!r}; ids look like {trials.trial[0]}")
    image = next(row for row in stored_images(images) if row["image"] == found.image.iloc[0])
    words, gaze = words[words.trial == trial], gaze[gaze.trial == trial]
    cells = pd.read_parquet(maps, filters=[("image", "==", image["image"])]).set_index("map").cells
    map_of = pd.read_parquet(word_maps, filters=[("trial", "==", trial)]).set_index("position")["map"]
    files = tables.read_tables(sorted(RECORDINGS.glob("*.parquet")), tables.RECORDINGS).set_index("trial")
    whole = shown(image, info.set_index("trial").layers[trial], files.gaze.get(trial))
    extent = (0, image["shown_width_px"], image["shown_height_px"], 0)
    small = np.asarray(whole.resize((SIZE, SIZE))) / 255

    first = words[:MAX_WORDS_SHOWN]
    rows = math.ceil(len(first) / COLUMNS)
    caption = f"Trial {trial}. {label.caption}" + f". The first {len(first)} words" * (
        len(first) < len(words)
    )
    with figure(picture, caption, (11, 3.4 + 1.65 * rows)) as canvas:
        grid = canvas.add_gridspec(2, height_ratios=[2, rows or 0.01])
        upper, lower = canvas.add_subfigure(grid[0]), canvas.add_subfigure(grid[1])
        scene, timeline = upper.subplots(1, 2, width_ratios=[1, 2])
        scene.imshow(whole, extent=extent)
        scene.axis("off")
        _outline(scene, areas.iloc[list(rows_by_trial(areas, found)[trial])])
        if gaze.x_px.notna().any():
            scene.plot(gaze.x_px, gaze.y_px, color="gold", linewidth=1)
            scene.scatter(
                gaze.x_px, gaze.y_px, 20 + 200 * gaze.duration_s, "gold", edgecolors="black", alpha=0.7
            )
        _timing(timeline, words, gaze)
        for position, word in zip(first.position, first.word, strict=True):
            axes = lower.add_subplot(rows, COLUMNS, position + 1)
            mask = from_cells(cells[map_of[position]])[..., None] / 255 if position in map_of.index else 0
            axes.imshow(small * mask, extent=extent)
            axes.set_title(word, size=11)
            axes.axis("off")
    return canvas


def _outline(axes: Any, areas: pd.DataFrame) -> None:
    from matplotlib.patches import Ellipse, Rectangle

    style: dict[str, Any] = {"fill": False, "color": AREA_COLOUR, "linewidth": 1.2}
    for area in areas.itertuples():
        width, height = area.right_px - area.left_px, area.bottom_px - area.top_px
        if area.shape == "polygon":
            points = np.reshape(area.points, (-1, 2))
            for piece in np.split(points, np.flatnonzero(np.isnan(points[:, 0]))):
                axes.fill(*piece[~np.isnan(piece[:, 0])].T, **style)
        elif area.shape == "ellipse":
            axes.add_patch(
                Ellipse((area.left_px + width / 2, area.top_px + height / 2), width, height, **style)
            )
        else:
            axes.add_patch(Rectangle((area.left_px, area.top_px), width, height, **style))
        if len(areas) <= MOST_NAMED:
            backing = {"facecolor": "white", "alpha": 0.8, "pad": 1, "linewidth": 0}
            axes.text(
                area.left_px, area.top_px, area.label, size=7, color=AREA_COLOUR, va="bottom", bbox=backing
            )


def _timing(axes: Any, words: pd.DataFrame, gaze: pd.DataFrame) -> None:
    for lane, rows in enumerate((gaze.dropna(subset="start_s"), words)):
        colours = ["0.7" if pd.isna(position) else f"C{int(position) % 10}" for position in rows.position]
        axes.barh(
            [lane] * len(rows), rows.end_s - rows.start_s, 0.5, rows.start_s, color=colours, edgecolor="white"
        )
    for word in words.itertuples():
        axes.text(
            (word.start_s + word.end_s) / 2, 1.3, word.word, rotation=55, size=8, rotation_mode="anchor"
        )
    fixations = "fixations" if gaze.start_s.notna().any() else "(no fixation times)"
    axes.set(yticks=[0, 1], yticklabels=[fixations, "words"], ylim=(-0.5, 2.4), xlabel="Seconds")
