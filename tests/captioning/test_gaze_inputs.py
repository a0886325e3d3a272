from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch

from pipeline.captioning.batches import BLACK
from pipeline.captioning.function_words import unrelated_to_images, without_gaze
from pipeline.captioning.given_gaze import read_word_gaze
from pipeline.captioning.inputs import Gaze, map_sequence, other_speakers
from pipeline.captioning.model import Captioner, Shape
from pipeline.captioning.vocabulary import SPECIALS, Vocabulary
from pipeline.common.errors import GazecapError
from pipeline.settings.kinds import CONTROLS, KINDS
from pipeline.settings.learning import Model

FUNCTION = {"a", "on", "the"}


def test_timing_and_controls():
    gaze = Gaze(None, {}, {"a": {0: 5, 2: 6}, "b": {1: 7}}, {"i": 8})
    trials = pd.DataFrame({"trial": ["a", "b"], "image": "i", "words": [["dog", "on", "bed"], ["a", "cat"]]})

    def maps(control, timing, waits_at=()):
        return gaze.sequences(trials, CONTROLS[control], timing, waits_at, 0)

    own = [[BLACK, 5, BLACK, 6], [BLACK, BLACK, 7]]  # step 0 reads <start>, and step 1 reads word 0
    assert maps("", "same-word") == own and maps("other-speaker", "same-word") == own[::-1]
    assert maps("timing-only", "same-word") == [[BLACK, 8, BLACK, 8], [BLACK, BLACK, 8]]
    assert maps("", "next-word") == [rows[1:] for rows in own]
    assert maps("", "ahead") == [[5, 5, 6, 6], [BLACK, 7, 7]]
    assert maps("", "ahead", FUNCTION) == [[5, 6], [7]]
    assert maps("other-speaker", "ahead", FUNCTION) == [[7], [5, 6]]


def test_gaps_are_filled_from_the_other_speakers_and_tell_nothing_of_the_length():
    looks = {"a": {0: 1, 2: 2}, "b": {1: 3}, "c": {0: 4, 1: 5}, "alone": {0: 6, 2: 7}}
    gaze = Gaze(None, {}, looks, {"i": 8, "j": 9})
    trials = pd.DataFrame({"trial": list(looks), "image": list("iiij"), "words": [["dog", "cat", "bed"]] * 4})

    def maps(control, fill_to=60):
        return gaze.sequences(trials, CONTROLS[control], "ahead", FUNCTION, 0, fill_to)

    a, b, _, alone = maps("")
    assert (a[0], a[2], b[1], alone[0], alone[2]) == (1, 2, 3, 6, 7)
    assert [{a[1], *a[3:]}, {b[0], *b[2:]}, set(alone)] == [{3, 4, 5}, {1, 2, 4, 5}, {6, 7}]
    assert [len(rows) for rows in (*maps(""), *maps("", 2))] == [60] * 4 + [4] * 4
    for own, rows in zip("abc", maps("other-speaker"), strict=False):
        assert set(rows) == {1, 2, 3, 4, 5} - set(looks[own].values())
    assert list(map(set, maps("timing-only"))) == [{8}, {8}, {8}, {9}]


@pytest.mark.parametrize("seed", range(10))
def test_each_step_sees_the_gaze_of_the_next_content_word(seed):
    rng, words = np.random.default_rng(seed), Vocabulary([*SPECIALS, *sorted(FUNCTION), "dog", "bed"])
    said = rng.choice([*words.words[4:], "unheard"], 12).tolist()
    looks = {n: n + 1 for n, word in enumerate(said) if word not in FUNCTION and rng.random() < 0.8}
    model = Captioner(Shape(KINDS["gaze-seq"], len(words), 6, 6, Model(hidden=4), words.find(FUNCTION)))
    maps = [*map_sequence(looks, "ahead", said, FUNCTION), *[BLACK] * 13]
    seen = [maps[number] for number in model.map_numbers(torch.tensor([words.encode(said)[:-1]]))[0]]
    upcoming = [next((n for n in range(step, 12) if said[n] not in FUNCTION), None) for step in range(13)]
    assert seen == [looks.get(position, BLACK) for position in upcoming]


def test_shuffled_gaze_and_its_control_are_two_other_speakers():
    trials = pd.DataFrame({"trial": list("abcdefg"), "image": list("xxxyyyy")})
    once, twice = (other_speakers(trials, shift, 3) for shift in (1, 2))
    assert all(len({trial, once[trial], twice[trial]}) == 3 for trial in trials.trial)
    assert {once[trial] for trial in "abc"} == set("abc")


def test_both_rules_find_didec_s_function_words(didec):
    trials = pd.read_parquet(didec.trials)
    gaze = pd.read_parquet(didec.object_gaze).drop_duplicates(["trial", "position"])
    for found in (
        without_gaze(trials.words.explode(), gaze.word),
        unrelated_to_images(list(trials.image), trials.words),
    ):
        assert found >= {"een", "de", "met", "op", "uh"} and found.isdisjoint({"man", "bus", "tafel", "rode"})


def test_with_one_description_an_image_no_word_is_called_a_function_word():
    assert unrelated_to_images(list(map(str, range(99))), [["a", "dog"]] * 99) == set()


def test_gaze_without_positions_is_refused_for_what_it_is():
    Path("gaze.csv").write_text("trial,position,x_px,y_px\na,0,,\na,1,,\nb,0,5,6\n")
    with pytest.raises(GazecapError, match="known only by object or area"):
        read_word_gaze(Path("gaze.csv"), "a")
    assert read_word_gaze(Path("gaze.csv"), "b").x_px.tolist() == [5]
