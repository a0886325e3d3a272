"""No recording, nor a copy of one, reaches Git or DVC's remote, and no record names this machine's folders."""

import io
import shutil
import sys
from pathlib import Path

import pandas as pd
import pyarrow.parquet as pq

from tests.helpers import ROOT, TABLE2, gazecap, sh, snakemake, worked

ALIGNED = "artifacts/aligned/word_gaze.parquet"


def voices_in(folder):
    """By content, since DVC's remote has no names: a FLAC file, or the audit pages' copy of a sound."""
    contents = (path.read_bytes() for path in folder.rglob("*") if path.is_file())
    return sum(content.startswith(b"fLaC") or b'receive("sounds/' in content[:50] for content in contents)


def share(project, tmp_path, env=None):
    """Builds, commits and pushes. Returns a clone, and the remote."""
    script = f"""dvc remote add -f -d store {tmp_path}/remote; snakemake -j8 reports/audit; gazecap track
        git add -A; git commit -qm results; dvc push; git clone -q . {tmp_path}/clone"""
    sh(project, "bash", "-ec", script, env=env)
    return tmp_path / "clone", tmp_path / "remote"


def test_voices_stay_here_and_a_clone_needs_none_until_it_must_align(project, tmp_path):
    sheet = pd.read_csv(project / "samples.csv")
    for row, name in enumerate(["audio/A.FLAC", "audio/take [1].dat"]):
        (project / sheet.audio[row]).rename(project / name)
        sheet.loc[row, "audio"] = name
    sheet.to_csv(project / "samples.csv", index=False)
    snakemake(project, "reports/audit")
    shutil.copytree(project / "reports/audit", project / "for a colleague")
    clone, remote = share(project, tmp_path)
    assert voices_in(project / "audio") == voices_in(project / "reports/audit") == 10
    assert voices_in(clone) == voices_in(remote) == 0 and list(clone.glob("gaze/*"))

    sh(clone, "dvc", "pull")
    assert not worked(clone, ALIGNED)
    (clone / "corrections").mkdir()
    (clone / "corrections/pronunciations.csv").write_text("word,ipa\nzie,s i\n")
    words = (clone / "artifacts/corpus/words/p01.parquet").read_bytes()
    assert "nor is any other recording" in snakemake(clone, ALIGNED, ok=False)
    assert (clone / "artifacts/corpus/words/p01.parquet").read_bytes() == words


def test_one_recording_that_has_gone_is_noticed(project):
    (project / "audio/p01_scene01.flac").unlink()
    assert "align: audio/p01_scene01.flac is missing" in snakemake(project, ALIGNED, "-n")


def test_recordings_can_be_added_by_name(study):
    with (study / ".gitignore").open("a") as file:
        file.write("!/audio/p01_*.flac\n")
    sh(study, "bash", "-ec", "gazecap check; git add -A; git commit -qm start")
    assert sh(study, "git", "ls-files", "audio").count(".flac") == 5


def test_a_recording_that_git_has_ever_held_is_named(study, capsys, monkeypatch):
    monkeypatch.chdir(study)
    sh(study, "bash", "-ec", "git add -A; git commit -qm start; git add -f audio/p01*")
    status, said, _ = gazecap(capsys, "check")
    assert status == 2 and "The next commit would hold a voice" in said and "Git holds" not in said
    sh(study, "bash", "-ec", "git commit -qnm a; git rm -qr --cached audio; git commit -qm b")
    assert "Git holds 5 recordings, such as audio/p01_scene01.flac" in gazecap(capsys, "check")[1]


def test_nothing_that_is_shared_names_the_installation_or_the_home_folder(built):
    places = [str(ROOT), sys.prefix, f"{Path.home()}/"]
    assert (built / TABLE2).exists()
    for path in (
        path for root in ("artifacts", "reports") for path in (built / root).rglob("*") if path.is_file()
    ):
        text = str(content := path.read_bytes())
        if path.suffix == ".parquet":
            table = pq.read_table(io.BytesIO(content))
            text = str([table.schema.metadata, *(c.to_pylist() for c in table.columns if c.type == "string")])
        assert not [place for place in places if place in text.replace(str(built.parent), "")], path
