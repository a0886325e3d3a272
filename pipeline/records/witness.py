"""What a running job reads, and whether any of it changed before the job ended."""

import os
import sys
from collections.abc import Collection, Iterable
from pathlib import Path

from pipeline.layout import SCRATCH
from pipeline.records.checksums import Checksums
from pipeline.records.code import Code, Places

# In place of a checksum. No file matches it, so the job runs once more.
CHANGING = "changing"


class Witness:
    def __init__(self, checksum: Checksums) -> None:
        self._checksum, self._seen = checksum, dict[str, tuple[str | None, object]]()

    def note(self, name: str) -> None:
        """Just before the job reads it."""
        if name not in self._seen and not Path(name).is_relative_to(SCRATCH):
            self._seen[name] = self._checksum.with_stamp(name)

    def checksums(self, names: Iterable[str]) -> dict[str, str | None]:
        """Of the bytes that were read. An edit that has been undone still shows in the stamp."""
        seen = {name: self._seen[name] for name in names}
        return {n: then[0] if self._checksum.with_stamp(n) == then else CHANGING for n, then in seen.items()}

    def others(self, inputs: Collection[str]) -> dict[str, str | None]:
        return self.checksums(name for name in self._seen if name not in inputs)


def names_written() -> set[str]:
    """A set that gains the name of each file that this process opens for writing from now on."""
    names = set[str]()

    def note(event: str, arguments: tuple) -> None:
        if event == "open" and not isinstance(arguments[0], int) and arguments[2] & (os.O_WRONLY | os.O_RDWR):
            names.add(Path(os.fsdecode(arguments[0])).name)

    sys.addaudithook(note)
    return names


def code_as_loaded(
    call: str, ours: list[str], places: Places, written: list[str], started_ns: int
) -> dict[str, str]:
    """A file that was written after the process had started may differ from what the process loaded."""
    code = Code()
    digests = code.digests(call, ours, places, written)
    if any(path.stat().st_ctime_ns >= started_ns for path in code.files):
        return digests | {call.partition(":")[0]: CHANGING}
    return digests
