"""What several test modules share."""

import hashlib
import io
import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from pipeline.commands.cli import main
from pipeline.common import r
from pipeline.metrics.vectors import WordVectors
from pipeline.settings.load import changed, load_settings
from pipeline.settings.writing import params_text

ROOT = Path(__file__).parent.parent
ENVIRONMENT = os.environ | {
    "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
    **{f"GIT_{who}_{what}": "test" for who in ("AUTHOR", "COMMITTER") for what in ("NAME", "EMAIL")},
}
TABLE2 = "reports/table2.csv"
RELEASES = ("18391d2", "b374b86", "0efe3d7", "fd52770")  # versions 1.0 to 1.3
needs_r = pytest.mark.skipif(not r.find_r(), reason=f"they need R. {r.HOW_TO_GET}")


def sh(folder, *command, ok=True, env=None):
    """Runs a real program, and returns all that it printed."""
    done = subprocess.run(
        list(map(str, command)),
        cwd=folder,
        env=ENVIRONMENT | (env or {}),
        text=True,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
    )
    assert (done.returncode == 0) == ok, done.stdout[-5000:]
    return done.stdout


def snakemake(folder, *arguments, **options):
    output = sh(folder, "snakemake", "-j8", *arguments, **options)
    assert "InputFunctionException" not in output  # which Snakemake prints, and goes on
    return output


def planned(output):
    """Snakemake's job counts by rule."""
    stats = output.partition("Job stats:")[2].partition("\ntotal")[0]
    return {rule: int(count) for rule, count in re.findall(r"^(\w+) +(\d+)$", stats, re.MULTILINE)}


def worked(folder, *targets):
    """Builds, and returns the logs of the jobs that computed something, as opposed to keeping their outputs."""
    shutil.rmtree(folder / "logs", ignore_errors=True)
    snakemake(folder, *targets)
    logs = {
        str(p.relative_to(folder / "logs").with_suffix("")): p.read_text()
        for p in folder.glob("logs/**/*.log")
    }
    return {name: text for name, text in logs.items() if "Running" in text}


def configure(folder, changes):
    settings = changed(load_settings(folder / "params.yaml"), changes, "the test")
    (folder / "params.yaml").write_text(params_text(settings))


def gazecap(capsys, *arguments):
    status = main(list(map(str, arguments)))
    return status, *capsys.readouterr()


def printed_table(capsys, *arguments):
    status, out, err = gazecap(capsys, *arguments)
    assert status == 0, err
    return pd.read_csv(io.StringIO(out), dtype={"trial": str, "word": str})


def digests(folder, pattern):
    return {
        path: hashlib.sha256(path.read_bytes()).hexdigest() for path in folder.glob(pattern) if path.is_file()
    }


def random_vectors(words, seed=0, size=5):
    return WordVectors(list(words), np.random.default_rng(seed).normal(size=(len(words), size)), "generated")


def read_json(path):
    return json.loads(path.read_text())


def write_sheets(**sheets):
    """Each is its columns' names with spaces between, and its rows."""
    for name, (columns, rows) in sheets.items():
        pd.DataFrame(rows, columns=columns.split()).to_csv(f"{name}.csv", index=False)
