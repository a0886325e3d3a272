"""One small change to a valid GENERATED study: the result is still the planted one, or the change is named."""

import re
from pathlib import Path

import numpy as np
import pytest

from pipeline.commands.findings import check_study
from pipeline.common.errors import GazecapError
from pipeline.corpus.corrections import read_reasons, read_shifts
from tests.gaze import studies
from tests.gaze.studies import X, study, write

PEOPLE, IMAGES = ("p1", "p2"), ("scene1", "scene2")
TRIALS = [(who, image) for who in PEOPLE for image in IMAGES]
IDS = ("participant", "image", "label")
SETTINGS = {"study__area_roles": "roles.csv", "study__timed_words": "all"}


def target_of(who):
    return "ball" if who == "p1" else "cake"


def valid_files():
    """Each file as its header and its rows."""
    words = [
        [who, image, word, str(start + number / 10), str(start + number / 10 + 0.3)]
        for number, (who, image) in enumerate(TRIALS)
        for word, start in (("the", 0.5), ("ball", 1.0), ("cake", 1.5))
    ]
    areas = [
        [image, label, str(x - 200), "325", str(x + 200), "725"] for image in IMAGES for label, x in X.items()
    ]
    roles = [
        [who, image, label, "target" if label == target_of(who) else "rival"]
        for who, image in TRIALS
        for label in X
    ]
    return {
        "words.csv": [["participant", "image", "word", "start", "end"], *words],
        "areas.csv": [["image", "label", "left", "top", "right", "bottom"], *areas],
        "roles.csv": [["participant", "image", "label", "role"], *roles],
    }


def planted():
    numbers = {}
    for number, (who, image) in enumerate(TRIALS):
        for label, dwell_s, named_s in (("ball", 2, 1.0), ("cake", 1, 1.5)):
            role = "target" if label == target_of(who) else "rival"
            numbers[f"{who}_{image}", label] = (
                role,
                dwell_s,
                round(named_s + number / 10, 3),
                0.5 + number / 10,
            )
    return numbers


def run(files):
    for name, rows in files.items():
        write(name, map(",".join, rows))
    for who, image in TRIALS:
        write(f"{who}{image}.csv", "start_s,end_s,x,y", f"0,2,{X['ball']},525", f"2,3,{X['cake']},525")
    sheet = [f"{who},{image},{who}{image}.csv,words.csv" for who, image in TRIALS]
    return study("participant,image,gaze,words_file", sheet, **SETTINGS)


def measured(found):
    rows = found.table("by_area").join(found.trials.speech_latency_s, on="trial")
    return {
        (row.trial, row.label): (
            row.role,
            round(row.dwell_s, 3),
            round(row.name_onset_s, 3),
            row.speech_latency_s,
        )
        for row in rows.itertuples()
    }


def mistyped(text, rng):
    at = rng.integers(1, len(text))
    forms = [f"{text[:at]} {text[at:]}", text[:at] + text[at + 1 :], f"{text[:at]}x{text[at:]}", text.upper()]
    forms += [text + text[-1], text[: at - 1] + text[at] + text[at - 1] + text[at + 1 :]]
    return str(rng.choice(forms))


def change(name, rows, kind, rng):
    """Changes the rows, and returns the patterns of which a message must have one."""
    header, line = rows[0], int(rng.integers(1, len(rows)))
    row = rows[line]
    if kind == "mistyped id":
        column = rng.choice([n for n, title in enumerate(header) if title in IDS])
        row[column] = mistyped(row[column], rng)
        return [f"{name}, line {line + 1}", f"and {row[column].lower()} has no row"]
    if kind == "renamed column":
        column = rng.integers(len(header))
        old, header[column] = header[column], rng.choice([mistyped(header[column], rng), "other"])
        return [rf"{name}[:,].* {title}\b" for title in (old, header[column])]
    if kind == "odd cell":
        column = rng.integers(len(header))
        # Any text is a word, a role or a label, and any number is a side. So those get what cannot be one.
        can_be_anything = header[column] in ("word", "role", "label")
        row[column] = "" if can_be_anything else str(rng.choice(["", "NA", "?", "#REF!"]))
        return [f"{name}, line {line + 1}"]
    copy = list(row)
    if kind == "contradicting row" and "role" in header:
        copy[-1] = "filler"
    elif kind == "contradicting row" and "word" in header:
        copy[2] = "spoon"
    rows.insert(int(rng.integers(1, len(rows) + 1)), copy)
    return [f"{name}, line ", f"{name}: .*both spoken"]


def test_the_valid_study_has_the_planted_result_and_nothing_to_say():
    found = run(valid_files())
    assert measured(found) == planted() and not found.problems
    assert not [note for note in found.notes if re.search(r"(words|areas|roles)\.csv", note)]


KINDS = ["mistyped id", "repeated row", "contradicting row", "renamed column", "odd cell"]
SEEDS = [0, *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(1, 20))]


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("name", ["words.csv", "areas.csv", "roles.csv"])
def test_the_result_is_right_or_the_change_is_named(name, kind, seed, monkeypatch):
    files, said = valid_files(), []
    clues = change(name, files[name], kind, np.random.default_rng([seed, KINDS.index(kind), ord(name[0])]))

    def check_and_listen(settings):
        findings = check_study(settings)
        said.extend([*findings.problems, *findings.notes])
        return findings

    monkeypatch.setattr(studies, "check_study", check_and_listen)
    try:
        if measured(run(files)) == planted():
            return
    except GazecapError:
        pass  # the run stopped, and `gazecap check` must have said why
    assert any(re.search(clue, text) for text in said for clue in clues), "\n".join(
        [*clues, ",".join(map(str, files[name])), *said]
    )


@pytest.mark.parametrize("typed", ["scene 1", "Scene1", "scene_01", "scnee1", "scene11", "scen1"])
def test_a_word_s_row_that_nearly_matches_a_trial_stops_the_run(typed):
    files = valid_files()
    files["words.csv"][1][1] = typed
    with pytest.raises(GazecapError, match=f"words.csv, line 2: the image '{typed}' belongs to no trial"):
        run(files)


def test_the_rows_of_a_dropped_participant_or_picture_are_counted():
    files = valid_files()
    for name, rows in files.items():
        for old, new in (("p2", "p3"), ("scene2", "scene3")):
            rows += [[new if cell == old else cell for cell in row] for row in rows if old in row]
        assert len(rows) > len(valid_files()[name])
    found = run(files)
    assert measured(found) == planted() and not found.problems
    counts = [note.partition(" not used")[0] for note in found.notes if "not used" in note]
    assert sorted(counts) == ["10 rows", "15 rows", "2 rows"]


def test_corrections_that_repeat_or_contradict_each_other():
    write("exclude.csv", "trial,reason", "p1_a,coughed", "p1_a,looked away", "p1_a,coughed")
    assert read_reasons(Path("exclude.csv"), ["p1_a"]) == {"p1_a": "coughed; looked away"}
    for rows, message in (
        (["p1_a,p2,1"], "p1_a is no trial of p2"),
        (["p1_a,,1", "p1_a,,2"], "may have one row"),
    ):
        with pytest.raises(GazecapError, match=message):
            read_shifts(write("gaze.csv", "trial,participant,shift_s", rows), {"p1_a": "p1", "p2_a": "p2"})
