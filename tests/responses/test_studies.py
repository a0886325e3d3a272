"""Fillers, silence and scores in whole GENERATED studies."""

import numpy as np
import pandas as pd
import pytest
import soundfile

from tests.helpers import configure, sh, snakemake, worked, write_sheets
from tests.responses.studies import RATE, breath, in_noise, responses, synthesised, write_study


def report(folder, name):
    return pd.read_csv(folder / f"reports/{name}.csv")


def test_a_filler_is_not_the_onset_and_a_trial_without_words_keeps_its_gaze(tmp_path, monkeypatch):
    """Hard names come 0.3 s later than easy ones, after an early uh. A third of the trials have no answer."""
    rows = [
        {"condition": ("easy", "hard", "mute")[number // 4], "words_file": "words.csv"}
        for number in range(12)
    ]
    folder = write_study(tmp_path / "study", rows, {"study.timed_words": "all"})
    words = []
    for number in range(8):
        ids = (f"p{number % 2}", f"i{number:04}")
        if number >= 4:
            words.append((*ids, "Uhh", 0.5, 0.8))
        words.append((*ids, "dog", 0.8 if number < 4 else 1.1, 1.5))
    words.append(("p0", "i0008", "", "", ""))
    monkeypatch.chdir(folder)
    write_sheets(words=("participant image word start end", words))
    assert "counts as a trial without an answer" in sh(folder, "gazecap", "check")
    assert "4 of 12 trials have no answer" in snakemake(
        folder, "reports/trial_measures.csv", "reports/word_gaze.csv"
    )
    means = report(folder, "trial_measures").groupby("condition").mean(numeric_only=True)
    assert list(means.speech_latency_s) == pytest.approx([0.8, 1.1, np.nan], nan_ok=True)
    assert list(means.has_hesitation) == pytest.approx([0, 1, np.nan], nan_ok=True)
    assert list(means.has_no_answer) == [0, 0, 1]
    assert report(folder, "word_gaze").trial.nunique() == 12


def test_without_scoring_only_a_voice_needs_a_transcript(tmp_path):
    dog = in_noise((synthesised("dog"), 1.0))
    rows = [
        {"sound": dog, "transcript": "dog"},
        {"sound": in_noise()},
        {"sound": in_noise((breath(0.4, 0.05), 1.0))},
        {"sound": np.zeros(3 * RATE)},
        {"sound": in_noise(), "transcript": "[no answer]"},
        {"sound": dog, "transcript": "[no answer]"},
        {"sound": dog},
    ]
    folder = write_study(tmp_path / "study", rows, {"max_excluded_share": 0.2})
    assert "7 trials checked: 1 problem" in sh(folder, "gazecap", "check", ok=False)
    snakemake(folder, "reports/trial_measures.csv", "reports/exclusions.csv")
    assert report(folder, "exclusions")[["image", "reason"]].to_numpy().tolist() == [
        ["i0006", "empty_transcript"]
    ]
    trials = report(folder, "trial_measures").set_index("image").sort_index()
    assert list(trials.has_no_answer[:5]) == [0, 1, 1, 1, 1]
    assert trials.left_out["i0005"] == "the flag other_speech is not checked"
    assert "are not scored" in snakemake(folder, "reports/responses.csv", ok=False)


def test_transcripts_are_scored_against_the_target_s_words_and_only_correct_ones_give_latencies(
    tmp_path, monkeypatch
):
    said = ["dog", "the puppy", "uh dog", "cat", "", "cat no dog", "dog", "dog"]
    rows = [
        {"words_file": "words.csv", "condition": "ab"[number // 4], "shown": "dog"} for number in range(8)
    ]
    settings = {
        "study.boxes": "areas.csv",
        "study.role_columns": {"target": "shown"},
        "responses.score": True,
    }
    settings |= {"study.timed_words": "all", "analysis.limits": {"speech_latency": {"max": 1.15}}}
    folder = write_study(tmp_path / "study", rows, settings)
    words = [
        (
            f"p{number % 2}",
            f"i{number:04}",
            word,
            0.5 + number / 10 + place / 2,
            0.9 + number / 10 + place / 2,
        )
        for number, text in enumerate(said)
        for place, word in enumerate(text.split())
    ]
    areas = [(f"i{number:04}", "dog", "dog|puppy", 100, 300, 300, 200) for number in range(8)]
    monkeypatch.chdir(folder)
    write_sheets(
        words=("participant image word start end", words), areas=("image label words x y width height", areas)
    )
    sh(folder, "gazecap", "check")
    snakemake(folder, "reports/responses.csv", "reports/cell_means.csv", "reports/response_counts.csv")
    table = responses(folder)
    assert list(table.response) == [
        "correct",
        "correct",
        "hesitation",
        "other",
        "none",
        "other",
        "correct",
        "correct",
    ]
    assert list(table.to_check) == [0, 0, 0, 0, 0, 1, 0, 0]
    counts = report(folder, "response_counts").set_index("condition")
    assert counts[["trials", "correct", "waiting"]].to_numpy().tolist() == [[4, 2, 0], [4, 2, 1]]
    assert "(0 of 4 in a, 1 of 4 in b)" in (folder / "reports/response_counts.md").read_text()
    # The last trial is too slow for the latencies, but still counts as right.
    means = report(folder, "cell_means").set_index(["measure", "condition"])
    assert list(means.trials["accuracy"]) == [4, 3] and list(means["mean"]["accuracy"]) == [0.5, 0.75]
    assert list(means.trials["speech_latency"]) == [2, 1]
    assert list(means["mean"]["speech_latency"]) == pytest.approx([0.55, 1.1])


def test_recordings_are_heard_once_and_a_code_replaces_the_guess(tmp_path):
    uh = synthesised("uh")
    rows = [
        {"sound": in_noise((synthesised("table"), 1.0)), "expected": "giraffe"},
        {"sound": in_noise((uh, 0.5), (synthesised("banana"), 1.4)), "expected": "banana"},
        {"sound": in_noise(), "expected": "banana"},
        {"sound": in_noise((synthesised("table"), 1.2)), "expected": "table", "transcript": "table"},
        {"sound": in_noise((synthesised("okay"), 1.0)), "expected": ""},
        {"sound": np.zeros(3 * RATE), "expected": "banana"},
    ]
    folder = write_study(tmp_path / "study", rows, {"responses.models": ["openai/whisper-tiny"]})
    assert "Heard 4 recordings" in worked(folder, "reports/responses.csv")["hear"]
    table = responses(folder)
    assert list(table.to_check) == [1, 1, 0, 0, 0, 1]
    assert list(table.response.iloc[[0, 2, 3, 4, 5]]) == ["other", "none", "correct", "", "none"]
    flags = pd.read_parquet(folder / "artifacts/aligned/trial_info.parquet").set_index("trial")["flags"]
    assert "draft_transcript" in flags["p0_i0000"] and "draft_transcript" not in flags["p1_i0003"]

    (folder / "corrections").mkdir(exist_ok=True)
    (folder / "corrections/responses.csv").write_text(
        "trial,response,onset_s\np0_i0000,correct,0.99\np1_i0001,hesitation,\n"
    )
    sheet = pd.read_csv(folder / "samples.csv")
    sheet.loc[2, "expected"] = "apple"
    sheet.to_csv(folder / "samples.csv", index=False)
    configure(folder, {"analysis.responses": ["correct", "hesitation"]})
    logs = worked(folder, "reports/responses.csv", "reports/trial_measures.csv")
    assert "Heard 1 recordings, and remembered 3" in logs["hear"]
    table = responses(folder)
    assert list(table.words[:2]) == ["giraffe", "uh banana"] and list(table.scored_by[:2]) == ["person"] * 2
    trials = report(folder, "trial_measures").set_index("image").sort_index()
    assert list(trials.left_out.fillna("") == "") == [True, True, False, True, False, False]
    assert list(trials.speech_latency_s.iloc[[0, 1, 3]]) == pytest.approx([0.99, 1.4, 1.2], abs=0.03)


@pytest.mark.slow
def test_the_captioning_models_pass_over_a_trial_without_an_answer(project):
    sheet = pd.read_csv(project / "samples.csv")
    splits = pd.read_parquet(project / "artifacts/aligned/trials.parquet").groupby("split").trial.first()
    silent = sheet.index[sheet.audio.isin([f"audio/{trial}.flac" for trial in splits])]
    for number, audio in enumerate(sheet.audio[silent]):
        soundfile.write(project / audio, in_noise(seed=number), RATE)
    sheet.loc[silent, "transcript"] = ""
    sheet.to_csv(project / "samples.csv", index=False)
    snakemake(project, "reports/table2.csv", "reports/gallery.html", "audit")
    trials = pd.read_parquet(project / "artifacts/aligned/trials.parquet")
    without_words = set(trials.trial[trials.words.map(len) == 0])
    scores = pd.concat(map(pd.read_parquet, project.glob("artifacts/models/**/scores.parquet")))
    assert len(without_words) == 3 and len(scores) and without_words.isdisjoint(scores.trial)
