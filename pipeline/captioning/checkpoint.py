"""A model on disk: safetensors weights, with the settings and the vocabulary in the header."""

import json
from collections.abc import Collection, Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import Tensor

from pipeline.captioning.model import Captioner, Shape
from pipeline.captioning.prior import PriorShape
from pipeline.captioning.vocabulary import Vocabulary
from pipeline.common.errors import GazecapError
from pipeline.common.files import atomic
from pipeline.settings.kinds import KINDS, Kind
from pipeline.settings.learning import Model
from pipeline.vision.detections import APPEARANCE_SIZE, SYMBOLIC_SIZE

FORMAT_VERSION = 3


def save_tensors(path: Path, tensors: Mapping[str, Tensor], header: Mapping[str, Any]) -> None:
    # One key, because safetensors writes several in an order that varies between runs.
    metadata = {"gazecap": json.dumps({"format": FORMAT_VERSION, **header}, sort_keys=True)}
    with atomic(path) as partial:
        partial.write_bytes(
            save({name: t.detach().cpu().contiguous() for name, t in tensors.items()}, metadata)
        )


def load_tensors(path: Path) -> tuple[dict[str, Tensor], dict[str, Any]]:
    try:
        with safe_open(path, "pt") as file:
            header = json.loads((file.metadata() or {})["gazecap"])
            tensors = {name: file.get_tensor(name) for name in file.offset_keys()}
    except (SafetensorError, KeyError, ValueError, OSError) as error:
        raise GazecapError(f"{path}: not a whole gazecap checkpoint ({error})") from error
    if header["format"] > FORMAT_VERSION:
        raise GazecapError(f"{path} has format {header['format']}, which needs a newer gazecap")
    return tensors, header


@dataclass(frozen=True)
class Checkpoint:
    """`settings` holds what is needed to encode and describe a new image as in training."""

    model: Captioner
    vocabulary: Vocabulary
    settings: dict[str, Any]


def save_checkpoint(path: Path, checkpoint: Checkpoint) -> None:
    shape = checkpoint.model.shape
    header = {
        "shape": asdict(shape) | {"settings": shape.settings.model_dump()},
        "vocabulary": checkpoint.vocabulary.words,
        "settings": checkpoint.settings,
    }
    save_tensors(path, checkpoint.model.state_dict(), header)


def _from_format_1(header: dict[str, Any]) -> None:
    """Format 1 had no settings for these, and always did it this way."""
    shape = header["shape"]
    shape["kind"] = vars(KINDS[shape["kind"]])
    shape["detections"] = shape["region_size"] in (SYMBOLIC_SIZE, SYMBOLIC_SIZE + APPEARANCE_SIZE)
    shape["settings"] |= {"keep_mean": False, "context_to_output": False}
    if masked := header["settings"].get("masked"):
        masked["backbone"] = json.dumps(json.loads(masked["backbone"]) | {"masking": "pixels"})


def load_checkpoint(path: Path, networks: Collection[str] = ()) -> Checkpoint:
    """A checkpoint is data, so it may only name those of the user's classes that are in `networks`."""
    tensors, header = load_tensors(path)
    if header["format"] == 1:
        _from_format_1(header)
    kind = Kind(**header["shape"]["kind"])
    if kind.network and kind.network not in networks:
        raise GazecapError(f"{path} needs the class {kind.network}; name it under own_models in params.yaml")
    shape = header["shape"]
    prior = PriorShape(**shape["prior"]) if shape.get("prior") else None
    model = Captioner(Shape(**shape | {"kind": kind, "settings": Model(**shape["settings"]), "prior": prior}))
    model.load_state_dict(tensors)
    return Checkpoint(model, Vocabulary(header["vocabulary"]), header["settings"])
