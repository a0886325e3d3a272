"""Jobs that start from a process with the libraries loaded are the same as any other, and nothing outlives its run."""

import os
import re
import signal
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest

from pipeline.common import r
from tests.helpers import ENVIRONMENT, digests, needs_r, sh, snakemake

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="jobs are preloaded only on Linux")
TARGET = "artifacts/aligned/word_gaze.parquet"
IN_READY_R = """
import sys
from pathlib import Path
from pipeline.common import r, r_scripts
from pipeline.flow.preloading.starting import start_r
start_r()
for script in sys.argv[1:]:
    Path("script.R").write_text(script)
    with r_scripts.work_folder() as work:
        work.mkdir()
        r_scripts.run_script(r.find_r(), Path("script.R").resolve(), work)
        print((work / "out").read_text(), end="")
"""


def processes_in(folder):
    return [
        p
        for p in psutil.process_iter(["cwd", "status"])
        if p.info["cwd"] == str(folder) and p.info["status"] != "zombie"
    ]


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def test_the_outputs_and_the_records_are_those_of_a_plain_process(project, tmp_path):
    """No socket can have so long a path, so the second run has no server."""
    snakemake(project, TARGET, "--forcerun", "collect_words", "word_gaze")
    assert not processes_in(project)
    preloaded = digests(project, "artifacts/aligned/**/*")
    (long := tmp_path / ("long" * 25)).mkdir()
    snakemake(project, TARGET, "--forcerun", "collect_words", "word_gaze", env={"TMPDIR": str(long)})
    assert digests(project, "artifacts/aligned/**/*") == preloaded and not list(long.glob("gazecap-*"))


def test_a_training_finds_pytorch_loaded_and_gives_the_same_bytes(project, tmp_path):
    run = "artifacts/models/main/gaze-seq/seed1"
    imports = {"PYTHONPROFILEIMPORTTIME": "1"}  # each process then lists what it imports
    (project / run / "_provenance/curve.parquet.json").unlink()
    output = snakemake(project, f"{run}/by_ssd.safetensors", env=imports)
    # The list has what `import torch` names, but not the name that the server gives to importlib.
    assert re.findall(r"(?m)\| +(torch|torch\.version)$", output) == ["torch.version"]
    preloaded = digests(project, f"{run}/**/*")
    (long := tmp_path / ("long" * 25)).mkdir()
    snakemake(project, "--force", f"{run}/by_ssd.safetensors", env={"TMPDIR": str(long)})
    assert digests(project, f"{run}/**/*") == preloaded


@pytest.mark.parametrize("whom", ["snakemake", "the job's stand-in"])
def test_a_kill_leaves_no_process(project, whom):
    (log := next(project.glob("logs/train/*"))).unlink()
    command = ["snakemake", "--force", "artifacts/models/main/gaze-seq/seed1/by_ssd.safetensors"]
    run = subprocess.Popen(command, cwd=project, env=ENVIRONMENT, stderr=subprocess.PIPE, text=True)
    wait_until(lambda: log.exists() and "Running" in log.read_text())
    if whom == "snakemake":
        run.kill()
    else:
        for child in psutil.Process(run.pid).children(recursive=True):
            if "pipeline.flow.preloading.job" in child.cmdline():
                os.kill(child.pid, signal.SIGKILL)
    _, errors = run.communicate()
    wait_until(lambda: not processes_in(project))
    is_finished = "Done" in log.read_text()
    assert is_finished if whom == "snakemake" else "was killed" in errors and not is_finished


@needs_r
def test_the_ready_r_gives_each_script_a_clean_start_and_a_fault_its_message():
    tell = 'cat(exists("left"), isNamespaceLoaded("glmmTMB"), "", file = "out"); left <- 1'
    assert sh(Path(), sys.executable, "-c", IN_READY_R, tell, tell) == "FALSE TRUE FALSE TRUE "
    output = sh(Path(), sys.executable, "-c", IN_READY_R, 'stop("no such model")', ok=False)
    assert "no such model" in output and r.find_r().versions in output
