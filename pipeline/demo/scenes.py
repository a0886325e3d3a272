"""Drawn scenes of three objects each."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageDraw

from pipeline.common.files import atomic

WIDTH, HEIGHT, RADIUS = 768, 576, 70
OBJECTS_IN_SCENE = 3
Outline = list[tuple[float, float]]


def _ring(radii: list[float], corners: int, centre: tuple[float, float] = (0, 0)) -> Outline:
    angles = np.arange(corners) * 2 * np.pi / corners
    lengths = np.resize(radii, corners)
    return list(zip(centre[0] + lengths * np.sin(angles), centre[1] - lengths * np.cos(angles), strict=True))


# By Dutch name: coloured outlines, within a square from -1 to 1.
DRAWINGS: dict[str, list[tuple[str, Outline]]] = {
    "bal": [("crimson", _ring([0.9], 40)), ("white", _ring([0.25], 20, (-0.3, -0.3)))],
    "ster": [("gold", _ring([1, 0.42], 10))],
    "huis": [
        ("sienna", [(-0.7, -0.1), (0.7, -0.1), (0.7, 0.9), (-0.7, 0.9)]),
        ("black", [(-0.95, -0.1), (0, -0.95), (0.95, -0.1)]),
        ("white", [(-0.2, 0.3), (0.2, 0.3), (0.2, 0.9), (-0.2, 0.9)]),
    ],
    "boom": [
        ("saddlebrown", [(-0.15, 0.3), (0.15, 0.3), (0.15, 1), (-0.15, 1)]),
        ("forestgreen", _ring([0.75, 0.62], 22, (0, -0.25))),
    ],
    "vis": [
        ("royalblue", [(-1, 0), (-0.4, -0.5), (0.5, -0.1), (1, -0.5), (1, 0.5), (0.5, 0.1), (-0.4, 0.5)]),
        ("white", _ring([0.1], 12, (-0.55, -0.08))),
    ],
    "bloem": [("darkviolet", _ring([0.95, 0.95, 0.45], 21)), ("orange", _ring([0.3], 16))],
}


class Thing(NamedTuple):
    name: str
    x: float
    y: float


def make_scene(rng: np.random.Generator) -> list[Thing]:
    names, cells = rng.permutation(list(DRAWINGS)), rng.permutation(6)
    jitter = rng.uniform(-30, 30, (OBJECTS_IN_SCENE, 2))
    return [
        Thing(str(name), round((cell % 3 + 0.5) * WIDTH / 3 + dx), round((cell // 3 + 0.5) * HEIGHT / 2 + dy))
        for name, cell, (dx, dy) in zip(names, cells, jitter, strict=False)
    ]


def draw_scene(things: list[Thing], path: Path) -> None:
    picture = Image.new("RGB", (WIDTH, HEIGHT), (214, 222, 228))
    pen = ImageDraw.Draw(picture)
    for thing in things:
        for colour, outline in DRAWINGS[thing.name]:
            pen.polygon([(thing.x + RADIUS * x, thing.y + RADIUS * y) for x, y in outline], fill=colour)
    pen.text((8, HEIGHT - 22), "generated", fill="gray", font_size=15)
    with atomic(path) as partial:
        picture.save(partial)


def describe(names: list[str]) -> list[str]:
    return ("ik zie een " + " en een ".join(names)).split()
