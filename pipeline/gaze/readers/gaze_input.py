"""What every reader is given."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain
from pathlib import Path

from pipeline.gaze.account import GazeAccount
from pipeline.reading.userfiles import MB, text_blocks
from pipeline.settings.gaze import Detection, Screen
from pipeline.settings.trackers import Layout

MAX_BYTES = 8192 * MB


@dataclass
class GazeInput:
    """A gaze file, with the settings that bear on it. `units` are a study's, for the columns of time that state none.

    A study that `wants_areas` takes them from its gaze files. The reader fills in the `account`.
    """

    path: Path
    screen: Screen
    detection: Detection
    layouts: Sequence[Layout]
    units: Mapping[str, str]
    wants_areas: bool = False
    account: GazeAccount = field(default_factory=GazeAccount)

    def __post_init__(self) -> None:
        self._blocks = text_blocks(self.path, MAX_BYTES)  # nothing is read until a block is asked for

    @cached_property
    def head(self) -> str:
        """The first megabytes of its text."""
        return next(self._blocks, "")

    def blocks(self) -> Iterator[str]:
        """All its text, in blocks of whole lines. They can be gone through once."""
        return chain([self.head], self._blocks)
