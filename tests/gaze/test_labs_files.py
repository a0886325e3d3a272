"""Files in the shapes that labs have, each with planted dwell times. All are GENERATED."""

import numpy as np
import pytest

from gazecap import GazecapError, read_fixations
from tests.gaze.studies import X, look, read, study, write
from tests.gaze.test_areas_and_browsers import SHEET

TRACKER = {"study__boxes": "tracker"}
ROLES = TRACKER | {"study__role_columns": {"target": "target"}}


def coded(**looks):
    """Each trial looks at its areas for half a second each."""
    rows = [
        f"{trial},{500 * n},{500 * n + 500},{area}"
        for trial, areas in looks.items()
        for n, area in enumerate(areas)
    ]
    write("g.csv", "trial,start_ms,end_ms,aoi", rows)


def with_targets(*targets):
    return study(
        f"{SHEET},target",
        [f"p1,i{n},g.csv,{trial},{target}" for n, (trial, target) in enumerate(targets)],
        **ROLES,
    )


def test_numbered_areas_that_were_not_looked_at_have_no_gaze():
    coded(a="1234", b="34", c="1234")
    assert study(SHEET, [f"p1,i,g.csv,{trial}" for trial in "abc"], **TRACKER).dwell.iloc[1].tolist() == [
        0,
        0,
        0.5,
        0.5,
    ]
    coded(a="12", b="34")
    assert with_targets(("a", 1), ("b", 1)).dwell.loc["p1_i1", "1"] == 0


def test_a_target_that_was_not_looked_at_may_be_named_like_its_competitor():
    coded(a=["cat", "cap"], b=["cap", "dog"], c=["sun", "dog"])
    assert with_targets(("a", "cat"), ("b", "cat"), ("c", "sun")).dwell.loc["p1_i1", "cat"] == 0
    with pytest.raises(GazecapError, match="is 'dogg'"):
        with_targets(("a", "cat"), ("b", "dogg"), ("c", "sun"))


def test_a_column_of_targets_in_other_words_than_the_areas():
    coded(a=["left", "right"], b=["right", "left"])
    with pytest.raises(GazecapError, match="no cell of target names an area that anyone looked at"):
        with_targets(("a", "L"), ("b", "R"))


def eyelink(*targets):
    lines = ["MSG\t1 TRIALID 1", "START\t10\tLEFT\tEVENTS"]
    lines += [
        f"MSG\t11 !V IAREA RECTANGLE {n} {x - 99} 400 {x + 99} 600 {label}"
        for n, (label, x) in enumerate(X.items())
    ]
    lines += [f"EFIX L 10\t1010\t1000\t{X['ball']}\t525\t900", "END\t1020\tEVENTS"]
    write(
        "g.asc",
        lines,
        [f"MSG\t1021 !V TRIAL_VAR target {target}" for target in targets],
        "MSG\t1030 TRIAL_RESULT 0",
    )
    return study(SHEET, "p1,display,g.asc,1", **ROLES)


def test_the_picture_that_a_role_s_variable_names_is_not_the_stimulus():
    found = eyelink("ball.png")
    assert "other_stimulus" not in found.info["flags"].iloc[0] and not any(
        "stimulus" in note for note in found.notes
    )
    assert found.table("by_area").query("role == 'target'").dwell_s.item() == pytest.approx(1, abs=0.01)


def test_a_variable_with_two_values_makes_no_two_targets():
    with pytest.raises(GazecapError, match="is 'cake or ball'"):
        eyelink("cake", "ball")


@pytest.mark.parametrize("ids", ["p1,1.0,", "P1,1,", "p 1,1,", ",1,"])
def test_a_trial_whose_last_rows_spell_its_ids_otherwise(ids):
    rows = look("ball", before="p1,1,") + look("cake", 1000, 500, before=ids) + look("ball", before="p1,2,")
    write("g.csv", "participant,trial,time_ms,x,y", rows)
    found = study(SHEET, "p1,a,g.csv,1", "p1,b,g.csv,2")
    assert (
        list(found.trials.index) == ["p1_b"]
        and "line 102: one trial seems to be called both" in found.problems[0]
    )


def test_lost_samples_without_a_time_keep_the_trial_s_clock():
    rows = (
        ["1,,,"] * 30
        + look("ball", 300, 700, before="1,")
        + look("ball", 0, 500, before="2,")
        + ["2,,,"] * 50
    )
    write("g.csv", "trial,time_ms,x,y", rows)
    found = study(SHEET, "p1,a,g.csv,1", "p1,b,g.csv,2")
    assert list(found.trials.track_loss) == pytest.approx([0.3, 0.5], abs=0.011)


def test_a_webcam_that_works_in_bursts_is_slow():
    rng = np.random.default_rng(0)
    rows = [
        f"1,{1000 * second + 30 * n},{400 + rng.normal(0, 5)},525" for second in range(6) for n in range(3)
    ]
    write("g.csv", "trial,time_ms,x,y", rows, look("ball", before="2,"))
    found = study(SHEET, "p1,a,g.csv,1", "p1,b,g.csv,2")
    assert "slow_sampling" in found.info["flags"].p1_a and found.trials.sampling_rate_hz.p1_a < 4


@pytest.mark.parametrize(
    "titles",
    ["Frames - word starts at frame 4,,,Word Onset Frame", "F.100,F.67,F.33,F0", "X.100,X.67,X.33,X0"],
)
def test_icoder_s_frames_before_the_word(titles):
    write("g.csv", f"Sub Num,Tr Num,{titles},F33,F67,F100,F133,F167", "7,1,0,0,0,0,0,0,1,1,1")
    looks = read_fixations("g.csv")
    assert list(looks.end - looks.start) == pytest.approx([0.2, 0.1], abs=0.002)


def test_an_area_called_other():
    header = (
        "RECORDING_SESSION_LABEL,TRIAL_INDEX,CURRENT_FIX_START,CURRENT_FIX_END,CURRENT_FIX_X,CURRENT_FIX_Y"
    )
    write(
        "v.csv",
        f"{header},CURRENT_FIX_INTEREST_AREA_LABEL",
        "p1,1,0,500,400,525,Self",
        "p1,1,500,1500,900,525,Other",
    )
    assert study(SHEET, "p1,a,v.csv,1", **TRACKER).dwell.iloc[0].to_dict() == {"other": 1.0, "self": 0.5}
    coded(a=["self", "Other"])
    assert "rows whose area is Other" in str(study(SHEET, "p1,a,g.csv,a", **TRACKER).gaze_lines)


def test_peekbank_s_positions():
    (trial,) = read("g.csv", "administration_id,trial_id,t_norm,x,y", look("ball", -500, before="12,1,"))
    assert (trial.participant, trial.onset) == ("12", -0.5)


@pytest.mark.parametrize(
    ("roles", "cause"),
    [
        ("label,role,image\nball,distractor,\ncake,distractor,\nbal,target,a", "If it means ball"),
        ("label,role,lists\nball,target,A", "the column lists would not be read as list"),
    ],
)
def test_a_slip_in_the_sheet_of_roles(roles, cause):
    write("g.csv", "time_ms,x,y", look("ball"))
    write("roles.csv", roles)
    with pytest.raises(GazecapError, match=cause):
        study("participant,image,gaze,list", "p1,a,g.csv,A", study__area_roles="roles.csv")


def test_a_practice_picture_s_areas_may_be_named_like_another_s():
    write("g.csv", "time_ms,x,y", look("ball"))
    write(
        "areas.csv",
        "image,label,left,top,right,bottom",
        [f"{image},ball,0,0,800,900" for image in ("i1", "pi1", "i1b")],
    )
    found = study("participant,image,gaze", "p1,i1,g.csv")
    assert not found.problems and "2 rows not used" in str(found.notes)
