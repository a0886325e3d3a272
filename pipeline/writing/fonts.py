"""A figure's font, and others for the letters that it lacks, such as Chinese."""

import logging
from contextlib import suppress
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from matplotlib.figure import Figure

log = logging.getLogger(__name__)
USUAL = "DejaVu Sans"


def installed(font: str) -> str:
    """That font, or else the usual one: a project must build on a machine that lacks it."""
    from matplotlib import font_manager

    def known() -> dict[str, str]:
        return {own.name.casefold(): own.name for own in font_manager.fontManager.ttflist}

    for file in font_manager.findSystemFonts() if font.casefold() not in known() else ():
        with suppress(RuntimeError, OSError, NotImplementedError):
            font_manager.fontManager.addfont(file)
    if font.casefold() not in known():
        log.warning("gazecap: figures.font: this machine has no font %s, so the figures have %s", font, USUAL)
    return known().get(font.casefold(), USUAL)


def use_fonts_for_all_letters(canvas: "Figure", family: str) -> None:
    """The system's fonts are searched anew, since Matplotlib's list misses one that was just installed."""
    from matplotlib import font_manager
    from matplotlib.text import Text

    def lacking(file: str, letters: set[str]) -> set[str]:
        font = font_manager.get_font(file)
        return {letter for letter in letters if not font.get_char_index(ord(letter))}

    texts, families = canvas.findobj(Text), [family]
    letters = {letter for text in texts for letter in text.get_text() if letter.isprintable()}
    missing = lacking(font_manager.findfont(font_manager.FontProperties(family=[family])), letters)
    files = font_manager.findSystemFonts() if missing else []
    for file in sorted(files, key=lambda name: ("Sans" not in name, "Regular" not in name, name)):
        with suppress(RuntimeError, OSError, NotImplementedError):  # a font of bitmaps, or a damaged one
            if missing and (still := lacking(file, missing)) != missing:
                font_manager.fontManager.addfont(file)
                families.append(font_manager.get_font(file).family_name)
                missing = still
    for text in texts if families[1:] else ():
        text.set_fontfamily(families)
    if missing:
        log.warning(
            "gazecap: no font here has the letters %s, so a figure shows boxes for them. Install the Noto fonts "
            "(on Debian: fonts-noto-cjk and fonts-noto-core), delete the figure, and run again",
            " ".join(sorted(missing)[:8]),
        )
