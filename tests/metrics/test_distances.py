import pickle
from pathlib import Path

import numpy as np
import pytest
from gensim.models import FastText
from gensim.models.fasttext import save_facebook_model
from hypothesis import given
from hypothesis import strategies as st

from benchmarks import plain
from pipeline.common.errors import GazecapError
from pipeline.metrics import ssd
from pipeline.metrics.oss import oss_matrix
from pipeline.metrics.scorer import Scorer
from pipeline.metrics.vectors import WordVectors, read_vectors, train_vectors
from pipeline.settings.scoring import Scoring, Vectors
from tests.helpers import random_vectors

VECTORS = random_vectors("abcdef", size=3)
SENTENCES = st.lists(st.lists(st.sampled_from("abcdefxy"), max_size=8), min_size=2, max_size=5)


@given(SENTENCES, st.sampled_from([1, 1 << 22]))
def test_ssd_equals_word_by_word_loops(sentences, block):
    expected = np.array([[plain.ssd(a, b, VECTORS) for b in sentences] for a in sentences])
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(ssd, "BLOCK", block)
        np.testing.assert_allclose(ssd.all_pairs(sentences, VECTORS), expected, atol=1e-8)
    found = ssd.to_references(sentences, ["k"] * len(sentences), {"k": sentences[:2]}, VECTORS)
    np.testing.assert_allclose(found, expected[:, :2].ravel(), atol=1e-8)


def test_the_paper_s_worked_example():
    """Figure 2: lovely, second of its sentence, is 0.33 from nice, sixth of nine."""
    others = [f"w{n}" for n in range(8)]
    matrix = np.eye(10)
    matrix[0, :2] = 0.67, np.sqrt(1 - 0.67**2)
    vectors = WordVectors(
        ["nice", "lovely", *others], np.vstack([np.eye(10)[0], matrix[0], np.eye(10)[2:]]), "generated"
    )
    match = ssd.matches(["w0", "lovely"], [*others[:5], "nice", *others[5:]], vectors)[1]
    assert (match.target, match.cosine, match.position) == (5, pytest.approx(0.33), pytest.approx(4 / 9))


def test_silence_is_charged_the_worst_unless_the_authors_conventions_hold():
    def distance(conventions):
        return (
            Scorer(["i"], [list("abcde")], VECTORS, Scoring(conventions=conventions), "abc")
            .score([[]])
            .ssd[0]
        )

    assert (distance("plain"), distance("authors")) == (5, 2)
    assert Scorer(["i"], [list("az")], VECTORS, Scoring(conventions="authors"), "abc").descriptions == [
        ["a", "<unk>", "<end>"]
    ]


@pytest.mark.parametrize(
    ("a", "b", "expected"), [("abca", "cadbcac", 4 / 11), ("ab", "ba", 0.25), ("a", "aaaa", 0.6)]
)
def test_oss(a, b, expected):
    np.testing.assert_allclose(oss_matrix([a, b]), [[0, expected], [expected, 0]])


def test_training_is_reproducible_and_every_file_format_reads():
    text = [list("abcab"), list("cbaac")] * 30
    first, second = (train_vectors(text, Vectors(dimensions=8)) for _ in range(2))
    assert first.name == second.name and np.array_equal(first.raw, second.raw)
    model = FastText(text, vector_size=8, bucket=50, workers=1)
    save_facebook_model(model, "fast.bin")
    for name, options in {
        "a.bin": {"binary": True},
        "a.vec.gz": {},
        "glove.txt": {"write_header": False},
    }.items():
        model.wv.save_word2vec_format(name, **options)
    for name in ("fast.bin", "a.bin", "a.vec.gz", "glove.txt"):
        vectors = read_vectors(Path(name), {"a", "b"})
        np.testing.assert_allclose(
            vectors.raw[vectors.rows(["b", "?"])], [model.wv["b"], model.wv.vectors.mean(0)], atol=1e-6
        )


def test_a_pickle_is_never_opened():
    Path("v.model").write_bytes(pickle.dumps({"a": 1}))
    with pytest.raises(GazecapError, match="a pickle"):
        read_vectors(Path("v.model"), {"a"})


def test_vectors_are_read_from_an_archive_as_it_is_downloaded(tmp_path):
    import tarfile

    from pipeline.metrics.vectors import read_vectors

    (text := tmp_path / "cow-big.txt").write_text("2 2\neen 1 0\nman 0 1\n")
    with tarfile.open(packed := tmp_path / "cow-big.tar.gz", "w:gz") as archive:
        archive.add(text, "big/cow-big.txt")
    assert read_vectors(packed, {"man"}).units(["man"]).tolist() == [[0, 1]]
