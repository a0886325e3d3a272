"""Users' files as bytes, text and JSON."""

import gzip
import io
import json
import math
import re
import zipfile
import zlib
from functools import lru_cache
from pathlib import Path
from typing import Any

from pipeline.errors import GazecapError

MB = 1 << 20
MAX_TEXT_BYTES = 256 * MB


def enclosing_zip(path: Path) -> Path | None:
    """A path may lead into a zip, as in gaze.zip/pp2/trial.txt, which spares unpacking it."""
    return next(
        (parent for parent in path.parents if parent.suffix.lower() == ".zip" and parent.is_file()), None
    )


def _open_zip(archive: Path) -> zipfile.ZipFile:
    return _cached_zip(archive.resolve(), archive.stat().st_ctime_ns)


@lru_cache(maxsize=1)
def _cached_zip(archive: Path, changed_ns: int) -> zipfile.ZipFile:
    return zipfile.ZipFile(archive)


def read_bytes(path: Path, limit: int = MAX_TEXT_BYTES) -> bytes:
    """A file's content, unpacked if it is gzipped."""
    too_large = GazecapError(f"{path}: larger than the limit of {limit // MB} MB; split it")
    try:
        if archive := enclosing_zip(path):
            with _open_zip(archive).open(path.relative_to(archive).as_posix()) as member:
                data = member.read(limit + 1)
        elif path.stat().st_size > limit:
            raise too_large
        else:
            data = path.read_bytes()
        if data.startswith(b"\x1f\x8b"):
            data = gzip.GzipFile(fileobj=io.BytesIO(data)).read(limit + 1)
    except (gzip.BadGzipFile, zipfile.BadZipFile, EOFError, KeyError, zlib.error) as error:
        raise GazecapError(f"{path}: damaged in its archive ({error})") from error
    except (ValueError, NotImplementedError) as error:
        raise GazecapError(f"{path}: cannot be opened ({error})") from error
    except OSError as error:
        raise GazecapError(f"{path}: {error.strerror}") from error
    if len(data) > limit:
        raise too_large
    return data


def read_text(path: Path, limit: int = MAX_TEXT_BYTES) -> str:
    """UTF-8, UTF-16, UTF-32 or Windows-1252 text, with its line ends as \\n."""
    data = read_bytes(path, limit)
    # Most tracker files are ASCII, and detection would cost more than parsing them.
    text = data.decode() if b"\0" not in data and data.isascii() else _decode(data, path)
    return re.sub(r"\r+\n?", "\n", text.replace("\r\n", "\n")) if "\r" in text else text


def _decode(data: bytes, path: Path) -> str:
    from charset_normalizer import from_bytes

    wide = ["utf_16", "utf_32", "utf_16_le", "utf_16_be"]
    matches = from_bytes(
        data, threshold=math.inf, cp_isolation=wide if b"\0" in data else ["utf_8", "cp1252"]
    )
    # Bytes that are valid UTF-8 are UTF-8, however odd their letters look to the detector.
    match = next((match for match in matches if match.encoding == "utf_8"), matches.best())
    if match is None or "\0" in str(match):
        raise GazecapError(f"{path}: not a text file in a known encoding; save it as UTF-8")
    return str(match).lstrip("\ufeff").rstrip("\x1a")


def parse_json(text: str, path: Path) -> Any:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        raise GazecapError(f"{path}, line {error.lineno}: not valid JSON ({error.msg})") from error
    except (RecursionError, ValueError) as error:
        raise GazecapError(f"{path}: not valid JSON ({error})") from error


def read_json(path: Path) -> Any:
    return parse_json(read_text(path), path)


def parse_number(text: str, place: str) -> float:
    """A finite number, with a decimal point or a decimal comma."""
    try:
        value = float(text.replace(",", ".").replace("−", "-"))
    except ValueError:
        value = math.nan
    if not math.isfinite(value):
        raise GazecapError(f"{place}: {text!r} is not a number")
    return value
