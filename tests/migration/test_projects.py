"""`gazecap migrate` on a project that each release has made."""

import io
import re
import shutil
import sys
from pathlib import Path

import pandas as pd
import pytest

from pipeline.migration.files import with_gaze_trial
from pipeline.reading.yaml_text import parse_yaml
from tests.documents import blocks
from tests.helpers import RELEASES, TABLE2, gazecap, sh
from tests.versioning.test_voices import share, voices_in

OWN_STAGE = "stages:\n  mine:  # my own\n    cmd: snakemake mine.csv\n    always_changed: true\n"
LOCK = Path(".gazecap/run.lock")
SMALL = {"models": ["gaze-2seq"], "seeds": [1], "coco.source": "none", "pretraining.regions": "none"}


def contents(folder):
    return {
        p.relative_to(folder): p.read_bytes()
        for p in folder.rglob("*")
        if p.is_file() and ".git" not in p.parts
    }


def edit(path, old, new):
    text = Path(path).read_text()
    assert old in text
    Path(path).write_text(text.replace(old, new, 1))


def yaml(path):
    return parse_yaml(Path(path).read_text(), path)


def made_by(release, folder, *arguments):
    script = f"from pathlib import Path; from pipeline.demo.project import make_demo; make_demo(Path('old'), *{arguments})"
    sh(folder, sys.executable, "-P", "-c", script, env=release.env)
    return folder / "old"


def started_by(release, folder):
    module = "pipeline.cli" if (release.root / "pipeline/cli.py").exists() else "pipeline.commands.cli"
    command = f"import sys; from {module} import main; sys.exit(main(['init', 'old']))"
    sh(folder, sys.executable, "-P", "-c", command, env=release.env)
    return folder / "old"


@pytest.mark.parametrize("commit", RELEASES[:3])
def test_a_project_keeps_its_own_parts_and_its_originals(released, commit, tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(old := started_by(released(commit), tmp_path))
    edit("dvc.yaml", "stages:\n", OWN_STAGE)
    edit("profiles/slurm/config.yaml", "jobs: 100", "jobs: 7\nslurm-requeue: true")
    before = contents(old)
    status, _, refusal = gazecap(capsys, "check")
    assert status == 2 and "run `gazecap migrate`" in refusal

    status, said, _ = gazecap(capsys, "migrate")
    after, (originals,) = contents(old), old.glob("before-migration/2*")
    changed = {path for path in before if after.get(path) != before[path]}
    assert status == 0 and changed == set(map(Path, re.findall(r"(?m)^Changed (\S+):", said))) > {
        Path("params.yaml")
    }
    assert all((originals / path).read_bytes() == before[path] for path in changed)
    assert list(yaml("dvc.yaml")["stages"]) == ["sources", "align", "results", "mine"]
    assert (
        list(yaml("reports/dvc.yaml")["stages"]) == ["study"] and "# my own" in Path("dvc.yaml").read_text()
    )
    assert yaml("profiles/slurm/config.yaml").items() >= {"jobs": 7, "slurm-requeue": True}.items()
    sh(tmp_path, "gazecap", "init", "new")
    assert yaml("profiles/default/config.yaml") == yaml("../new/profiles/default/config.yaml")
    assert "already" in gazecap(capsys, "migrate")[1] and contents(old) == after


def test_a_file_with_a_mistake_changes_nothing(tmp_path, capsys):
    Path("params.yaml").write_text("version: 2\ntraining: {epochs: many}")
    status, _, said = gazecap(capsys, "migrate")
    assert (
        status == 2
        and "training.epochs" in said
        and set(contents(tmp_path)) - {LOCK} == {Path("params.yaml")}
    )


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("participant,trial,gaze\np1,trial,é", "participant,gaze_trial,gaze\np1,trial,é"),
        ('\ufeff"Trial";image;gaze\r\n1;a;b', '\ufeff"gaze_trial";image;gaze\r\n1;a;b'),
        ("Trial\n\nimage\tgaze\t trial \n", "Trial\n\nimage\tgaze\t gaze_trial \n"),
        ("Pilot,,\nimage,gaze,trial\n", "Pilot,,\nimage,gaze,gaze_trial\n"),
        ("image,gaze,trial_type,kind\na,b,c,trial\n",) * 2,
        ("image,gaze,gaze_trial,trial\n",) * 2,
    ],
)
def test_only_the_header_s_trial_is_renamed(old, new):
    assert with_gaze_trial(old.encode()) == new.encode()


@pytest.mark.slow
@pytest.mark.parametrize("commit", RELEASES[:3])
def test_a_built_project_of_each_release_goes_on(
    released, commit, random_resnet, tmp_path, capsys, monkeypatch
):
    release, first = released(commit), commit == RELEASES[0]
    network = {
        "backbone.architecture": "resnet18",
        "backbone.weights": str(random_resnet),
        "training.epochs": 2,
    }
    monkeypatch.chdir(old := made_by(release, tmp_path, 5, 2, SMALL | network))
    if first:
        pd.read_csv("samples.csv").assign(trial=1).to_csv("samples.csv", index=False)
    script = "dvc repro; dvc repro -s reports/dvc.yaml:word_gaze; git add -A; git commit -qm old"
    sh(old, "bash", "-ec", script, env=release.env)
    gaze, table = pd.read_csv("reports/word_gaze.csv"), Path(TABLE2).read_bytes()
    splits = pd.read_parquet("artifacts/aligned/trials.parquet").set_index("image").split.to_dict()
    said = pd.read_parquet("artifacts/models/main/gaze-2seq/seed1/hypotheses.parquet").iloc[-1]

    assert ("no equal today" in gazecap(capsys, "migrate")[1]) == first
    assert next(old.glob(f"before-migration/*/{TABLE2}")).read_bytes() == table
    assert bool(list(old.glob("before-migration/**/by_ssd.safetensors"))) == first
    options = ["--gaze", "reports/word_gaze.csv", "--trial", said.trial]
    status, caption, _ = gazecap(capsys, "caption", f"images/{said.trial[4:]}.png", *options)
    assert status == 0 and (first or caption == f"{said.caption}\n")  # the first could give an empty caption
    assert Path("splits.json").exists() or "split" in pd.read_csv("samples.csv")

    assert {"table2", "word_gaze"} <= yaml("reports/dvc.yaml")["stages"].keys()
    sh(old, "bash", "-ec", "dvc repro; git add -A; git commit -qm new")
    assert "before-migration" not in sh(old, "git", "ls-files")
    if commit == RELEASES[1]:  # the first's models have no equal today, and the third's had black gaps
        before = pd.read_csv(io.BytesIO(table)).query("selected_by != 'none'")
        pd.testing.assert_frame_equal(pd.read_csv(TABLE2)[list(before)].loc[before.index], before)
    same = ["trial", "start_s", "x_px", "labels"]
    pd.testing.assert_frame_equal(pd.read_csv("reports/word_gaze.csv")[same], gaze[same])
    assert pd.read_parquet("artifacts/aligned/trials.parquet").set_index("image").split.to_dict() == splits
    sh(old, "bash", "-ec", f"dvc remote add -d store {tmp_path}/remote; git commit -qam remote; dvc push")
    sh(tmp_path, "git", "clone", "-q", old, clone := tmp_path / "clone")
    sh(clone, "dvc", "pull")
    assert contents(clone / "artifacts/models") == contents(old / "artifacts/models")


@pytest.mark.slow
def test_a_release_s_project_that_has_leaked_stops_and_is_told_what_has(
    released, tmp_path, capsys, monkeypatch
):
    old = made_by(release := released(RELEASES[2]), tmp_path, 3, 1, {})
    (tmp_path / "then").mkdir()
    clone, remote = share(old, tmp_path / "then", release.env)
    assert voices_in(clone) == voices_in(remote) == 3

    monkeypatch.chdir(old)
    assert "Removed reports/audit.dvc" in gazecap(capsys, "migrate")[1]
    said = gazecap(capsys, "check")[1]
    assert "Git holds 3 recordings" in said and "was once given to DVC" in said
    (mended,) = blocks("workflow.md", "sh", "If a recording is in a commit")
    sh(old, "bash", "-ec", mended)
    shutil.copy("audio/p01_scene01.flac", "audio/new.flac")
    assert [voices_in(folder) for folder in share(old, tmp_path)] == [0, 0] and voices_in(old / "audio") == 4
