"""Word vectors for SSD: trained with gensim, or taken from a word2vec or fastText file."""

import gzip
import hashlib
import shutil
import struct
import tarfile
import tempfile
import zlib
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any, Self

import numpy as np

from pipeline import tables
from pipeline.common.errors import GazecapError
from pipeline.common.files import PARTIAL_PREFIX, file_digest
from pipeline.settings.scoring import Vectors

UNKNOWN = "<unk>"
FASTTEXT_MAGIC = struct.pack("<i", 793712314)


class WordVectors:
    """Unit vectors by word. The last row, the normalised mean, stands for every unknown word."""

    def __init__(self, words: Sequence[str], matrix: np.ndarray, name: str, mean: np.ndarray | None = None):
        self.index = {word: row for row, word in enumerate(words)}
        self.raw = np.vstack([matrix, matrix.mean(axis=0) if mean is None else mean]).astype(np.float32)
        exact = self.raw.astype(np.float64)
        self._units = exact / np.maximum(np.linalg.norm(exact, axis=1, keepdims=True), 1e-300)
        self.name = name

    def rows(self, words: Sequence[str]) -> list[int]:
        return [self.index.get(word, -1) for word in words]

    def units(self, words: Sequence[str]) -> np.ndarray:
        return self._units[self.rows(words)]

    def save(self, path: Path) -> None:
        columns = {"word": [*self.index, UNKNOWN], "vector": list(self.raw)}
        tables.write_table(path, columns, tables.VECTORS, vectors=self.name)

    @classmethod
    def load(cls, path: Path) -> Self:
        if tables.read_notes(path).get("table") != "vectors":
            raise GazecapError(f"{path}: not a table of word vectors that gazecap wrote")
        table = tables.read_table(path)
        matrix = np.stack(table.vector.to_numpy())
        return cls(list(table.word[:-1]), matrix[:-1], tables.read_notes(path)["vectors"], matrix[-1])


def train_vectors(sentences: Sequence[Sequence[str]], settings: Vectors) -> WordVectors:
    from gensim.models import Word2Vec

    # One worker: with more, the result depends on how the threads interleave.
    model = Word2Vec(vector_size=settings.dimensions, min_count=settings.min_count, sg=1, seed=1, workers=1)
    model.build_vocab(sentences)
    if not len(model.wv):
        raise GazecapError(f"No training word occurs {settings.min_count} times; lower vectors.min_count")
    model.train(sentences, total_examples=len(sentences), epochs=settings.epochs)
    digest = hashlib.sha256(model.wv.vectors.tobytes()).hexdigest()[:8]
    name = f"skip-gram-{settings.dimensions}d-{len(sentences)}-sentences@{digest}"
    return WordVectors(model.wv.index_to_key, model.wv.vectors, name)


def read_vectors(path: Path, needed: Collection[str]) -> WordVectors:
    """The vectors of the `needed` words, and the mean of all that the file holds."""
    if path.suffix == ".parquet":
        return WordVectors.load(path)
    try:
        keyed = _read_packed(path) if path.name.endswith((".tar.gz", ".tgz")) else _read_keyed(path)
    except (
        ValueError,
        EOFError,
        IndexError,
        NotImplementedError,
        AssertionError,
        struct.error,
        tarfile.TarError,
        zlib.error,
    ) as error:
        raise GazecapError(f"{path}: not a whole word2vec or fastText file ({error})") from error
    if not np.isfinite(keyed.vectors).all():
        raise GazecapError(f"{path}: holds values that are not finite numbers")
    words = sorted(word for word in needed if word in keyed and word != UNKNOWN)
    if not words:
        raise GazecapError(
            f"{path}: has none of the captions' words; is it of their language, in lower case?"
        )
    name = f"{path.name}@{file_digest(path)[:8]}"
    return WordVectors(words, np.stack([keyed[word] for word in words]), name, keyed.vectors.mean(axis=0))


def _read_packed(path: Path) -> Any:
    """The first text file of vectors in an archive, such as big/cow-big.txt in cow-big.tar.gz."""
    # Unpacked in the working folder, since the system's temporary one is often too small for gigabytes.
    with (
        tarfile.open(path, "r|gz") as archive,
        tempfile.TemporaryDirectory(prefix=PARTIAL_PREFIX, dir=".") as folder,
    ):
        for member in archive:
            name = Path(member.name).name
            is_vectors = name.endswith((".txt", ".vec")) and not name.lower().startswith(
                (".", "readme", "licen")
            )
            if member.isfile() and is_vectors and (content := archive.extractfile(member)):
                with (copy := Path(folder, "vectors.txt")).open("wb") as stream:
                    shutil.copyfileobj(content, stream)
                return _read_keyed(copy)
    raise ValueError("it holds no .txt or .vec file")


def _read_keyed(path: Path) -> Any:
    from gensim.models import KeyedVectors
    from gensim.models.fasttext import load_facebook_vectors

    with gzip.open(path) if path.suffix == ".gz" else path.open("rb") as stream:
        first, second = stream.readline(1 << 20), stream.readline(1 << 20)
    local = str(path.resolve())  # gensim would treat a name with a scheme as an address
    if first.startswith(FASTTEXT_MAGIC):
        return load_facebook_vectors(local)
    if first.startswith(b"\x80"):
        raise GazecapError(f"{path}: a pickle, which is never opened; save it with save_word2vec_format")
    fields = first.split()
    has_header = len(fields) == 2 and all(field.isdigit() for field in fields)
    if has_header and int(fields[0]) * int(fields[1]) > 100 * path.stat().st_size:
        raise ValueError("its first line promises more vectors than it can hold")
    values = second.split()[1:]
    is_text = len(values) >= int(fields[1]) and b"".join(values).isascii() if has_header else True
    return KeyedVectors.load_word2vec_format(
        local, binary=not is_text, no_header=not has_header, unicode_errors="replace"
    )
