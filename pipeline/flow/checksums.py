"""Checksums of files and folders, remembered for as long as the file system vouches for them."""

import json
import time
from contextlib import suppress
from pathlib import Path
from stat import S_ISDIR, S_ISREG

from pipeline.common.files import file_digest, value_digest, write_text
from pipeline.layout import SCRATCH

MEMORY = SCRATCH / "checksums.json"
SETTLED_NS = 50_000_000  # a file written again within one clock tick would keep its change time


class Checksums:
    """The inode's change time is part of the key: unlike the modification time, nobody can set it back."""

    def __init__(self, remember: bool = True) -> None:
        self._known: dict[str, list] = {}
        self._grew = False
        self.latest_change_ns = 0
        if remember:
            with suppress(OSError, ValueError):
                self._known = json.loads(MEMORY.read_bytes())

    def __call__(self, name: str | Path) -> str | None:
        """None for what does not exist."""
        path = Path(name)
        try:
            status = path.stat()
        except (OSError, ValueError):
            return None
        if S_ISDIR(status.st_mode):
            children = (child for child in path.iterdir() if not child.name.startswith("."))
            return value_digest({child.name: self(child) for child in children})
        if not S_ISREG(status.st_mode):
            return None
        self.latest_change_ns = max(self.latest_change_ns, status.st_ctime_ns)
        stamp = [status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino]
        if (known := self._known.get(str(path))) and known[0] == stamp:
            return known[1]
        settled = time.time_ns() - status.st_ctime_ns > SETTLED_NS
        try:
            digest = file_digest(path)
        except PermissionError:
            return None
        if settled:
            self._known[str(path)], self._grew = [stamp, digest], True
        return digest

    def save(self) -> None:
        if self._grew:
            with suppress(OSError):
                write_text(MEMORY, json.dumps(self._known))
            self._grew = False
