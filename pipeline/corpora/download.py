"""Downloads that resume, and archives that stay inside their folder."""

import shutil
import tarfile
import time
import zipfile
import zlib
from collections.abc import Callable, Iterator
from functools import partial as bind
from pathlib import Path, PurePosixPath
from typing import IO

from pipeline.common.errors import GazecapError
from pipeline.common.files import atomic

ATTEMPTS = 3


def download(url: str, target: Path) -> None:
    """Fetch `url`, going on from what an earlier call left in `<target>.part`."""
    # The hub client's HTTP routine works on any address: progress, retries, and resuming a cut stream.
    from huggingface_hub.file_download import http_get

    partial = target.with_name(target.name + ".part")
    partial.parent.mkdir(parents=True, exist_ok=True)
    for attempt in range(1, ATTEMPTS + 1):
        try:
            with partial.open("ab") as stream:
                http_get(url, stream, resume_size=stream.tell(), displayed_filename=target.name)
        except Exception as error:  # the client raises its own errors and those of its HTTP library
            if isinstance(error, OSError) and error.errno:
                raise
            status = getattr(getattr(error, "response", None), "status_code", 0)
            if status == 416:  # what we hold is no part of this file
                partial.unlink()
            if attempt == ATTEMPTS or not (status == 416 or status >= 500):
                raise GazecapError(f"{url}: {f'HTTP {status}' if status else error}") from error
            time.sleep(attempt / 2)
        else:
            partial.replace(target)
            return


def unpack(archive: Path, folder: Path, place: Callable[[PurePosixPath], PurePosixPath | None]) -> None:
    """Write each plain file of a zip or tar archive where `place` says, unless it says None."""
    try:
        for name, open_member in _members(archive):
            path = PurePosixPath(name.replace("\\", "/"))
            if path.is_absolute() or ".." in path.parts:
                raise GazecapError(f"{archive}: the path {name!r} leaves the archive's folder; not unpacked")
            if (target := place(path)) is not None:
                with atomic(folder / target) as partial, open_member() as source, partial.open("wb") as out:
                    shutil.copyfileobj(source, out)
    except (tarfile.TarError, zipfile.BadZipFile, EOFError, zlib.error) as error:
        raise GazecapError(f"{archive}: not a whole zip or tar archive ({error})") from error


def _members(archive: Path) -> Iterator[tuple[str, Callable[[], IO[bytes]]]]:
    if zipfile.is_zipfile(archive):
        with zipfile.ZipFile(archive) as zipped:
            yield from ((i.filename, bind(zipped.open, i)) for i in zipped.infolist() if not i.is_dir())
    else:
        with tarfile.open(archive) as tar:
            yield from ((m.name, bind(tar.extractfile, m)) for m in tar if m.isfile())  # type: ignore[misc]
