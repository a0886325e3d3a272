"""Snakemake and DVC can be mixed, and neither takes or loses a file of the user's."""

import shutil
from pathlib import Path

import pytest

from pipeline.versioning.dvc_files import write_stages
from tests.helpers import TABLE2, configure, digests, gazecap, sh, snakemake, worked
from tests.versioning.recordings import wav
from tests.versioning.test_dvc import commit, repro
from tests.versioning.test_voices import voices_in

FAILING = ("dvc", "exp", "run", "-S", "training.learning_rate=-1")
OWN_STAGE = "  mine:\n    cmd: echo 1 > mine.txt\n    outs: [mine.txt]\n"


def results(folder):
    return {
        path: digest
        for path, digest in digests(folder, "artifacts/*/**/*").items()
        if path.parts[-2] not in ("watched", "done")
    }


def test_an_experiment_that_fails_takes_nothing_that_snakemake_has_built(project):
    commit(project)
    built = results(project)
    sh(project, *FAILING, ok=False)
    assert results(project) == built and list(project.glob("artifacts/models/**/*.safetensors"))


@pytest.mark.slow
def test_nor_what_it_has_built_since_the_last_track(project):
    write_stages(["table2"], project)
    sh(project, "gazecap", "track")
    commit(project)
    first = results(project)
    configure(project, {"training.epochs": 2})
    snakemake(project, TABLE2)
    later = results(project)
    settings = (project / "params.yaml").read_text()
    sh(project, *FAILING, ok=False)
    assert results(project) == later != first

    (project / "params.yaml").write_text(settings)
    shutil.rmtree(project / "logs")
    sh(project, "dvc", "exp", "run", "-n", "beam", "-S", "++decoding.beam=2")
    computed = {log.stem for log in project.glob("logs/**/*.log") if "Running" in log.read_text()}
    tried = results(project)
    assert "table2" in computed and not computed & {"p01", "word_gaze", "masked_features"}
    sh(project, "bash", "-ec", "git reset -q --hard; dvc checkout")
    assert results(project) == first
    sh(project, "dvc", "exp", "apply", "beam")
    assert results(project) == tried and not worked(project, TABLE2)


@pytest.mark.slow
def test_the_user_s_files_in_reports_and_a_lab_s_clone(study, tmp_path):
    write_stages(["study"], study)
    with (study / "reports/dvc.yaml").open("a") as file:
        file.write(OWN_STAGE)
    sh(study, "dvc", "remote", "add", "-d", "store", tmp_path / "remote")
    commit(study)
    snakemake(study, "study")
    shutil.copytree(study / "reports/audit", study / "reports/for a colleague")
    shutil.copytree(study / "reports/_provenance", study / "reports/first draft/_provenance")
    (study / "reports/notes.txt").write_text("mine")
    (study / "reports/example.wav").write_bytes(wav())
    sh(study, "bash", "-ec", "git init -q reports/paper; echo a > reports/paper/thesis.tex")
    sh(study, "dvc", "repro", "reports/dvc.yaml:mine")
    repro(study)
    commit(study)
    sh(study, "dvc", "push")
    pushed = [path.read_bytes() for path in (tmp_path / "remote").rglob("*") if path.is_file()]
    assert not voices_in(tmp_path / "remote") and not {b"mine", wav()} & set(pushed)

    sh(tmp_path, "git", "clone", "-q", study, clone := tmp_path / "clone")
    sh(clone, "dvc", "pull")
    assert not repro(clone) and not sh(clone, "git", "status", "--short")
    assert "0 with a problem" in sh(clone, "gazecap", "verify")

    sh(study, "bash", "-ec", "git checkout -q HEAD~; dvc checkout --allow-missing")
    for name in ("notes.txt", "example.wav", "paper/thesis.tex", "for a colleague/index.html"):
        assert (study / "reports" / name).exists()


def test_a_file_inside_a_folder_of_results_is_refused(project, capsys, monkeypatch):
    monkeypatch.chdir(project)
    Path("artifacts/corpus/example.wav").write_bytes(wav())
    for command in ("track", "watch"):
        status, _, said = gazecap(capsys, command)
        assert status == 2 and "such as artifacts/corpus/example.wav" in said


def test_verify_leaves_the_user_s_files_alone(project, capsys, monkeypatch):
    monkeypatch.chdir(project)
    Path("reports/paper").mkdir()
    for number in range(40):
        Path(f"reports/paper/chapter{number}.tex").touch()
    Path("reports/table4.csv").write_text("a table that no job has made")
    status, said, _ = gazecap(capsys, "verify")
    assert status == 1 and "paper" not in said and "table4.csv: without a record. Rebuild" in said
    assert len(list(Path(".snakemake/log").iterdir())) <= 3  # the build's, and two plans


def test_a_removed_variant_s_files_go_in_a_run_without_a_job(project):
    variant, aligned = "reports/variants/early/selection.csv", "artifacts/aligned/word_gaze.parquet"
    original = (project / "params.yaml").read_text()
    configure(project, {"analysis.variants": {"early": {"after_s": 0.5}}})
    snakemake(project, variant)
    (project / "params.yaml").write_text(original)
    snakemake(project, aligned, "-n")
    assert (project / variant).exists()
    assert "Nothing to be done" in snakemake(project, aligned)
    assert (
        not (project / "reports/variants").exists() and not (project / "artifacts/analysis/variants").exists()
    )


@pytest.mark.slow
def test_track_stores_nothing_damaged_and_deletes_no_outdated_report(project):
    snakemake(project, "reports/words.csv", "reports/textgrids")
    sh(project, "gazecap", "track")
    pin = (project / "artifacts/aligned.dvc").read_text()
    (project / "artifacts/aligned/words.parquet").write_text("damaged")
    assert "so artifacts/aligned keeps its pin" in sh(project, "gazecap", "track")
    assert (project / "artifacts/aligned.dvc").read_text() == pin and not (
        project / "reports/words.csv.dvc"
    ).exists()
    sh(project, "dvc", "checkout", "--force", "--allow-missing")
    assert (project / "reports/words.csv").exists() and list(project.glob("reports/textgrids/*.TextGrid"))


def test_a_file_in_a_folder_that_is_made_anew_is_kept(project):
    snakemake(project, "reports/textgrids")
    (project / "reports/textgrids/notes.txt").write_text("mine")
    assert "had been changed by hand" in snakemake(project, "reports/textgrids")
    assert [path.read_text() for path in project.glob("reports/textgrids-*/notes.txt")] == ["mine"]
