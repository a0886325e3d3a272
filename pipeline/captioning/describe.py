"""Describes a new image with a trained model."""

from typing import NamedTuple

import numpy as np
import pandas as pd
import torch
from PIL import Image

from pipeline.captioning.batches import BLACK, Examples
from pipeline.captioning.beam import decode
from pipeline.captioning.checkpoint import Checkpoint
from pipeline.captioning.inputs import NO_MAPS, filled, map_sequence
from pipeline.common.errors import GazecapError
from pipeline.gaze.saliency import SIZE, Canvas, from_cells, scaled, to_cells
from pipeline.hardware.devices import claim
from pipeline.hardware.threads import one_thread
from pipeline.settings.learning import Backbone, Decoding, Regions
from pipeline.vision.backbone import Encoder, resized
from pipeline.vision.region_weights import region_weights
from pipeline.vision.regions import RegionFinder
from pipeline.vision.siglip import Siglip

FIRST_MAP = BLACK + 1


class PriorVectors(NamedTuple):
    """The word prior's vector of the whole picture, and one under each map. A model may read neither."""

    picture: np.ndarray | None = None
    views: np.ndarray | None = None


def describe(
    checkpoint: Checkpoint, picture: Image.Image, gaze: pd.DataFrame | None, canvas: Canvas, device: str
) -> str:
    """`gaze` is as given_gaze.py reads it. All features are rounded to float16, as the stored ones of training were."""
    model = checkpoint.model
    stored = checkpoint.settings
    decoding = Decoding(**stored["decoding"])
    if "regions" not in stored["regions"]:
        raise GazecapError(
            "This model was trained on bottom-up features, which cannot be computed for a new image"
        )
    maps = None
    gaze_rows: list[int] = []
    if model.uses_gaze and gaze is not None:
        maps, gaze_rows = _maps(checkpoint, gaze, canvas)

    with claim(device) as processor, one_thread():
        finder = _region_finder(stored["regions"], processor)
        regions = finder.encode([finder.prepare(picture)]).astype(np.float16)
        prior = PriorVectors()
        if stored["prior"]:
            prior = _prior_vectors(stored["prior"], picture, maps, processor)

        if maps is None:
            gaze_vectors = NO_MAPS
        elif model.kind.gaze == "regions":
            gaze_vectors = region_weights(maps, finder.boxes(regions[0]))
        else:
            assert stored["masked"] is not None
            gaze_vectors = _masked_features(stored["masked"], picture, maps, prior.views, processor)

        example = Examples(
            images=["image"],
            encoded=[checkpoint.vocabulary.encode([])],
            regions=lambda _rows, _rng: regions[..., : model.shape.region_size],
            gaze=gaze_vectors.astype(np.float16),
            gaze_rows=[gaze_rows],
            sequential=model.kind.sequential,
            pictures=prior.picture,
            views=prior.views,
        )
        (caption,) = decode(model.to(processor), example, decoding)
        return " ".join(checkpoint.vocabulary.decode(caption))


def _maps(checkpoint: Checkpoint, gaze: pd.DataFrame, canvas: Canvas) -> tuple[np.ndarray, list[int]]:
    """The black map and then the gaze's, and which of them the model reads at each step."""
    model = checkpoint.model
    if not model.kind.sequential:
        return _draw([gaze], canvas), [FIRST_MAP]

    with_word = gaze[gaze.position >= 0]
    by_position = {int(position): fixations for position, fixations in with_word.groupby("position")}
    maps = _draw(list(by_position.values()), canvas)
    training = checkpoint.settings["training"]
    if model.shape.waits_at:
        # A model that waits at function words counts content words, and takes these maps one after the other.
        rows = list(range(FIRST_MAP, len(maps)))
    else:
        looks = {position: row for row, position in enumerate(by_position, FIRST_MAP)}
        rows = map_sequence(looks, training["gaze_timing"])
    if training["gaze_gaps"] == "fill":
        rows = filled(rows, [], checkpoint.settings["decoding"]["max_steps"], np.random.default_rng(0))
    return maps, rows


def _draw(groups: list[pd.DataFrame], canvas: Canvas) -> np.ndarray:
    """The black map, and one for each group of fixations. They are rounded to bytes, as stored maps are."""
    maps = [np.zeros((SIZE, SIZE))]
    for fixations in groups:
        x, y, durations = fixations[["x_px", "y_px", "duration_s"]].to_numpy().T
        maps.append(canvas.points(x, y, durations))
    cells = [to_cells(scaled(gaze_map)) for gaze_map in maps]
    return np.stack([from_cells(raster) for raster in cells])


def _region_finder(notes: dict[str, str], device: torch.device) -> RegionFinder:
    backbone = Backbone.model_validate_json(notes["backbone"]) if "backbone" in notes else None
    finder = RegionFinder(Regions.model_validate_json(notes["regions"]), backbone, device)
    _require_same_weights(finder.recipe, notes, finder.weights)
    return finder


def _prior_vectors(
    notes: dict[str, str], picture: Image.Image, maps: np.ndarray | None, device: torch.device
) -> PriorVectors:
    siglip = Siglip(notes["network"], device, notes["precision"])
    _require_same_weights(siglip.recipe, notes, siglip.name)
    patches = siglip.patches([siglip.prepare(picture)])[0]
    views = None
    if maps is not None:
        views = siglip.pooled(patches, maps).astype(np.float16)
        views[BLACK] = 0
    return PriorVectors(siglip.pooled(patches).astype(np.float16), views)


def _masked_features(
    notes: dict[str, str],
    picture: Image.Image,
    maps: np.ndarray,
    views: np.ndarray | None,
    device: torch.device,
) -> np.ndarray:
    if views is not None and "backbone" not in notes:  # the word prior's network served as the backbone
        return views
    encoder = Encoder(Backbone.model_validate_json(notes["backbone"]), device)
    _require_same_weights(encoder.recipe, notes, encoder.weights)
    return encoder.under_maps(resized(picture), maps)


def _require_same_weights(now: dict[str, str], then: dict[str, str], name: str) -> None:
    if now["weights_sha256"] != then["weights_sha256"]:
        raise GazecapError(f"{name} no longer holds the weights that this model was trained with")
