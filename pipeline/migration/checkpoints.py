"""Opens a checkpoint of any format. The file stays as it is, since it may come from any commit or project."""

import json
from collections.abc import Collection
from pathlib import Path
from typing import Any

from pipeline.captioning.checkpoint import Checkpoint, load_tensors, restore
from pipeline.common.errors import GazecapError
from pipeline.settings.kinds import KINDS
from pipeline.vision.detections import APPEARANCE_SIZE, SYMBOLIC_SIZE


def _to_format_2(shape: dict[str, Any], settings: dict[str, Any]) -> None:
    shape["kind"] = vars(KINDS[shape["kind"]])
    shape["detections"] = shape["region_size"] in (SYMBOLIC_SIZE, SYMBOLIC_SIZE + APPEARANCE_SIZE)
    shape["settings"] |= {"keep_mean": False, "context_to_output": False}
    if masked := settings.get("masked"):
        masked["backbone"] = json.dumps(json.loads(masked["backbone"]) | {"masking": "pixels"})


def _to_format_3(shape: dict[str, Any], settings: dict[str, Any]) -> None:
    shape["prior"] = settings["prior"] = None
    settings.get("training", {})["gaze_gaps"] = "black"


def _to_format_4(shape: dict[str, Any], _: dict[str, Any]) -> None:
    """The scale itself is among the weights."""
    by_word, by_image = shape["settings"].pop("gaze_scale"), shape["settings"].pop("aggregated_scale")
    scale = by_word if shape["kind"]["sequential"] else by_image
    shape["fixed_scale"] = scale is not None and shape["kind"]["gaze"] != "regions"


def open_checkpoint(path: Path, networks: Collection[str] = ()) -> Checkpoint:
    """A checkpoint is data, so it may only name those of the user's classes that are in `networks`."""
    tensors, header = load_tensors(path)
    for upgrade in (_to_format_2, _to_format_3, _to_format_4)[header["format"] - 1 :]:
        upgrade(header["shape"], header["settings"])
    if (network := header["shape"]["kind"].get("network")) and network not in networks:
        raise GazecapError(f"{path} needs the class {network}; name it under own_models in params.yaml")
    return restore(tensors, header)
