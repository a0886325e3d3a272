"""The figure of how one pair's SSD is made up."""

from pathlib import Path
from typing import TYPE_CHECKING

from pipeline.common.errors import GazecapError
from pipeline.corpus.descriptions import read_descriptions
from pipeline.corpus.tokens import tokenize
from pipeline.metrics.examples import PAPER_EXAMPLES
from pipeline.metrics.ssd import Words, matches
from pipeline.metrics.vectors import WordVectors
from pipeline.settings.label import Label
from pipeline.writing.figures import figure

if TYPE_CHECKING:
    from matplotlib.axes import Axes

DRAWN_EXAMPLE = PAPER_EXAMPLES[2]
INCHES_A_WORD = 1.05
MIN_WIDTH_INCHES = 7
MAX_WIDTH_INCHES = 60
HEIGHT_INCHES = 5.6
# Heights within a panel, from the top down.
COSTS_Y = 1.25
SOURCE_Y = 1
ARROW_TAIL_Y = 0.88
ARROW_HEAD_Y = 0.12
TARGET_Y = 0
LIGHT_GREY = "0.94"


def _sentences(trials: Path, pair: tuple[str, str] | None, label: Label) -> tuple[Words, Words]:
    """The generated sentence and the reference: the user's, the paper's, or else the corpus's first two."""
    if pair:
        generated, reference = pair
        return tokenize(generated), tokenize(reference)
    if label.is_didec:
        return DRAWN_EXAMPLE.generated.split(), DRAWN_EXAMPLE.reference.split()
    descriptions = read_descriptions(trials).sort_values(["image", "trial"]).words
    first = descriptions.iloc[0]
    second = descriptions.iloc[1] if len(descriptions) > 1 else first
    return list(first), list(second)


def draw_ssd(
    trials: Path, vectors: Path, pair: tuple[str, str] | None, label: Label, picture: list[Path]
) -> None:
    """Draws the SSD of a `pair` of sentences, or of an example."""
    word_vectors = WordVectors.load(vectors)
    generated, reference = _sentences(trials, pair, label)
    if not generated or not reference:
        raise GazecapError("ssd_pair: both sentences need at least one word")

    needed_width = INCHES_A_WORD * max(len(generated), len(reference))
    width = min(max(MIN_WIDTH_INCHES, needed_width), MAX_WIDTH_INCHES)
    caption = f"{label.caption}. Vectors: {word_vectors.name}"
    with figure(picture, caption, (width, HEIGHT_INCHES), "How one SSD is made up") as canvas:
        top, bottom = canvas.subplots(2)
        gr = _draw_direction(top, "gr", generated, reference, word_vectors)
        rg = _draw_direction(bottom, "rg", reference, generated, word_vectors)
        canvas.suptitle(f"SSD = ({gr:.2f} + {rg:.2f}) / 2 = {(gr + rg) / 2:.2f}")


def _draw_word(axes: "Axes", x: int, y: int, word: str, colour: str | tuple[float, float, float]) -> None:
    box = {"fc": colour, "ec": "0.4", "boxstyle": "round"}
    axes.text(x, y, word, ha="center", va="center", size=9, bbox=box)


def _draw_direction(axes: "Axes", name: str, source: Words, target: Words, vectors: WordVectors) -> float:
    """Draws an arrow from each word of the `source` to its match in the `target`. Returns their total cost."""
    word_matches = matches(source, target, vectors)
    arrow = {"arrowstyle": "->", "color": "0.45"}
    for x, (word, match) in enumerate(zip(source, word_matches, strict=True)):
        colour = (1, 1 - 0.5 * match.cosine, 1 - match.cosine)  # from white to orange, as the meanings part
        _draw_word(axes, x, SOURCE_Y, word, colour)
        costs = f"{match.cosine:.2f} + {match.position:.2f}"
        axes.text(x, COSTS_Y, costs, ha="center", size=8, color="firebrick")
        axes.annotate("", (match.target, ARROW_HEAD_Y), (x, ARROW_TAIL_Y), arrowprops=arrow)
    for x, word in enumerate(target):
        _draw_word(axes, x, TARGET_Y, word, LIGHT_GREY)

    total = sum(match.cosine + match.position for match in word_matches)
    axes.set(xlim=(-0.6, max(len(source), len(target)) - 0.4), ylim=(-0.25, 1.55))
    title = f"{name} = {total:.2f}: each word's cosine + positional distance to its closest word"
    axes.set_title(title, loc="left", size=10)
    axes.axis("off")
    return total
