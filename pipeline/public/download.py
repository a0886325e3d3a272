"""Downloads that resume, and archives that stay inside their folder."""

import shutil
import tarfile
import time
import zipfile
import zlib
from collections.abc import Callable, Iterator
from functools import partial as bind
from http import HTTPStatus
from pathlib import Path, PurePosixPath
from typing import IO

from pipeline.common.errors import GazecapError
from pipeline.common.files import atomic

ATTEMPTS, TIMEOUT_S = 4, 30


def _fetch_rest(url: str, partial: Path) -> None:
    import requests
    from tqdm import tqdm

    held = partial.stat().st_size if partial.exists() else 0
    headers = {"Accept-Encoding": "identity"} | ({"Range": f"bytes={held}-"} if held else {})
    with requests.get(url, headers=headers, stream=True, timeout=TIMEOUT_S) as answer:
        answer.raise_for_status()
        size = int(answer.headers.get("Content-Length", 0)) or None
        with (
            partial.open("ab" if answer.status_code == HTTPStatus.PARTIAL_CONTENT else "wb") as stream,
            tqdm.wrapattr(stream, "write", size, desc=partial.stem, disable=None) as counted,
        ):
            for block in answer.iter_content(1 << 14):
                counted.write(block)


def download(url: str, target: Path) -> None:
    """Fetch `url`, going on from what an earlier call left in `<target>.part`."""
    import requests

    partial = target.with_name(target.name + ".part")
    partial.parent.mkdir(parents=True, exist_ok=True)
    for attempt in range(1, ATTEMPTS + 1):
        try:
            _fetch_rest(url, partial)
        except requests.RequestException as error:
            status = 0 if error.response is None else error.response.status_code
            if status == HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE:  # what we hold is no part of this file
                partial.unlink()
            elif 0 < status < 500:
                raise GazecapError(f"{url}: HTTP {status}") from error
            if attempt == ATTEMPTS:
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
