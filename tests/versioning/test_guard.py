"""The manual's steps, with real Git and DVC, on files that gazecap has or has not seen."""

import re
from pathlib import Path

import pytest

from tests.helpers import gazecap, sh
from tests.versioning.recordings import audacity_project, encoded, in_base64, jspsych_table, wav

HERE = Path()
COMMIT = "git add -A && git commit -qm work"


def run(script, folder=HERE, ok=True):
    return sh(folder, "bash", "-ec", script, ok=ok)


def put(files, folder=HERE):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)


def append(line):
    with Path(".gitignore").open("a") as file:
        file.write(f"{line}\n")


def committed(folder="raw"):
    return sorted(filter(None, sh(HERE, "git", "ls-tree", "-rz", "--name-only", "HEAD", folder).split("\0")))


def uploaded():
    return [path.read_bytes() for path in Path("../remote").rglob("*") if path.is_file()]


def advised(message):
    return re.search(r"[Rr]un `(.*?)`", message)[1]


@pytest.fixture(autouse=True)
def lab(capsys, monkeypatch, scratch_folder):
    gazecap(capsys, "init", "my lab")
    monkeypatch.chdir("my lab")
    with Path(".dvc/config").open("a") as file:
        file.write("    remote = store\n['remote \"store\"']\n    url = ../../remote\n")


@pytest.fixture
def voices():
    files = {f"raw/p 1/take [1].{ending}": encoded(ending) for ending in ("mpg", "m4v", "MTS", "bwf")}
    files["raw/p 1/session.aup3"] = audacity_project()
    files["raw/p 1/jspsych.csv"] = jspsych_table(in_base64(wav())).encode()
    put(files | {"raw/p 1/gaze.csv": b"time,x,y\n0,1,2\n"})
    return files


def test_what_gazecap_has_seen_stays_out_of_git_and_dvc(voices, capsys):
    said = gazecap(capsys, "check")[1]
    assert "jspsych.csv has a recording inside" in said and "session.aup3 is of a kind" in said
    for name in ("raw", "raw/p 1", "raw/p 1/jspsych.csv"):
        assert "is git-ignored" in sh(HERE, "dvc", "add", name, ok=False)
    run(f"{COMMIT}; dvc checkout --allow-missing")
    assert committed() == ["raw/p 1/gaze.csv"] and "take [1]" not in Path(".gitignore").read_text()
    assert all(Path(name).read_bytes() == content for name, content in voices.items())


def test_what_it_has_never_seen_stops_the_commit_and_the_advice_works(voices):
    said = run(COMMIT, ok=False)
    assert "the commit is refused" in said
    run(f"{advised(said)}; {COMMIT}")
    assert committed() == ["raw/p 1/gaze.csv"] and all(Path(name).exists() for name in voices)


def test_a_file_that_gains_a_recording_after_it_was_committed():
    put({"raw/data.csv": jspsych_table("yes").encode()})
    run(COMMIT)
    put({"raw/data.csv": jspsych_table(in_base64(wav())).encode()})
    assert "raw/data.csv has a recording inside" in run("git commit -qam more", ok=False)


def test_a_folder_that_dvc_took_unseen_is_not_pushed_and_not_lost(voices):
    run("dvc add raw; mv raw ../aside")  # the cache has them all the same
    said = run(COMMIT, ok=False)
    run("mv ../aside raw; dvc push")
    assert not uploaded()
    run(f"{advised(said)}; dvc checkout --allow-missing")
    assert all(Path(name).read_bytes() == content for name, content in voices.items())


def test_a_push_is_refused_for_any_commit_that_has_one():
    run(f"git init -q --bare ../server; git remote add origin ../server; {COMMIT}; git push -q origin HEAD")
    put({"notes.txt": wav()})
    run(
        "git checkout -qb side; git add -f notes.txt; git commit -qnm a; git rm -q notes.txt; git commit -qm b"
    )
    assert "notes.txt is a recording" in run("git push origin side", ok=False)
    assert "side" not in run("git -C ../server branch")


def test_sharing_by_name(voices, capsys):
    put({"audio/1.wav": wav(1), "stimuli/beep.wav": wav(2), "stimuli/list.txt": b"beep"})
    append("!/raw/*/jspsych.csv\n!/stimuli/*.wav")
    gazecap(capsys, "check")
    run(f"dvc add audio stimuli; {COMMIT}; dvc push")
    assert committed() == ["raw/p 1/gaze.csv", "raw/p 1/jspsych.csv"]
    assert wav(1) in uploaded() and wav(2) in uploaded()
    said = gazecap(capsys, "check")[1]
    assert "You share 1 recording through Git" in said and "You share 2 recordings through DVC" in said


@pytest.mark.parametrize("lines", ["/raw/*\n!/raw/p 1/", "!*.csv", "!/raw/**"])
def test_an_ordinary_exception_shares_nothing(voices, capsys, lines):
    append(lines)
    gazecap(capsys, "check")
    run(COMMIT)
    assert committed() == ["raw/p 1/gaze.csv"]


def test_a_stage_of_the_user_s_that_cuts_recordings():
    put({"audio/1.wav": wav()})
    run("dvc stage add -n clips -o clips 'mkdir clips; cp audio/1.wav clips'; dvc repro clips")
    assert "`- NAME: {push: false}`" in run(COMMIT, ok=False)
    Path("dvc.yaml").write_text(Path("dvc.yaml").read_text().replace("- clips", "- clips: {push: false}"))
    run(f"{COMMIT}; dvc push")
    assert wav() not in uploaded()


@pytest.mark.parametrize("folder", [".git/hooks", "my hooks"])
def test_the_user_s_own_hooks_still_run(folder, capsys):
    for name in ("pre-commit", "commit-msg", "pre-push"):
        put(
            {
                f"{folder}/{name}": b'#!/bin/sh\necho "$(basename "$0") $# $(wc -l)" >> ../ran; test ! -e ../veto\n'
            }
        )
        Path(folder, name).chmod(0o755)
    if folder != ".git/hooks":
        sh(HERE, "git", "config", "core.hooksPath", folder)
        gazecap(capsys, "check")
    run(f"git init -q --bare ../server; {COMMIT}; git push -q ../server HEAD")
    assert Path("../ran").read_text() == "pre-commit 0 0\ncommit-msg 1 0\npre-push 2 1\n"
    run("touch ../veto; git commit --allow-empty -m more", ok=False)
    put({"a.txt": wav()})
    assert "a.txt is a recording" in run(f"rm ../veto; {COMMIT}", ok=False)


@pytest.mark.parametrize("make", ["cp -r . ../other", "git worktree add -q ../other"])
def test_a_copy_and_a_worktree_are_guarded(make):
    run(f"{COMMIT}; {make}")
    put({"a.txt": wav()}, Path("../other"))
    assert "a.txt is a recording" in run(COMMIT, "../other", ok=False)


def test_a_project_inside_a_larger_repository(capsys):
    run("rm -rf .git; git init -q ..")
    gazecap(capsys, "check")
    put({"a.txt": wav()})
    assert "in my lab/: The next commit would hold a voice: a.txt" in run(COMMIT, "..", ok=False)


def test_a_gitignore_that_was_there_before_init(capsys, monkeypatch):
    put({".gitignore": b"*.log\r\n!*.csv\r\n!*.mpg"}, Path("../older"))
    gazecap(capsys, "init", "../older")
    monkeypatch.chdir("../older")
    put(
        dict.fromkeys(
            ["reports/words.csv", "reports/study.json", "artifacts/aligned/a.parquet", "a.log"], b"1"
        )
    )
    put({"a.mpg": encoded("mpg")})
    gazecap(capsys, "check")
    run(COMMIT)
    assert committed("reports") == ["reports/curves.vega.json", "reports/dvc.yaml", "reports/study.json"]
    assert committed("artifacts") == committed("a.log") == committed("a.mpg") == []


def test_results_that_git_took_without_the_rules_are_named(capsys):
    put({"reports/words.csv": b"1", "artifacts/aligned/a.parquet": b"1"})
    run(f"echo '*.log' > .gitignore; {COMMIT} -n")
    run(re.search("Take them out with: (.*)", gazecap(capsys, "check")[1])[1] + "; git commit -qm out")
    assert committed("artifacts") == [] and committed("reports") == [
        "reports/curves.vega.json",
        "reports/dvc.yaml",
    ]
