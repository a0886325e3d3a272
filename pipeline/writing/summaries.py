"""A summary table as CSV, Markdown and LaTeX. Users' text stays text in each."""

import re
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from pipeline.common.files import write_json, write_text
from pipeline.writing.exports import write_csv
from pipeline.writing.headings import heading

LATEX_ESCAPES = str.maketrans(
    {char: "\\" + char for char in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "[": "{[}", "\n": " "}
    | {"±": r"$\pm$", "ρ": r"$\rho$", "τ": r"$\tau$", "κ": r"$\kappa$", "σ": r"$\sigma$", "×": r"$\times$"}
    | {"−": "$-$", "–": "--", "↓": r"$\downarrow$", "↑": r"$\uparrow$"}
)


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
    """Write the .csv, .md, .tex and the .json that a page shows. The last three hold `shown`, if a reader needs
    another layout.

    The first of `notes` says what the table shows, and stands above it.
    """
    csv_path, markdown_path, latex_path, *for_page = paths
    shown = (frame if shown is None else shown).rename(columns=heading)
    write_csv(csv_path, frame)
    write_text(markdown_path, markdown(shown, title, notes))
    write_text(latex_path, latex(shown, title, notes))
    for path in for_page:
        write_json(path, {"format": 1, "title": title, "rows": cells(shown), "notes": list(notes)})
