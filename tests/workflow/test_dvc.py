import shutil

import pytest

from tests.helpers import TABLE2, configure, sh, snakemake, worked


def commit(folder):
    output = sh(folder, "dvc", "repro")
    sh(folder, "git", "add", "-A")
    sh(folder, "git", "commit", "-qm", "results")
    return output


@pytest.mark.slow
def test_a_clone_pulls_any_commit_and_computes_nothing(project, tmp_path):
    sh(project, "dvc", "remote", "add", "-d", "store", tmp_path / "remote")
    commit(project)
    first = (project / TABLE2).read_text()
    configure(project, {"study.name": "renamed"})
    commit(project)
    second = (project / TABLE2).read_text()
    assert "study.name" in sh(project, "dvc", "params", "diff", "HEAD~")
    sh(project, "dvc", "push", "--all-commits")

    sh(tmp_path, "git", "clone", "-q", project, clone := tmp_path / "clone")
    assert not (clone / TABLE2).exists()
    sh(clone, "dvc", "pull")
    assert not worked(clone, TABLE2) and (clone / TABLE2).read_text() == second != first
    sh(clone, "git", "checkout", "-q", "HEAD~")
    assert "Nothing to be done" not in snakemake(clone, TABLE2, "-n")
    sh(clone, "dvc", "fetch")
    sh(clone, "dvc", "checkout")
    assert not worked(clone, TABLE2) and (clone / TABLE2).read_text() == first


@pytest.mark.slow
def test_experiments_metrics_and_plots(project):
    commit(project)
    sh(project, "dvc", "exp", "run", "-S", "training.learning_rate=0.001")
    assert "gaze-seq.by_ssd.ssd" in sh(project, "dvc", "metrics", "diff")
    assert "training.learning_rate" in sh(project, "dvc", "params", "diff")
    sh(project, "dvc", "plots", "show")
    page = (project / "dvc_plots/index.html").read_text()
    assert all(text in page for text in ("Table 2", "Validation CIDEr", "gaze-seq"))


@pytest.mark.slow
def test_a_study_without_table_2_is_pulled_whole(project, tmp_path):
    for name in ("artifacts/models", "artifacts/vision", "reports/_provenance", "reports/_tables"):
        shutil.rmtree(project / name)
    for path in project.glob("reports/[tc]*.*"):
        if path.name != "curves.vega.json":
            path.unlink()
    sh(project, "dvc", "remote", "add", "-d", "store", tmp_path / "remote")
    sh(
        project,
        "bash",
        "-ec",
        "dvc repro reports/dvc.yaml:table4; git add -A; git commit -qm results; dvc push",
    )
    sh(tmp_path, "git", "clone", "-q", project, clone := tmp_path / "clone")
    assert not (clone / "reports/table4.csv").exists()
    sh(clone, "dvc", "pull")
    assert not worked(clone, "reports/table4.csv")
    sh(clone, "gazecap", "verify")
