import re
from pathlib import Path

import numpy as np
import pytest
import soundfile
import soxr

from pipeline.common.errors import GazecapError, TrialError
from pipeline.public.didec import read_alignment
from pipeline.settings.speech import Speech, Suspects
from pipeline.speech import aligner
from pipeline.speech.acoustic import AcousticModel
from pipeline.speech.aligner import Aligner
from pipeline.speech.audio import read_clip
from pipeline.speech.lexicon import build_lexicon
from pipeline.speech.onset import sound_onset
from pipeline.speech.quality import flags
from pipeline.speech.textgrid import read_textgrid, write_textgrid
from tests.helpers import printed_table


class Recordings:
    def __init__(self, language, truth):
        self.words = {path: [word for word, _ in rows] for path, rows in truth.items()}
        self.onsets = np.array([onset for rows in truth.values() for _, onset in rows])
        model = AcousticModel(Speech(), language)
        self.aligner = Aligner(
            model, build_lexicon({w for words in self.words.values() for w in words}, model)
        )
        self.found = {path: self.aligner.align(path, words) for path, words in self.words.items()}

    def doubts(self, path, words):
        try:
            found = self.aligner.align(path, words)
        except TrialError as error:
            return [error.reason]
        return doubts(found)


def doubts(found):
    durations = np.array([word.end_s - word.start_s for word in found.words])
    letters = sum(len(word.word) for word in found.words)
    unclear = [] if found.has_clear_onset else ["unclear_onset"]
    return flags(durations, letters, found.score, Suspects(), found.other_s, found.on_silence) + unclear


@pytest.fixture(scope="module")
def dutch(samples, didec_data):
    def truth(path):
        name = "cmu_mapped_{}_{}.txt".format(*re.findall(r"\d+", path.stem))
        return [(row["word"], row["start_s"]) for row in read_alignment(didec_data / "alignments" / name)]

    return Recordings("nl", {path: truth(path) for path in sorted((samples / "speech/didec").iterdir())})


@pytest.fixture(scope="module")
def english(samples):
    def truth(path):
        return [
            (w, int(start) / 16_000)
            for start, _, w in map(str.split, path.with_suffix(".wrd").read_text().splitlines())
        ]

    return Recordings("en", {path: truth(path) for path in sorted(samples.glob("speech/timit/*/*.wav"))})


@pytest.mark.parametrize(("name", "share"), [("dutch", 0.92), ("english", 0.95)])
def test_onsets_agree_with_the_references(request, name, share):
    corpus = request.getfixturevalue(name)
    onsets = np.array([word.start_s for found in corpus.found.values() for word in found.words])
    errors = np.abs(onsets - corpus.onsets)
    print(f"{name}: {np.mean(errors <= 0.1 + 1e-9):.1%} within 100 ms, median {np.median(errors):.3f} s")
    assert np.mean(errors <= 0.1 + 1e-9) >= share
    late = (onsets - corpus.onsets)[np.cumsum([0, *map(len, corpus.words.values())])[:-1]]
    print(
        f"the first word is late by {late.mean():.4f} ± {late.std(ddof=1):.4f} s, median {np.median(late):.4f}, from {late.min():.3f} to {late.max():.3f}"
    )
    assert abs(np.median(late)) < 0.05
    for found in corpus.found.values():
        times = [0, *(time for word in found.words for time in word[1:]), found.audio_s]
        assert times == sorted(times)


@pytest.mark.parametrize(("noise_db", "most_s"), [(None, 0.015), (30, 0.015), (20, 0.025)])
def test_the_onset_of_speech_on_speakers_that_nothing_was_tuned_on(english, noise_db, most_s):
    firsts, errors = english.onsets[np.cumsum([0, *map(len, english.words.values())])[:-1]], []
    for (path, words), onset in zip(english.words.items(), firsts, strict=True):
        if path.parent.name.startswith("dr2"):
            sound = mono(path)
            noise = np.random.default_rng(0).normal(
                0, sound.std() / 10 ** ((noise_db or 200) / 20), len(sound)
            )
            soundfile.write("a.wav", sound + noise, 16_000, "FLOAT")
            errors.append(english.aligner.align("a.wav", words).words[0].start_s - onset)
    print(
        f"late by {np.mean(errors):.4f} s, and off by {np.abs(errors).mean():.4f} s, at most {np.abs(errors).max():.3f}"
    )
    assert len(errors) == 20 and np.abs(errors).mean() < most_s


@pytest.mark.parametrize("early_s", [0, 0.02, 0.09])
@pytest.mark.parametrize("hertz", [150, 5000])
def test_the_onset_is_found_in_the_sound_however_early_the_aligner_is(early_s, hertz):
    time = np.arange(16_000) / 16_000
    sound = np.sin(2 * np.pi * hertz * time) * (time >= 0.5) + np.random.default_rng(0).normal(
        0, 0.01, 16_000
    )
    assert sound_onset(sound, 16_000, 0, 0.5 - early_s, 0.9) == pytest.approx(0.5, abs=0.004)


def test_order_changes_nothing(dutch):
    for path in list(dutch.words)[::-2]:
        assert dutch.aligner.align(path, dutch.words[path]) == dutch.found[path]


@pytest.mark.slow
def test_swaps_and_noise_are_caught_and_good_trials_mostly_are_not(dutch, english):
    soundfile.write("hiss.wav", np.random.default_rng(0).normal(0, 0.003, 80_000), 16_000)
    missed = flagged = 0
    for corpus in (dutch, english):
        paths, sentences = list(corpus.words), list(corpus.words.values())
        missed += sum(not corpus.doubts(path, sentences[n - 1]) for n, path in enumerate(paths))
        flagged += sum(bool(doubts(found)) for found in corpus.found.values())
        assert corpus.doubts("hiss.wav", sentences[0])
    print(f"of 47: {missed} swaps missed, {flagged} good trials flagged")
    assert (
        missed <= 1 and flagged <= 2
    )  # one has loud sounds before the description, and one a very faint word


@pytest.mark.parametrize(("name", "rate"), [("a.flac", 48_000), ("a.mp3", 44_100), ("a.wav", 11_025)])
def test_the_command_reads_any_format_and_writes_a_textgrid(english, capsys, name, rate):
    path, words = next(iter(english.words.items()))
    mono = soxr.resample(*soundfile.read(path), rate)
    soundfile.write(name, np.column_stack([mono, mono / 2]), rate)
    table = printed_table(
        capsys, "align", name, "--text", " ".join(words), "--language", "en", "--textgrid", "a.TextGrid"
    )
    assert list(table) == ["word", "start", "end"] and list(table.word) == words
    assert np.median(np.abs(table.start - english.onsets[: len(words)])) < 0.05
    assert [start for _, start, _ in read_textgrid(Path("a.TextGrid"))] == list(table.start)


@pytest.mark.parametrize("name", ["a.wav", "a.mp3", "a.flac"])
def test_a_cut_recording_is_noticed(name):
    soundfile.write(name, np.random.default_rng(0).normal(0, 0.1, 64_000), 16_000)
    Path(name).write_bytes(Path(name).read_bytes()[: Path(name).stat().st_size // 2])
    with pytest.raises(TrialError) as caught:
        read_clip(name)
    assert caught.value.reason == "bad_audio"


def test_praat_s_utf_16_reads_back_and_a_cut_file_does_not():
    words = [("één", 0.5, 1.0), ("auto's", 1.25, 2.0)]
    write_textgrid(path := Path("a.TextGrid"), words, 3)
    text = path.read_text()
    path.write_text(text, "utf-16")
    assert read_textgrid(path) == words
    path.write_text(text[: text.index("intervals [4]")])
    with pytest.raises(GazecapError, match="cut off"):
        read_textgrid(path)


def mono(path):
    clip = read_clip(path)
    return soxr.resample(clip.samples, clip.rate, 16_000)


def test_another_voice_first_and_last_leaves_the_words_where_they_were_or_is_flagged(dutch, english):
    rng, voices, right, silent = np.random.default_rng(1), list(english.words), 0, 0
    recordings = [(corpus, path) for corpus in (dutch, english) for path in corpus.words]
    for number, (corpus, path) in enumerate(recordings):
        own, other = mono(path), mono(voices[(number + 11) % 40])[9000:17_000]
        pauses = [
            rng.normal(0, own[:1500].std() + 1e-5, int(16_000 * s)) for s in (0.3, rng.uniform(0.2, 1.2))
        ]
        lead = np.concatenate(
            [pauses[0], other * np.abs(own).max() / np.abs(other).max() * rng.uniform(0.4, 1), pauses[1]]
        )
        soundfile.write("a.wav", np.concatenate([lead, own, lead[::-1]]), 16_000, "FLOAT")
        found = corpus.aligner.align("a.wav", corpus.words[path])
        moved = [
            new.start_s - len(lead) / 16_000 - old.start_s
            for new, old in zip(found.words, corpus.found[path].words, strict=True)
        ]
        right += (is_right := np.abs(moved[:3] + moved[-1:]).max() < 0.15)
        silent += not is_right and not doubts(found)
    print(f"of {len(recordings)} with another voice: {right} right, {silent} wrong without a flag")
    assert right >= 0.9 * len(recordings) and not silent


def test_the_beams_widen_before_a_trial_is_given_up(english, monkeypatch):
    narrow = {"beam": 1e-3, "pbeam": 1e-3, "wbeam": 1e-3}
    path, words = next(iter(english.words.items()))
    model = AcousticModel(Speech(), "en")
    monkeypatch.setattr(aligner, "BEAMS", (narrow, *aligner.BEAMS))
    assert Aligner(model, build_lexicon(words, model)).align(path, words).words == english.found[path].words
    monkeypatch.setattr(aligner, "BEAMS", (narrow,))
    with pytest.raises(TrialError, match="no path"):
        Aligner(model, build_lexicon(words, model)).align(path, words)


@pytest.mark.slow
@pytest.mark.parametrize(("name", "language", "most"), [("english", "en", 0.1), ("dutch", "nl", 0.45)])
def test_whisper_s_word_error_rate(request, name, language, most):
    import torch

    from pipeline.corpus.tokens import spoken_words
    from pipeline.speech.whisper import Whisper

    corpus, whisper, errors = (
        request.getfixturevalue(name),
        Whisper("openai/whisper-small", language, torch.device("cpu")),
        0,
    )
    for path, said in corpus.words.items():
        costs = list(range(len(said) + 1))
        for row, word in enumerate(spoken_words(whisper.transcribe(read_clip(path))), 1):
            above, costs = costs, [row]
            for n, true in enumerate(said):
                costs.append(min(above[n] + (word != true), above[n + 1] + 1, costs[n] + 1))
        errors += costs[-1]
    print(f"{name}: {errors} errors in {len(corpus.onsets)} words")
    assert errors / len(corpus.onsets) < most
