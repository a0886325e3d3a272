import pytest

from tests.helpers import TABLE2, configure, sh, snakemake


def commit(folder):
    output = sh(folder, "dvc", "repro")
    sh(folder, "git", "add", "-A")
    sh(folder, "git", "commit", "-qm", "results")
    return output


def test_a_clone_pulls_any_commit_and_runs_no_job(project, tmp_path):
    sh(project, "dvc", "remote", "add", "-d", "store", tmp_path / "remote")
    assert "Job stats" not in commit(project)
    first = (project / TABLE2).read_text()
    configure(project, {"study.name": "renamed"})
    commit(project)
    second = (project / TABLE2).read_text()
    assert "study.name" in sh(project, "dvc", "params", "diff", "HEAD~")
    sh(project, "dvc", "push", "--all-commits")

    sh(tmp_path, "git", "clone", "-q", project, clone := tmp_path / "clone")
    assert not (clone / TABLE2).exists()
    sh(clone, "dvc", "pull")
    assert (
        "Nothing to be done" in snakemake(clone, TABLE2) and (clone / TABLE2).read_text() == second != first
    )
    sh(clone, "git", "checkout", "-q", "HEAD~")
    assert "Nothing to be done" not in snakemake(clone, TABLE2, "-n")
    sh(clone, "dvc", "fetch")
    sh(clone, "dvc", "checkout")
    assert "Nothing to be done" in snakemake(clone, TABLE2) and (clone / TABLE2).read_text() == first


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
def test_a_table_that_was_asked_for_by_name_is_versioned_too(project, tmp_path):
    sh(project, "dvc", "remote", "add", "-d", "store", tmp_path / "remote")
    for _ in range(2):
        sh(project, "dvc", "repro", "reports/dvc.yaml:table4")
    commit(project)
    sh(project, "dvc", "push")
    sh(tmp_path, "git", "clone", "-q", project, clone := tmp_path / "clone")
    assert not (clone / "reports/table4.csv").exists()
    sh(clone, "dvc", "pull")
    assert "Nothing to be done" in snakemake(clone, "reports/table4.csv", TABLE2)
    sh(clone, "gazecap", "verify")
