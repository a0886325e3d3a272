"""Units, origins, clocks and lost gaze, in GENERATED files with a planted truth."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gazecap import GazecapError
from pipeline.audit.trials import Aligned, AlignedFiles
from pipeline.gaze.agreement import judge_study
from pipeline.gaze.clocks import without_bursts
from pipeline.gaze.tracks import track_loss
from tests.gaze.studies import look, read, study, write
from tests.gaze.test_trackers import bids

SHEET = "participant,image,gaze"
IOHUB = "session_id,type,device_time,logged_time,time,confidence_interval,"


def test_a_slow_webcam_has_the_unit_of_the_study_s_other_files():
    for who, step in enumerate((40, 250, 500)):
        write(f"{who}.csv", "t,x,y", look("ball", step=step), look("cake", 1000, 59_000, step))
    assert [read(f"{who}.csv")[0].period for who in range(3)] == pytest.approx([0.04, 0.25, 0.0005])
    assert read("short.csv", "t,x,y", look("ball", ms=6000, step=1500))[0].period == 1.5
    found = study(
        SHEET,
        [f"p{who},a,{who}.csv" for who in range(3)],
        analysis__source="samples",
        analysis__allow_flags=["slow_sampling"],
    )
    assert found.dwell.to_numpy().tolist() == [[1, 59]] * 3 and not found.problems


def test_a_file_in_another_unit_than_the_study_s_is_refused():
    for who, scale in enumerate((1, 1, 1000)):
        write(f"{who}.csv", "t,x,y", look("ball", ms=1000 * scale, step=10 * scale))
    assert (
        "Check the unit of time"
        in study(SHEET, [f"p{who},a,{who}.csv" for who in range(3)]).excluded.detail["p2_a"]
    )


@pytest.mark.parametrize(
    ("header", "row", "cause"),
    [
        ("time_s,x,y", lambda n: f"{10 * n},400,500", "5 s or more"),
        ("time_ms,x,y", lambda n: f"{n / 100},400,500", "under 0.15 ms"),
        ("start_s,end_s,x,y", lambda n: f"{300 * n},{300 * n + 250},400,500", "fixations last 60 s or more"),
        ("time_ms,x,y", lambda n: f"{10 * n},{440 * (-1) ** (n // 10)},200", "count from the centre"),
        ("time_ms,x,y", lambda n: f"{10 * n},{8.5 * (-1) ** (n // 10)},-3", "count from the centre"),
        ("time_ms,x,y", lambda n: f"{10 * n},{0.4 if n else 7},0.5", "shares of the screen"),
        ("time_ms,x,y", lambda n: f"{10 * n},2900,1500", "100% of the gaze lies off the screen"),
        (
            "Time,Type,L POR X [px],L POR Y [px]",
            lambda n: f"{10_000 * n},SMP,0.4,0.5",
            "shares of the screen",
        ),
    ],
)
def test_what_cannot_be_true_is_refused_with_its_cause(header, row, cause):
    with pytest.raises(GazecapError, match=cause):
        read("g.csv", header, map(row, range(40)))


def test_a_fast_tracker_s_milliseconds_are_no_slow_webcam_s_seconds():
    with pytest.raises(GazecapError, match="1 s or more"):
        read("g.csv", "time_s,x,y", look("ball", step=1))


def test_looking_away_for_a_whole_trial_can_be_true():
    trials = read(
        "g.csv", "trial,time_ms,x,y", look("ball", before="1,"), [f"2,{10 * n},-90,500" for n in range(50)]
    )
    assert not any(trial.fault for trial in trials)


@pytest.mark.parametrize(
    ("seconds", "audio_s", "expected"),
    [
        (50, 50, []),
        (90, np.nan, ["odd_length"]),
        (5, 200, ["odd_length"]),
        (600, np.nan, "session"),
        (0.004, np.nan, "cut short"),
        (5, 590, "audio 590"),
    ],
)
def test_a_trial_s_length_is_held_against_the_others_and_its_audio(seconds, audio_s, expected):
    rows = pd.DataFrame(
        {"trial": list("abcd"), "source_to_s": [4, 5, 5, seconds], "audio_s": [4, 0.4, np.nan, audio_s]}
    )
    faults, flags = judge_study(
        rows.assign(
            participant="p", source=rows.trial, source_participant="", source_from_s=0, speech_end_s=np.nan
        )
    )
    assert not any(flags[trial] or trial in faults for trial in "abc")
    assert (
        expected in str(faults["d"]) if isinstance(expected, str) else (flags["d"], faults) == (expected, {})
    )


def test_iohub_counts_from_the_centre_and_says_which_eye_is_lost():
    (one,) = read(
        "g.csv",
        IOHUB + "gaze_x,gaze_y,status",
        [f"1,51,9,9,{n / 60},0,440,200,{2 * (n == 3)}" for n in range(9)],
    )
    assert (one.x[0], one.y[0], one.period) == pytest.approx((1280, 325, 1 / 60)) and np.isnan(one.x[3])
    rows = [
        f"{t},1,52,9,9,{t + n / 60},0,-400,0,-200,0,{status}"
        for t in (1, 2)
        for n, status in enumerate((0, 2, 20, 22))
    ]
    header = f"TRIAL_INDEX,{IOHUB}left_gaze_x,left_gaze_y,right_gaze_x,right_gaze_y,status"
    trials = read("g.csv", header, rows)
    assert [trial.name for trial in trials] == ["1", "2"]
    np.testing.assert_array_equal(trials[1].x, [540, 440, 640, np.nan])
    with pytest.raises(GazecapError, match="do not look like pixels"):
        read("g.csv", header, [row.replace("-400", "-0.4").replace("-200", "-0.2") for row in rows])


@settings(max_examples=40)
@given(
    rate=st.sampled_from([120, 250, 600]),
    fetch_s=st.sampled_from([1 / 60, 1 / 30, 0.05]),
    apart_s=st.sampled_from([0, 1e-5, 1e-4]),
    absent=st.booleans(),
)
def test_stamps_in_bursts_become_the_times_at_which_the_samples_were_taken(rate, fetch_s, apart_s, absent):
    true = np.arange(1, 3 * rate) / rate
    true = true[(true < 1) | (true > 1.5)] if absent else true
    batch = np.ceil(true / fetch_s - 1e-9)
    found = without_bursts(batch * fetch_s + (np.arange(len(true)) - np.searchsorted(batch, batch)) * apart_s)
    assert np.quantile(np.abs(found - true), 0.95) < 1 / rate + 0.003 and (np.diff(found) > 0).all()


@pytest.mark.parametrize("rate", [30, 1000, 2000])
def test_true_stamps_stay_however_much_is_absent(rate):
    time = np.arange(5 * rate) / rate
    for kept in (time, time[time % 0.1 < 0.03], time[time % 1 < 0.2]):
        assert np.array_equal(without_bursts(kept), kept)


def test_bursts_in_a_table_without_a_unit():
    stamps = [f"{33.3 * (n // 4) + n % 4 / 10:.1f},{400 if n < 240 else 1280},525" for n in range(360)]
    write("g.csv", "t,x,y", stamps)
    found = study(SHEET, "p,a,g.csv")
    assert found.dwell.to_numpy().tolist() == [[2, 1]] and found.trials.track_loss.iloc[0] == 0


def test_bids_s_start_time_places_the_run_s_events_and_a_distance_may_be_a_vector():
    screen = {"ScreenResolution": [1000, 800], "ScreenSize": [0.5, 0.4], "ScreenDistance": [0, 0.3, 0.4]}
    path = bids({"StartTime": -2.0}, screen=screen)
    events = [
        "onset\tduration\ttrial_type\tstim_file",
        "-1.9\t0.2\teasy\timages/a.jpg",
        "n/a\tn/a\tlate\tn/a",
    ]
    write(path.with_name("sub-01_task-x_events.tsv"), events)
    (trial,) = read(path)
    assert trial.px_per_degree == pytest.approx(2000 * 0.5 * np.tan(np.radians(1)))
    assert {text: round(at, 6) for at, text in trial.messages} == {
        "easy": 0.1, "a.jpg": 0.1, "end of easy": 0.3, "end of a.jpg": 0.3, "RUN_START": 2,
    }  # fmt: skip
    write("w.csv", "word,start,end", "ball,0.1,0.2")
    size = {
        "screen__width_px": 1000,
        "screen__height_px": 800,
        "study__image_width_px": 1000,
        "study__image_height_px": 800,
    }
    sheet = [f"{SHEET},words_file", f"p,a,{path},w.csv"]
    with pytest.raises(GazecapError, match="Set audio_onset to RUN_START"):
        study(*sheet, **size)
    path.with_suffix(".json").write_text(json.dumps({"StartTime": 0.05}))
    write(path.with_name("sub-01_task-x_events.tsv"), [line.replace("-1.9", "0.15") for line in events])
    clocks = {
        "study__audio_onset": "RUN_START",
        "study__image_onset": "{image}",
        "study__image_offset": "end of {image}",
    }
    info = study(*sheet, **size, **clocks, detection__first_fixation="trim").info
    assert list(info.iloc[0][["offset_s", "image_onset_s", "image_offset_s"]]) == pytest.approx(
        [0.05, 0.15, 0.35]
    )


def test_lost_gaze_is_one_number_everywhere_however_the_file_shows_it():
    rows, gone = look("ball", ms=3000), range(50, 260)
    write("absent.csv", "time_ms,x,y", [row for n, row in enumerate(rows) if n not in gone])
    write("empty.csv", "time_ms,x,y", [f"{10 * n},," if n in gone else row for n, row in enumerate(rows)])
    write("fixations.csv", "start_ms,end_ms,x,y", "0,500,400,525", "2600,3000,400,525")
    write("stops.csv", "time_ms,x,y,message", [f"{row}," for row in rows[:90]], "3000,,,OFF")
    header = "recording id,timestamp [ns],gaze position on surface x [normalized],gaze position on surface y [normalized],blink id"
    write("neon.csv", header, [f"r,{n * 10**7},0.25,0.5,{'0' * (n in gone)}" for n in range(300)])
    names = ("absent", "empty", "fixations", "neon", "stops")
    found = study(
        f"{SHEET},image_offset", [f"{name},a,{name}.csv,{'OFF' * (name == 'stops')}" for name in names]
    )
    parts = (
        "trials",
        "words",
        "word_gaze",
        "quality",
        "gaze_quality",
        "exclusions",
        "trial_info",
        "responses",
    )
    audit = Aligned.read(AlignedFiles(*(Path(f"out/{name}.parquet") for name in parts))).quality
    for values in (found.trials.track_loss, found.info.track_loss, audit.track_loss):
        assert list(values) == pytest.approx([0.7] * 5)
    assert all("track_loss" in flags for flags in found.info["flags"])


def test_around_names_the_loss_is_that_in_the_curves_time():
    rows = look("ball", ms=10_000)
    write("early.csv", "time_ms,x,y", rows[:1], rows[500:])
    write("at_name.csv", "time_ms,x,y", rows[:650], rows[800:])
    write(
        "w.csv",
        "participant,word,start,end",
        [f"{who},{word}" for who in "ab" for word in ("ball,7,7.4", "cake,8,8.4")],
    )
    options = {"before_s": 1, "after_s": 1, "zero_at": "edge", "max_track_loss": 0.25}
    found = study(
        f"{SHEET},words_file",
        "a,s,early.csv,w.csv",
        "b,s,at_name.csv,w.csv",
        **{f"analysis__{k}": v for k, v in options.items()},
    )
    assert list(found.trials.window_track_loss) == pytest.approx([0, 0.5])
    assert list(found.trials.left_out != "") == [False, True]


@given(
    lost=st.sets(st.integers(0, 29)),
    spans=st.lists(st.tuples(st.integers(-5, 35), st.integers(0, 12)), max_size=4),
)
def test_track_loss_against_counting(lost, spans):
    starts = np.array(sorted(lost), float)
    track = {"start_s": 0, "end_s": 30, "lost_start_s": starts, "lost_end_s": starts + 1}
    within = {n for first, length in spans for n in range(first, first + length) if 0 <= n < 30}
    expected = len(lost & within) / len(within) if within else np.nan
    assert track_loss(track, [(first, first + length) for first, length in spans]) == pytest.approx(
        expected, nan_ok=True
    )
