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
from itertools import islice
from pathlib import Path
from typing import Any

import chardet

from pipeline.common.errors import GazecapError

MB = 1 << 20
MAX_TEXT_BYTES, BLOCK = 256 * MB, 8 * MB
ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")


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


def _too_large(path: Path, limit: int) -> GazecapError:
    return GazecapError(f"{path}: larger than the limit of {limit // MB} MB; split it")


@contextmanager
def opened(path: Path, limit: int) -> Iterator[Any]:
    """A file as a stream of bytes, unpacked if it is gzipped."""
    try:
        archive = enclosing_zip(path)
        if not archive and path.stat().st_size > limit:
            raise _too_large(path, limit)
        stream: Any = (
            _open_zip(archive).open(path.relative_to(archive).as_posix()) if archive else path.open("rb")
        )
        with stream:
            yield gzip.GzipFile(fileobj=stream) if stream.peek(2).startswith(b"\x1f\x8b") else stream
    except (gzip.BadGzipFile, zipfile.BadZipFile, EOFError, KeyError, zlib.error) as error:
        raise GazecapError(f"{path}: damaged in its archive ({error})") from error
    except UnicodeError as error:
        raise _not_text(path) from error
    except (ValueError, NotImplementedError) as error:
        raise GazecapError(f"{path}: cannot be opened ({error})") from error
    except OSError as error:
        raise GazecapError(f"{path}: {error.strerror}") from error


def _head(path: Path, limit: int, size: int) -> bytes:
    """At least `size` bytes, if there are so many."""
    with opened(path, limit) as stream:
        return b"".join(islice(iter(lambda: stream.read(BLOCK), b""), -(-size // BLOCK)))


def read_bytes(path: Path, limit: int = MAX_TEXT_BYTES) -> bytes:
    if len(data := _head(path, limit, limit + 1)) > limit:
        raise _too_large(path, limit)
    return data


def _not_text(path: Path) -> GazecapError:
    return GazecapError(f"{path}: not a text file in a known encoding; save it as UTF-8")


def text_blocks(path: Path, limit: int, sample: int = BLOCK) -> Iterator[str]:
    """A text file in blocks of whole lines, which end in \\n. Its first `sample` bytes tell the encoding."""
    head = _head(path, limit, sample)
    encoding = chardet.detect(head, max_bytes=len(head) + 1, include_encodings=ENCODINGS)["encoding"]
    if not encoding:
        raise _not_text(path)
    size, encoding = 0, encoding.replace("ascii", "utf-8")  # a name past the sample may still have an accent
    with opened(path, limit) as stream:
        # Past the sample, a byte of another encoding can only be in a name or a message.
        text = io.TextIOWrapper(stream, encoding, "strict" if len(head) < sample else "replace", newline="")
        while block := text.read(BLOCK) + text.readline(BLOCK):
            if (size := size + len(block)) > limit:
                raise _too_large(path, limit)
            if "\0" in block:
                raise _not_text(path)
            if len(block) > MB and block.count("\n") + block.count("\r") > 0.4 * len(block):
                raise GazecapError(f"{path}: holds hundreds of thousands of empty lines; remove them")
            if "\r" in block:
                block = block.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")
            yield block.lstrip("\ufeff").rstrip("\x1a")


def read_text(path: Path, limit: int = MAX_TEXT_BYTES) -> str:
    """UTF-8, UTF-16, UTF-32 or Windows-1252 text, with its line ends as \\n."""
    return "".join(text_blocks(path, limit, limit))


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
