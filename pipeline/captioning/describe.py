"""Describes a new image with a trained model."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import torch
from PIL import Image

from pipeline.captioning.batches import BLACK, Examples
from pipeline.captioning.beam import decode
from pipeline.captioning.checkpoint import Checkpoint
from pipeline.captioning.inputs import NO_MAPS, filled, map_sequence
from pipeline.common.errors import GazecapError
from pipeline.corpus.tokens import MAX_WORDS
from pipeline.gaze.saliency import SIZE, Canvas, from_cells, scaled, to_cells
from pipeline.hardware.devices import claim
from pipeline.reading.sheets import match_id, read_sheet
from pipeline.reading.userfiles import parse_number
from pipeline.settings.learning import Backbone, Decoding, Regions, Timing
from pipeline.vision.backbone import Encoder, resized
from pipeline.vision.region_weights import region_weights
from pipeline.vision.regions import RegionFinder
from pipeline.vision.siglip import Siglip

SECONDS_PER_WORD = 0.4


def read_word_gaze(path: Path, trial: str) -> pd.DataFrame:
    """One trial's rows of reports/word_gaze.csv. Fixations after the last word have the position -1."""
    rows = read_sheet(path, {"position": [], "x_px": [], "y_px": []}, {"duration_s": [], "trial": []})
    names = list(dict.fromkeys(row["trial"] for row in rows))
    chosen = match_id(trial, names) if trial and any(names) else names[0] if len(names) == 1 else None
    if chosen is None:
        cause = f"has no trial {trial!r}" if trial else f"has {len(names)} trials"
        raise GazecapError(f"{path}: {cause}; choose one with --trial, such as {', '.join(names[:3])}")
    defaults = {"position": "-1", "duration_s": "1", "x_px": "", "y_px": ""}
    gaze = pd.DataFrame(
        {n: parse_number(r[n] or d, f"{r.place}, {n}") for n, d in defaults.items()}
        for r in rows
        if r["trial"] == chosen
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
    model, stored, words = checkpoint.model, checkpoint.settings, checkpoint.vocabulary
    notes, decoding = stored["regions"], Decoding(**stored["decoding"])
    if "regions" not in notes:
        raise GazecapError(
            "This model was trained on bottom-up features, which cannot be computed for a new image"
        )
    cells, rows = _maps(checkpoint, gaze, canvas) if model.uses_gaze and gaze is not None else (None, [])
    with claim(device) as processor:
        backbone = Backbone.model_validate_json(notes["backbone"]) if "backbone" in notes else None
        finder = RegionFinder(Regions.model_validate_json(notes["regions"]), backbone, processor)
        _require_same_weights(finder.recipe, notes, finder.weights)
        found = finder.encode([finder.prepare(picture)]).astype(np.float16)
        whole, views = (
            _prior_vectors(stored["prior"], picture, cells, processor) if stored["prior"] else (None, None)
        )
        if cells is None:
            features = NO_MAPS
        elif model.kind.gaze == "regions":
            features = region_weights(cells, finder.boxes(found[0]))
        elif views is not None and "backbone" not in stored["masked"]:
            features = views
        else:
            encoder = Encoder(Backbone.model_validate_json(stored["masked"]["backbone"]), processor)
            _require_same_weights(encoder.recipe, stored["masked"], encoder.weights)
            features = encoder.under_maps(resized(picture), cells)
        regions = found[..., : model.shape.region_size]
        example = Examples(
            ["image"],
            [words.encode([])],
            lambda *_: regions,
            features.astype(np.float16),
            [rows],
            model.kind.sequential,
        )
        example = replace(example, pictures=whole, views=views)
        return " ".join(words.decode(decode(model.to(processor), example, decoding)[0]))


def _maps(checkpoint: Checkpoint, gaze: pd.DataFrame, canvas: Canvas) -> tuple[np.ndarray, list[int]]:
    """The black map and then the gaze's, and which of them the model reads at each step."""
    model, training = checkpoint.model, checkpoint.settings["training"]
    groups = dict(list(gaze[gaze.position >= 0].groupby("position"))) if model.kind.sequential else {0: gaze}
    maps = [canvas.points(*group[["x_px", "y_px", "duration_s"]].to_numpy().T) for group in groups.values()]
    cells = np.stack([from_cells(to_cells(scaled(m))) for m in (np.zeros((SIZE, SIZE)), *maps)])
    if not model.kind.sequential:
        return cells, [1]
    # A model that waits at function words counts content words, and takes these maps one after the other.
    places = range(len(groups)) if model.shape.waits_at else map(int, groups)
    timing: Timing = "next-word" if model.shape.waits_at else training["gaze_timing"]
    rows = map_sequence({place: row for row, place in enumerate(places, 1)}, timing)
    if training["gaze_gaps"] == "fill":
        rows = filled(rows, [], checkpoint.settings["decoding"]["max_steps"], np.random.default_rng(0))
    return cells, rows


def _prior_vectors(
    notes: dict[str, str], picture: Image.Image, cells: np.ndarray | None, device: torch.device
) -> tuple[np.ndarray, np.ndarray | None]:
    siglip = Siglip(notes["network"], device)
    _require_same_weights(siglip.recipe, notes, siglip.name)
    patches = siglip.patches([siglip.prepare(picture)])[0]
    views = None if cells is None else siglip.pooled(patches, cells).astype(np.float16)
    if views is not None:
        views[BLACK] = 0
    return siglip.pooled(patches).astype(np.float16), views


def _require_same_weights(now: dict[str, str], then: dict[str, str], name: str) -> None:
    if now["weights_sha256"] != then["weights_sha256"]:
        raise GazecapError(f"{name} no longer holds the weights that this model was trained with")
