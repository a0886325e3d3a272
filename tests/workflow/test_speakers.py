"""A GENERATED picture-naming study, whose gaze and words are tables."""

from pathlib import Path

import pandas as pd
import pytest

from tests.helpers import configure, gazecap, snakemake, write_sheets

AGENT, BODY, CROSS, BESIDE = (150, 150), (150, 350), (400, 300), (400, 900)
# Where the first of ten speakers looks, and where the other nine do.
LOOKS = {"cross": (AGENT, CROSS), "beside": (AGENT, BESIDE), "parts": (BODY, BODY)}


def test_shares_spans_and_latencies(capsys):
    gazecap(capsys, "init", ".")
    sheet, gaze, words, areas = [], [], [], []
    for image, places in LOOKS.items():
        areas += [
            (image, "red head", "agent", 100, 100, 200, 200),
            (image, "body", "agent", 100, 300, 200, 400),
        ]
        for who in range(10):
            trial, place = f"p{who}_{image}", places[who > 0]
            gaze += [(trial, 0, 1000, *place), (trial, 1000, 2520, *BESIDE), (trial, 2520, 3400, *AGENT)]
            said = [("the", 2.0, 2.2), ("red", 3.0, 3.2), ("head's", 3.2, 3.6)]
            words += [(trial, *word) for word in (said[2:] if who == 9 else said)]
            sheet.append((f"p{who}", image, "gaze.csv", trial, "words.csv", "the red head's", image, 3.5))
    write_sheets(
        samples=("participant image gaze gaze_trial words_file transcript condition image_offset", sheet),
        gaze=("trial start_ms end_ms x y", gaze),
        words=("trial word start end", words),
        areas=("image label role left top right bottom", areas),
    )
    changes = {
        "study.boxes": "areas.csv",
        "study.image_width_px": 800,
        "study.image_height_px": 600,
        "study.max_jobs": 1,
        "screen.width_cm": 30,
        "screen.distance_cm": 60,
    }
    configure(
        Path(),
        changes | {"screen.width_px": 800, "screen.height_px": 600, "analysis.aligned_to": ["picture"]},
    )
    snakemake(Path(), "reports/time_course.csv", "reports/eye_voice.csv", "reports/trial_measures.csv")

    course = pd.read_csv("reports/time_course.csv").query("time_s == 0.5").set_index("condition")
    assert course.share.to_dict() == {"cross": 0.1, "beside": 0.1, "parts": 1} and set(course.trials) == {10}
    spans = pd.read_csv("reports/eye_voice_namings.csv").query("participant != 'p9'").span_s
    assert len(spans) == 27 and list(spans) == pytest.approx([0.48] * 27)
    trials = pd.read_csv("reports/trial_measures.csv")
    assert set(trials.query("participant != 'p9'").speech_latency_s) == {2.0}
    assert trials.query("participant == 'p9'").speech_latency_s.isna().all()  # only its last word has a time
    assert trials["flags"].str.contains("speech_after_picture").all()
