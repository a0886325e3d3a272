"""Generated pictures, weights and captions, which need no download."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from PIL import Image
from safetensors.torch import save_file
from torch import nn

from pipeline.captioning.batches import BLACK, Examples
from pipeline.captioning.inputs import region_source
from pipeline.captioning.model import Captioner, Shape
from pipeline.captioning.vocabulary import END, START
from pipeline.gaze.saliency import Canvas, from_cells, scaled, to_cells
from pipeline.public.didec import PLACEMENT
from pipeline.settings.kinds import KINDS
from pipeline.settings.load import build, preset
from pipeline.settings.project import PAPER_PX_PER_DEGREE, Settings
from pipeline.vision.backbone import normalised, resized
from pipeline.vision.detections import REGION_COUNT

STIMULUS_PX = (int(PLACEMENT["shown_width_px"]), int(PLACEMENT["shown_height_px"]))
FIXATIONS_A_MAP = 3
BLOTCHES = 12  # along a side of a picture
BRANCH_SCALE = 0.2
# Of the logarithm of a caption's length. With these, the mean is DIDEC's 13 words.
MEAN_LOG_LENGTH = 2.52
LOG_LENGTH_SPREAD = 0.4


class Size(NamedTuple):
    """Of the networks. `changes` are made to the `paper` preset, and `features` are those of one region."""

    changes: dict[str, object]
    words: int
    features: int

    def settings(self) -> Settings:
        return build(preset("paper") | self.changes, "the paper preset")


PAPER = Size({}, words=21_634, features=2048)
SMALL = Size(
    {"backbone.architecture": "resnet18", "model.hidden": 128, "model.embedding": 64, "model.attention": 32},
    words=500,
    features=64,
)


def picture(rng: np.random.Generator) -> np.ndarray:
    """Blotches of colour, as the backbone takes them."""
    colours = rng.integers(0, 256, (BLOTCHES, BLOTCHES, 3), np.uint8)
    return resized(Image.fromarray(colours))


def gaze_map(rng: np.random.Generator) -> np.ndarray:
    """That of a few fixations, as it is stored."""
    x, y = rng.uniform(0, STIMULUS_PX, (FIXATIONS_A_MAP, 2)).T
    blurred = Canvas(*STIMULUS_PX, PAPER_PX_PER_DEGREE).points(x, y, np.ones(FIXATIONS_A_MAP))
    return from_cells(to_cells(scaled(blurred)))


def write_resnet(architecture: str, images: list[np.ndarray], path: Path) -> None:
    """Random weights, scaled for these `images` so that the features neither vanish nor blow up a rounding error."""
    from torchvision.models import get_model

    torch.manual_seed(0)
    network = get_model(architecture)
    for module in network.modules():
        if isinstance(module, nn.BatchNorm2d):
            module.momentum = 1.0  # its statistics become those of the one batch below
        if hasattr(module, "downsample"):  # a residual block
            last_norm = module.bn3 if hasattr(module, "bn3") else module.bn2
            nn.init.constant_(last_norm.weight, BRANCH_SCALE)
    with torch.no_grad():
        network(normalised(np.stack(images), torch.device("cpu")))
    save_file(network.state_dict(), path)


def captioner(size: Size, precision: str) -> Captioner:
    """An untrained gaze-2seq, which is the paper's largest model. `precision` is as `model.precision`."""
    settings = size.settings().model.model_copy(update={"precision": precision})
    torch.manual_seed(0)
    return Captioner(Shape(KINDS["gaze-2seq"], size.words, size.features, size.features, settings))


def examples(size: Size, count: int) -> Examples:
    """Random captions, from long to short. Each has a picture of its own, and a map for every word."""
    rng = np.random.default_rng(0)
    lengths = rng.lognormal(MEAN_LOG_LENGTH, LOG_LENGTH_SPREAD, count).astype(int)
    captions = []
    gaze_rows = []
    map_count = BLACK + 1
    for length in sorted(lengths, reverse=True):
        words = rng.integers(END + 1, size.words, length).tolist()
        captions.append([START, *words, END])
        gaze_rows.append([BLACK, *range(map_count, map_count + length)])
        map_count += length
    regions = rng.normal(size=(count, REGION_COUNT * size.features)).astype(np.float16)
    gaze = rng.normal(size=(map_count, size.features)).astype(np.float16)
    images = [str(number) for number in range(count)]
    source = region_source(regions, np.arange(count), symbolic_only=False)
    return Examples(images, captions, source, gaze, gaze_rows, sequential=True)
