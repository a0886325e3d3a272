"""Every row and column of a gaze file is used, or accounted for. All files are GENERATED."""

import json
import random
import re
from pathlib import Path

import numpy as np
import pytest

from gazecap import GazecapError
from pipeline.commands.gaze_accounts import GazeAccounts
from pipeline.gaze.choice import GazeFile
from pipeline.reading import userfiles
from tests.gaze.studies import X, look, read, study, write
from tests.gaze.test_areas_and_browsers import OWN_AREAS, SHEET, jspsych, recording
from tests.versioning.recordings import in_base64, wav


def tallies(trials):
    return {reason: (tally.count, tally.first) for reason, tally in trials[0].account.tallies.items()}


def test_check_describes_each_layout_once_with_its_exceptions_and_counts():
    header = "trial,time_ms,x,y,pupil,condition"
    for name in "abc":
        rows = [f"1,{10 * n},400,525,{n},{n if name == 'c' else 'easy'}" for n in range(50)]
        write(f"{name}.csv", header, "1,,,,,", rows, ",600,400,525,3,", "2,0,400,525,3,", "2,10,400,525,3,")
    write("d.asc", recording())
    found = study(SHEET, *(f"{name},a,{name}.csv,1" for name in "abc"), "d,a,d.asc,1")
    assert not found.problems
    assert found.gaze_lines == [
        "The gaze of a.csv and 2 more is read as a table of samples:",
        "  trial: read as trial",
        "  time_ms: read as time, in ms",
        "  x: read as x",
        "  y: read as y",
        "  condition: carried as trial variables; in c.csv, not read",
        "  pupil: not read",
        "  rows with neither a time nor gaze (left out): 3, first in a.csv, line 2",
        "  rows that name no trial (left out): 3, first in a.csv, line 53",
        "  trials that no row of the sample sheet uses: 3, first in a.csv, trial 2",
        "The gaze of d.asc is read as EyeLink ASC.",
    ]


@pytest.mark.parametrize("name", ["times", "TIMES", "timestamps", "ts", "timeMs"])
def test_a_plural_is_no_unit(name):
    (trial,) = read("g.csv", f"{name},x,y", look("ball", step=40))
    assert trial.time[-1] == pytest.approx(0.96)


@pytest.mark.parametrize("name", ["time_s", "timeS", "Time (s)"])
def test_seconds_are_still_a_unit(name):
    assert read("g.csv", f"{name},x,y", look("ball", ms=3, step=1))[0].time[-1] == 2


def test_a_name_means_the_column_that_has_just_that_name():
    rows = [f"{n},{n * 10},400,525" for n in range(1, 20)]
    assert set(read("g.csv", "X,time_ms,x,y", rows)[0].x) == {400}
    assert set(read("g.csv", "X,time_ms,gaze_x,gaze_y", rows)[0].x) == {400}
    for header, cause in (("x,time_ms,x,y", "named 'x'"), ("X,time_ms,x_,y", "alike, 'X' and 'x_'")):
        with pytest.raises(GazecapError, match=f"line 1: two columns are .*{cause}"):
            read("g.csv", header, rows)


@pytest.mark.parametrize(
    ("header", "row", "lost"),
    [
        ("t,x,y", "{},400,525", ",,"),
        ("t,x,y", "{},400,525", "NA,0,0"),
        ("t,aoi", "{},ball", ",missing"),
        ("t,trackloss,ball", "{},0,1", ",1,NA"),
    ],
)
def test_a_lost_sample_needs_no_time_but_gaze_does(header, row, lost):
    rows = [f"1,{row.format(40 * n)}" for n in range(20)]
    trials = read("g.csv", f"trial,{header}", f"1,{lost}", rows[:9], f"1,{lost}", rows[9:])
    assert trials[0].time == pytest.approx(np.arange(20) * 0.04)
    assert tallies(trials) == {"rows with neither a time nor gaze (left out)": (2, "line 2")}
    with pytest.raises(GazecapError, match="line 22: the time is missing"):
        read("g.csv", f"trial,{header}", rows, f"1,{row.format('')}")


def test_jspsych_s_null_times_and_columns_that_are_named_alike():
    rows = jspsych()
    rows[1]["webgazer_data"][3]["t"] = None
    rows[3]["webgazer_data"] = [sample | {"t": None} for sample in rows[3]["webgazer_data"]]
    rows[1]["Subject"] = "animals"
    some, none = trials = read("g.json", json.dumps(rows))
    assert (some.participant, len(some.time)) == ("p1", 29)
    assert tallies(trials)["samples whose time is null (left out)"] == (1, "trial 4")
    assert "null for every sample's time" in none.fault and "spreadsheet" not in none.fault


def test_of_two_rows_for_one_moment_the_last_does_not_win():
    rows = look("ball", ms=100)
    trials = read("g.csv", "time_ms,x,y", rows[:5], "40,1280,525", rows[5:])
    lasting = trials[0].sample_ends() - trials[0].time
    assert lasting[4:6] == pytest.approx([0.005, 0.005]) and (1, "line 7") in tallies(trials).values()
    trials = read("g.csv", "time_ms,aoi", "0,ball", "10,ball", "10,cake", "20,ball", "30,ball")
    assert np.isnan(trials[0].x).tolist() == [False, True, True, False, False]
    assert [area.label for area in trials[0].areas] == ["ball"]


def test_a_variable_that_is_sent_twice_keeps_both_values():
    said = (f"1001 !V TRIAL_VAR {text}" for text in ("level easy", "level hard", "side left", "side left"))
    trials = read("g.asc", recording(*said))
    assert trials[0].variables == {"level": "easy or hard", "side": "left"}
    assert tallies(trials) == {"trials that give level different values (it has them all)": (1, "trial 1")}


def test_eyelink_s_samples_outside_its_trials_are_counted():
    samples = [f"{at} 400.0 525.0 9" for at in range(1000, 1100, 10)]
    lines = [
        "MSG 990 TRIALID 1",
        "168 266.3 426.4 1.4",
        "START 1000 LEFT",
        *samples[:6],
        "MSG 1055 TRIAL_RESULT 0",
    ]
    assert tallies(read("g.asc", lines, samples[6:9], "END 1085", samples[9])) == {
        "samples outside any recording (left out)": (1, "line 15"),
        "samples between the trials (left out)": (3, ""),
    }


def test_a_duration_may_not_contradict_the_end():
    rows = ["1,0,300,300,400,525", "1,400,900,500,400,525", "2,0,300,300,400,525", "2,400,900,200,400,525"]
    good, bad = read("g.csv", "trial,start_ms,end_ms,duration,x,y", rows)
    assert (
        not good.fault and "line 5: its start and end are 0.5 s apart, but its duration is 0.2 s" in bad.fault
    )


@pytest.mark.parametrize(
    ("row", "typed"), [(0, "p1,01"), (9, "p1,1."), (9, "P1,1"), (4, "p1,7"), (4, "p9,1")]
)
def test_a_row_with_a_mistyped_id_costs_its_trial(row, typed):
    rows = [f"{typed if n == row else 'p1,1'},{10 * n},400,525" for n in range(10)]
    trials = read("g.csv", "participant,trial,time_ms,x,y", rows, look("cake", before="p1,2,"))
    (meant,) = (trial for trial in trials if trial.fault)
    assert f"line {row + 2}: this row seems to be of trial 'p1/1'" in meant.fault


def three_areas(rival_elsewhere="-1"):
    """Each of four trials has 1 s on the target and 1 s on the distractor. Three have 1 s on a rival after that."""
    rows = ["trial,time_ms,target,distractor,rival,block"]
    for trial in range(4):
        for n in range(30 if trial else 20):
            rival = int(n >= 20) if trial else rival_elsewhere
            rows.append(f"{trial},{100 * n},{int(n < 10)},{int(10 <= n < 20)},{rival},{trial}")
    return rows


def test_an_area_is_minus_one_where_it_is_not_shown():
    write("g.csv", three_areas())
    found = study(SHEET, *(f"p,{image},g.csv,{n}" for n, image in enumerate("abcd")), **OWN_AREAS)
    assert found.dwell.fillna(-1).to_dict("list") == {
        "distractor": [1, 1, 1, 1],
        "rival": [-1, 1, 1, 1],
        "target": [1, 1, 1, 1],
    }
    assert [trial.cells["block"] for trial in read("g.csv")] == ["0", "1", "2", "3"]


def test_what_a_column_is_does_not_depend_on_where_its_odd_cell_lies(monkeypatch):
    monkeypatch.setattr(userfiles, "BLOCK", 200)
    for line in (2, 60, 111):
        rows = three_areas("0")
        cells = rows[line - 1].split(",")
        rows[line - 1] = ",".join([*cells[:4], "?", cells[5]])
        with pytest.raises(GazecapError, match=rf"line {line}: rival is '\?'"):
            read("g.csv", rows)
    with pytest.raises(GazecapError, match="line 2: rival is '-99'"):
        read("g.csv", three_areas("-99"))


def test_a_word_for_validity_may_follow_an_empty_cell_but_may_not_be_garbled():
    header = "device_time_stamp;left_gaze_point_on_display_area;left_gaze_point_validity"
    rows = [f"{n * 10_000};(0.5, 0.25);{word}" for n, word in enumerate(["", "True", "False", "True"])]
    assert np.isnan(read("g.csv", header, rows)[0].x).tolist() == [True, False, True, False]
    with pytest.raises(GazecapError, match="line 6: left_gaze_point_validity is 'Ture'"):
        read("g.csv", header, rows, "40000;(0.5, 0.25);Ture")


# The property: after one small change to a valid file, what is read is the planted truth, or the change is named.
KINDS = {
    "samples": (["time_ms", "x", "y"], lambda at, area: [at, X[area], 525]),
    "fixations": (["start_ms", "end_ms", "x", "y"], lambda at, area: [at, at + 100, X[area], 525]),
    "names": (["time_ms", "aoi"], lambda at, area: [at, area]),
    "columns": (["time_ms", "trackloss", *X], lambda at, area: [at, 0, *(int(area == name) for name in X)]),
}


def planted(kind, rng):
    """A table, and for each trial its condition and its tenths of a second on each area."""
    names, cells = KINDS[kind]
    table, truth, clock, restarts = [["participant", "trial", "condition", *names]], {}, 0, rng.random() < 0.5
    for who in ("p1", "p2"):
        for trial, condition in (("1", "easy"), ("2", "hard")):
            tenths = {area: rng.randint(6, 10) for area in rng.sample(list(X), 2)}
            truth[who, trial] = (condition, tenths)
            clock = 0 if restarts else clock + 1000
            for area in (area for area, count in tenths.items() for _ in range(count)):
                table.append([who, trial, condition, *map(str, cells(clock, area))])
                clock += 100
    return table, truth


def change(table, rng):
    """Makes one in place. Returns the texts of which a message must have one to name it."""
    row, column = rng.randrange(1, len(table)), rng.randrange(len(table[0]))
    lines = [f"line {line}" for line in (row + 1, row + 2)]
    trial = f"trial {table[row][0]}/{table[row][1]}"
    match rng.choice(["mistyped id", "repeated row", "contradicting row", "renamed column", "odd cell"]):
        case "mistyped id":
            meant = table[row][column % 2]
            table[row][column % 2] = rng.choice(
                [f"{meant}.", f"0{meant}", f"{meant}x", meant.upper(), "77", ""]
            )
            return [*lines, "trials that no row of the sample sheet uses"]
        case "repeated row":
            table.insert(row, list(table[row]))
            return [*lines, trial]
        case "contradicting row":
            others = [cells for cells in table[1:] if cells[-2:] != table[row][-2:]]
            kept = 5 if "end_ms" in table[0] else 4
            table.insert(row + 1, table[row][:kept] + rng.choice(others)[kept:])
            return [*lines, trial]
        case "renamed column":
            name = table[0][column]
            table[0][column] = rng.choice([name.upper(), f" {name} ", f"{name}2", f"{name}s", f"my_{name}"])
            return [table[0][column].strip(), "not an export that gazecap knows", "holds the participants"]
        case _:
            table[row][max(column, 2)] = rng.choice(["?", "#REF!", "1;2", "n0"])
            return lines


def tenths_on_areas(trial):
    if len(trial.time):
        seconds, x = trial.sample_ends() - trial.time, trial.x
    else:
        seconds, x = trial.fixations[:, 1] - trial.fixations[:, 0], trial.fixations[:, 2]
    middles = [(area.label, area.left + 0.5) for area in trial.areas] if trial.coded else X.items()
    return {label: round(10 * seconds[x == middle].sum(), 3) for label, middle in middles}


def outcome(table, truth):
    """What is read of each trial, and everything that the user is told beyond the columns that were read as ever."""
    try:
        file = GazeFile(read("g.csv", [",".join(cells) for cells in table]), Path("g.csv"))
    except GazecapError as error:
        return {}, str(error)
    found, told = {}, []
    for who, name in truth:
        try:
            trial = file.select(name, "a", who)
            found[who, name] = (trial.cells.get("condition"), tenths_on_areas(trial))
        except GazecapError as error:
            told.append(str(error))
    accounts = GazeAccounts()
    accounts.add("g.csv", file)
    told += [line for line in accounts.lines() if "read as" not in line or "the area " in line]
    return found, "\n".join(told)


@pytest.mark.parametrize("kind", KINDS)
def test_one_small_change_gives_the_right_result_or_is_named(kind):
    for seed in range(60):
        rng = random.Random(seed)
        table, truth = planted(kind, rng)
        if seed < 3:
            assert outcome(table, truth)[0] == truth
        names = change(table, rng)
        found, told = outcome(table, truth)
        is_named = any(re.search(rf"{re.escape(name)}(?!\d)", told) for name in names)
        assert found == truth or is_named, (seed, names, told, found)


def test_a_recording_in_a_cell_does_not_reach_the_results():
    encoded = in_base64(wav())
    write("p1.csv", "time_ms,x,y,answer", [f"{row},{encoded}" for row in look("ball")])
    built = study("participant,image,gaze,sound,note", f"p1,a,p1.csv,{encoded},{'long text ' * 200}.")
    variables = json.loads(built.info.variables.iloc[0])
    assert variables["answer"] == variables["sound"] == "(an encoded file)" and len(variables["note"]) > 2000
