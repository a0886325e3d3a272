import json
import math
from collections import Counter
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pycocoevalcap.bleu.bleu import Bleu
from pycocoevalcap.cider.cider import Cider
from pycocoevalcap.rouge.rouge import Rouge

import gazecap as notebook
from pipeline.metrics.ngrams import Comparison, bleu
from pipeline.metrics.scorer import Scorer, corpus_scores
from pipeline.settings.scoring import Scoring
from tests.helpers import gazecap, random_vectors

WORDS = st.lists(st.sampled_from("abcde"), min_size=1, max_size=9)
LONG = st.lists(st.sampled_from("abcde"), min_size=60, max_size=70)
CORPUS = st.lists(
    st.tuples(st.just([]) | WORDS | LONG, st.lists(WORDS | LONG, min_size=1, max_size=3)),
    min_size=1,
    max_size=4,
)


def compare(corpus):
    return Comparison(
        [h for h, _ in corpus],
        list(map(str, range(len(corpus)))),
        {str(n): r for n, (_, r) in enumerate(corpus)},
    )


def assert_equals_the_peer(ours, corpus):
    pair = (
        {n: list(map(" ".join, r)) for n, (_, r) in enumerate(corpus)},
        {n: [" ".join(h)] for n, (h, _) in enumerate(corpus)},
    )
    overall, each = Bleu(4).compute_score(*pair, verbose=0)
    np.testing.assert_allclose(
        [bleu(ours.bleu_counts().sum(axis=0), n) for n in (1, 2, 3, 4)], overall, atol=1e-9
    )
    np.testing.assert_allclose(bleu(ours.bleu_counts()), each[3], atol=1e-9)
    np.testing.assert_allclose(ours.rouge_l(), Rouge().compute_score(*pair)[1], atol=1e-9)
    np.testing.assert_allclose(ours.cider(), Cider().compute_score(*pair)[1], atol=1e-9)


@given(CORPUS)
def test_equal_to_pycocoevalcap(corpus):
    assert_equals_the_peer(compare(corpus), corpus)


@given(CORPUS)
def test_the_number_of_pairs_at_once_changes_nothing(corpus):
    with patch("pipeline.metrics.ngrams.PAIRS_AT_ONCE", 2):
        assert_equals_the_peer(compare(corpus), corpus)


def test_equal_to_pycocoevalcap_on_the_test_split(didec):
    test = pd.read_parquet(didec.trials).query("split == 'test'").sort_values("image")
    words, references = (
        list(map(list, test.words)),
        test.groupby("image").words.agg(lambda g: list(map(list, g))).to_dict(),
    )
    said = words[3:] + words[:3]
    corpus = [(hypothesis, references[image]) for hypothesis, image in zip(said, test.image, strict=True)]
    assert_equals_the_peer(Comparison(said, list(test.image), references), corpus)
    people = Scorer(test.image, words, random_vectors("ab"), Scoring(), []).score_people()
    assert corpus_scores(people).cider == pytest.approx(53.5, abs=0.3)


@given(CORPUS)
def test_green_is_the_poster_s_formula(corpus):
    def grams(words, n):
        return Counter(tuple(words[i : i + n]) for i in range(len(words) - n + 1))

    def unit(words, n):
        documents = {g: sum(any(g in grams(r, n) for r in rs) for _, rs in corpus) for g in grams(words, n)}
        weights = {
            g: c / grams(words, n).total() * math.log(len(corpus) / max(documents[g], 1))
            for g, c in grams(words, n).items()
        }
        return {g: w / (math.hypot(*weights.values()) or 1) for g, w in weights.items()}

    corpus = [(h[:9], [r[:9] for r in rs]) for h, rs in corpus]
    expected = [
        sum(
            n / 10 * np.mean([sum(w * unit(r, n).get(g, 0) for g, w in unit(h, n).items()) for r in rs])
            for n in (1, 2, 3, 4)
        )
        for h, rs in corpus
    ]
    np.testing.assert_allclose(compare(corpus).green(), expected, atol=1e-9)


@given(CORPUS)
def test_masking_references_equals_leaving_them_out(corpus):
    used = np.concatenate([np.arange(len(references)) % 2 == 0 for _, references in corpus])
    whole, fewer = compare(corpus), compare([(h, references[::2]) for h, references in corpus])
    for metric in (Comparison.cider, Comparison.green_orders, Comparison.rouge_l, Comparison.bleu_counts):
        np.testing.assert_allclose(metric(whole, used), metric(fewer), atol=1e-9)


def test_the_command_and_the_function_agree_across_formats(capsys):
    references = {"1": ["A dog runs on the grass.", "a brown dog"], "2": ["Two cats sleep on a bed"]}
    hypotheses = [("1", "A dog runs on the beach"), ("2", "two cats sleep on a bed!")]
    Path("h.json").write_text(json.dumps([{"image_id": int(i), "caption": c} for i, c in hypotheses]))
    Path("r.csv").write_text(
        "Image_ID;Caption\n" + "".join(f"{i};{c}\n" for i, group in references.items() for c in group)
    )
    Path("v.txt").write_text("2 2\ndog 1 0\ncats 0 1\n")
    status, out, _ = gazecap(capsys, "score", "h.json", "r.csv", "--vectors", "v.txt", "--json")
    scores = json.loads(out)
    assert status == 0 and list(scores) == ["bleu4", "rouge_l", "cider", "green", "ssd", "signature"]
    assert scores == notebook.score(hypotheses, references, vectors="v.txt")
    assert scores["bleu4"] == pytest.approx(100 * (11 / 12 * 9 / 10 * 7 / 8 * 5 / 6) ** 0.25)
    assert "needs word vectors" in gazecap(capsys, "score", "h.json", "r.csv", "--metrics", "ssd")[2]
    with pytest.raises(notebook.GazecapError, match="no reference, such as '3'"):
        notebook.score([("3", "a")], references)
