"""A figure as PNG, PDF and SVG."""

import textwrap
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from pipeline.common.files import atomic
from pipeline.settings.analysis import Figures
from pipeline.writing.fonts import installed, use_fonts_for_all_letters

if TYPE_CHECKING:
    from matplotlib.figure import Figure

CM_AN_INCH = 2.54


@contextmanager
def figure(
    paths: Sequence[Path],
    caption: str,
    size: tuple[float, float] = (8, 4.5),
    title: str = "",
    reading: str = "",
    table: Path | None = None,
    style: Figures | None = None,
) -> Iterator["Figure"]:
    """A figure to draw on, with `caption` (what data it shows) at its foot. It is saved under each of `paths`.

    A page shows it under its `title`, and says how to read it in the words of `reading`. It links to the `table`
    behind it, which is by default the one of the figure's own name. `style` is what the user has set.
    """
    import matplotlib
    from matplotlib.figure import Figure
    from matplotlib.text import Text

    style = style or Figures()
    font, options = installed(style.font), {"axes.spines.top": False, "axes.spines.right": False}
    text_options = {"font.family": font, "font.size": style.font_size_pt, "text.parse_math": False}
    with matplotlib.rc_context(options | text_options):  # type: ignore[arg-type]
        canvas = Figure(figsize=size, layout="constrained")
        yield canvas
        for text in canvas.findobj(Text) if style.labels else ():
            text.set_text(style.label(text.get_text()))
        if style.caption or caption.startswith("GENERATED"):
            shown = caption if style.caption else "GENERATED data"
            canvas.supxlabel(shown, fontsize=0.8 * style.font_size_pt, color="0.35", wrap=True)
        use_fonts_for_all_letters(canvas, font)
        about = {"Title": title, "Description": reading} | ({"Source": table.name} if table else {})
        if paths and (style.width_cm or style.size_of(paths[0])):
            _resize(canvas, style, paths[0])
        for path in paths:
            _save(canvas, path, about, style.dpi)


def _resize(canvas: "Figure", style: Figures, path: Path) -> None:
    """A narrow figure keeps the height that its text needs, and a text that is longer than its panel is broken."""
    width, height = canvas.get_size_inches() * CM_AN_INCH
    scale = style.width_of(path, width) / width
    size_cm = style.size_of(path) or (width * scale, height * max(scale, 0.08 * style.font_size_pt))
    canvas.set_size_inches(size_cm[0] / CM_AN_INCH, size_cm[1] / CM_AN_INCH)
    for axes in canvas.axes:
        across, down = (72 * side / canvas.dpi for side in axes.get_window_extent().size)
        for text, points in ((axes.title, across), (axes.xaxis.label, across), (axes.yaxis.label, down)):
            letters = max(int(points / (0.5 * float(text.get_fontsize()))), 12)
            text.set_text(textwrap.fill(text.get_text(), letters, break_long_words=False))


def _save(canvas: "Figure", path: Path, about: dict[str, str], dpi: int) -> None:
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
        canvas.savefig(partial, format=kind, dpi=dpi, metadata=undated)
