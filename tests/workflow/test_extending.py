"""The examples of docs/extending.md, in a real project."""

import shutil

import pandas as pd
import pytest

import gazecap
from pipeline.migration.checkpoints import open_checkpoint
from tests.documents import blocks, settings_in
from tests.helpers import TABLE2, configure, planned, sh, snakemake, worked

GAZE = "reports/word_gaze.csv"


def test_an_own_model_and_own_captions_reach_the_tables(project):
    (project / "my_models.py").write_text(source := blocks("extending.md", "python", "Your own model")[0])
    (project / "blip.csv").write_text(blocks("extending.md", "csv", "Captions made")[0])
    trials = gazecap.table("trials", project)
    trials.rename(columns={"trial": "image_id", "transcript": "caption"})[["image_id", "caption"]].to_csv(
        project / "own.csv"
    )
    configure(
        project, settings_in("extending.md", "Your own model") | {"models": ["no-gaze"], "training.epochs": 2}
    )
    configure(
        project,
        {
            "own_captions": settings_in("extending.md", "Captions made")["own_captions"]
            | {"perfect": "own.csv"}
        },
    )
    snakemake(project, TABLE2, "reports/significance.csv")
    table = gazecap.table("table2", project).groupby("model").ssd.first()
    assert table["perfect"] == pytest.approx(0, abs=1e-3) and table["blip"] > 0.5 and table["most-looked"] > 0
    tests = gazecap.table("significance", project).query("metric == 'ssd'").set_index("model")
    assert set(tests.index) == {"most-looked", "blip", "perfect"}
    assert tests.difference["perfect"] == pytest.approx(-table["no-gaze"], abs=2e-3)

    (project / "my_models.py").write_text(source.replace("bias=False", "bias=True"))
    output = snakemake(project, TABLE2, "-n")
    assert "train: the code changed in my_models" in output and planned(output)["train"] == 1
    with pytest.raises(gazecap.GazecapError, match="name it under own_models"):
        open_checkpoint(project / "artifacts/models/main/most-looked/seed1/by_ssd.safetensors")


def test_bad_own_captions_stop_the_run_before_any_training(project):
    (project / "blip.csv").write_text("image_id,caption\nelsewhere,Ik zie een boom.\n")
    configure(project, settings_in("extending.md", "Captions made") | {"training.epochs": 3})
    shutil.rmtree(project / "logs")
    assert "blip.csv has no caption for" in sh(project, "snakemake", "-j1", TABLE2, ok=False)
    assert not (project / "logs/train").exists()


def test_a_name_means_one_table(project):
    (project / "reports/words.csv").write_text("trial,fixations\n007,2\n")
    with pytest.raises(gazecap.GazecapError, match=r"ask for 'words\.csv' or 'aligned/words'"):
        gazecap.table("words", project)
    assert list(gazecap.table("words", project, report=True).trial) == ["007"]
    assert gazecap.table("words", project, report=False).equals(gazecap.table("aligned/words", project))
    (project / "artifacts/aligned/trials.parquet").unlink()
    with pytest.raises(gazecap.GazecapError, match="has no table 'trials'"):
        gazecap.table("trials", project)


def test_people_have_no_ssd_since_theirs_would_be_another_quantity(built):
    table = gazecap.table("table2", built).set_index("model")
    assert list(table.index[table.ssd.isna()]) == ["human"] and table.rouge_l["human"] > 0
    assert "NaN" not in (built / "reports/table2.json").read_text()


def test_an_own_aligner_times_the_words(project):
    (project / "my_aligner.py").write_text(blocks("extending.md", "python", "Your own aligner")[0])
    configure(project, settings_in("extending.md", "Your own aligner"))
    snakemake(project, "artifacts/aligned/words.parquet")
    lengths = gazecap.table("words", project).eval("length = end_s - start_s").groupby("trial").length
    assert lengths.std().max() < 1e-9 and lengths.ngroups == 10


@pytest.mark.slow
def test_an_own_rule_is_rerun_for_its_input_its_params_and_its_code(project):
    (project / "boxes.csv").rename(drawn := project / "drawn.csv")
    snakefile = project / "Snakefile"
    snakefile.write_text(snakefile.read_text() + "\n\n" + blocks("extending.md", "snakemake")[0])
    snakemake(project, GAZE)
    drawn.write_text(drawn.read_text().replace("boom", "eik"))
    assert set(worked(project, GAZE)) == {"ingest", "word_gaze", "reports/word_gaze"}
    assert "eik" in set(pd.read_csv(project / GAZE).labels)
    assert {"boxes", "word_gaze_table"} <= set(
        planned(snakemake(project, GAZE, "-n", "--config", "user={margin: 5}"))
    )
    assert "goes under user" in snakemake(project, GAZE, "-n", "--config", "margin=5", ok=False)
    snakefile.write_text(snakefile.read_text().replace("+= params", "+= 2 * params"))
    assert {"boxes", "word_gaze_table"} <= set(planned(snakemake(project, GAZE, "-n")))


def test_a_recording_that_an_own_rule_makes_is_asked_for(project):
    (project / "audio/p01_scene01.flac").rename(project / "p01_scene01.raw")
    with (project / "Snakefile").open("a") as snakefile:
        snakefile.write(
            '\nrule convert:\n    input: "{name}.raw"\n    output: "audio/{name}.flac"\n    shell: "cp {input} {output}"\n'
        )
    assert planned(snakemake(project, GAZE, "-n"))["convert"] == 1


def test_the_notebook_functions(built, monkeypatch):
    monkeypatch.chdir(built)
    names = {}
    exec(blocks("api.md", "python", "In a notebook")[0], names)
    planted = pd.read_csv("planted/words.csv").query("trial == 'p01_scene01'")
    assert list(names["fixations"].start) == pytest.approx(
        list(pd.read_csv("planted/fixations.csv").query("trial == 'p01_scene01'").start_s)
    )
    assert list(names["words"].start) == pytest.approx(list(planted.start_s), abs=0.15)
    assert len(names["figure"].axes) == 2 + len(planted) and names["scores"]["cider"] > 0
    with pytest.raises(gazecap.GazecapError, match="There are aligned/word_gaze"):
        gazecap.table("word_gase")
