"""Tells from a file's bytes, and never from its name, whether it may hold a voice.

The rule fails safe: a file is harmless only if it is of a kind that we know to have no sound.
"""

import base64
import gzip
import re
import string
import tarfile
import zipfile
import zlib
from collections.abc import Iterator
from enum import StrEnum
from io import BytesIO
from typing import IO, Any, cast

import chardet

HEAD_BYTES = 1 << 14
BLOCK_BYTES = 1 << 23
DEEPEST = 4  # archives within archives
SILENT_KINDS = ("image/", "font/", "application/pdf")
OFFICE_KINDS = ("application/vnd.openxmlformats", "application/vnd.oasis")
# What chardet has no name for: an EyeLink file, a network's weights in safetensors, and macOS's notes on files.
SILENT_STARTS = re.compile(rb'SR_RESEARCH|.{4}\0{4}\{"|\0\0\0\x01Bud1|\0\x05\x16\x07', re.DOTALL)

# Base64 writes bytes as letters. It comes as one long word, or as lines of 64 or 76 letters.
BASE64_LETTERS = (string.ascii_letters + string.digits + "+/-_").encode()
SHAPE_OF_BYTE = bytes(
    ord("a") if byte in BASE64_LETTERS else byte if byte in b"\n " else ord(".") for byte in range(256)
)
BASE64_LINE = b"a" * 60
BASE64_LINES = re.compile(rb"(?:a{60,}+(?:\n *)?)++")
SHORTEST_BASE64 = 1000  # letters; a shorter one is a key or a checksum
HEX = re.compile(rb"(?:[0-9a-fA-F]{2}){400,}")
FEWEST_LETTERS = 23
LEAST_SEPARATORS, MOSTLY = 0.02, 0.9  # shares of a text's characters


class Content(StrEnum):
    """Each value continues a sentence that starts with the file's name."""

    HARMLESS = "has no sound"
    RECORDING = "is a recording"
    HOLDS_RECORDING = "has a recording inside"
    UNKNOWN = "is of a kind that may hold a recording"


def content_of(stream: IO[bytes], depth: int = 0) -> Content:
    if depth > DEEPEST:
        return Content.UNKNOWN
    head = stream.read(HEAD_BYTES)
    stream.seek(0)
    guess = chardet.detect(head)
    kind = guess["mime_type"] or ""
    if kind.startswith(("audio/", "video/")):
        return Content.RECORDING
    if kind.startswith(SILENT_KINDS) or SILENT_STARTS.match(head):
        return Content.HARMLESS
    if _is_text(head, guess["encoding"]):
        return _most_telling(_base64_parts(stream, depth))
    try:
        if kind == "application/gzip":
            unpacked = cast(IO[bytes], gzip.GzipFile(fileobj=stream))
            return _most_telling(iter([content_of(unpacked, depth + 1)]))
        if kind == "application/x-tar":
            return _most_telling(_tar_members(stream, depth))
        if kind == "application/vnd.apache.parquet":
            return _most_telling(_long_cells(stream, depth))
        if head.startswith(b"PK"):
            content = _most_telling(_zip_members(stream, depth))
            # A workbook has parts of many unknown kinds, such as a printer's settings.
            if content == Content.UNKNOWN and kind.startswith(OFFICE_KINDS):
                return Content.HARMLESS
            return content
    except (OSError, EOFError, RuntimeError, ValueError, zlib.error, zipfile.BadZipFile, tarfile.TarError):
        return Content.UNKNOWN  # it is damaged, or has a password
    return Content.RECORDING if _ffmpeg_plays(stream) else Content.UNKNOWN


def _is_text(head: bytes, encoding: str | None) -> bool:
    """Bare sound samples can pass for text in an old code page, or in UTF-16. But they have no words or lines."""
    if not encoding:
        return False
    if encoding.lower() in ("ascii", "utf-8", "utf-8-sig"):
        return True
    text = head.decode(encoding, errors="replace")
    has_words = sum(map(text.count, " \t\n,;")) >= LEAST_SEPARATORS * len(text)
    return has_words or sum(map(str.isascii, text)) >= MOSTLY * len(text)


def _most_telling(parts: Iterator[Content]) -> Content:
    """What a file is that has these parts."""
    whole = Content.HARMLESS
    for part in parts:
        if part in (Content.RECORDING, Content.HOLDS_RECORDING):
            return Content.HOLDS_RECORDING
        if part == Content.UNKNOWN:
            whole = Content.UNKNOWN
    return whole


def _zip_members(stream: IO[bytes], depth: int) -> Iterator[Content]:
    with zipfile.ZipFile(stream) as archive:
        for member in archive.infolist():
            with archive.open(member) as unpacked:
                yield content_of(unpacked, depth + 1)


def _tar_members(stream: IO[bytes], depth: int) -> Iterator[Content]:
    with tarfile.open(fileobj=stream, mode="r:") as archive:
        for member in filter(tarfile.TarInfo.isfile, archive):
            yield content_of(BytesIO(cast(IO[bytes], archive.extractfile(member)).read()), depth + 1)


def _long_cells(table: IO[bytes], depth: int) -> Iterator[Content]:
    import pyarrow.parquet as pq

    file = pq.ParquetFile(table)
    columns = [field.name for field in file.schema_arrow if re.search("string|binary", str(field.type))]
    for batch in file.iter_batches(1024, columns=columns) if columns else ():
        for cell in _texts_in(list(batch.to_pydict().values())):
            yield content_of(BytesIO(cell), depth + 1)


def _texts_in(value: Any) -> Iterator[bytes]:
    if isinstance(value, str | bytes) and len(value) >= SHORTEST_BASE64:
        yield value.encode() if isinstance(value, str) else value
    elif isinstance(value, dict | list | tuple):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from _texts_in(inner)


def _base64_parts(text: IO[bytes], depth: int) -> Iterator[Content]:
    """jsPsych saves a recording in a cell of its table in this way, and a web page or a notebook can too."""
    while block := text.read(BLOCK_BYTES) + text.readline():
        # Without the zeros of UTF-16, the line ends of Windows, and the backslash that JSON may put before a slash.
        block = block.translate(None, b"\0\r\\")
        block = block.replace(b"%2B", b"+").replace(b"%2F", b"/")  # as a web form sends them
        shape = block.translate(SHAPE_OF_BYTE)
        end = 0
        while (start := shape.find(BASE64_LINE, end)) >= 0:
            lines = BASE64_LINES.match(shape, start)
            assert lines
            end = lines.end()
            if end - start >= SHORTEST_BASE64:
                yield _decoded_content(block[start:end].translate(None, b"\n "), depth)


def _decoded_content(letters: bytes, depth: int) -> Content:
    if len(set(letters)) < FEWEST_LETTERS and (digits := HEX.search(letters)):
        content = content_of(BytesIO(bytes.fromhex(digits[0].decode())), depth + 1)
    else:
        whole_groups = letters[: len(letters) // 4 * 4]
        content = content_of(BytesIO(base64.urlsafe_b64decode(whole_groups)), depth + 1)
    if content == Content.UNKNOWN and len(set(letters)) < FEWEST_LETTERS:
        return Content.HARMLESS  # a list of checksums, or a row of dashes
    return content


def _ffmpeg_plays(stream: IO[bytes]) -> bool:
    """Whether FFmpeg finds a container with sound in it. It may open nothing else that the file names."""
    import av

    try:
        with av.open(_Unnamed(stream), "r", container_options={"protocol_whitelist": "none"}) as container:
            return any(True for _ in container.decode(audio=0))
    except (av.FFmpegError, IndexError, ValueError, OSError):
        return False


class _Unnamed:
    """A stream without its name, whose ending FFmpeg would go by."""

    def __init__(self, stream: IO[bytes]) -> None:
        self.read = stream.read
        self.seek = stream.seek
        self.tell = stream.tell
