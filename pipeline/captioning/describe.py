"""Describes a new image with a trained model."""

from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image

from pipeline.captioning.batches import BLACK, Examples
from pipeline.captioning.beam import decode
from pipeline.captioning.checkpoint import Checkpoint
from pipeline.captioning.inputs import NO_GAZE, step_rows
from pipeline.devices import claim
from pipeline.errors import GazecapError
from pipeline.gaze.saliency import SIZE, Canvas, from_cells, scaled, to_cells
from pipeline.settings.learning import Backbone, Decoding, Regions
from pipeline.sheets import read_sheet
from pipeline.speech.tokens import MAX_WORDS
from pipeline.userfiles import parse_number
from pipeline.vision.backbone import Encoder, masked, resized
from pipeline.vision.regions import RegionFinder

SECONDS_PER_WORD = 0.4


def read_word_gaze(path: Path) -> pd.DataFrame:
    """One trial's rows of reports/word_gaze.csv. Fixations after the last word have the position -1."""
    rows = read_sheet(path, {"position": [], "x_px": [], "y_px": []}, {"duration_s": [], "trial": []})
    if len({row["trial"] for row in rows}) != 1:
        raise GazecapError(f"{path}: needs the rows of exactly one trial")
    defaults = {"position": "-1", "duration_s": "1", "x_px": "", "y_px": ""}
    gaze = pd.DataFrame(
        {n: parse_number(r[n] or d, f"{r.place}, {n}") for n, d in defaults.items()} for r in rows
    )
    if not (gaze.position.isin(range(-1, MAX_WORDS)).all() and (gaze.duration_s > 0).all()):
        raise GazecapError(f"{path}: a position counts words from 0, and a duration_s is above 0")
    return gaze


def pace(windows: np.ndarray) -> pd.DataFrame:
    """Nobody has spoken yet, so fixations go to words at an even pace of speech."""
    start, _, duration, x, y = windows.T
    position = (start - start[0]) // SECONDS_PER_WORD
    return pd.DataFrame({"position": position, "duration_s": duration, "x_px": x, "y_px": y})


def describe(
    checkpoint: Checkpoint, picture: Image.Image, gaze: pd.DataFrame | None, canvas: Canvas, device: str
) -> str:
    model, stored = checkpoint.model, checkpoint.settings
    notes, decoding = stored["regions"], Decoding(**stored["decoding"])
    if "regions" not in notes:
        raise GazecapError(
            "This model was trained on bottom-up features, which cannot be computed for a new image"
        )
    with claim(device) as processor:
        backbone = Backbone.model_validate_json(notes["backbone"]) if "backbone" in notes else None
        finder = RegionFinder(Regions.model_validate_json(notes["regions"]), backbone, processor)
        _require_same_weights(finder.recipe, notes, finder.weights)
        regions = finder.encode([finder.prepare(picture)])[..., : model.shape.region_size].astype(np.float16)
        features, rows, sequential = NO_GAZE, list[int](), "seq" in model.shape.kind
        if model.uses_gaze and gaze is not None:
            encoder = Encoder(Backbone.model_validate_json(stored["masked"]["backbone"]), processor)
            _require_same_weights(encoder.recipe, stored["masked"], encoder.settings.weights)
            groups = (
                dict(list(gaze[gaze.position.between(0, decoding.max_steps)].groupby("position")))
                if sequential
                else {0: gaze}
            )
            maps = [
                canvas.points(*group[["x_px", "y_px", "duration_s"]].to_numpy().T)
                for group in groups.values()
            ]
            pixels = resized(picture)
            inputs = [
                masked(pixels, from_cells(to_cells(scaled(m)))) for m in (np.zeros((SIZE, SIZE)), *maps)
            ]
            features = encoder.pool(inputs).astype(np.float16)
            row_of = {int(position): row for row, position in enumerate(groups, 1)}
            by_word = [row_of.get(position, BLACK) for position in range(decoding.max_steps)]
            rows = step_rows(by_word, stored["training"]["gaze_timing"] == "next-word") if sequential else [1]
        words = checkpoint.vocabulary
        example = Examples(["image"], [words.encode([])], lambda *_: regions, features, [rows], sequential)
        return " ".join(words.decode(decode(model.to(processor), example, decoding)[0]))


def _require_same_weights(now: dict[str, str], then: dict[str, str], name: str) -> None:
    if now["weights_sha256"] != then["weights_sha256"]:
        raise GazecapError(f"{name} no longer holds the weights that this model was trained with")
