"""Keeps participants' voices out of Git and out of DVC's remote, unless the user adds them by name."""

import os
import re
from collections.abc import Collection
from pathlib import Path

from pipeline.common.wording import count_of
from pipeline.layout import AUDIT
from pipeline.records.record import record_path
from pipeline.versioning.ignoring import ensure_lines, git_files

ENDINGS = """3gp aac aif aifc aiff amr au avi caf flac m4a mka mkv mov mp3 mp4 oga ogg opus rf64 sph w64 wav wave
    weba webm wma wmv""".split()  # noqa: SIM905
TITLE = "# Recordings and their copies stay on this machine. See docs/workflow.md in gazecap for how to share them."


def _has_ending(name: str) -> bool:
    return name.rpartition(".")[2].lower() in ENDINGS


def keep_private(recordings: Collection[str] = (), folder: Path = Path()) -> None:
    """By their endings, and those of the `recordings` that have another by their names."""
    patterns = ["*." + re.sub("[a-z]", lambda m: f"[{m[0]}{m[0].upper()}]", ending) for ending in ENDINGS]
    others = sorted({os.path.relpath(name) for name in recordings if not _has_ending(name)})
    patterns += ["/" + re.sub(r"[\\*?\[ ]", r"\\\g<0>", n) for n in others if not n.startswith("../")]
    ensure_lines(folder / ".gitignore", TITLE, [*patterns, f"/{AUDIT}/"])
    ensure_lines(folder / ".dvcignore", TITLE, [f"/{AUDIT}/sounds/", f"/{record_path(AUDIT)}"])


def leaks(recordings: Collection[str]) -> list[str]:
    """What Git holds already, which only its owner can take out."""
    history = git_files("log", "--all", "--format=", "--name-only", "--relative", "-z")
    held = git_files("ls-files", "-z") | history
    named, see = set(map(os.path.relpath, recordings)), 'see "Has a recording leaked?" in CHANGELOG.md'
    found = []
    if voices := sorted(name for name in held if name in named or _has_ending(name)):
        found.append(f"Git holds {count_of(len(voices), 'recording')}, such as {voices[0]}; {see}")
    if f"{AUDIT}.dvc" in held:
        found.append(f"{AUDIT} was once given to DVC, with a copy of each recording; {see}")
    return found
