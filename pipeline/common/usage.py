"""Notes which of the user's files a job reads, or looks for and misses, so that its record can name them.

Whatever opens such a file, or asks whether it is there, passes its path through `used` first. What is no file
of the user's, such as a program or downloaded weights, is noted by `relies_on`.
"""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from pipeline.layout import PACKAGE

# Between a folder and a pattern, in the name of a listing. No path holds it.
LISTING = "//"
_listeners: list[Callable[[str], None]] = []
_pinned = {PACKAGE}  # its data files count as code
# What this process has relied on, by names that records/tools.py knows; and the sound files among those that it used.
TOOLS: set[str] = set()
RECORDINGS: set[str] = set()
ARITHMETIC: set[str] = set()  # the number formats in which its networks computed, and on what
NO_RECORDINGS = "GAZECAP_NO_RECORDINGS"  # the workflow sets it if the project has none of them


@contextmanager
def watching(listener: Callable[[str], None]) -> Iterator[None]:
    """Within this block, the `listener` gets the name of each file that is about to be read."""
    _listeners.append(listener)
    try:
        yield
    finally:
        _listeners.pop()


def pinned(folder: Path) -> Path:
    """A public source, or a library's own data. Its content is fixed, and it lies elsewhere on another machine."""
    _pinned.add(folder)
    return folder


def _note(path: Path, name: str) -> None:
    if not _listeners:
        return
    is_pinned = any(path.is_relative_to(folder) for folder in _pinned)
    if not is_pinned:
        innermost_listener = _listeners[-1]
        innermost_listener(name)


def used(path: Path) -> Path:
    """Of a folder, all that it holds counts."""
    _note(path, str(path))
    return path


def matching(folder: Path, pattern: str) -> list[Path]:
    """What a glob finds. Only the names count."""
    _note(folder, f"{folder}{LISTING}{pattern}")
    return sorted(folder.glob(pattern))


def recording(path: Path) -> Path:
    """A sound file. Those stay out of Git and DVC, so a clone lacks them."""
    RECORDINGS.add(str(path))
    return used(path)


def recordings_are_elsewhere() -> bool:
    return bool(os.environ.get(NO_RECORDINGS))


def relies_on(tool: str) -> None:
    TOOLS.add(tool)
