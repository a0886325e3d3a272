"""Snakemake's own flags, and the console."""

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
from types import SimpleNamespace

import pandas as pd
import pytest
from filelock import FileLock

from pipeline.flow.snakemake_internals import read_invocation
from tests.helpers import (
    ENVIRONMENT,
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
    assert "Report created" in snakemake(project, "--report", "report.html")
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
        ("", {"local": True, "whole": True, "worker": False}),
        ("-n a/./b", {"targets": ("a/b",)}),
        ("--touch", {"touch": True}),
        ("--until a", {"whole": False}),
        ("--report a.html", {"report": True}),
        ("a/./b -f -R c", {"forced": ("c", "a/b")}),
        ("-F", {"forced": ("*",)}),
        ("--executor slurm", {"local": False, "limits": {"_cores": sys.maxsize}}),
        ("-j1 --resources mem_mb=5", {"limits": {"cpu": 1, "mem_mb": 5}}),
    ],
)
def test_snakemake_s_parser_still_says_what_we_read_from_it(flags, expected, monkeypatch):
    monkeypatch.setattr(sys, "argv", ["snakemake", *flags.split()])
    found = asdict(read_invocation(SimpleNamespace(is_main_process=True, rundir=".")))
    assert {name: found[name] for name in expected} == expected


def test_snakemake_s_own_output_comes_on_request_or_without_the_plug_in(project):
    profile, table = project / "profiles/default/config.yaml", "reports/table4.csv"
    ours = snakemake(project, table)
    assert "Done: 1 job" in ours and "Job stats" not in ours and "Assuming" not in ours
    assert "Job stats" in snakemake(project, table, "-f", "-p")
    profile.write_text(profile.read_text().replace("logger: gazecap", ""))
    assert "Job stats" in snakemake(project, table, "-f")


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
