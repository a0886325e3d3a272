"""One table as CSV, Markdown and LaTeX, and figures as PNG. Users' text stays text in each."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from pipeline.common.exports import write_csv
from pipeline.common.files import atomic, write_text
from pipeline.reporting.headings import heading

if TYPE_CHECKING:
    from matplotlib.figure import Figure

LATEX_ESCAPES = str.maketrans(
    {char: "\\" + char for char in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "[": "{[}", "\n": " "}
    | {"±": r"$\pm$", "ρ": r"$\rho$", "τ": r"$\tau$", "κ": r"$\kappa$", "σ": r"$\sigma$", "×": r"$\times$"}
    | {"−": "$-$", "–": "--", "↓": r"$\downarrow$", "↑": r"$\uparrow$"}
)


def write_script(path: Path, name: str, value: object) -> None:
    """Data for a page opened from disk, which may load scripts but not fetch JSON."""
    text = json.dumps(value, separators=(",", ":"), allow_nan=False)
    write_text(path, f"gazecap.receive({json.dumps(name)}, JSON.parse({json.dumps(text)}));\n")


def cells(frame: pd.DataFrame) -> list[list[str]]:
    """The header and the rows, as text for a reader."""

    def show(value: object) -> str:
        if pd.isna(value):
            return ""
        if isinstance(value, float):
            return f"{value:.4g}" if abs(value) < 1e3 else f"{value:.0f}"
        return str(value)

    rows = frame.astype(object).to_numpy()
    return [[str(name) for name in frame.columns], *([show(value) for value in row] for row in rows)]


def markdown(frame: pd.DataFrame, title: str, notes: Sequence[str]) -> str:
    def escape(text: str) -> str:
        return re.sub(r"([\\`*\[\]<>|&$~]|(?<!\w)_|_(?!\w))", r"\\\1", " ".join(text.split()))

    header, *rows = ["| " + " | ".join(map(escape, row)) + " |" for row in cells(frame)]
    table = "\n".join([header, "|" + "---|" * len(frame.columns), *rows])
    remarks = "\n".join(f"- {escape(note)}" for note in notes[1:])
    return "\n\n".join(filter(None, [f"# {escape(title)}", *map(escape, notes[:1]), table, remarks])) + "\n"


def parse_markdown(text: str) -> tuple[str, list[list[str]], list[str]]:
    """The title, the cells and the notes that `markdown` wrote."""

    def unescape(escaped: str) -> str:
        return re.sub(r"\\(.)", r"\1", escaped)

    title, *lines = text.splitlines()
    rows = [re.split(r"(?<= )\| ", line[2:-1]) for line in lines if line.startswith("| ")]
    notes = [unescape(line.removeprefix("- ")) for line in lines if line and not line.startswith("|")]
    return unescape(title[2:]), [[unescape(cell.strip()) for cell in row] for row in rows], notes


def latex(frame: pd.DataFrame, title: str, notes: Sequence[str]) -> str:
    header, *rows = [" & ".join(c.translate(LATEX_ESCAPES) for c in row) + r" \\" for row in cells(frame)]
    alignment = "".join("r" if pd.api.types.is_numeric_dtype(kind) else "l" for kind in frame.dtypes)
    caption = " ".join([f"{title}.", *notes]).translate(LATEX_ESCAPES)
    lines = [r"% Needs \usepackage{booktabs}", r"\begin{table*}", r"\centering\small"]
    lines += [rf"\begin{{tabular}}{{{alignment}}}", r"\toprule", header, r"\midrule", *rows, r"\bottomrule"]
    return "\n".join([*lines, r"\end{tabular}", rf"\caption{{{caption}}}", r"\end{table*}", ""])


def write_report(
    paths: Sequence[Path],
    frame: pd.DataFrame,
    title: str,
    notes: Sequence[str] = (),
    shown: pd.DataFrame | None = None,
) -> None:
    """Write the .csv, .md and .tex in `paths`. The last two hold `shown`, if a reader needs another layout.

    The first of `notes` says what the table shows, and stands above it.
    """
    csv_path, markdown_path, latex_path = paths
    shown = (frame if shown is None else shown).rename(columns=heading)
    write_csv(csv_path, frame)
    write_text(markdown_path, markdown(shown, title, notes))
    write_text(latex_path, latex(shown, title, notes))


@contextmanager
def figure(paths: Sequence[Path], caption: str, size: tuple[float, float] = (8, 4.5)) -> Iterator["Figure"]:
    """A figure to draw on, with `caption` (what data it shows) at its foot. It is saved under each of `paths`."""
    import matplotlib
    from matplotlib.figure import Figure

    style = {"axes.spines.top": False, "axes.spines.right": False, "text.parse_math": False}
    with matplotlib.rc_context(style):  # type: ignore[arg-type]
        canvas = Figure(figsize=size, layout="constrained")
        yield canvas
        canvas.supxlabel(caption, fontsize=8, color="0.35")
        for path in paths:
            save_figure(canvas, path)


def save_figure(canvas: "Figure", path: Path) -> None:
    """As PDF or SVG if the name says so, or else as PNG. The same figure gives the same bytes."""
    import matplotlib

    kind = {".pdf": "pdf", ".svg": "svg"}.get(path.suffix.lower(), "png")
    undated = {"png": {"Software": None}, "pdf": {"CreationDate": None}, "svg": {"Date": None}}[kind]
    # Journals refuse Type 3 fonts.
    with matplotlib.rc_context({"svg.hashsalt": "gazecap", "pdf.fonttype": 42}), atomic(path) as partial:
        canvas.savefig(partial, format=kind, dpi=130, metadata=undated)
