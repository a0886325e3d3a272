"""Checksums of files and folders, remembered for as long as the file system vouches for them."""

import json
import time
from contextlib import suppress
from pathlib import Path
from stat import S_ISDIR, S_ISREG

from pipeline.common.files import file_digest, value_digest, write_text
from pipeline.common.usage import LISTING
from pipeline.layout import SCRATCH

MEMORY = SCRATCH / "checksums.json"
SETTLED_NS = 50_000_000  # a file written again within one clock tick would keep its change time


class Checksums:
    """The inode's change time is part of the key: unlike the modification time, nobody can set it back."""

    def __init__(self, remember: bool = True) -> None:
        self._known: dict[str, list] = {}
        self._memory, self._grew = (
            MEMORY.absolute(),
            False,
        )  # with --directory, Snakemake leaves before it ends
        if remember:
            with suppress(OSError, ValueError):
                self._known = json.loads(self._memory.read_bytes())

    def __call__(self, name: str | Path) -> str | None:
        """Of a file, a folder or a listing. None for what does not exist."""
        return self.with_stamp(name)[0]

    def with_stamp(self, name: str | Path) -> tuple[str | None, object]:
        """The checksum, and a value that changes whenever any of its files is written or replaced."""
        folder, _, pattern = str(name).rpartition(LISTING)
        if folder:
            return value_digest(
                sorted(str(path.relative_to(folder)) for path in Path(folder).glob(pattern))
            ), None
        try:
            status = (path := Path(name)).stat()
        except (OSError, ValueError):
            return None, None
        if S_ISDIR(status.st_mode):
            children = {c.name: self.with_stamp(c) for c in path.iterdir() if not c.name.startswith(".")}
            return value_digest({name: digest for name, (digest, _) in children.items()}), children
        stamp = [status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino]
        return self._of_file(path, stamp, status.st_ctime_ns) if S_ISREG(status.st_mode) else None, stamp

    def _of_file(self, path: Path, stamp: list[int], changed_ns: int) -> str | None:
        if (known := self._known.get(str(path))) and known[0] == stamp:
            return known[1]
        settled = time.time_ns() - changed_ns > SETTLED_NS
        try:
            digest = file_digest(path)
        except (PermissionError, FileNotFoundError):
            return None
        if settled:
            self._known[str(path)], self._grew = [stamp, digest], True
        return digest

    def save(self) -> None:
        if self._grew:
            with suppress(OSError):
                write_text(self._memory, json.dumps(self._known))
            self._grew = False
