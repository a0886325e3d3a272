"""How often right answers need no listening, and wrong ones pass. docs/accuracy.md has the figures.

The limits were chosen on takes 0 to 6 of george and jackson, on a few of nicolas, and on TIMIT's region dr1.
The bounds below are a little under the measured figures, so that a loss shows.
"""

import random
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import soxr
from pocketsphinx import get_model_path

from pipeline.corpus.fillers import Fillers
from pipeline.public.didec import read_alignment
from pipeline.speech.audio import read_clip
from tests.helpers import snakemake
from tests.responses.studies import (
    DIGITS,
    RATE,
    digit,
    in_noise,
    responses,
    synthesised,
    timit_words,
    write_study,
)

pytestmark = pytest.mark.slow
# Words that differ from a digit in one sound.
LIKE_DIGITS = {
    "zero": ["hero"],
    "one": ["sun", "gun", "wine", "win"],
    "two": ["shoe", "tea", "toe", "tooth"],
    "three": ["tree", "free", "throw"],
    "four": ["door", "fork", "floor", "fall"],
    "five": ["fine", "hive", "dive", "file"],
    "six": ["sticks", "socks", "sick", "mix"],
    "seven": ["heaven"],
    "eight": ["gate", "ape", "date", "eat"],
    "nine": ["line", "knife", "night", "mine"],
}


def differ_in_one_sound(one, other):
    short, long = sorted((one, other), key=len)
    if len(short) == len(long):
        return sum(a != b for a, b in zip(short, long, strict=True)) == 1
    return any(long[:place] + long[place + 1 :] == short for place in range(len(long)))


def sound_alikes(words):
    """For each word, those of CMU's dictionary that differ in one sound, and that Whisper knows as common words."""
    from transformers import WhisperTokenizer

    vocabulary = WhisperTokenizer.from_pretrained("openai/whisper-base").get_vocab()
    sounds = {}
    for line in Path(get_model_path("en-us"), "cmudict-en-us.dict").read_text().splitlines():
        word, *phones = line.split()
        sounds.setdefault(word.partition("(")[0], set()).add(tuple(phones))
    common = [word for word in sounds if len(word) >= 3 and vocabulary.get(f"Ġ{word}", np.inf) < 25_000]
    alike = {}
    for word in words:
        own = sounds.get(word, set())
        others = [other for other in common if not own & sounds[other] and other not in Fillers("en")]
        alike[word] = [o for o in others if any(differ_in_one_sound(a, b) for a in own for b in sounds[o])]
    return alike


def scored(folder, trials, settings=None):
    """Each trial is its kind, its sound and the name that it expects. Returns how many of each kind pass as right."""
    rows = [
        {"sound": in_noise((sound, 1.0), seed=number), "expected": name, "kind": kind}
        for number, (kind, sound, name) in enumerate(trials)
    ]
    snakemake(write_study(folder, rows, settings), "reports/responses.csv")
    table = responses(folder)
    table["passes"] = (table.response == "correct") & (table.to_check == 0)
    counts = table.groupby("kind").passes.agg(["sum", "size", "mean"])
    errors_ms = 1000 * (table.onset_s[table.passes & (table.kind == "right")] - 1)
    print(
        counts,
        f"onsets: median {errors_ms.median():.0f} ms late, {(errors_ms.abs() <= 50).mean():.0%} within 50 ms",
    )
    print(
        table[table.passes & (table.kind != "right")].expected.tolist(),
        (folder / "logs/hear.log").read_text(),
    )
    assert not ((table.response == "none") & (table.to_check == 0)).any()
    return counts


def wrong_share(counts):
    wrong = counts.drop(index="right")
    return wrong["sum"].sum() / wrong["size"].sum()


@pytest.mark.parametrize(
    ("speaker", "least_right", "most_wrong"),
    [("george", 0.6, 0.013), ("jackson", 0.75, 0.013), ("nicolas", 0.3, 0.05)],
)
def test_digits_at_8_khz(samples, tmp_path, speaker, least_right, most_wrong):
    rng = random.Random(speaker)
    trials = []
    for number, name in enumerate(DIGITS):
        for take in range(7, 15):
            sound = digit(samples, number, speaker, take)
            trials.append(("right", sound, name))
            if take % 2:
                trials.append(("sounds alike", sound, rng.choice(LIKE_DIGITS[name])))
            else:
                trials.append(
                    ("another word", sound, rng.choice([other for other in DIGITS if other != name]))
                )
    counts = scored(tmp_path / "digits", trials)
    assert counts["mean"]["right"] >= least_right and wrong_share(counts) <= most_wrong


def test_words_cut_from_timit_s_sentences(samples, tmp_path):
    rng = random.Random(0)
    words = list(timit_words(samples, "dr2"))
    alike = sound_alikes({word for word, _ in words})
    trials = []
    for word, sound in words:
        trials.append(("right", sound, word))
        trials += [
            ("sounds alike", sound, other) for other in rng.sample(alike[word], min(len(alike[word]), 2))
        ]
        trials.append(("another word", sound, rng.choice([other for other, _ in words if other != word])))
    counts = scored(tmp_path / "timit", trials)
    assert counts["mean"]["right"] >= 0.6 and wrong_share(counts) <= 0.02


def test_a_synthesised_filler_before_a_real_name_seldom_passes(samples, tmp_path):
    trials = []
    for number, name in enumerate(DIGITS):
        for speaker, filler in (("george", "uh"), ("jackson", "um")):
            word = digit(samples, number, speaker, 7)
            sound = synthesised(filler, "en-us+m3")
            sound *= 0.6 * word.std() / sound.std()
            for pause_s in (0, 0.3):
                both = np.concatenate([sound, np.zeros(round(pause_s * RATE)), word])
                trials.append((f"after {pause_s} s", both, name))
    passed = scored(tmp_path / "fillers", trials)["sum"]
    assert passed["after 0.3 s"] == 0 and passed["after 0 s"] <= 2


def test_dutch_words_cut_from_didec_s_descriptions(samples, didec_data, tmp_path):
    words = []
    for path in sorted((samples / "speech/didec").iterdir()):
        name = "cmu_mapped_{}_{}.txt".format(*re.findall(r"\d+", path.stem))
        for row in read_alignment(didec_data / "alignments" / name):
            if len(row["word"]) >= 4 and 0.3 <= row["end_s"] - row["start_s"] <= 1.5:
                clip = read_clip(path, row["start_s"], row["end_s"])
                words.append((row["word"], soxr.resample(clip.samples, clip.rate, RATE)))
    names = pd.Series([word for word, _ in words]).unique().tolist()
    trials = [("right", sound, word) for word, sound in words]
    trials += [("another word", sound, names[names.index(word) - 1]) for word, sound in words]
    counts = scored(tmp_path / "dutch", trials, {"language": "nl"})
    assert counts["sum"]["right"] > 0 and wrong_share(counts) == 0
