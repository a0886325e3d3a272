"""From words to scores, and the sheets of expected names and of codes."""

import math
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pipeline.analysis.reports.coders import cohens_kappa
from pipeline.audit.listening import second_coders_trials
from pipeline.common.errors import GazecapError, TrialError
from pipeline.corpus.fillers import Fillers
from pipeline.responses.codes import Code, read_codes
from pipeline.responses.expected import Expectation, expected_names
from pipeline.responses.listener import Heard
from pipeline.responses.said import coded_words
from pipeline.responses.scoring import RESPONSES, Scorer
from pipeline.settings.responses import Matching
from pipeline.speech.aligner import Alignment, Word
from pipeline.speech.answers import with_onset

NAMES = [("dog",), ("hot", "dog")]
SCORER = Scorer(Matching(), "en", None)


@pytest.mark.parametrize(
    ("said", "response", "hesitated", "in_doubt"),
    [
        ("dog", "correct", False, False),
        ("the dog", "correct", False, False),
        ("a hot dog", "correct", False, False),
        ("dog uh", "correct", False, False),
        ("uh dog", "hesitation", True, False),
        ("the ummm dog", "hesitation", True, False),
        ("cat", "other", False, False),
        ("uh cat", "other", True, False),
        ("dogs", "other", False, False),
        ("cat no dog", "other", False, True),
        ("dog no cat", "correct", False, True),
        ("", "none", False, False),
        ("uh um", "none", True, False),
    ],
)
def test_the_first_answer_counts(said, response, hesitated, in_doubt):
    score = SCORER.score(said.split(), NAMES)
    assert (score.response, score.hesitated, bool(score.doubt)) == (response, hesitated, in_doubt)


def test_a_sentence_is_right_if_the_name_may_stand_anywhere():
    scorer = Scorer(Matching(match="anywhere"), "en", None)
    assert scorer.score(["a", "boy", "walks", "the", "dog", "home"], NAMES) == ("correct", False, "")
    assert scorer.score(["a", "boy", "walks", "uh", "the", "dog"], NAMES).response == "hesitation"
    assert scorer.score(["the", "dog", "follows", "uh", "a", "boy"], NAMES).response == "hesitation"


@pytest.mark.parametrize(
    ("name", "said", "response", "in_doubt"),
    [
        ("ice cream", "ice-cream", "correct", False),
        ("t-shirt", "a t shirt", "correct", False),
        ("café", "cafe", "other", True),
        ("the dog", "dog", "other", True),
        ("fire truck", "firetruck", "other", True),
        ("dog", "<unk>", "other", True),
    ],
)
def test_a_near_spelling_is_right_or_goes_to_a_person(name, said, response, in_doubt):
    score = SCORER.score(said.split(), [tuple(name.split())])
    assert (score.response, bool(score.doubt)) == (response, in_doubt)


@pytest.mark.parametrize(
    ("response", "names_now", "transcript_now", "holds"),
    [
        ("correct", ["three", "eight"], "", True),
        ("other", ["three", "eight"], "", False),
        ("none", ["eleven"], "", True),
        ("hesitation", ["eleven"], "", False),
        ("correct", ["three"], "tree", False),
    ],
)
def test_a_code_does_not_outlive_what_it_was_given_for(response, names_now, transcript_now, holds):
    Path("codes.csv").write_text(f"trial,response,recording,expected\np_a,{response},a.wav,three\n")
    now = {"p_a": Expectation("p_a", names_now, "a.wav", transcript_now)}
    assert read_codes(Path("codes.csv"), {"p_a"}, {}, now)["p_a"].response == (response if holds else "")
    with pytest.raises(GazecapError, match=r"is for the recording a\.wav, but p_a now has b\.wav"):
        read_codes(Path("codes.csv"), {"p_a"}, {}, {"p_a": Expectation("p_a", names_now, "b.wav", "")})


@pytest.mark.parametrize(("onset_s", "audio_s"), [(1.2, 10.0), (8200, 10.0), (8200, math.nan)])
def test_a_coded_onset_outside_the_trial_costs_it(onset_s, audio_s):
    alignment = Alignment([Word("dog", 8.3, 8.7)], 0.0, audio_s)
    assert with_onset(alignment, 8.2, 7.5, SCORER.fillers).words == [Word("dog", 8.2, 8.7)]
    with pytest.raises(TrialError, match="seconds in the audio file"):
        with_onset(alignment, onset_s, 7.5, SCORER.fillers)


def test_fillers_and_articles_are_the_language_s_own():
    assert "er" in Fillers("en-gb") and "er" not in Fillers("nl")
    assert "um" not in Fillers("de") and "ähhm" in Fillers("de")
    assert "m" not in Fillers("en") and "uh" not in Fillers("en", []) and "etoo" in Fillers("ja", ["eto"])
    assert Scorer(Matching(), "fr", None).score(["euh", "l'oiseau"], [("oiseau",)]).response == "hesitation"


@given(st.lists(st.sampled_from(["uh", "the", "dog", "cat", "hot"]), max_size=3), st.sampled_from(RESPONSES))
def test_a_short_guess_is_changed_to_score_as_it_was_coded(guess, response):
    words = coded_words(Heard(guess, "dog", 0.0, "doubt"), Code(response), NAMES, SCORER)
    assert SCORER.score(words, NAMES).response == response


def test_a_code_replaces_several_words_in_a_short_sound_but_not_a_sentence():
    guess = ["one", "and", "a", "half"]
    assert coded_words(Heard(guess, "dog", 0, "doubt", 1.0, 1.6), Code("correct"), NAMES, SCORER) == ["dog"]
    assert coded_words(Heard(guess, "dog", 0, "doubt", 1.0, 3.0), Code("correct"), NAMES, SCORER) == guess


def test_expected_names_are_split_at_bars_and_at_nothing_else():
    assert expected_names("Sofa | couch|fire Truck|", "here") == [("sofa",), ("couch",), ("fire", "truck")]
    assert expected_names("NA", "here") == [] and expected_names("1,000", "here") == [("1,000",)]
    for cell in ("sofa, couch", "sofa/couch", "sofa;couch", "sofa|?"):
        with pytest.raises(GazecapError, match="here: expected is"):
            expected_names(cell, "here")


@pytest.mark.parametrize(
    "content",
    [
        b"trial,response,onset_s,voice\np_a,correct,0.85,active\n",
        "My codes\n\nTrial;Response;Onset_s;VOICE\r\nP_A;Correct;0,85;Active\r\n;;;\r\n".encode("utf-16"),
        b"\xef\xbb\xbftrial\tvoice\tonset_ms\tresponse\tnote\np_a\tactive\t850\tcorrect\tloud\n",
    ],
)
def test_a_coder_s_sheet_as_people_save_it(content):
    Path("codes.csv").write_bytes(content)
    codes = read_codes(Path("codes.csv"), {"p_a"}, {"voice": ["active", "passive"]}, {})
    assert codes == {"p_a": Code("correct", 0.85, {"voice": "active"})}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("trial,response\np_a,right\n", "line 2: response is 'right', but it should be one of correct"),
        ("trial,response\np_a,none\np_a,other\n", "line 3: p_a has a row already"),
        ("trial,response\np_b,none\n", "there is no trial 'p_b'"),
        ("trial,respons\np_a,none\n", "would be ignored"),
        ("trial,code\np_a,none\n", "has none of the columns"),
    ],
)
def test_a_mistake_in_that_sheet_is_named(text, message):
    Path("codes.csv").write_text(text)
    with pytest.raises(GazecapError, match=message):
        read_codes(Path("codes.csv"), {"p_a"}, {}, {})


def test_kappa_is_that_of_cohen_s_own_example():
    """Table 2 of Cohen (1960): 200 units in three categories give 0.492."""
    counts = [[88, 14, 18], [10, 40, 10], [2, 6, 12]]
    pairs = [
        (first, second) for first in range(3) for second in range(3) for _ in range(counts[first][second])
    ]
    first, second = pd.DataFrame(pairs).T.to_numpy()
    assert cohens_kappa(pd.Series(first), pd.Series(second)) == pytest.approx(0.492, abs=0.0005)


def test_the_second_coder_s_share_is_spread_and_mostly_stays_when_trials_are_added():
    trials = [f"p{person}_{item}" for person in range(20) for item in range(50)]
    drawn = second_coders_trials(trials, 0.2)
    assert len(drawn) == 200 and len({trial.partition("_")[0] for trial in drawn}) == 20
    assert len(set(second_coders_trials(trials[:500], 0.2)) - set(drawn)) < 15
