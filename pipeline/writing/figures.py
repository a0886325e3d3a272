"""A figure as PNG, PDF and SVG."""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from pipeline.common.files import atomic
from pipeline.writing.fonts import use_fonts_for_all_letters

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@contextmanager
def figure(
    paths: Sequence[Path],
    caption: str,
    size: tuple[float, float] = (8, 4.5),
    title: str = "",
    reading: str = "",
    table: Path | None = None,
) -> Iterator["Figure"]:
    """A figure to draw on, with `caption` (what data it shows) at its foot. It is saved under each of `paths`.

    A page shows it under its `title`, and says how to read it in the words of `reading`. It links to the `table`
    behind it, which is by default the one of the figure's own name.
    """
    import matplotlib
    from matplotlib.figure import Figure

    style = {"axes.spines.top": False, "axes.spines.right": False, "text.parse_math": False}
    with matplotlib.rc_context(style):  # type: ignore[arg-type]
        canvas = Figure(figsize=size, layout="constrained")
        yield canvas
        canvas.supxlabel(caption, fontsize=8, color="0.35")
        use_fonts_for_all_letters(canvas)
        for path in paths:
            _save(
                canvas,
                path,
                {"Title": title, "Description": reading} | ({"Source": table.name} if table else {}),
            )


def _save(canvas: "Figure", path: Path, about: dict[str, str]) -> None:
    """As PDF or SVG if the name says so, or else as PNG. The same figure gives the same bytes."""
    import matplotlib

    kind = {".pdf": "pdf", ".svg": "svg"}.get(path.suffix.lower(), "png")
    undated = {"png": {"Software": None, **about}, "pdf": {"CreationDate": None}, "svg": {"Date": None}}[kind]
    # Journals refuse Type 3 fonts.
    style = matplotlib.rc_context({"svg.hashsalt": "gazecap", "pdf.fonttype": 42})
    with style, atomic(path) as partial, warnings.catch_warnings():
        warnings.filterwarnings(
            "ignore", "Glyph .* missing|Matplotlib currently does not support"
        )  # said once already
        canvas.savefig(partial, format=kind, dpi=130, metadata=undated)
