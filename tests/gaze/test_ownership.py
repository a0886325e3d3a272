"""Every trial gets its own gaze and its own condition. All files are GENERATED."""

from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gazecap import GazecapError
from pipeline.gaze.choice import GazeFile
from pipeline.gaze.readers import gaze_input
from pipeline.study.shards import joined_by_gaze
from tests.gaze.studies import X, look, read, study, write

MARKS = {"TRIALID": "TRIAL_RESULT 0", "start_trial": "stop_trial"}


def session(areas, mark="TRIALID", sent_ms=700, closed=True, variable="!V TRIAL_VAR condition {}", more=()):
    """Trials of 600 ms, every 3 s. Each one's variable is sent `sent_ms` after its recording starts."""
    lines = list(more)
    for number, area in enumerate(areas, 1):
        start = 10_000 + 3000 * number
        lines += [(start, f"START {start} RIGHT"), (start + 600, f"END {start + 600}")]
        lines += [(at, f"{at} {X[area]} 525 900") for at in range(start, start + 600, 20)]
        lines += [(start + sent_ms, f"MSG {start + sent_ms} {variable.format(area)}")]
        lines += [(start - 20, f"MSG {start - 20} {mark} {number}")] * bool(mark)
        lines += [(start + 620, f"MSG {start + 620} {MARKS.get(mark, 'TRIAL_RESULT 0')}")] * closed
    return [text for _, text in sorted(lines, key=lambda line: line[0])]


@pytest.mark.parametrize("mark", ["TRIALID", "start_trial", ""])
@pytest.mark.parametrize("closed", [True, False])
@pytest.mark.parametrize("sent_ms", [-2300, -30, -10, 300, 610, 700, 2900])
def test_a_variable_goes_to_its_own_trial_wherever_it_is_sent(mark, closed, sent_ms):
    areas = ["ball", "cake", "cake", "ball"]
    variable = "var condition {}" if mark == "start_trial" else "!V TRIAL_VAR condition {}"
    trials = read("g.asc", session(areas, mark, sent_ms, closed, variable))
    assert [(trial.variables, trial.x[0]) for trial in trials] == [({"condition": a}, X[a]) for a in areas]
    assert [trial.name for trial in trials] == [f"{'block ' * (not mark)}{n}" for n in range(1, 5)]


def test_one_variable_may_lead_while_another_follows_and_areas_move_with_them():
    more = [(at := 12_970 + 3000 * n, f"MSG {at} !V TRIAL_VAR item {n}") for n in range(3)]
    more += [(at := 12_960 + 3000 * n, f"MSG {at} !V IAREA RECTANGLE 1 0 0 9 9 area{n}") for n in range(3)]
    trials = read("g.asc", session(["ball", "cake", "ball"], more=more))
    assert [tuple(trial.variables.values()) for trial in trials] == [
        ("0", "ball"),
        ("1", "cake"),
        ("2", "ball"),
    ]
    assert [[text[-5:] for _, text in t.messages if "IAREA" in text] for t in trials] == [
        [f"area{n}"] for n in range(3)
    ]


def test_a_value_before_all_trials_is_passed_over_unless_the_order_is_unclear():
    default = [(5, "MSG 5 !V TRIAL_VAR condition none")]
    assert [t.variables["condition"] for t in read("g.asc", session(["ball", "cake"], more=default))] == [
        "ball",
        "cake",
    ]
    with pytest.raises(GazecapError, match="condition is sent between the trials"):
        read("g.asc", session(["ball", "cake"], sent_ms=1800, more=default))


def test_opensesame_s_bare_marks_count_from_one_in_any_tracker_s_file():
    lines = [
        line.rstrip(" 12") if "start_trial" in line else line
        for line in session(["ball", "cake"], "start_trial")
    ]
    assert [trial.name for trial in read("g.asc", lines)] == ["1", "2"]
    rows = [
        [
            f"{t}\tstart_trial {name}",
            *(f"{t + n}\t\t500\t400\t1\t3" for n in range(1, 200, 10)),
            f"{t + 200}\tvar side {name}",
        ]
        for t, name in ((0, "7"), (5000, "3"))
    ]
    trials = read(
        "g.tsv", "TimeStamp\tEvent\tGazePointXLeft\tGazePointYLeft\tValidityLeft\tPupilSizeLeft", *rows
    )
    assert [(trial.name, trial.variables) for trial in trials] == [("7", {"side": "7"}), ("3", {"side": "3"})]


@settings(max_examples=40)
@given(
    order=st.lists(
        st.tuples(st.sampled_from(["p1", "p2", "007"]), st.integers(1, 3)), min_size=1, max_size=9
    ),
    restarts=st.booleans(),
    column=st.sampled_from(["participant", "Subject", "subject_nr", "ParticipantName"]),
)
def test_each_showing_of_each_participant_is_found_with_its_variables_and_messages(order, restarts, column):
    # On one clock, a trial that follows itself at once cannot be told from one with a pause.
    order = [e for n, e in enumerate(order) if restarts or [o for o in order[:n] if o[0] == e[0]][-1:] != [e]]
    rows = [
        f"{who},{trial},{at + 5000 * n * (not restarts)},{100 + n},{at + 50},c{n},{f'go {n}' * (at == 20)}"
        for n, (who, trial) in enumerate(order)
        for at in range(0, 100, 10)
    ]
    file = GazeFile(read("g.csv", f"{column},trial,time_ms,x,y,condition,message", rows), Path("g.csv"))
    for n, (who, name) in enumerate(order):
        attempt = f"#{order[: n + 1].count((who, name))}" * (order.count((who, name)) > 1)
        trial = file.select(f"{name}.0{attempt}", "", who.upper().lstrip("0"))
        assert (list(trial.x), trial.cells) == ([100 + n] * 10, {"condition": f"c{n}"})
        assert trial.messages == ((pytest.approx(0.02), f"go {n}"),)


def test_a_table_sorted_by_time_keeps_its_trials_whole():
    rows = [
        f"{who},{trial},{at},{100 * trial},50"
        for at in range(0, 2000, 400)
        for who in "ab"
        for trial in (1, 2)
    ]
    trials = read("g.csv", "subject,trial,time_ms,x,y", rows)
    assert [(t.name, len(t.time)) for t in trials] == [(name, 5) for name in ("a/1", "a/2", "b/1", "b/2")]


@pytest.mark.parametrize("times", [[0, 10, 20, 30, 25, 40, 50], [0, 10, 20, 0, 40, 50], [30, 20, 10, 0]])
def test_a_wrong_time_is_no_second_showing_and_costs_only_its_trial(times):
    bad, good = read(
        "g.csv", "trial,time_ms,x,y", [f"1,{at},400,525" for at in times], look("cake", before="2,")
    )
    assert "time runs backwards" in bad.fault and not good.fault


def test_one_table_is_read_once_and_gives_each_participant_their_own_gaze(monkeypatch):
    write(
        "g.csv",
        "participant,trial,time_ms,x,y",
        look("ball", before="p1,1,"),
        look("cake", 9000, before="p2,1,"),
    )
    reads, real = [], gaze_input.text_blocks
    monkeypatch.setattr(gaze_input, "text_blocks", lambda *args: reads.append(args) or real(*args))
    found = study(
        "participant,image,gaze,gaze_trial", "p1,a,g.csv,1", "p2,a,g.csv,1", "p3,a,g.csv,1", "p4,a,g.csv,p2/2"
    )
    assert found.dwell.to_dict("list") == {"ball": [1, 0], "cake": [0, 1]}
    assert "participants p1, p2, but not 'p3'" in found.excluded.detail["p3_a"]
    assert len(reads) == 2  # by the check, and by the job


def test_shards_that_share_a_gaze_file_are_one_job():
    rows = [("d", "z"), ("c", "z"), ("b", "y"), ("c", "y"), ("a", "x"), ("e", ""), ("a", "")]
    entries = [SimpleNamespace(participant=who, gaze=gaze) for who, gaze in rows]
    assert joined_by_gaze(entries, {who: who for who in "abcde"}) == dict(zip("abcde", "abbbe", strict=True))


def test_swapped_files_are_found_but_a_default_name_is_harmless():
    sheet = ["participant,image,gaze", *(f"{n},a,{n}.csv" for n in (1, 2, 3))]
    for names, expected in (("213", ["1_a", "2_a"]), ("111", [])):
        for number, name in enumerate(names, 1):
            write(f"{number}.csv", "subject,time_ms,x,y", look("ball", before=f"{name},"))
        found = study(*sheet)
        assert list(found.excluded.index) == expected and len(found.problems) == len(expected)


@pytest.mark.parametrize(
    ("rows", "shared"),
    [
        (["p1,a,g.csv,,", "p1,b,g.csv,,"], True),
        (["p1,a,g.csv,,", "p2,a,./g.csv,,"], True),
        (["p1,a,g.csv,0,", "p1,b,g.csv,1,"], True),
        (["p1,a,g.csv,0,1", "p1,b,g.csv,1,2"], False),
        (["p1,a,g.csv,ON#1,", "p1,b,g.csv,ON#2,"], False),
    ],
)
def test_no_two_trials_share_their_gaze(rows, shared):
    lines = [f"{row},{'ON' * (n % 100 == 0)}" for n, row in enumerate(look("ball") + look("cake", 1000))]
    write("g.csv", "time_ms,x,y,message", lines)
    write("own.csv", "time_ms,x,y", look("ball"))
    found = study(
        "participant,image,gaze,image_onset,image_offset",
        rows,
        "p9,a,own.csv,,",
        detection__first_fixation="trim",
    )
    assert list(found.excluded.reason) == ["shared_gaze"] * 2 * shared and len(found.problems) == 2 * shared
    if not shared:
        assert found.dwell.to_numpy().tolist() == [[1, 0], [0, 1], [1, 0]]


@pytest.mark.parametrize(("seconds", "is_kept"), [(2, True), (6, False)])
def test_one_file_beside_every_row_s_words_is_a_stand_in_unless_it_could_be_their_session(seconds, is_kept):
    write("g.csv", "time_ms,x,y", look("ball", ms=1000 * seconds))
    write("w.csv", "image,word,start,end", [f"{image},ball,1,2" for image in "abc"])
    sheet = ["participant,image,gaze,words_file", *(f"p,{image},g.csv,w.csv" for image in "abc")]
    if is_kept:
        assert all("shared_gaze" in flags for flags in study(*sheet).info["flags"])
    else:
        with pytest.raises(GazecapError, match="3 × shared_gaze"):
            study(*sheet)


def test_data_viewer_s_joined_messages_and_its_variables_and_a_trial_without_time_zero():
    header = "RECORDING_SESSION_LABEL\tTRIAL_INDEX\tTIMESTAMP\tRIGHT_GAZE_X\tRIGHT_GAZE_Y\tRIGHT_PUPIL_SIZE\tSAMPLE_MESSAGE\tcondition"
    said = {1: "NOUN", 2: "PLAY;NOUN; !V CLEAR", 3: "PLAY", 4: "NOUN", 5: "NOUN"}
    rows = [
        f"s\t{trial}\t{9000 * trial + at}\t{'.' if trial == 4 and at < 900 else 400}\t525\t800\t{text if at == 500 else '.'}\tc{trial % 2}"
        for trial, text in said.items()
        for at in range(0, 1000, 10)
    ]
    write("g.txt", header, rows)
    write(
        "areas.csv", "image,label,left,top,right,bottom", [f"s{n},ball,200,325,600,725" for n in range(1, 5)]
    )
    options = {"analysis__aligned_to": ["message:NOUN"], "analysis__before_s": 0.2, "analysis__after_s": 0.2}
    found = study("participant,image,gaze,gaze_trial", [f"p,s{n},g.txt,{n}" for n in said], **options)
    assert (
        list(found.trials.condition) == ["c1", "c0", "c1", "c0", "c1"]
        and "PUPIL" not in found.info.variables.iloc[0]
    )
    assert list(found.trials.no_curve) == [
        "",
        "",
        "it lacks the message NOUN",
        "it has no gaze in the time around the message NOUN",
        "it has no areas",
    ]
    assert any("p_s3: lacks the message NOUN" in note for note in found.notes)
    assert np.array_equal(found.table("bins").query("fixation_s > 0").trial.unique(), ["p_s1", "p_s2"])


def test_a_column_is_a_variable_if_it_holds_for_whole_trials():
    rows = [
        f"{trial},{10 * n},400,525,{'Easy.' if (trial, n) == (1, 3) else kind},{f'w{trial}' * (n == 0 and trial != 2)},{n // 10},{n}"
        for trial, kind in enumerate(("easy", "hard", "easy"), 1)
        for n in range(20)
    ]
    assert [trial.cells for trial in read("g.csv", "trial,time_ms,x,y,condition,word,phase,pupil", rows)] == [
        {"condition": "easy", "word": "w1"},
        {"condition": "hard"},
        {"condition": "easy", "word": "w3"},
    ]


@pytest.mark.parametrize("column", ["trial", "image"])
def test_a_trial_that_is_called_like_its_image_needs_no_gaze_trial(column):
    file = GazeFile(
        read("g.csv", f"{column},time_ms,x,y", look("ball", before="Zoo,"), look("cake", before="farm,")),
        Path(),
    )
    assert [file.select("", image).x[0] for image in ("zoo", "farm")] == [400, 1280]


def test_gaze_trial_may_name_the_file_s_participant():
    file = GazeFile(
        read("g.csv", "subject,time_ms,x,y", look("ball", before="A,"), look("cake", before="B,")), Path()
    )
    assert [file.select(*cells).x[0] for cells in (("B", "", "b"), ("B", "", "p2"), ("A/1", "", "B"))] == [
        1280,
        1280,
        400,
    ]
    with pytest.raises(GazecapError, match="none of A's trials"):
        file.select("B", "", "A")


@pytest.mark.parametrize("sent_ms", [-5, 5, 295])
def test_variables_in_one_recording_without_marks_of_the_end(sent_ms):
    lines = [(at, f"{at} {100 + at // 300} 525 900") for at in range(1200, 2100, 20)]
    lines += [
        (at + shift, f"MSG {at + shift} {text} {at // 300}")
        for at in (1200, 1500, 1800)
        for shift, text in ((-0.5, "TRIALID"), (sent_ms, "!V TRIAL_VAR n"))
    ]
    trials = read("g.asc", "START 1100 LEFT", [text for _, text in sorted(lines)], "END 2100")
    assert [(trial.x[0], trial.variables) for trial in trials] == [
        (100 + n, {"n": str(n)}) for n in (4, 5, 6)
    ]


def test_a_rare_variable_is_sent_like_the_others_and_one_before_all_trials_is_the_session_s():
    more = [(5, "MSG 5 !V TRIAL_VAR group old"), (15_901, "MSG 15901 !V TRIAL_VAR error 1")]
    trials = read("g.asc", session(["ball", "cake", "ball"], sent_ms=2900, more=more))
    assert [(t.variables["group"], t.variables.get("error")) for t in trials] == [
        ("old", "1"),
        ("old", None),
        ("old", None),
    ]
