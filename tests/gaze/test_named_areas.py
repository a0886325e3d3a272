"""The areas that trackers and coders name, and the time zero of their files. GENERATED, but for Tobii's real export."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from gazecap import GazecapError, read_fixations
from pipeline.gaze.formats import read_gaze
from pipeline.settings.gaze import Detection, Screen
from tests.gaze.studies import X, read, study, write
from tests.gaze.test_areas_and_browsers import GORILLA, OWN_AREAS, SHEET, gorilla, recording

LOOKS = ["ball"] * 12 + ["cake"] * 8  # a tenth of a second each
DWELL = {"ball": 1.2, "cake": 0.8}


def with_areas(name):
    return read_gaze(Path(name), Screen(), Detection(), wants_areas=True)


def viewer(people, parts, eyes=("LEFT", "RIGHT")):
    """A sample report with these `parts` for each eye. `people` have the eye that was tracked."""
    rows = [
        ["RECORDING_SESSION_LABEL", "TRIAL_INDEX", "TIMESTAMP", *(f"{e}_{p}" for e in eyes for p in parts)]
    ]
    for who, tracked in people.items():
        for n, area in enumerate(LOOKS):
            cells = {"INTEREST_AREA_LABEL": area, "IN_BLINK": 0, "GAZE_X": X[area], "GAZE_Y": 525}
            rows.append([who, 1, 100 * n, *(cells[p] if e in tracked else "." for e in eyes for p in parts)])
    return ["\t".join(map(str, row)) for row in rows]


@pytest.mark.parametrize(
    "further", [[], ["IN_BLINK"], ["GAZE_X", "GAZE_Y"], ["GAZE_X", "GAZE_Y", "IN_BLINK"]]
)
def test_data_viewer_s_labels_are_those_of_the_eye_that_was_tracked(further):
    people = {"p1": "RIGHT", "p2": "LEFT", "p3": "LEFT RIGHT"}
    write("g.txt", viewer(people, ["INTEREST_AREA_LABEL", *further]))
    found = study(SHEET, *(f"{who},a,g.txt," for who in people), **OWN_AREAS)
    assert found.dwell.to_dict("records") == [DWELL] * 3 and not found.problems
    assert list(found.trials.track_loss) == pytest.approx([0, 0, 0])
    assert bool(read("g.txt")[0].coded) == ("GAZE_X" not in further)  # positions stay for areas from a sheet


def test_eyes_that_disagree_are_on_no_area_unless_their_mean_is_given_and_one_may_blink():
    rows = viewer(
        {"p": "LEFT RIGHT AVERAGE"}, ["INTEREST_AREA_LABEL", "IN_BLINK"], ("LEFT", "RIGHT", "AVERAGE")
    )
    rows[1] = rows[1].replace("ball", "cake", 1)
    rows[2] = rows[2].replace("ball\t0\tball\t0", "ball\t0\t.\t1", 1)
    write("mean.txt", rows)
    write("eyes.txt", [row.rsplit("\t", 2)[0] for row in rows])
    assert read_fixations("mean.txt").area.tolist() == ["ball", "cake"]
    assert read_fixations("eyes.txt")[["start", "area"]].to_numpy().tolist() == [
        [0, ""],
        [0.1, "ball"],
        [1.2, "cake"],
    ]


def test_a_report_without_the_tracked_eye_s_labels_is_refused():
    right, left = read("g.txt", viewer({"p1": "RIGHT", "p2": "LEFT"}, ["INTEREST_AREA_LABEL"], ["RIGHT"]))
    assert not right.fault and "if the other eye was tracked, export its labels too" in left.fault
    rows = viewer({"p1": "RIGHT", "p2": "LEFT"}, ["INTEREST_AREA_LABEL", "IN_BLINK"], ["RIGHT"])
    looked_away, left = read("g.txt", [row.replace("ball", ".").replace("cake", ".") for row in rows])
    assert not looked_away.fault and left.fault


@pytest.mark.parametrize(
    "header",
    [
        "CURRENT_FIX_START,CURRENT_FIX_END,CURRENT_FIX_X,CURRENT_FIX_Y,CURRENT_FIX_INTEREST_AREA_LABEL",
        "start_ms,end_ms,x,y,aoi",
    ],
)
def test_fixations_with_labels_beside_their_positions(header):
    write("g.csv", header, "0,1200,400,525,ball", "1200,1300,9,9,.", "1300,2100,1280,525,cake")
    assert study(SHEET, "p,a,g.csv,", study__boxes="tracker").dwell.to_dict("records") == [DWELL]


@pytest.mark.parametrize("elsewhere", ["", "-1", "0"])
@pytest.mark.parametrize("has_positions", [True, False])
def test_each_of_tobii_s_stimuli_has_the_areas_of_its_own_hit_columns(elsewhere, has_positions):
    titles = [("a - 1", "ball"), ("a - 1", "cake"), ("a - 1", "sky"), ("b", "ball"), ("b", "cake")]
    rows = []
    for stimulus in ("a - 1", "b"):
        for area in [*LOOKS, "lost"]:
            row = {"Recording timestamp": 100 * len(rows), "Presented Stimulus name": stimulus}
            row["Eye movement type"] = "EyesNotFound" if area == "lost" else "Fixation"
            if has_positions:
                row |= {"Gaze point X": X.get(area), "Gaze point Y": 525}
            hits = {f"AOI hit [{s} - {a}]": int(a == area) if s == stimulus else elsewhere for s, a in titles}
            rows.append(row | hits)
    pd.DataFrame(rows).to_csv("g.tsv", sep="\t", index=False)
    found = study(SHEET, "p,a,g.tsv,a - 1", "p,b,g.tsv,b", study__boxes="tracker")
    assert found.dwell.fillna(-1).to_dict("records") == [DWELL | {"sky": 0}, DWELL | {"sky": -1}]
    assert list(found.trials.track_loss) == pytest.approx([1 / 21] * 2)


def test_tobii_s_real_hits_add_up_as_its_rows_do(samples):
    path = next((samples / "gaze/tobii-pro-lab").glob("*.tsv"))
    table, (trial,) = pd.read_csv(path, sep="\t"), with_areas(path)
    seconds = table["Recording timestamp"].diff().shift(-1).fillna(0) / 1e3
    start, end, x, _ = trial.fixations.T
    assert len(x) == 45 and [area.label for area in sorted(trial.areas, key=lambda a: a.label)] == list(
        "abcd"
    )
    for area in trial.areas:
        expected = seconds @ table[f"AOI hit [four blocks - {area.label.upper()}]"]
        assert (end - start) @ area.holds(x, 0.5) == pytest.approx(expected, abs=0.02)


@pytest.mark.parametrize(
    ("further", "cells"),
    [
        ("Video Time [h:m:s:ms]", "0:0:0:1"),
        ("Point of Regard Right X [px],Point of Regard Right Y [px]", "-90,-70"),
    ],
)
def test_smi_s_glasses_have_areas_but_no_positions_on_a_picture(further, cells):
    header = f"RecordingTime [ms],Category Binocular,Point of Regard Binocular X [px],Point of Regard Binocular Y [px],{further},AOI Name Binocular"
    rows = [
        f"{100 * n},Visual Intake,480,360,{cells},{area}"
        for n, area in enumerate([*LOOKS, "White Space", "-"])
    ]
    with pytest.raises(GazecapError, match="SMI's glasses, whose positions are pixels of the scene camera"):
        read("g.txt", header, rows)
    assert study(SHEET, "p,a,g.txt,", study__boxes="tracker").dwell.to_dict("records") == [DWELL]


def stamped(header, late_ms, name):
    """Gorilla's rows, whose elapsed time starts at the first sample, and that comes `late_ms` after the screen."""
    top, *rows = gorilla(header)
    lines = [f"{top},{name}"]
    for row in rows:
        cells = row.split(",")
        since = 0
        if cells[4] == "prediction":
            cells[3] = str(int(cells[3]) - 100)
            since = int(cells[3]) + late_ms
        lines.append(",".join([*cells, str(1_600_000_000_000 + 9000 * int(cells[1] + cells[2]) + since)]))
    return lines


@pytest.mark.parametrize(("header", "name"), list(zip(GORILLA, ["time_stamp", "Timestamp"], strict=True)))
def test_gorilla_s_time_counts_from_the_screen_s_start(header, name):
    rows = stamped(header, 500, name)
    write("g.csv", rows)
    found = study(SHEET, "123,a,g.csv,3#2", **OWN_AREAS)
    assert found.table("by_area").set_index("label").first_look_latency_s.to_dict() == pytest.approx(
        {"upper": 0.5, "lower": 1.5}
    )
    assert found.trials.track_loss.iloc[0] == pytest.approx(0.25)
    with pytest.raises(GazecapError, match="a spreadsheet may have rounded them"):
        read("g.csv", rows[0], [f"{row.rpartition(',')[0]},1.6E+12" for row in rows[1:]])
    trial = read("g.csv", rows[0], [row for row in rows if "prediction" in row])[0]
    assert trial.time[0] == 0 and "no row says when its screen began" in trial.unknown_start


@pytest.mark.parametrize(
    ("listed", "cause"),
    [
        (None, "draw list VC_1.vcl is missing"),
        (["0 IMGLOAD CENTER cross.png 840 525", "-800 IMGLOAD FILL 8731.png"], "pictures at several times"),
    ],
)
def test_no_onset_is_guessed_where_the_draw_list_cannot_give_it(listed, cause):
    write("g.asc", recording("1100 !V DRAW_LIST VC_1.vcl"))
    if listed:
        write("VC_1.vcl", listed)
    with pytest.raises(GazecapError, match=cause):
        study(SHEET, "p,a,g.asc,1")
    assert study(SHEET, "p,a,g.asc,1", study__image_onset="DRAW_LIST").info.image_onset_s.iloc[
        0
    ] == pytest.approx(0.1)


def test_peekbank_s_zero_is_a_word_and_each_trial_s_picture_comes_with_its_first_row():
    rows = [f"{first + 100 * n},{area},{first}" for first in (-1000, -500) for n, area in enumerate(LOOKS)]
    write("g.csv", "t_norm,aoi,trial_id", rows)
    found = study(
        SHEET,
        "p,a,g.csv,-1000",
        "p,b,g.csv,-500",
        study__boxes="tracker",
        analysis__aligned_to=["message:WORD_ONSET"],
    )
    assert found.table("by_area").first_look_latency_s.tolist() == pytest.approx([0, 1.2] * 2)
    assert list(found.info.image_onset_s) == [-1, -0.5] and list(found.trials.track_loss) == pytest.approx(
        [0, 0]
    )
    assert not found.problems and len(found.table("bins"))


def chart(before, frames=60):
    """The header of an iCoder chart, with these titles for the frames before the word."""
    return ["Sub Num", "Tr Num", "Condition", *before, *(f"F{round(n * 100 / 3)}" for n in range(frames))]


CODES = [*"0" * 18, *"..-", *"1" * 39]


@pytest.mark.parametrize(
    "before", [[], ["-100", "-67", "-33"], ["", "", ""], ["Frames - word starts at frame 4", "", ""]]
)
@pytest.mark.parametrize("name", ["g.txt", "g.xlsx"])
def test_icoder_s_chart(before, name):
    rows = [chart(before), ["7", "1", "known", *CODES, *[""] * len(before)], ["7", "2", "new", *"1" * 30]]
    if name.endswith("xlsx"):
        pd.DataFrame(map(pd.Series, rows)).to_excel(name, header=False, index=False)
    else:
        write(name, ["\t".join(row) for row in rows])
    first, second = read(name)
    assert (first.participant, first.cells, len(second.time)) == ("7", {"Condition": "known"}, 30)
    assert first.onset == pytest.approx(-len(before) / 30, abs=0.001)
    looks = read_fixations(name).head(3)
    assert list(looks.area) == ["distractor", "", "target"]
    assert list(looks.end - looks.start) == pytest.approx([0.6, 0.1, 1.3], abs=0.002)


def test_icoder_s_children_may_have_their_own_headers_and_an_odd_code_costs_its_trial():
    rows = [chart([]), ["7", "1", "known", *CODES], ["7", "2", "known", "1", "2"], ["", "", "a note"]]
    rows += [chart(["-67", "-33"], 58), ["8", "1", "known", *CODES]]
    write("g.csv", [",".join(row) for row in rows])
    found = study(SHEET, "7,a,g.csv,1", "7,b,g.csv,2", "8,a,g.csv,1", study__boxes="tracker")
    assert found.dwell.to_dict("list") == {"distractor": [0.6, 0.6], "target": [1.3, 1.3]}
    assert np.allclose(found.info.image_onset_s, [0, -0.067])
    assert len(found.problems) == 1 and "line 3: the frame at 33 ms is '2'" in found.problems[0]
    assert "  rows that name no trial (left out): 1, first in g.csv, line 4" in found.gaze_lines
    for frames in ("F1,F2,F3,F4,F5", "Frames,,Word Onset Frame,,"):
        with pytest.raises(GazecapError, match="name each frame's column by its milliseconds"):
            read("g.csv", f"Sub Num,Tr Num,{frames}", "1,1,0,0,1,1,1")
