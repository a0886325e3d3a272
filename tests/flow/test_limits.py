"""How many jobs really run at once."""

import os
import shutil
from pathlib import Path

import pytest

from pipeline.demo.project import make_demo
from tests.helpers import configure, sh

# Each job says when it runs, and stays until a third has joined it or until one would have.
ALIGNER = """
import os, time
from pathlib import Path

def slowly(samples, rate, words, language):
    mark = Path("running", str(os.getpid()))
    mark.touch()
    for _ in range(25):
        with open("seen.txt", "a") as seen:
            seen.write(f"{len(os.listdir('running'))}\\n")
        time.sleep(0.1)
    mark.unlink()
    step = len(samples) / rate / len(words)
    return [(n * step, (n + 1) * step) for n in range(len(words))]
"""
pytestmark = pytest.mark.skipif(
    len(getattr(os, "sched_getaffinity", lambda _: ())(0)) < 2, reason="needs Linux and two cores"
)


@pytest.fixture(scope="module")
def crowd(once):
    changes = {"speech.aligner": "crowd:slowly", "coco.source": "none", "pretraining.regions": "none"}
    return once("crowd", lambda folder: make_demo(folder, 1, 4, changes))


def on_two_cores(folder, *arguments):
    two = ",".join(map(str, sorted(os.sched_getaffinity(0))[:2]))
    return sh(folder, "taskset", "-c", two, "snakemake", *arguments)


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        (["-j8"], 2),
        pytest.param(["-j1"], 1, marks=pytest.mark.slow),
        pytest.param(["--cores", "8"], 2, marks=pytest.mark.slow),
        pytest.param(["-j8", "--resources", "mem_mb=1500"], 1, marks=pytest.mark.slow),
    ],
)
def test_no_more_jobs_run_than_fit(crowd, flags, expected):
    folder = shutil.copytree(crowd, Path("project").resolve())
    (folder / "crowd.py").write_text(ALIGNER)
    (folder / "running").mkdir()
    on_two_cores(folder, "artifacts/aligned/words.parquet", *flags)
    assert max(map(int, (folder / "seen.txt").read_text().split())) == expected


@pytest.mark.parametrize(("flag", "threads"), [("-j1", 1), ("-j8", 2)])
def test_a_job_gets_no_more_threads_than_were_given(crowd, flag, threads):
    folder = shutil.copytree(crowd, Path("project").resolve())
    configure(folder, {"training.threads": 8})
    commands = on_two_cores(folder, "artifacts/models/main/no-gaze/seed1/curve.parquet", flag, "-n", "-p")
    assert f".log train {threads}\n" in commands
