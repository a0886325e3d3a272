import shutil
import unicodedata
from collections import Counter
from pathlib import Path

import pandas as pd
import pytest
import soundfile
from PIL import Image

from pipeline.common.errors import GazecapError
from pipeline.corpus.splits import lasting_splits
from pipeline.settings.corpus import Study
from pipeline.settings.gaze import Screen
from pipeline.study.ingest import placement
from pipeline.study.shards import shard_name
from pipeline.study.sheet import inspect_sheet, read_entries
from tests.helpers import configure, digests, gazecap, snakemake

REASONS = {
    "p01_scene01": "bad_audio",
    "p01_scene02": "bad_audio",
    "p01_scene03": "silent_audio",
    "p01_scene04": "empty_transcript",
    "p02_scene01": "bad_gaze",
    "p02_scene02": "bad_gaze",
    "p02_scene03": "bad_gaze",
    "p01_scene05": "missing_image",
    "p02_scene05": "missing_image",
}


@pytest.fixture
def damaged(study):
    (study / "audio/p01_scene01.flac").write_bytes(b"")
    cut = study / "audio/p01_scene02.flac"
    cut.write_bytes(cut.read_bytes()[:20_000])
    soundfile.write(study / "audio/p01_scene03.flac", [0.0] * 80_000, 16_000)
    (study / "images/scene05.png").unlink()
    edits = (
        lambda lines: lines[:3],
        lambda lines: [*lines[:90], lines[90][:30]],
        lambda lines: lines[:90] + lines[50:],
    )
    for number, edit in enumerate(edits, 1):
        path = study / f"gaze/p02_scene0{number} Samples.txt"
        path.write_text("\n".join(edit(path.read_text().splitlines())))
    sheet = pd.read_csv(study / "samples.csv")
    sheet.loc[6, "transcript"] = ""
    sheet.loc[7, "transcript"] = sheet.transcript[7].replace(
        "zie", "<zie> = [*] | ( ); {+}"
    )  # JSGF, around a word
    sheet.to_csv(study / "samples.csv", index=False)
    return study


def test_bad_input_costs_one_trial_each_until_the_share_is_passed(damaged):
    raw = digests(damaged, "[agi]*[oes]/*")
    summary = snakemake(damaged, "reports/word_gaze.csv", ok=False)
    assert "9 of 10 trials are excluded" in summary and "3 × bad_gaze" in summary
    configure(damaged, {"max_excluded_share": 0.95})
    snakemake(damaged, "reports/word_gaze.csv")
    assert pd.read_csv(damaged / "reports/exclusions.csv").set_index("trial").reason.to_dict() == REASONS
    assert set(pd.read_csv(damaged / "reports/word_gaze.csv").trial) == {"p02_scene04"}
    assert not (damaged / "artifacts/models").exists()
    assert raw and all(digests(damaged, "[agi]*[oes]/*")[path] == digest for path, digest in raw.items())


def test_check_lists_every_problem_at_once(damaged, capsys, monkeypatch):
    monkeypatch.chdir(damaged)
    status, out, _ = gazecap(capsys, "check")
    assert status == 2 and "8 problems" in out
    for cause in (
        "is empty",
        "silent",
        "there is no transcript",
        "no rows with gaze",
        "cut short",
        "line 91: time runs backwards",
        "scene05.png",
    ):
        assert cause in out


def test_ids_paths_offsets_and_image_sizes(study):
    sheet = (
        pd.read_csv(study / "samples.csv")
        .head(3)
        .assign(participant=["007", "7", "=Zoë {x}"], offset=["0,25", "", ""])
    )
    shutil.copy(study / sheet.audio[0], study / unicodedata.normalize("NFD", "audio/één opname.flac"))
    sheet.loc[0, "audio"] = "audio\\één opname.flac"
    Image.open(study / "images/scene02.png").crop((0, 0, 700, 500)).save(study / "images/scene02.png")
    sheet.to_csv(study / "samples.csv", sep=";", index=False, encoding="cp1252")
    snakemake(study, "reports/word_gaze.csv")
    first = (
        pd.read_csv(study / "reports/word_gaze.csv", dtype={"participant": str})
        .groupby("participant")
        .first()
    )
    assert first.start_s.to_dict() == {"'=Zoë {x}": 0, "007": 0.25, "7": 0}
    assert first.x_px["'=Zoë {x}"] == pytest.approx(
        700 / 2, abs=15
    )  # each trial starts at the screen's centre


def test_a_sheet_s_contradictions_are_refused():
    head = "participant,image,audio,transcript,gaze,split\n"
    for rows, message in (
        ("1,a.png,x,hi,y,\n1,a.png,x,hi,y,\n", "line 3: has the same participant, image and gaze"),
        ("1,a.png,x,hi,y,train\n2,a.png,x,hi,y,test\n", "another split"),
        ("1,a.png,x,hi,y,\n2,b/a.jpg,x,hi,y,\n", "also called a"),
    ):
        Path("s.csv").write_text(head + rows)
        with pytest.raises(GazecapError, match=message):
            read_entries(Study(sheet="s.csv"))


def test_a_second_showing_offsets_in_milliseconds_and_lookalike_columns():
    Path("s.csv").write_text(
        "participant,image,audio,transcript,gaze,offset_ms,image_onst\n1,a.png,x,hi,y,1500,\n1,a.png,z,ho,w,,\n"
    )
    found = inspect_sheet(Study(sheet="s.csv"))
    assert [(entry.trial, entry.offset_s) for entry in found.entries] == [("1_a", 1.5), ("1_a_2", 0)]
    assert len(found.problems) == 1 and "image_onst would not be read as image_onset" in found.problems[0]


def test_gaze_outside_its_audio_costs_its_trial(study):
    pd.read_csv(study / "samples.csv").head(2).assign(offset_s=[1500, 0]).to_csv(
        study / "samples.csv", index=False
    )
    assert "1 × outside_audio" in snakemake(study, "artifacts/aligned/trials.parquet", ok=False)


def test_shard_names_differ_even_where_case_does_not_count():
    names = ["a", "A", "a b", "a/b", "../a", "ä"]
    assert len({shard_name(name).lower() for name in names}) == len(names)


def test_a_fitted_image_is_centred():
    screen = Screen(width_px=1280, height_px=1024)
    assert list(placement(1000, 1600, Study(image_scaling="fit"), screen).values()) == [320, 0, 640, 1024]


def test_init_overwrites_nothing(capsys):
    assert gazecap(capsys, "init", "new")[0] == 0
    Path("new/params.yaml").write_text("mine")
    status, _, err = gazecap(capsys, "init", "new")
    assert status == 2 and "exists already" in err and Path("new/params.yaml").read_text() == "mine"


def test_a_picture_keeps_its_split_as_the_study_grows():
    images, before = {f"scene{n}": f"content{n}" for n in range(60)}, {}
    for count in range(10, 61):
        now = lasting_splits(Path("splits.json"), dict(list(images.items())[:count]), 0.1)
        assert before.items() <= now.items() and Counter(now.values())["test"] == round(0.1 * count)
        before = now
    tested = next(image for image, split in now.items() if split == "test")
    assert lasting_splits(Path("splits.json"), {"a copy": images[tested]}, 0.1)["a copy"] == "test"
    assert Counter(lasting_splits(Path("splits.json"), images, 0.2).values())["val"] == 12
    assert now.items() <= lasting_splits(Path("splits.json"), images, 0.1).items()


def test_a_column_called_trial_is_refused_as_ambiguous():
    Path("samples.csv").write_text("participant,image,gaze,Trial\n1,a.png,a.csv,3\n")
    with pytest.raises(GazecapError, match=r"Trial could mean two things.*gaze_trial.*trial_number"):
        read_entries(Study())
