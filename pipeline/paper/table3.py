"""Table 3, examples of SSD; and the figure of how one pair's SSD is made up."""

from pathlib import Path
from typing import Any

import pandas as pd

from pipeline import tables
from pipeline.common.errors import GazecapError
from pipeline.corpus.tokens import tokenize
from pipeline.metrics.examples import PAPER_EXAMPLES
from pipeline.metrics.ssd import Words, directed, matches
from pipeline.metrics.vectors import WordVectors
from pipeline.settings.label import Label
from pipeline.writing.figures import figure
from pipeline.writing.summaries import write_report


def _row(source: str, generated: Words, reference: Words, vectors: WordVectors) -> dict[str, Any]:
    costs = directed([generated, reference], vectors)
    texts = {"source": source, "generated": " ".join(generated), "reference": " ".join(reference)}
    return texts | {"ssd": (costs[0, 1] + costs[1, 0]) / 2, "gr": costs[0, 1], "rg": costs[1, 0]}


def write_table3(trials: Path, vectors: Path, hypotheses: Path, label: Label, report: list[Path]) -> None:
    """The paper's examples, and one run's `hypotheses` for one image."""
    word_vectors, rows = WordVectors.load(vectors), []
    for example in PAPER_EXAMPLES if label.is_didec else ():
        paper = {"paper_ssd": example.ssd, "paper_gr": example.gr, "paper_rg": example.rg}
        rows.append(_row("paper", example.generated.split(), example.reference.split(), word_vectors) | paper)
    ours = (
        tables.read_table(hypotheses)
        .query("selected_by == 'ssd'")
        .merge(tables.read_table(trials), on="trial")
    )
    quoted = ours[ours.words.map(" ".join) == PAPER_EXAMPLES[1].reference]
    image = (quoted if len(quoted) else ours).image.iloc[0]  # the paper's image, if this corpus has it
    for trial in ours[ours.image == image].itertuples():
        rows.append(_row(f"{trial.model} on {trial.trial}", trial.caption.split(), trial.words, word_vectors))
    table = pd.DataFrame(rows).round(2)
    notes = [
        "The table shows pairs of sentences with their SSD, a distance in meaning and word order.",
        f"Vectors: {word_vectors.name}. The paper's values are from COW's, so only their order compares.",
    ]
    write_report(report, table, "Table 3: examples of SSD", notes, label=label)


def draw_ssd(
    trials: Path, vectors: Path, pair: tuple[str, str] | None, label: Label, picture: list[Path]
) -> None:
    """Draws the SSD of a `pair` of sentences, or of an example."""
    word_vectors = WordVectors.load(vectors)
    if pair:
        generated, reference = map(tokenize, pair)
    elif label.is_didec:
        generated, reference = (text.split() for text in PAPER_EXAMPLES[2][:2])
    else:
        described = tables.read_table(trials).sort_values(["image", "trial"]).words
        generated, reference = list(described.iloc[0]), list(described.iloc[min(1, len(described) - 1)])
    if not (generated and reference):
        raise GazecapError("ssd_pair: both sentences need at least one word")
    width = min(max(7, 1.05 * max(len(generated), len(reference))), 60)
    with figure(
        picture, f"{label.caption}. Vectors: {word_vectors.name}", (width, 5.6), "How one SSD is made up"
    ) as canvas:
        top, bottom = canvas.subplots(2)
        gr = _direction(top, "gr", generated, reference, word_vectors)
        rg = _direction(bottom, "rg", reference, generated, word_vectors)
        canvas.suptitle(f"SSD = ({gr:.2f} + {rg:.2f}) / 2 = {(gr + rg) / 2:.2f}")


def _direction(axes: Any, name: str, source: Words, target: Words, vectors: WordVectors) -> float:
    def box(column: int, row: int, word: str, colour: object) -> None:
        style = {"fc": colour, "ec": "0.4", "boxstyle": "round"}
        axes.text(column, row, word, ha="center", va="center", size=9, bbox=style)

    found, arrow = matches(source, target, vectors), {"arrowstyle": "->", "color": "0.45"}
    for column, (word, match) in enumerate(zip(source, found, strict=True)):
        box(column, 1, word, (1, 1 - 0.5 * match.cosine, 1 - match.cosine))
        costs = f"{match.cosine:.2f} + {match.position:.2f}"
        axes.text(column, 1.25, costs, ha="center", size=8, color="firebrick")
        axes.annotate("", (match.target, 0.12), (column, 0.88), arrowprops=arrow)
    for column, word in enumerate(target):
        box(column, 0, word, "0.94")
    total = sum(match.cosine + match.position for match in found)
    axes.set(xlim=(-0.6, max(len(source), len(target)) - 0.4), ylim=(-0.25, 1.55))
    axes.set_title(
        f"{name} = {total:.2f}: each word's cosine + positional distance to its closest word",
        loc="left",
        size=10,
    )
    axes.axis("off")
    return total
