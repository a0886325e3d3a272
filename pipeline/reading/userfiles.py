"""Users' files as bytes, text and JSON."""

import gzip
import io
import json
import math
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import Any

from pipeline.common.errors import GazecapError
from pipeline.common.usage import used
from pipeline.reading.encodings import encoding_of

MB = 1 << 20
MAX_TEXT_BYTES, BLOCK = 256 * MB, 8 * MB


def enclosing_zip(path: Path) -> Path | None:
    """A path may lead into a zip, as in gaze.zip/pp2/trial.txt, which spares unpacking it."""
    return next(
        (parent for parent in path.parents if parent.suffix.lower() == ".zip" and parent.is_file()), None
    )


@lru_cache(maxsize=1)
def _open_zip(archive: Path, changed_ns: int) -> zipfile.ZipFile:
    return zipfile.ZipFile(archive)


def _too_large(path: Path, limit: int) -> GazecapError:
    return GazecapError(f"{path}: larger than the limit of {limit // MB} MB; split it")


@contextmanager
def opened(path: Path, limit: int) -> Iterator[Any]:
    """A file as a stream of bytes, unpacked if it is gzipped."""
    try:
        archive = enclosing_zip(path)
        used(archive or path)
        stream: Any
        if archive:
            member = path.relative_to(archive).as_posix()
            stream = _open_zip(archive.resolve(), archive.stat().st_ctime_ns).open(member)
        elif path.stat().st_size > limit:
            raise _too_large(path, limit)
        else:
            stream = path.open("rb")
        with stream:
            yield gzip.GzipFile(fileobj=stream) if stream.peek(2).startswith(b"\x1f\x8b") else stream
    except (gzip.BadGzipFile, zipfile.BadZipFile, EOFError, KeyError, zlib.error) as error:
        raise GazecapError(f"{path}: damaged in its archive ({error})") from error
    except (ValueError, NotImplementedError) as error:
        raise GazecapError(f"{path}: cannot be opened ({error})") from error
    except OSError as error:
        raise GazecapError(f"{path}: {error.strerror}") from error


def read_bytes(path: Path, limit: int = MAX_TEXT_BYTES) -> bytes:
    data = io.BytesIO()
    with opened(path, limit) as stream:
        while block := stream.read(BLOCK):
            if data.write(block) and data.tell() > limit:
                raise _too_large(path, limit)
    return data.getvalue()


def text_blocks(path: Path, limit: int) -> Iterator[str]:
    """A text file in blocks of whole lines, which end in \\n."""
    data = read_bytes(path, limit)
    not_text = GazecapError(f"{path}: not a text file in a known encoding; save it as UTF-8")
    if not (encoding := encoding_of(data, path)):
        raise not_text
    text = io.TextIOWrapper(io.BytesIO(data), encoding, newline="")
    try:
        while block := text.read(BLOCK) + text.readline(BLOCK):
            if "\0" in block:
                raise not_text
            if len(block) > MB and block.count("\n") + block.count("\r") > 0.4 * len(block):
                raise GazecapError(f"{path}: holds hundreds of thousands of empty lines; remove them")
            if "\r" in block:
                block = block.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")
            yield block.lstrip("\ufeff").rstrip("\x1a")
    except UnicodeError as error:
        raise not_text from error


def read_text(path: Path, limit: int = MAX_TEXT_BYTES) -> str:
    return "".join(text_blocks(path, limit))


@contextmanager
def json_faults(path: Path) -> Iterator[None]:
    try:
        yield
    except json.JSONDecodeError as error:
        raise GazecapError(f"{path}, line {error.lineno}: not valid JSON ({error.msg})") from error
    except (RecursionError, ValueError) as error:
        raise GazecapError(f"{path}: not valid JSON ({error})") from error


def read_json(path: Path) -> Any:
    with json_faults(path):
        return json.loads(read_text(path))


def parse_number(text: str, place: str) -> float:
    """A finite number, with a decimal point or a decimal comma."""
    try:
        value = float(text.replace(",", ".").replace("−", "-"))
    except ValueError:
        value = math.nan
    if not math.isfinite(value):
        raise GazecapError(f"{place}: {text!r} is not a number")
    return value
