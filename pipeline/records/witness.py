"""What a running job reads, and whether any of it changed before the job ended."""

import inspect
import os
import sys
import traceback
from collections.abc import Collection, Iterable
from pathlib import Path

from pipeline.common.plugins import PLUGINS
from pipeline.layout import SCRATCH
from pipeline.records.checksums import Checksums
from pipeline.records.code import LIBRARY_FOLDERS, Code, Loaded, Places

# In place of a checksum. No file matches it, so the job runs once more.
CHANGING = "changing"
SYSTEM_FOLDERS = (
    "/proc",
    "/sys",
    "/etc",
    "/usr",
    "/System",
    sys.prefix,
    sys.base_prefix,
    f"{Path.home()}/.cache",
)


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


class Openings:
    """The files that this process opens from now on: all that it writes, and those that a plug-in reads."""

    def __init__(self) -> None:
        self._written: set[Path] = set()
        self._read: set[tuple[str, Path]] = set()  # each with a module that was at work
        sys.addaudithook(self._note)

    def _note(self, event: str, arguments: tuple) -> None:
        if event != "open" or not PLUGINS or isinstance(arguments[0], int):
            return
        path = Path(os.fsdecode(arguments[0])).absolute()
        if arguments[2] & (os.O_WRONLY | os.O_RDWR):
            self._written.add(path)
        elif path.suffix not in (".py", ".pyc"):
            frames = traceback.walk_stack(inspect.currentframe())
            self._read |= {(frame.f_globals.get("__name__", ""), path) for frame, _ in frames}

    def with_modules(self, ours: list[str], places: Places) -> Loaded:
        opened: dict[str, list[str]] = {}
        for module, path in sorted(self._read):
            if module in places and path not in self._written and _may_be_data(path):
                folder = Path(places[module]).absolute().parent
                opened.setdefault(module, []).append(os.path.relpath(path, folder))
        folders = {Path(place).absolute().parent for place in places.values()}
        written = {path.name for path in self._written if not folders.isdisjoint(path.parents)}
        return Loaded(ours, places, opened, sorted(written))


def _may_be_data(path: Path) -> bool:
    """A library that a plug-in calls reads its own files, its caches and the system's."""
    if any(map(path.is_relative_to, LIBRARY_FOLDERS)) or not path.is_file():
        return False
    if path.is_relative_to(Path.cwd()):
        return not path.is_relative_to(SCRATCH.absolute())
    return not any(map(path.is_relative_to, SYSTEM_FOLDERS))


def code_as_loaded(call: str, loaded: Loaded, started_ns: int) -> dict[str, str]:
    """A file that was written after the process had started may differ from what the process loaded."""
    code = Code()
    digests = code.digests(loaded)
    if any(path.stat().st_ctime_ns >= started_ns for path in code.files):
        return digests | {call.partition(":")[0]: CHANGING}
    return digests
