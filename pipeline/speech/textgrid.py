"""Praat TextGrids, out and back in."""

import re
import tempfile
import unicodedata
from collections.abc import Iterable
from pathlib import Path

from praatio import textgrid
from praatio.utilities.constants import Interval

from pipeline.common.errors import GazecapError
from pipeline.common.files import atomic
from pipeline.common.userfiles import MB, read_text
from pipeline.corpora.tokens import tokenize

TIER = "words"
PAUSES = ("", "<sil>", "<eps>")
Span = tuple[str, float, float]


def write_textgrid(path: Path, words: Iterable[Span], audio_s: float) -> None:
    intervals = [Interval(start, end, word) for word, start, end in words if start < end]
    grid = textgrid.Textgrid()
    grid.addTier(textgrid.IntervalTier(TIER, intervals, 0, max(audio_s, *(i.end for i in intervals), 0.01)))
    with atomic(path) as partial:
        grid.save(str(partial), "long_textgrid", includeBlankSpaces=True)


def read_textgrid(path: Path) -> list[Span]:
    """The tier `words`, or the only interval tier. Empty intervals are pauses."""
    text = read_text(path, 16 * MB)
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder, "utf8.TextGrid")  # praatio knows fewer encodings than Praat writes
        copy.write_text(text, encoding="utf-8")
        try:
            grid = textgrid.openTextgrid(str(copy), includeEmptyIntervals=True, reportingMode="error")
        except Exception as error:  # its parser raises whatever it trips over
            raise GazecapError(f"{path}: not a TextGrid in one of Praat's text formats ({error})") from error
    tiers = [tier for tier in grid.tiers if isinstance(tier, textgrid.IntervalTier)]
    tiers = [tier for tier in tiers if tier.name.casefold() == TIER] or tiers
    if len(tiers) != 1:
        raise GazecapError(f"{path}: has {len(tiers)} interval tiers; name the one with the words {TIER!r}")
    if not tiers[0].entries or tiers[0].entries[-1].end < tiers[0].maxTimestamp - 1e-6:
        raise GazecapError(f"{path}: its intervals stop before the tier ends, so the file seems cut off")
    spans = []
    for start, end, label in tiers[0].entries:
        words = [] if label.strip() in PAUSES else tokenize(label)
        if len(words) > 1 or not 0 <= start < end < float("inf"):
            raise GazecapError(f"{path}, at {start:g} s: {label!r} is not one word with a start and an end")
        spans += [(word, start, end) for word in words]
    if not spans:
        raise GazecapError(f"{path}: has no words; to drop a trial, list it in the exclusions")
    return spans


def file_stem(trial: str) -> str:
    """A trial's id as a file name: what a file system could misread is percent-encoded."""
    return re.sub(r"[^\w\- .]|^\.", lambda match: "".join(f"%{b:02X}" for b in match[0].encode()), trial)


def read_corrections(folder: Path, trials: Iterable[str]) -> dict[str, list[Span]]:
    trial_of, grids = {file_stem(trial): trial for trial in trials}, {}
    for path in sorted(folder.iterdir()) if folder.is_dir() else []:
        if path.suffix.lower() == ".textgrid" and not path.name.startswith("."):
            if (trial := trial_of.pop(unicodedata.normalize("NFC", path.stem), None)) is None:
                raise GazecapError(
                    f"{path}: names no trial, or one twice; call it <participant>_<image>.TextGrid"
                )
            grids[trial] = read_textgrid(path)
    return grids
