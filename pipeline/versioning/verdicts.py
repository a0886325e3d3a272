"""Remembers what each file and each stored version holds, so that none is read twice."""

import json
from collections.abc import Callable
from contextlib import AbstractContextManager, suppress
from pathlib import Path
from typing import IO, Self

from pipeline.common.files import file_digest, write_text
from pipeline.layout import SCRATCH
from pipeline.versioning import contents
from pipeline.versioning.contents import Content, content_of
from pipeline.versioning.git import Blob, open_blob


class Verdicts:
    """Use it in a `with` block, at whose end it saves what it has learned."""

    def __init__(self) -> None:
        # Named after the rules, since other rules give other verdicts.
        self._memory = SCRATCH / f"contents-{file_digest(Path(contents.__file__))[:16]}.json"
        self._known: dict[str, list[str]] = {}
        self._has_learned = False
        with suppress(OSError, ValueError):
            self._known = json.loads(self._memory.read_bytes())

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._has_learned:
            with suppress(OSError):
                write_text(self._memory, json.dumps(self._known))

    def of_file(self, path: Path) -> Content:
        """A link is harmless, since Git stores only where it leads."""
        if path.is_symlink() or not path.is_file():
            return Content.HARMLESS
        status = path.stat()
        stamp = f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns} {status.st_ino}"
        try:
            return self._recall(f"file {path}", stamp, lambda: path.open("rb"))
        except PermissionError:
            return Content.UNKNOWN

    def of_blob(self, blob: Blob) -> Content:
        return self._recall(f"blob {blob.checksum}", "", lambda: open_blob(blob.checksum))

    def _recall(
        self, key: str, stamp: str, opened: Callable[[], AbstractContextManager[IO[bytes]]]
    ) -> Content:
        if key not in self._known or self._known[key][0] != stamp:
            with opened() as stream:
                self._known[key] = [stamp, content_of(stream).name]
            self._has_learned = True
        return Content[self._known[key][1]]
