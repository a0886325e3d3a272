"""Roles that depend on the trial, padded areas, and names that differ by a sign, in GENERATED studies."""

import json
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from pipeline.common.errors import GazecapError
from pipeline.gaze.areas import counts_for
from pipeline.settings.gaze import Screen
from tests.gaze.studies import X, study, write

FIXATIONS = "start_s,end_s,x,y"
SHEET = "participant,image,gaze,list,target"


def fixating(name, *looks):
    """Each look is an x and its seconds."""
    rows, start = [], 0
    for x, seconds in looks:
        rows.append(f"{start},{start + seconds},{x},525")
        start += seconds
    return write(name, FIXATIONS, rows)


def in_a_browser(name, **variables):
    gaze = [{"x": X["ball" if t < 2000 else "cake"] + t % 3, "y": 525, "t": t} for t in range(0, 3000, 40)]
    targets = {
        f"#{label}": {"left": x - 200, "right": x + 200, "top": 325, "bottom": 725} for label, x in X.items()
    }
    Path(name).write_text(
        json.dumps(
            [
                {
                    "trial_type": "html-keyboard-response",
                    "trial_index": 1,
                    "webgazer_data": gaze,
                    "webgazer_targets": targets,
                    **variables,
                }
            ]
        )
    )


def two_listeners(source, first="ball", second="cake", **settings):
    """Both look at the ball for 2 s, and at the cake for 1 s."""
    ending = "json" if source == "tracker" else "csv"
    for who, heard in (("p1", first), ("p2", second)):
        in_a_browser(f"{who}.json", heard=heard)
        fixating(f"{who}.csv", (X["ball"], 2), (X["cake"], 1))
    if source == "tracker":
        settings |= {"study__boxes": "tracker", "analysis__source": "samples"}
    return study(SHEET, f"p1,a,p1.{ending},1,{first}", f"p2,a,p2.{ending},2,{second}", **settings)


def by_role(found):
    return found.table("by_area").set_index(["participant", "area"]).dwell_s.round(1).to_dict()


CROSSED = {("p1", "target"): 2, ("p1", "distractor"): 1, ("p2", "target"): 1, ("p2", "distractor"): 2}


@pytest.mark.parametrize("source", ["sheet", "tracker"])
@pytest.mark.parametrize(
    ("column", "first", "second"),
    [("participant", "p1", "p2"), ("List", "01", "2"), ("trial", "p1_a", "p2_a")],
)
def test_roles_may_differ_between_trials(source, column, first, second):
    rows = [
        f"{first},ball,target",
        f"{first},cake,distractor",
        f"{second},ball,distractor",
        f"{second},cake,target",
    ]
    write("roles.csv", f"{column},label,role", rows)
    found = two_listeners(source, study__area_roles="roles.csv")
    assert by_role(found) == CROSSED and not found.problems


def test_a_column_of_trials_that_could_mean_two_is_refused():
    sheet = ["participant,image,gaze,gaze_trial,trial_number", "p,a,g.csv,1,2", "p,b,g.csv,2,1"]
    write("g.csv", f"trial,{FIXATIONS}", "1,0,1,400,525", "2,0,2,400,525")
    write("roles.csv", "trial,label,role", "1,ball,target")
    with pytest.raises(
        GazecapError, match="1 is the gaze_trial of some trials and the trial_number of others"
    ):
        study(sheet, study__area_roles="roles.csv")
    write("roles.csv", "trial_number,label,role", "1,ball,target")
    assert by_role(study(sheet, study__area_roles="roles.csv"))["p", "target"] == 2


def test_a_row_for_some_trials_is_an_exception_to_one_for_all():
    rows = ["p2,ball,distractor", "p2,cake,target", ",ball,target", ",cake,distractor"]
    write("roles.csv", "participant,label,role", rows)
    assert by_role(two_listeners("sheet", study__area_roles="roles.csv")) == CROSSED


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (
            ["label,role", "ball,target", "ball,rival"],
            "line 3: the role of ball in p1_a is rival here, but target by",
        ),
        (["group,label,role", "x,ball,target", "y,ball,rival"], "add a column participant"),
        (["participant,image,label,role", "p1,,ball,target", ",a,ball,rival"], "is rival here, but target"),
        (["label,words", "ball,toy", "ball,sphere"], "join them by |"),
        (["participant,label,role", "p 1,ball,target"], "line 2: the participant 'p 1' belongs to no trial"),
        (["label,roel", "ball,target"], "roel would not be read as role"),
    ],
)
def test_roles_that_cannot_be_are_refused(rows, message):
    write("roles.csv", rows)
    with pytest.raises(GazecapError, match=message):
        two_listeners("sheet", study__area_roles="roles.csv")


@pytest.mark.parametrize(
    ("source", "column"), [("sheet", "target"), ("tracker", "target"), ("tracker", "heard")]
)
def test_a_column_names_the_target(source, column):
    settings = {"study__role_columns": {"target": column}, "study__other_role": "distractor"}
    found = two_listeners(source, "Ball", "pictures/cake.png", **settings)
    assert by_role(found) == CROSSED and not found.problems


def test_a_trial_may_have_no_target_but_not_an_unknown_one():
    found = two_listeners("sheet", "ball", "NA", study__role_columns={"target": "target"})
    assert ("p2", "target") not in by_role(found)
    assert any("names no target in 1 trial, such as p2_a" in note for note in found.notes)
    with pytest.raises(GazecapError, match="target of p2_a is 'cak', but that trial's areas are ball, cake"):
        two_listeners("sheet", "ball", "cak", study__role_columns={"target": "target"})


def test_a_column_and_a_sheet_may_not_disagree():
    write("roles.csv", "label,role", "cake,distractor")
    with pytest.raises(
        GazecapError, match=r"role of cake is target here, but distractor by roles\.csv, line 2"
    ):
        two_listeners("sheet", study__role_columns={"target": "target"}, study__area_roles="roles.csv")


def test_coded_gaze_that_never_reached_its_target_has_none_on_it():
    write(
        "g.csv", "trial,time_ms,aoi", [f"{trial},{at},ball" for trial in (1, 2) for at in range(0, 1000, 20)]
    )
    sheet = ("participant,image,gaze,gaze_trial,target", "p1,a,g.csv,1,spoon", "p2,b,g.csv,2,ball")
    found = study(*sheet, study__boxes="tracker", study__role_columns={"target": "target"})
    assert by_role(found) == {("p1", "ball"): 1, ("p1", "target"): 0, ("p2", "target"): 1}
    assert "In 1 trial, target names an area that nobody ever looked at" in found.notes


def test_the_areas_a_and_capital_a_do_not_become_one():
    write("areas.csv", "image,label,left,top,right,bottom", "a,A,0,0,9,9", "a,a,20,20,29,29")
    with pytest.raises(GazecapError, match="line 3: the label is a here, but A by"):
        two_listeners("sheet")


@pytest.mark.parametrize(
    ("name", "left"), [("dwell_CS+", "p1_a"), ("dwell_CS-", "p2_a"), ("errors (%)", "p2_a")]
)
def test_a_setting_means_the_name_with_its_own_sign(name, left):
    write(
        "areas.csv", "image,label,left,top,right,bottom", "a,CS+,200,325,600,725", "a,CS-,1080,325,1480,725"
    )
    fixating("p1.csv", (X["ball"], 2), (X["cake"], 1))
    fixating("p2.csv", (X["ball"], 1), (X["cake"], 2))
    sheet = ["participant,image,gaze,errors,errors (%)", "p1,a,p1.csv,2,1", "p2,a,p2.csv,1,2"]
    found = study(sheet, analysis__limits={name: {"min": 1.5}})
    assert list(found.trials.index[found.trials.left_out == ""]) == [left]


@pytest.mark.parametrize("unit", ["px", "deg"])
def test_padding_goes_to_the_nearest_area(unit):
    # The ball ends at 600 and the cake starts at 1080, so paddings of 300 overlap around 840.
    fixating("g.csv", (839, 1), (841, 2), (400, 4), (1670, 8))
    write(
        "areas.csv", "image,label,left,top,right,bottom", "a,ball,200,325,600,725", "a,cake,1080,325,1300,725"
    )
    padding = {f"study__area_padding_{unit}": 300 if unit == "px" else 300 / Screen().px_per_degree}
    found = study("participant,image,gaze", "p,a,g.csv", **padding)
    assert found.dwell.to_numpy().tolist() == [[5, 2]]
    assert list(map(list, found.table("word_gaze").labels)) == [["ball"], ["cake"], ["ball"], []]


def test_padded_shapes_against_their_formulas():
    def area(shape, left, top, right, bottom, points=None):
        sides = {"left_px": left, "top_px": top, "right_px": right, "bottom_px": bottom}
        return SimpleNamespace(shape=shape, points=points, padding_px=30, **sides)

    x, y = np.random.default_rng(0).uniform(-60, 260, (2, 3000))
    square = area("rectangle", 0, 0, 100, 100)
    assert (counts_for([square], x, y)[0] == (np.maximum(abs(x - 50), abs(y - 50)) <= 80)).all()
    to_square = np.hypot((abs(x - 50) - 50).clip(0), (abs(y - 50) - 50).clip(0))
    to_circle = (np.hypot(x - 170, y - 50) - 50).clip(0)
    polygon = area("polygon", 0, 0, 100, 100, [0, 0, 100, 0, 100, 100, 0, 100])
    on_polygon, on_circle = counts_for([polygon, area("ellipse", 120, 0, 220, 100)], x, y)
    assert (on_polygon == ((to_square <= 30) & (to_square < to_circle))).all()
    assert (on_circle == ((to_circle <= 30) & (to_circle < to_square))).all()
