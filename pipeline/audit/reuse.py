"""Takes over the last build's files, so that a change to one trial or to the analysis does not redraw the rest."""

import json
import shutil
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from pipeline.common.files import file_digest, value_digest, write_json


class Site:
    """The folder that is being written, in place of `last`.

    The job's `cache` lists what each file was made from. It holds no copy of one, and goes when the code changes.
    """

    def __init__(self, folder: Path, last: Path, cache: Path) -> None:
        self.folder, self._last, self._listing = folder, last, cache / "files.json"
        self.files: dict[str, list[str]] = {}
        self._before: dict[str, list[str]] = {}
        with suppress(OSError, ValueError):
            self._before = json.loads(self._listing.read_bytes())

    def add(self, name: str, made_from: object, write: Callable[[Path], object]) -> None:
        """Calls `write`, unless the last build's file was `made_from` the same and is undamaged."""
        if name in self.files:
            return
        key, path, former = value_digest(made_from), self.folder / name, self._last / name
        path.parent.mkdir(exist_ok=True)
        if former.is_file() and self._before.get(name) == [key, file_digest(former)]:
            shutil.copy2(former, path)
        else:
            write(path)
        self.files[name] = [key, file_digest(path)]

    def remember(self) -> None:
        write_json(self._listing, self.files)
