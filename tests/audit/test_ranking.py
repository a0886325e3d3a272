"""Does the list put planted faults first? On a generated study of 180 trials, of which 16 have a fault."""

import numpy as np
import pandas as pd
import pytest
import soundfile
from playwright.sync_api import expect

from pipeline.audit.suspicion import suspicion
from pipeline.demo import tracker, voices
from pipeline.demo.project import make_demo
from tests.helpers import sh

FAULTS = ("swapped transcript", "shifted clock", "another voice", "drift")


def plant(folder, rng):
    sheet = pd.read_csv(folder / "samples.csv").assign(offset_s=0.0)
    sheet.index = sheet.audio.str.extract(r"/(.*)\.")[0]
    looks = pd.read_csv(folder / "planted/fixations.csv").set_index("trial")
    faults = pd.Series(np.repeat(FAULTS, 4), rng.choice(sheet.index, 16, replace=False))
    for trial, fault in faults.items():
        row = sheet.loc[trial]
        if fault == "swapped transcript":
            sheet.loc[trial, "transcript"] = rng.choice(sheet.transcript[sheet.image != row.image])
        elif fault == "shifted clock":
            sheet.loc[trial, "offset_s"] = rng.choice([-1, 1]) * rng.uniform(0.5, 1.5)
        elif fault == "another voice":
            sound, other = soundfile.read(folder / row.audio)[0], voices.speak(["oké"], 9, rng)[0]
            other = other[np.argmax(np.abs(other) > 0.05) :][: voices.RATE // 2]
            sound[3000 : 3000 + len(other)] += other
            soundfile.write(folder / row.audio, sound, voices.RATE)
        else:
            angle = rng.uniform(0, 2 * np.pi)
            drift = rng.uniform(40, 80) * np.array([0, 0, np.cos(angle), np.sin(angle)])
            gaze = pd.read_csv(
                folder / row.gaze, sep="\t", skiprows=2, usecols=["L POR X [px]", "L POR Y [px]"]
            )
            fixations = looks.loc[trial].to_numpy()
            corner = np.r_[0, 0, gaze.iloc[1:20].astype(float).mean() - fixations[0, 2:]]
            (folder / row.gaze).write_text(
                tracker.smi_export(fixations + corner + drift, row.image.split("/")[1], rng)
            )
    sheet.to_csv(folder / "samples.csv", index=False)
    return faults


@pytest.mark.slow
def test_planted_faults_come_in_the_first_tenth(page, tmp_path):
    make_demo(tmp_path, 30, 6, {})
    faults = plant(tmp_path, np.random.default_rng(1))
    page.goto(sh(tmp_path, "gazecap", "audit").splitlines()[-1])
    expect(page.locator("#count")).to_contain_text("trials")
    listed = page.locator("#trials tbody a").all_text_contents()
    place = faults.index.map(lambda trial: listed.index(trial) + 1 if trial in listed else 0)
    print(pd.Series(place, faults).groupby(level=0).agg(list), "(0: excluded by the run)")
    assert (place <= 18).sum() >= 13


def ranked(**last):
    """Of twenty trials that are alike, but for the `last` one's values and the start of its gaze."""
    usual = {"audio": "a.wav", "audio_start_s": np.nan, "audio_s": 5.0, "origin": "computed", "score": -20.0}
    usual |= {
        "other_speech_s": 0.0,
        "longest_word_s": 0.5,
        "track_loss": 0.0,
        "off_image": 0.0,
        "flags": [],
        "start_s": 0.0,
    }
    trials = pd.DataFrame([*[usual] * 19, usual | last]).assign(trial=list(map(str, range(20))))
    gaze = trials[["trial", "start_s"]].assign(
        end_s=5.0, duration_s=1.0, image="a", x_px=np.nan, objects=None
    )
    words = pd.DataFrame(columns=["trial", "word", "start_s"])
    return suspicion(trials, gaze, words, {}).iloc[-1]


@pytest.mark.parametrize(
    ("fault", "why", "excuse"),
    [
        ({"start_s": 2.0}, "gaze and audio start or end apart", {"audio": "", "audio_s": np.nan}),
        ({"start_s": 2.0}, "gaze and audio start or end apart", {"audio": None, "audio_s": np.nan}),
        ({"other_speech_s": 1.0}, "speech that is not in the transcript", {"origin": "corrected"}),
        ({"longest_word_s": 3.0}, "a long word", {"origin": "corrected"}),
    ],
)
def test_a_measure_counts_only_where_it_means_something(fault, why, excuse):
    assert ranked(**fault).why == why
    assert list(ranked(**fault, **excuse)) == [0, ""]
