"""Transcripts in files of their own, and the line that marks one as a draft."""

from contextlib import suppress
from pathlib import Path

from pipeline.common.errors import TrialError, costing_the_trial
from pipeline.common.usage import used
from pipeline.reading.userfiles import MB, read_text

DRAFT = "# DRAFT"
DRAFT_LINE = (
    DRAFT + " by {model}, which drops hesitations such as uh. Correct the text, then delete this line.\n"
)
DRAFT_WITHIN_BYTES = 64
TIMED_FILE_STARTS = ("File type", "WEBVTT", "{")  # a TextGrid, subtitles and JSON


def is_draft(path: str) -> bool:
    """Quick, since the Snakefile asks it of every trial. Without the zero bytes, UTF-16 looks the same."""
    if not path:
        return False
    with suppress(OSError), used(Path(path)).open("rb") as stream:
        start = stream.read(DRAFT_WITHIN_BYTES).replace(b"\0", b"")
        return DRAFT.encode() in start
    return False


def read_transcript(path: Path) -> str | None:
    """None if there is no such file. Lines that start with # are comments."""
    if not used(path).is_file():
        return None
    with costing_the_trial("bad_transcript"):
        lines = read_text(path, MB).splitlines()
    if lines and lines[0].startswith(TIMED_FILE_STARTS):
        raise TrialError(
            "bad_transcript", f"{path}: holds times, and not only text; name word times under words_file"
        )
    return "\n".join(line for line in lines if not line.startswith("#")).strip()
