"""Transcripts, recordings and word times as labs have them."""

import io
import json
from pathlib import Path
from types import SimpleNamespace

import av
import numpy as np
import pytest
import soundfile
import soxr

import gazecap
from pipeline.common.errors import TrialError
from pipeline.corpus.tokens import spoken_words, tokenize
from pipeline.public.didec_files import PLAIN
from pipeline.speech import espeak
from pipeline.speech.audio import read_clip
from pipeline.speech.textgrid import read_textgrid, write_textgrid
from pipeline.speech.word_files import read_word_file

RATE = 22_050


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("SPEAKER 1: a [inaudible 00:12] dog (laughs) <unk> {breath} *coughs* runs", "a dog runs"),
        ("P: it says 1,000, <uh> 3.5 and ((maybe)) 2 < 3", "it says 1,000 uh 3.5 and maybe 2 3"),
        ("Two things: a cat (which sits on the red mat)", "two things a cat which sits on the red mat"),
        ("เด็ก กำลัง วิ่ง כֶּלֶב كَلْبٌ", "เด็ก กำลัง วิ่ง כֶּלֶב كَلْبٌ"),
    ],
)
def test_only_what_was_spoken_becomes_words(text, words):
    assert spoken_words(text) == [
        w
        for word in words.split()
        for w in (tokenize(word) if word.isalpha() or not word.isascii() else [word])
    ]


def speak(parts, language):
    """GENERATED speech, part by part, with each part's onset."""
    pieces, onsets = [np.zeros(RATE // 2)], []
    for part in parts:
        onsets.append(sum(map(len, pieces)) / RATE)
        pieces += [said_by_espeak(part, language), np.zeros(RATE // 20)]
    soundfile.write("a.wav", np.concatenate([*pieces, np.zeros(RATE // 2)]), RATE)
    return onsets


@pytest.mark.parametrize(
    ("written", "said"),
    [
        ("1,000", "a thousand"),
        ("1990", "nineteen ninety"),
        ("1990", "one thousand nine hundred and ninety"),
        ("2024", "twenty twenty four"),
    ],
)
def test_a_number_is_one_word_however_it_is_read(written, said):
    onsets = speak(["the sign", "says", said, "in", "red"], "en")
    words = gazecap.align("a.wav", f"the sign says {written} in red", "en")
    assert words.word[3] == written and list(words.start[3:5]) == pytest.approx(onsets[2:4], abs=0.1)


def test_mandarin_aligns_and_kanji_is_refused_by_name():
    onsets = speak(["小狗", "在", "跑步"], "cmn-latn-pinyin")
    assert list(gazecap.align("a.wav", "小狗 在 跑步", "cmn").start) == pytest.approx(onsets, abs=0.1)
    with pytest.raises(TrialError, match="'犬' has no pronunciation"):
        gazecap.align("a.wav", "犬 が いる", "ja")


def write_audio(name, samples, rate):
    if not name.endswith((".m4a", ".webm")):
        return soundfile.write(name, samples, rate)
    with av.open(name, "w") as file:
        stream = file.add_stream("aac" if name.endswith("m4a") else "libopus", rate=48_000, layout="mono")
        frame = av.AudioFrame.from_ndarray(
            soxr.resample(samples, rate, 48_000).astype("f4")[None], "flt", "mono"
        )
        frame.sample_rate, frame.pts = 48_000, 0
        return file.mux([*stream.encode(frame), *stream.encode(None)])


@pytest.mark.parametrize("name", ["a.wav", "a.flac", "a.mp3", "a.m4a", "a.webm"])
def test_a_cut_from_a_session_is_on_time_in_every_format(name):
    time = np.arange(30 * 16_000) / 16_000
    write_audio(name, 0.5 * np.sin(2 * np.pi * 440 * time) * ((time > 21.5) & (time < 22)), 16_000)
    clip = read_clip(name, 20, 25)
    assert clip.start_s + np.argmax(np.abs(clip.samples) > 0.2) / clip.rate == pytest.approx(21.5, abs=0.01)
    assert clip.end_s == pytest.approx(25)


def test_a_textgrid_with_exponents_old_line_ends_and_an_aligner_s_marks():
    write_textgrid(
        path := Path("a.TextGrid"), [("sil", 0, 0.5), ("dog", 0.5, 1), ("sp", 1, 1.2), ("1e5", 1.2, 2)], 3
    )
    text = path.read_text().replace("= 0.5 ", "= 6.25e-05 ").replace('"words"', '"anna - words"')
    marks = text.replace('"sil."', '"sil"').replace('"sp."', '"sp"')  # we write a real word with a full stop
    path.write_text(marks.replace("\n", "\r"), newline="")
    assert read_textgrid(path) == [("dog", 6.25e-05, 1), ("1e5", 1.2, 2)]


WHISPERX = {
    "segments": [
        {
            "words": [
                {"word": " A", "start": 1, "end": 1.5},
                {"word": "1990"},
                {"word": "car.", "start": 2, "end": 2.5},
                {"word": "Next", "start": 9, "end": 10},
            ]
        }
    ]
}


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.json", json.dumps(WHISPERX)),
        ("a.csv", "Word;Start [ms];End [ms]\nA;1000;1500\n1990;1500;2000\ncar;2000;2500\nnext;9000;9900\n"),
        (
            "a.csv",
            "trial,label,begin,end,type\np_i,a,1,1.5,words\np_i,AH,1,1.5,phones\np_i,1990,1.5,2,words\np_i,car,2,2.5,words\nq_i,no,1,2,words\n",
        ),
    ],
)
def test_word_times_made_elsewhere_are_cut_to_the_trial(name, text):
    assert words_in(name, text) == [("a", 1, 1.5), ("1990", 1.5, 2), ("car", 2, 2.5)]


def words_in(name, text, **others):
    Path(name).write_text(text)
    own = {
        "words_file": name,
        "trial": "p_i",
        "participant": "p",
        "image": "i",
        "shares_words": True,
        "audio_end_s": 5,
    }
    trial = SimpleNamespace(**PLAIN | own | others)
    return read_word_file(trial, trial).words


def pieces(*words, **others):
    return {"words": [{"word": word, "start": n, "end": n + 1, **others} for n, word in enumerate(words, 1)]}


@pytest.mark.parametrize(
    ("name", "text", "speaker", "expected"),
    [
        (
            "a.csv",
            "subject,stimulus,word,start,end\np,i.png,a,1,2\n,,cat,2,3\np,j.png,no,1,2\nq,i.png,no,1,2\n",
            "",
            ["a", "cat"],
        ),
        ("a.csv", "participant_id,item,word,start,end\nP,i,cat,1,2\nP,j,no,1,2\n", "", ["cat"]),
        ("a.csv", "participant,image,word,start,end\nq,i,no,1,2\n", "", "has no words for p_i"),
        ("a.csv", "run,word,start,end\n1,cat,1,2\n2,no,1,2\n", "", "both spoken at 1 s"),
        ("a.csv", "label,begin,end,speaker\ngo,0,1,experimenter\ncat,1,2,child\n", "child", ["cat"]),
        (
            "a.csv",
            "label,begin,end,speaker\ngo,0,1,experimenter\ncat,1,2,child\n",
            "",
            "has the words of child, experimenter",
        ),
        (
            "a.json",
            json.dumps({"segments": [pieces("go", speaker="S0"), pieces("cat", speaker="S1")]}),
            "S1",
            ["cat"],
        ),
        ("a.json", json.dumps({"segments": [pieces(" un", " cerf", "-volant")]}), "", ["un", "cerf-volant"]),
        (
            "a.json",
            json.dumps({"tiers": {"words": {"type": "interval", "entries": [[1, 1.2, "a"]]}}}),
            "",
            ["a"],
        ),
    ],
)
def test_a_trial_gets_its_own_speaker_s_words_and_no_others(name, text, speaker, expected):
    if isinstance(expected, str):
        with pytest.raises(TrialError, match=expected):
            words_in(name, text, speaker=speaker)
    else:
        assert [word.word for word in words_in(name, text, speaker=speaker)] == expected


def test_a_textgrid_with_two_speakers_twin_tiers_and_no_pauses():
    tiers = [("child - words", "dog"), ("adult - words", "go"), ("notes", "x"), ("notes", "y")]
    body = "".join(f'"IntervalTier"\n"{name}"\n0\n3\n1\n1.3\n1.6\n"{word}"\n' for name, word in tiers)
    text = f'File type = "ooTextFile"\nObject class = "TextGrid"\n\n0\n3\n<exists>\n4\n{body}'
    assert words_in("a.TextGrid", text, speaker="child") == [("dog", 1.3, 1.6)]


@pytest.mark.parametrize(
    ("timed", "said", "expected"),
    [
        ("the boys'ball is", "the boys' ball is", {"the": 1, "boys": 2, "ball": 2.5, "is": 3}),
        ("the boys'ball is", "", {"the": 1, "boys": 2, "ball": 2.5, "is": 3}),
        ("dog 's ice cream", "dog's ice-cream", {"dog's": 1, "ice-cream": 3}),
        ("<unk> kicks <UNK>", "Zorbo kicks Blip", {"zorbo": 1, "kicks": 2, "blip": 3}),
        ("<unk> o'clock [bracketed] s'il", "", {"<unk>": 1, "o'clock": 2, "s'il": 4}),
        ("a <unk> cat", "a very big cat", {"a": 1, "<unk>": 2, "cat": 3}),
        ("a dog", "a cat", {"a": 1, "dog": 2}),
    ],
)
def test_an_aligner_s_joined_split_and_unknown_words(timed, said, expected):
    entries = [[n, n + 1, word] for n, word in enumerate(timed.split(), 1)]
    words = words_in(
        "a.json", json.dumps({"tiers": {"words": {"entries": entries}}}), words=spoken_words(said)
    )
    assert {word.word: word.start_s for word in words} == expected and words[-1].end_s == len(entries) + 1


def late_tone(rate):
    time = np.arange(2 * rate) / rate
    return (0.5 * np.sin(2 * np.pi * 440 * time) * (time >= 1)).astype("f4")


def require_tone_at_one_second(path):
    clip = read_clip(path)
    assert np.argmax(np.abs(clip.samples) > 0.1) / clip.rate == pytest.approx(1, abs=0.002)
    assert clip.end_s == pytest.approx(2, abs=0.1)


@pytest.mark.parametrize("stated", [0, 8000, 0xFFFFFFFF])
def test_a_wav_is_read_to_its_end_whatever_size_its_header_gives(stated):
    soundfile.write(path := Path("a.wav"), late_tone(RATE), RATE, "PCM_16")
    whole = path.read_bytes()
    sizes = [min(size, 0xFFFFFFFF).to_bytes(4, "little") for size in (stated + 36, stated)]
    path.write_bytes(whole[:4] + sizes[0] + whole[8:40] + sizes[1] + whole[44:])
    require_tone_at_one_second(path)
    path.write_bytes(whole + b"LIST" + (8000).to_bytes(4, "little") + bytes(8000))
    assert len(read_clip(path).samples) == 2 * RATE


def test_a_streamed_flac_has_no_length_either():
    soundfile.write(path := Path("a.flac"), late_tone(RATE), RATE)
    whole = path.read_bytes()
    path.write_bytes(whole[:22] + bytes(20) + whole[42:])
    require_tone_at_one_second(path)


@pytest.mark.parametrize("rate", [16_000, 22_050, 48_000])
def test_apple_s_lead_in_is_not_counted(rate):
    """Apple's encoder puts 2,112 samples in front, and states them in a tag. FFmpeg's puts 1,024."""

    def atom(kind, *parts):
        return (8 + sum(map(len, parts))).to_bytes(4) + kind + b"".join(parts)

    with av.open("a.m4a", "w", options={"use_editlist": "0"}) as file:
        stream = file.add_stream("aac", rate, layout="mono")
        samples = np.append(np.zeros(2112 - 1024, "f4"), late_tone(rate))
        frame = av.AudioFrame.from_ndarray(samples[None], "flt", "mono")
        frame.sample_rate = rate
        file.mux([*stream.encode(frame), *stream.encode()])
    tag = f" 00000000 {2112:08X} 00000000 {2 * rate:016X}".encode()
    names = atom(b"mean", bytes(4), b"com.apple.iTunes"), atom(b"name", bytes(4), b"iTunSMPB")
    tags = atom(b"ilst", atom(b"----", *names, atom(b"data", (1).to_bytes(4), bytes(4), tag)))
    about = atom(b"udta", atom(b"meta", bytes(4), atom(b"hdlr", bytes(8), b"mdirappl", bytes(9)), tags))
    before, _, movie = Path("a.m4a").read_bytes().rpartition(b"moov")
    Path("a.m4a").write_bytes(before[:-4] + atom(b"moov", movie, about))
    require_tone_at_one_second("a.m4a")


def said_by_espeak(text, language):
    sound = soundfile.read(io.BytesIO(espeak.run(espeak.Speaker(language), ["--stdout"], text)))[0]
    loud = np.flatnonzero(np.abs(sound) > 0.01)
    return sound[loud[0] : loud[-1]]


def test_a_word_among_digital_silence_is_found_or_flagged():
    sound = np.zeros(2 * RATE)
    for word, start in (("see", 0.05), ("the", 0.8), ("book", 1.4)):
        sound[int(start * RATE) :][: len(part)] = (part := said_by_espeak(word, "en"))
    soundfile.write("a.wav", sound, RATE)
    words = gazecap.align("a.wav", "see the book", "en")
    assert words.start[2] == pytest.approx(1.4, abs=0.1) or "misplaced_word" in words.attrs["flags"]


def test_a_poor_fit_is_aligned_and_flagged():
    """A child's pitch, in a language that the acoustic model was not made for."""
    text = (
        "Sur cette image il y a un homme qui marche dans la rue avec son chien. Derrière lui on voit une grande maison "
        "blanche et plusieurs voitures garées. Une femme attend le bus près de la fontaine, et deux enfants jouent au ballon."
    )
    sound = soxr.resample(said_by_espeak(text, "fr"), 1.25 * RATE, RATE)
    soundfile.write("a.wav", np.pad(sound, RATE // 4), RATE)
    words = gazecap.align("a.wav", text, "fr")
    assert [words.start.min(), words.end.max()] == pytest.approx([0.25, 0.25 + len(sound) / RATE], abs=0.1)
    assert "low_score" in words.attrs["flags"]


@pytest.mark.parametrize(("name", "text"), [("See", "see the duck"), ("Whe", "where's the duck")])
def test_the_noun_of_a_spliced_stimulus_is_found(samples, name, text):
    assert gazecap.align(next(samples.glob(f"speech/edited/{name}*")), text, "en").start[2] == pytest.approx(
        1.34, abs=0.05
    )


@pytest.mark.slow
def test_whisper_in_float16_hears_speech_and_invents_none(samples):
    import torch
    from transformers import WhisperForConditionalGeneration, WhisperProcessor

    from pipeline.speech.whisper import Whisper

    WhisperProcessor.from_pretrained("openai/whisper-base").save_pretrained("half")
    WhisperForConditionalGeneration.from_pretrained("openai/whisper-base").half().save_pretrained("half")
    whisper, rng = Whisper("half", "en", torch.device("cpu")), np.random.default_rng(0)
    assert "duck" in whisper.transcribe(read_clip(next(samples.glob("speech/edited/See*")))).lower()
    for noise in (
        rng.normal(0, 0.001, 80_000),
        rng.normal(0, 0.02, 80_000),
        0.01 * np.sin(np.arange(80_000) / 51),
    ):
        soundfile.write("room.wav", noise, 16_000)
        with pytest.raises(TrialError, match="no speech"):
            whisper.transcribe(read_clip("room.wav"))


@pytest.mark.parametrize(
    ("said", "expected", "split"),
    [
        (["หมา วิ่ง ที่ ป่า", "ม้า กิน ข้าว ที่ นี่"], ["หมู ว่าง ทุ่ง ป้า", "ม้า กัน ข่าว ทู นู่"], str.split),
        (["一只狗在草地上跑", "两只猫在床上睡觉"], ["一只小狗在草地上跑", "两只白猫在床上睡觉"], list),
    ],
)
def test_other_scripts_score_as_pycocoevalcap_does_on_their_units(said, expected, split):
    from pycocoevalcap.cider.cider import Cider

    ours = gazecap.score(
        list(zip("ab", said, strict=True)), {n: [text] for n, text in zip("ab", expected, strict=True)}
    )
    theirs = Cider().compute_score(
        *({n: [" ".join(split(text))] for n, text in enumerate(texts)} for texts in (expected, said))
    )[0]
    assert ours["cider"] == pytest.approx(100 * theirs) and ("+char" in ours["signature"]) == (split is list)


@pytest.mark.slow
def test_whisper_invents_no_word_in_a_long_recording_s_silence(samples):
    import torch

    from pipeline.speech.audio import Clip
    from pipeline.speech.whisper import Whisper

    said = read_clip(next(samples.glob("speech/timit/**/sa2.wav"))).samples
    sound = np.concatenate([np.zeros(35 * 16_000), said, np.zeros(35 * 16_000)])
    sound += np.random.default_rng(0).normal(0, 3e-4, len(sound))
    words = spoken_words(
        Whisper("openai/whisper-base", "en", torch.device("cpu")).transcribe(Clip(sound, 16_000, 0))
    )
    assert words[-2:] == ["like", "that"] and words[0] in ("don't", "ask")
