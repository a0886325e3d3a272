"""A model on disk: safetensors weights, with the settings and the vocabulary in the header."""

import json
from collections.abc import Mapping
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
from pipeline.common.files import write_bytes
from pipeline.settings.kinds import Kind
from pipeline.settings.learning import Model

FORMAT_VERSION = 4


def save_tensors(path: Path, tensors: Mapping[str, Tensor], header: Mapping[str, Any]) -> None:
    # One key, because safetensors writes several in an order that varies between runs.
    metadata = {"gazecap": json.dumps({"format": FORMAT_VERSION, **header}, sort_keys=True)}
    on_cpu = {name: tensor.detach().cpu().contiguous() for name, tensor in tensors.items()}
    write_bytes(path, save(on_cpu, metadata))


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


def restore(tensors: Mapping[str, Tensor], header: Mapping[str, Any]) -> Checkpoint:
    shape = header["shape"]
    parts = {"kind": Kind(**shape["kind"]), "settings": Model(**shape["settings"])}
    parts["prior"] = shape["prior"] and PriorShape(**shape["prior"])
    model = Captioner(Shape(**shape | parts))
    model.load_state_dict(tensors)
    return Checkpoint(model, Vocabulary(header["vocabulary"]), header["settings"])
