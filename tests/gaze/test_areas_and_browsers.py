"""Browsers' exports, gaze coded by area, and Data Viewer's timed files. All are GENERATED, after their makers' layouts."""

import json
from pathlib import Path

import pandas as pd
import pytest

from gazecap import GazecapError, read_fixations
from pipeline.study.area_files import areas_in
from tests.gaze.studies import X, read, study, write

SHEET = "participant,image,gaze,gaze_trial"
OWN_AREAS = {"study__boxes": "tracker", "analysis__source": "samples"}


def box(left, top, width, height):
    return {
        "x": left,
        "y": top,
        "width": width,
        "height": height,
        "left": left,
        "top": top,
        "right": left + width,
        "bottom": top + height,
    }


def jspsych(targets=None, scale=1, left=0):
    """Each looks at one area for 1 s, and then at the other for 0.5 s."""
    targets = targets or {f"#{label}": box(x - 200, 325, 400, 400) for label, x in X.items()} | {
        "#hidden": box(0, 0, 0, 0)
    }
    rows = []
    for who, (first, second) in (("p1", X), ("p2", list(X)[::-1])):
        samples = [
            {"x": left + scale * X[first if t < 1000 else second], "y": scale * 525, "t": t + 50}
            for t in range(0, 1500, 50)
        ]
        own = {"stimulus": "<p>Look,\n'now'</p><img src='img/a.png'>", "condition": first}
        rows += [{"trial_type": "preload", "trial_index": 0, "subject": who}]
        rows += [rows[-1] | own | {"trial_index": 4, "webgazer_data": samples, "webgazer_targets": targets}]
    return rows


def as_cells(rows):
    return pd.DataFrame(
        [{k: json.dumps(v) if isinstance(v, list | dict) else v for k, v in row.items()} for row in rows]
    )


SAVED = {
    "g.json": lambda rows: write("g.json", json.dumps(rows, indent=1)),
    "lines.txt": lambda rows: write("lines.txt", json.dumps(rows[:2]), json.dumps({"trials": rows[2:]})),
    "g.csv": lambda rows: as_cells(rows).to_csv("g.csv", index=False, quoting=1),
    "g.tsv": lambda rows: (
        as_cells(rows).rename(columns=str.upper).to_csv("g.tsv", sep=";", index=False, encoding="utf-16")
    ),
    "g.xlsx": lambda rows: as_cells(rows).to_excel("g.xlsx", index=False),
}


@pytest.mark.parametrize("name", SAVED)
def test_jspsych_with_its_targets_as_areas(name):
    SAVED[name](jspsych())
    found = study(SHEET, f"p1,a,{name},4", f"p2,a,{name},", **OWN_AREAS)
    assert found.dwell.to_dict("list") == {"ball": [1, 0.5], "cake": [0.5, 1]} and not found.problems
    assert list(found.trials.condition) == ["ball", "cake"]
    assert found.table("by_area").first_look_latency_s.min() == 0.05  # from the page's onset


def test_jspsych_s_gaze_follows_the_picture_in_each_window():
    SAVED["g.json"](jspsych({"#scene": box(300, 0, 840, 525)}, 0.5, 300))
    assert study(SHEET, "p1,a,g.json,4", analysis__source="samples").dwell.to_numpy().tolist() == [[1, 0.5]]


def test_a_long_cell_is_read_and_one_that_was_cut_off_costs_its_trial():
    rows = jspsych()
    rows[1]["webgazer_data"] = [{"x": 400, "y": 525, "t": 30 * n} for n in range(6000)]
    rows[3]["webgazer_data"] = json.dumps(rows[3]["webgazer_data"])[:200]
    SAVED["g.csv"](rows)
    whole, cut = read("g.csv")
    assert len(whole.time) == 6000 and "line 6: expected WebGazer's samples" in cut.fault


GORILLA = {
    "participant_id,spreadsheet_row,screen_index,time_elapsed,type,x_pred_normalised,y_pred_normalised,face_conf,"
    "zone_name,zone_x_normalised,zone_y_normalised,zone_width_normalised,zone_height_normalised": 0,
    "Participant Private ID,Trial Number,Screen Index,Elapsed,Type,Predicted Gaze X Normalised,Predicted Gaze Y Normalised,"
    "Convergence,Zone Name,Zone X Normalised,Zone Y Normalised,Zone W Normalised,Zone H Normalised": 0.3,
}


def gorilla(header):
    rows = ["0,new collection screen,0,0,0,,0,0,0,0", "0,zone,0,0,0,screen,0,0,1,1"]
    rows += [
        f"0,zone,0,0,0,{name},0.1,{y + GORILLA[header]},0.3,0.3"
        for name, y in (("upper", 0.6), ("lower", 0.1))
    ]
    rows += [f"{at},prediction,0.25,{0.8 if at < 1100 else 0.2},0.9,,0,0,0,0" for at in range(100, 1600, 50)]
    return [
        header,
        *(f"123,{trial},{screen},{row}" for trial, screen in ((3, 1), (3, 2), (4, 1)) for row in rows),
    ]


@pytest.mark.parametrize("header", GORILLA)
def test_gorilla_counts_upwards_and_its_zones_are_areas(header):
    trials = read("g.csv", gorilla(header))
    assert [trial.name for trial in trials] == ["3#1", "3#2", "4"]
    assert (trials[0].time[0], trials[0].x[0], trials[0].y[0]) == pytest.approx((0.1, 420, 210))
    found = study(SHEET, "123,a,g.csv,3#2", "123,b,g.csv,4", **OWN_AREAS)
    assert found.dwell.to_dict("list") == {"lower": [0.5, 0.5], "upper": [1, 1]}
    for old, new, cause in (
        ("100,prediction", "100,prediction.", "holds gaze"),
        ("1100,", '"1,100",', "ambiguous"),
    ):
        with pytest.raises(GazecapError, match=cause):
            read("g.csv", [line.replace(old, new) for line in gorilla(header)])


LOOKS = {"p1": ["ball"] * 10 + ["lost"] * 5 + ["other"] * 2 + ["cake"] * 3, "p2": ["ball"] * 20}
CODINGS = {
    "TrackLoss,Ball,Cake": {
        "ball": "FALSE,TRUE,FALSE",
        "cake": "FALSE,FALSE,TRUE",
        "other": "FALSE,FALSE,FALSE",
        "lost": "TRUE,NA,NA",
    },
    "aoi_ball,aoi_cake": {"ball": "1,0", "cake": "0,1", "other": "0,0", "lost": ","},
    "AOI": {"ball": "ball", "cake": "cake", "other": "other", "lost": "missing"},
    "look,trackloss": {"ball": "Ball,0", "cake": "Cake,0", "other": ",0", "lost": ",1"},
}


def coded(columns, people=LOOKS, time="TimeFromTrialOnset", first=0):
    rows = (
        f"{who},1,{first + 100 * n},TRUE,easy,{CODINGS[columns][code]}"
        for who in people
        for n, code in enumerate(LOOKS[who])
    )
    return [f"ParticipantName,Trial,{time},Correct,condition,{columns}", *rows]


@pytest.mark.parametrize("columns", CODINGS)
def test_gaze_coded_by_area(columns):
    write("g.csv", coded(columns))
    found = study(
        SHEET, "p1,a,g.csv,1", "p2,a,g.csv,1", study__boxes="tracker", analysis__keep_if={"correct": 1}
    )
    assert found.dwell.to_dict("list") == {"ball": [1, 2], "cake": [0.3, 0]} and not found.problems
    assert list(found.trials.track_loss) == pytest.approx([0.25, 0]) and set(found.trials.condition) == {
        "easy"
    }
    assert found.table("by_area").dwell_share[0] == pytest.approx(10 / 15)
    assert found.table("word_gaze").x_px.isna().all()
    looks = read_fixations("g.csv").head(3)
    assert looks[["start", "end"]].to_numpy().tolist() == [[0, 1], [1.5, 1.7], [1.7, 2]]
    assert list(looks.area.str.lower()) == ["ball", "", "cake"]


def test_coded_times_may_be_negative_and_areas_may_overlap():
    rows = [f"{at},0,{int(at < 0)},{int(at >= 0)},{int(at >= 500)}" for at in range(-500, 1000, 50)]
    write("g.csv", "trial_time,trackloss,cake,ball,top", rows)
    found = study(SHEET, "p,a,g.csv,", study__boxes="tracker")
    assert found.dwell.to_dict("list") == {"ball": [1], "cake": [0.5], "top": [0.5]}
    assert found.table("by_area").first_look_latency_s.tolist() == [0, -0.5, 0.5]


def test_coded_looks_and_what_is_not_coded_gaze():
    write("g.csv", "onset_ms,offset_ms,look", "0,800,left", "900,1000,away", "1000,1500,right")
    assert study(SHEET, "p,a,g.csv,", study__boxes="tracker").dwell.to_dict("list") == {
        "left": [0.8],
        "right": [0.5],
    }
    with pytest.raises(GazecapError, match=r"set study\.boxes to tracker"):
        study(SHEET, "p,a,g.csv,")
    with pytest.raises(GazecapError, match="not an export that gazecap knows"):
        read("g.csv", "time,gx,gy,ok,button", [f"{n},5.5,6.5,{n % 2},0" for n in range(9)])


def recording(*messages):
    said = [f"MSG {text}" for text in messages]
    return [
        "MSG 990 TRIALID 1",
        "START 1000 LEFT",
        *said,
        "EFIX L 1000 1900 900 400 525 9",
        "EFIX L 2000 3000 900 1280 525 9",
        "END 3000",
    ]


@pytest.mark.parametrize(
    ("listed", "onset"),
    [
        (["0 DRAWBOX 0 0 0 1 1 9 9"], 0.11),
        (
            [
                "0 IMGLOAD CENTER cross.png 840 525",
                "-800 CLEAR 0 0 0",
                "-800 IMGLOAD FILL ..\\my pictures\\A.png",
            ],
            0.91,
        ),
        (
            [
                "0 DRAWBOX 0 0 0 1 1 9 9",
                "-500 IMGLOAD CENTER 8731.png 400 525",
                "-500 IMGLOAD CENTER 552.png 1280 525",
            ],
            0.61,
        ),
    ],
)
def test_the_draw_list_gives_the_picture_s_onset(listed, onset):
    write("g.asc", recording("1100 -10 !V DRAW_LIST VC_1.vcl"))
    write("VC_1.vcl", listed)
    found = study(SHEET, "p,a,g.asc,1")
    assert found.info.image_onset_s.iloc[0] == pytest.approx(onset) and found.dwell.to_numpy().tolist() == [
        [0, 1]
    ]
    assert study(SHEET, "p,a,g.asc,1", study__image_onset="DRAW_LIST").info.image_onset_s.iloc[
        0
    ] == pytest.approx(0.11)


def test_areas_with_times_are_read_while_they_rest():
    lines = [
        "0 -899 IAREA RECTANGLE 1 1000 300 1500 700 cross",
        "-900 -1400 IAREA RECTANGLE 2 1080 325 1480 725 cake",
    ]
    lines += ["-1401 -2000 IAREA RECTANGLE 2 1080 325 1480 725 cake", "-900 ELLIPSE 3 200 325 600 725 ball"]
    write("g.asc", recording("1000 !V IAREA FILE a.ias", "1900 SHOW"))
    write("a.ias", lines)
    found = study(SHEET, "p,a,g.asc,1", study__boxes="tracker", study__image_onset="SHOW")
    assert found.dwell.to_dict("list") == {"ball": [0], "cake": [1]}
    with pytest.raises(GazecapError, match="line 2: cake takes the place of cross"):
        list(areas_in(Path("a.ias"), {}))
    assert [area.label for area in areas_in(write("a.ias", lines[1:]), {})] == ["cake", "ball"]
    with pytest.raises(GazecapError, match="line 2: area 2 moves"):
        list(areas_in(write("a.ias", lines[1], lines[2].replace("1080", "1090")), {}))
