"""A summary table as CSV, Markdown and LaTeX. Users' text stays text in each."""

import re
from collections.abc import Sequence
from pathlib import Path

import pandas as pd
from pylatexenc.latexencode import unicode_to_latex
from tabulate import tabulate

from pipeline.common.files import write_json, write_text
from pipeline.settings.label import Label
from pipeline.writing.exports import write_csv
from pipeline.writing.headings import heading

# LaTeX would print a dash for the bar, and read a bracket at the start of a row as an option of the line break.
LEFT_AS_IS = str.maketrans({"|": r"\textbar{}", "[": "{[}"})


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

    header, *rows = (list(map(escape, row)) for row in cells(frame))
    table = tabulate(rows, header, "github", disable_numparse=True)
    remarks = "\n".join(f"- {escape(note)}" for note in notes[1:])
    return "\n\n".join(filter(None, [f"# {escape(title)}", *map(escape, notes[:1]), table, remarks])) + "\n"


def latex(frame: pd.DataFrame, title: str, notes: Sequence[str]) -> str:
    def escape(text: str) -> str:
        return unicode_to_latex(" ".join(text.split()), unknown_char_warning=False).translate(LEFT_AS_IS)

    header, *rows = (list(map(escape, row)) for row in cells(frame))
    alignment = "".join("r" if pd.api.types.is_numeric_dtype(kind) else "l" for kind in frame.dtypes)
    table = (
        pd.DataFrame(rows, columns=header)
        .style.hide()
        .set_table_styles([{"selector": "small", "props": ":"}])
    )
    return "% Needs \\usepackage{booktabs}\n" + table.to_latex(
        column_format=alignment,
        environment="table*",
        position_float="centering",
        hrules=True,
        caption=escape(" ".join([f"{title}.", *notes])),
    )


def write_report(
    paths: Sequence[Path],
    frame: pd.DataFrame,
    title: str,
    notes: Sequence[str] = (),
    shown: pd.DataFrame | None = None,
    label: Label | None = None,
) -> None:
    """Writes the .csv, .md, .tex and the .json for a page. The last three hold `shown`, if readers need another layout.

    The first of `notes` says what the table shows. The `label` goes into the title, and into the last columns of the .csv.
    """
    csv_path, markdown_path, latex_path, *for_page = paths
    shown = (frame if shown is None else shown).rename(columns=heading)
    if label:
        frame, title = frame.assign(**label.columns), f"{title} ({label.caption})"
    write_csv(csv_path, frame)
    write_text(markdown_path, markdown(shown, title, notes))
    write_text(latex_path, latex(shown, title, notes))
    for path in for_page:
        write_json(path, {"format": 1, "title": title, "rows": cells(shown), "notes": list(notes)})
