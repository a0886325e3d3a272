"""Snakemake's own flags, the console, and a project that the release made."""

import os
import pty
import shutil
import signal
import subprocess
import sys
import time
import unicodedata
from contextlib import suppress
from dataclasses import asdict
from importlib.util import find_spec
from pathlib import Path

import pandas as pd
import pytest
from filelock import FileLock

from pipeline.flow import console
from pipeline.flow.invocation import FORCED, read_invocation
from tests.helpers import (
    ENVIRONMENT,
    RELEASES,
    ROOT,
    TABLE2,
    configure,
    gazecap,
    planned,
    sh,
    snakemake,
    worked,
)

ALIGNED, MASKED = "artifacts/aligned/word_gaze.parquet", "artifacts/vision/masked.parquet"


def test_summary_touch_and_report(project):
    assert not worked(project, TABLE2)
    assert "Nothing to be done" in sh(project, "snakemake", TABLE2)
    snakemake(project, "--report", "report.html")
    assert "table2.csv" in (project / "report.html").read_text()
    configure(project, {"training.learning_rate": 0.01})
    output = snakemake(project, TABLE2, "--summary")
    plans = {line.split("\t")[0]: line.split("\t")[-1] for line in output.splitlines()}
    assert (plans[TABLE2], plans[ALIGNED]) == ("update pending", "no update")
    assert "train: training.learning_rate 0.02 → 0.01" in output
    assert "--touch cannot mark" in snakemake(project, TABLE2, "--touch", "--workflow-profile=none", ok=False)
    assert "train" in planned(snakemake(project, TABLE2, "-n")) and not list(
        project.glob(".snakemake/locks/*")
    )


def test_your_own_handlers_files_and_directory(project, tmp_path):
    snakefile, mine = project / "Snakefile", project / "artifacts/corpus/windows/mine.parquet"
    snakefile.write_text(
        f"onsuccess:\n    shell('touch ended')\n{snakefile.read_text()}\nonstart:\n    shell('touch began')\n"
    )
    shutil.copy(mine.with_stem("p01"), mine)
    (project / ALIGNED).unlink()
    (tmp_path / "elsewhere").mkdir()
    command = [tmp_path / "elsewhere", ALIGNED, "--directory", project, "--snakefile", snakefile]
    with FileLock(project / ".gazecap/run.lock"):
        assert snakemake(*command, ok=False).splitlines()[-1].startswith("gazecap: Another run is at work")
    assert "10 trials are kept" in snakemake(*command) and not (tmp_path / "elsewhere/.gazecap").exists()
    assert all(path.exists() for path in (mine, project / "began", project / "ended"))


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        ("", {"local": True, "whole": True, "plain_console": True, "worker": False}),
        ("-n a/./b", {"plain_console": False, "targets": ("a/b",)}),
        ("--touch", {"touch": True}),
        ("--until a", {"whole": False}),
        ("--report a.html", {"report": True}),
        ("--rerun-triggers mtime", {"all_triggers": True}),  # as asked, and not by a profile
        ("--executor slurm", {"local": False, "limits": {"_cores": sys.maxsize}}),
        ("--mode subprocess", {"worker": True}),
        ("-j1 --resources mem_mb=5", {"limits": {"cpu": 1, "mem_mb": 5}}),
    ],
)
def test_snakemake_s_parser_still_says_what_we_read_from_it(flags, expected, monkeypatch):
    monkeypatch.setattr(sys, "argv", ["snakemake", *flags.split()])
    monkeypatch.setenv(FORCED, "[]")
    assert {name: value for name, value in asdict(read_invocation()).items() if name in expected} == expected


def test_a_profile_may_not_keep_your_own_rules_from_rerunning(study):
    for name, text in (
        ("profiles/default/config.yaml", "rerun-triggers: mtime"),
        ("Snakefile", "rule own:\n  output: 'a'\n  shell: 'true'"),
    ):
        (study / name).write_text(f"{(study / name).read_text()}\n{text}\n")
    assert "delete the line rerun-triggers" in snakemake(study, ALIGNED, "-n", ok=False)


def test_snakemake_still_prints_the_messages_that_the_console_looks_for():
    source = "".join(path.read_text() for path in Path(find_spec("snakemake").origin).parent.rglob("*.py"))
    assert [
        text for text in (*console.CHATTER, *console.STOPPING, console.NOT_RESTORED) if text not in source
    ] == []


@pytest.mark.slow
def test_no_cached_feature_outlives_its_code_or_a_forced_run(project, tmp_path):
    before = (project / MASKED).read_bytes()
    assert "Encoded 5 new" in worked(project, MASKED, "-R", "masked_features")["masked_features"]
    for name in ("pipeline", "workflow"):
        shutil.copytree(ROOT / name, tmp_path / "code" / name)
    backbone = tmp_path / "code/pipeline/vision/backbone.py"
    backbone.write_text(backbone.read_text().replace("(0.485,", "(0.1,"))
    output = snakemake(project, MASKED, env={"PYTHONPATH": str(tmp_path / "code")})
    assert (
        "the code changed in pipeline.vision.backbone" in output and (project / MASKED).read_bytes() != before
    )


@pytest.mark.slow
def test_a_participant_who_leaves_is_gone_and_a_late_recording_is_found(project, capsys, monkeypatch):
    sheet = pd.read_csv(project / "samples.csv").query("participant == 'p01'")
    sheet.assign(audio=["audio/één.flac", *sheet.audio[1:]]).to_csv(project / "samples.csv", index=False)
    configure(project, {"max_excluded_share": 0.5})
    snakemake(project, ALIGNED)
    assert set(pd.read_parquet(project / "artifacts/corpus/windows").trial.str[:3]) == {"p01"}
    assert list(pd.read_parquet(project / "artifacts/aligned/exclusions.parquet").reason) == ["missing_audio"]
    shutil.copy(project / sheet.audio[0], project / unicodedata.normalize("NFD", "audio/één.flac"))
    snakemake(project, ALIGNED)
    assert pd.read_parquet(project / "artifacts/aligned/exclusions.parquet").empty


@pytest.mark.slow
def test_every_command_that_verify_prints_works(project, capsys, monkeypatch):
    monkeypatch.chdir(project)
    (project / "reports/stray.csv").write_text("a\n")
    (project / TABLE2).unlink()
    for line in gazecap(capsys, "verify")[1].splitlines()[:-1]:
        sh(project, "bash", "-c", line.partition(" with: ")[2])
    assert gazecap(capsys, "verify")[0] == 0


def test_a_mistyped_correction_is_not_ignored(study):
    (study / "corrections").mkdir()
    (study / "corrections/excluded.csv").write_text("trial\np01_scene01\n")
    (study / "corrections/notes.txt").touch()
    output = snakemake(study, ALIGNED, "-n", ok=False)
    assert "corrections/excluded.csv would not be read" in output and "notes" not in output
    (study / "corrections").rename(study / "Correction")
    assert "Correction/excluded.csv would not be read" in snakemake(study, ALIGNED, "-n", ok=False)
    configure(study, {"corrections.exclude": "corrections/exclued.csv"})
    assert "corrections/exclued.csv does not exist" in snakemake(study, ALIGNED, "-n", ok=False)


@pytest.mark.slow
def test_a_terminal_gets_a_bar_and_ctrl_c_one_line(study):
    screen, terminal = pty.openpty()
    streams = {"stdout": terminal, "stderr": terminal, "start_new_session": True}
    run = subprocess.Popen(
        ["snakemake", TABLE2], cwd=study, env=ENVIRONMENT | {"COLUMNS": "100", "LINES": "30"}, **streams
    )
    os.close(terminal)
    shown = b""
    while not any(study.glob("logs/align/*")) or b"left" not in shown:
        shown += os.read(screen, 4096)
    time.sleep(0.2)
    os.killpg(run.pid, signal.SIGINT)
    with suppress(OSError):
        while part := os.read(screen, 4096):
            shown += part
    lines = shown.decode().strip().split("\n")
    assert run.wait() and "jobs, about" in shown.decode() and "Stopped." in lines[-1] and len(lines) < 6


def test_windows_is_sent_to_wsl(capsys, monkeypatch):
    monkeypatch.setattr(sys, "platform", "win32")
    status, _, err = gazecap(capsys, "demo")
    assert status == 2 and "WSL" in err


@pytest.mark.slow
def test_a_project_of_the_release_goes_on_with_its_own_files(released, random_resnet, tmp_path):
    release = released(RELEASES[0])
    changes = {
        "models": ["gaze-seq"],
        "seeds": [1],
        "backbone.architecture": "resnet18",
        "training.epochs": 1,
    }
    changes |= {"backbone.weights": str(random_resnet), "coco.source": "none", "pretraining.regions": "none"}
    script = f"from pathlib import Path; from pipeline.demo.project import make_demo; make_demo(Path('old'), 3, 1, {changes})"
    sh(tmp_path, sys.executable, "-P", "-c", script, env=release.env)
    pd.read_csv(sheet := tmp_path / "old/samples.csv").assign(trial=1).to_csv(sheet, index=False)
    snakemake(old := tmp_path / "old", "reports/word_gaze.csv", env=release.env)
    before = pd.read_csv(old / "reports/word_gaze.csv")
    own_files = {
        path: path.read_bytes()
        for path in (old / "Snakefile", old / "params.yaml", old / "dvc.yaml", *old.glob("profiles/*/*"))
    }

    assert "read as gaze_trial" in snakemake(old, "reports/word_gaze.csv")
    same = ["trial", "start_s", "x_px", "labels"]
    pd.testing.assert_frame_equal(pd.read_csv(old / "reports/word_gaze.csv")[same], before[same])
    assert set(before) <= set(pd.read_csv(old / "reports/word_gaze.csv"))
    sh(old, "dvc", "repro")
    sh(old, "dvc", "repro", "--single-item", "reports/dvc.yaml:table4")
    assert list(old.glob("reports/_provenance/*.dvc"))
    assert not worked(old, TABLE2)
    assert all(path.read_bytes() == content for path, content in own_files.items())
    params = old / "params.yaml"
    params.write_text(params.read_text().replace("sigma_deg: 1.0", "sigma_deg: 2.0"))
    assert {"saliency", "train", "table2"} <= set(planned(snakemake(old, TABLE2, "-n")))

    # The manual's upgrade step.
    sh(tmp_path, "gazecap", "init", new := tmp_path / "new")
    sh(old, "gazecap", "stages", "table2")
    shutil.copytree(new / "profiles", old / "profiles", dirs_exist_ok=True)
    (old / "dvc.lock").unlink()
    sh(old, "snakemake", "reports/words.csv")
    sh(old, "dvc", "repro", "reports/dvc.yaml:table2")
    sh(old, "dvc", "remote", "add", "-d", "store", tmp_path / "remote")
    sh(old, "bash", "-ec", "git add -A; git commit -qm upgraded; dvc push")
    sh(tmp_path, "git", "clone", "-q", old, clone := tmp_path / "clone")
    sh(clone, "dvc", "pull")
    assert (clone / TABLE2).read_bytes() == (old / TABLE2).read_bytes()
