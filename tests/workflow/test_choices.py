"""What a user types is what a study gets. The study is GENERATED, with its gaze and its words as tables."""

import os
import shutil
import subprocess
import time
from pathlib import Path

import pandas as pd
import pytest
from filelock import FileLock

from tests.helpers import ENVIRONMENT, configure, gazecap, read_json, sh, snakemake, write_sheets

pytestmark = pytest.mark.xdist_group("choices")
PEOPLE, PLACES = ["008", "010", "10", "1_2", "12", "13"], {"cup": (150, 150), "key": (650, 450)}
SCREEN = "screen: {width_px: 800, height_px: 600, width_cm: 30, distance_cm: 60}\n"
PARAMS = f"""corpus: study
language: no
{SCREEN}study: {{boxes: areas.csv, image_width_px: 800, image_height_px: 600, max_jobs: 1, generated: true}}
analysis:
  drop_participants: [010, 1_2]
  keep_if: {{list: 1.10, seen: yes}}
  aligned_to: [picture]
  contrasts:
    c: {{conditions: [high, low], area: key, window: [1, 2]}}
statistics: {{resamples: 100}}
"""


def generate():
    """Each speaker says "cup" at 1.0 s and "key" at 2.4 s, and looks at the key from 0.95 to 2.35 s."""
    sheet, gaze, words = [], [], []
    for number, who in enumerate(PEOPLE):
        for item in range(6):
            trial, condition = f"t{number}{item}", ["High", "low", "high", "low "][(item + number) % 4]
            gaze += [
                (trial, 0, 900, *PLACES["cup"]),
                (trial, 950, 2350, *PLACES["key"]),
                (trial, 2400, 3000, 400, 9),
            ]
            words += [(trial, "cup", 1.0, 1.3), (trial, "key", 2.4, 4.9 if (who, item) == ("13", 1) else 2.7)]
            own = (condition, "1.10" if item else "1.1", "TRUE")
            sheet.append((who, f"scene{item}", "gaze.csv", trial, "words.csv", *own))
    areas = [
        (f"scene{n}", name, x - 50, y - 50, x + 50, y + 50)
        for n in range(6)
        for name, (x, y) in PLACES.items()
    ]
    write_sheets(
        samples=("participant image gaze gaze_trial words_file condition list seen", sheet),
        gaze=("trial start_ms end_ms x y", gaze),
        words=("trial word start end", words),
        areas=("image label left top right bottom", areas),
    )
    Path("params.yaml").write_text(PARAMS)


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    sh(folder := tmp_path_factory.mktemp("choices"), "gazecap", "init", ".")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        generate()
    snakemake(folder, "reports/study.html")
    return folder


@pytest.fixture
def here(made, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(made, tmp_path / "copy"))
    return Path()


def retype(name, old, new):
    text = Path(name).read_text()
    assert old in text
    Path(name).write_text(text.replace(old, new, 1))


def report(name):
    return pd.read_csv(f"reports/{name}.csv", dtype={"participant": str, "list": str}, keep_default_na=False)


def test_ids_and_values_are_taken_as_typed_and_by_one_rule(here):
    used = report("trial_measures").query("left_out == ''")
    assert set(used.participant) == {"008", "10", "12", "13"} and set(used.list) == {"1.10"}
    assert (
        report("time_course").condition.str.lower().nunique()
        == report("time_course").condition.nunique()
        == 2
    )
    assert used.condition.nunique() == 2 and len(report("contrast_trials")) == len(used)


def test_a_look_counts_for_the_word_that_it_leads_up_to(here):
    [row] = report("naming").query("against == 'other speakers' and words == 'later'").itertuples()
    assert float(row.share) == 1
    assert float(report("naming").share[1]) == pytest.approx(0.9 / 0.95, abs=0.001)


def test_the_mixed_model_has_the_contrast_s_own_window(here):
    values = report("contrast_trials")
    assert set(values.window) == {"window of c"} and set(values.value.round(2)) == {3.71}  # log(20.5 / 0.5)
    assert set(report("window_means").window) == {"whole"}


def test_a_doubtful_trial_is_left_out_until_it_is_checked(here):
    assert "1 (2.8%) in which the flag long_word is not checked" in Path("reports/selection.md").read_text()
    assert "13_scene1" not in set(report("time_course_trials").trial)
    Path("corrections").mkdir()
    Path("corrections/checked.csv").write_text("trial\n13_scene1\n")
    snakemake(here, "reports/selection.csv")
    assert report("trial_measures").set_index("trial").left_out["13_scene1"] == ""


@pytest.mark.parametrize(
    ("file", "old", "new", "message"),
    [
        ("params.yaml", "  contrasts", "  windows: {early: [200, 600]}\n  contrasts", "not in milliseconds"),
        ("params.yaml", "  contrasts", "  windows: {early: [-300, 0]}\n  contrasts", "not in milliseconds"),
        ("params.yaml", "window: [1, 2]", "window: [1, 3.5]", "but the curve from -0.025 to 3.025 s"),
        ("params.yaml", "list: 1.10", "list: 1.100", "no value of list is called 1.100"),
        ("params.yaml", "[high, low]", "[1, true]", "no value of condition"),
        ("params.yaml", SCREEN, "", "Set screen.width_px"),
        ("params.yaml", ", width_cm: 30", "", "Set screen.width_cm"),
        ("params.yaml", "image_width_px: 800", "image_width_px: 1600", "larger than the screen"),
        ("samples.csv", "seen", "audio_onset_time", "would not be read as audio_onset"),
        ("samples.csv", "\n008,", "\n8,", "may be one participant or two"),
        ("areas.csv", "scene3", "scen3", "scen3 is no image of the sample sheet. If it means scene3"),
        ("areas.csv", "scene3", "scene33", "scene33 is no image"),
    ],
)
def test_check_finds_a_mistake(here, capsys, file, old, new, message):
    assert gazecap(capsys, "check")[0] == 0
    retype(file, old, new)
    status, out, _ = gazecap(capsys, "check")
    assert status == 2 and message in out


@pytest.mark.parametrize(
    ("file", "old", "new", "message"),
    [
        ("params.yaml", SCREEN, "", "Set screen.width_px"),
        ("areas.csv", "scene3", "scen3", "scen3 is no image"),
        pytest.param(
            "params.yaml", "window: [1, 2]", "window: [1, 3.5]", "but the curve", marks=pytest.mark.slow
        ),
    ],
)
def test_a_run_stops_too(here, file, old, new, message):
    retype(file, old, new)
    assert message in snakemake(here, "reports/selection.csv", ok=False).splitlines()[-1]


def test_areas_of_pictures_that_nobody_has_seen_yet_are_passed_over(here, capsys):
    with Path("areas.csv").open("a") as file:
        file.write("scene17,dog,1,1,90,90\nscene17,cat,100,1,190,90\npractice,cup,1,1,90,90\n")
    assert gazecap(capsys, "check")[0] == 0


def recipe_of(rule, *options):
    shutil.rmtree(".gazecap/recipes")
    snakemake(Path(), "reports/selection.csv", "-n", *options)
    return read_json(next(Path(".gazecap/recipes").glob(f"{rule}-*/*")))["job"]["settings"]


def test_the_command_line_keeps_ids_too(here):
    Path("more.yaml").write_text(
        "language: no\nanalysis: {drop_participants: [010, 1_2], keep_if: {list: 1.1}}\n"
    )
    found = recipe_of(
        "measure", "--configfile", "more.yaml", "--config", "analysis={keep_if: {list: 1.10}}", "folds=null"
    )
    assert (found["language"], found["settings"]["drop_participants"]) == ("no", ["010", "1_2"])
    assert found["settings"]["keep_if"] == {"list": ["1.10"]}


@pytest.mark.slow
def test_dvc_s_experiments_keep_ids_or_stop(here):
    sh(here, "bash", "-ec", "git add -A; git commit -qm start")
    run = ["dvc", "exp", "run", "reports/dvc.yaml:study", "-S"]
    assert "DVC has taken 1_2 for a number" in sh(here, *run, "analysis.drop_participants=[1_2]", ok=False)
    sh(
        here,
        *run,
        "analysis.drop_participants=[010,'1_2']",
        "-S",
        "language=no",
        "-S",
        "++analysis.bin_s=0.1",
    )
    assert set(report("trial_measures").query("left_out == ''").participant) == {"008", "10", "12", "13"}


def results(folder):
    return {
        str(p.relative_to(folder)): p.read_bytes()
        for p in folder.glob("reports/**/*.*")
        if p.suffix != ".pdf"
    }


def test_edits_give_what_a_clean_build_gives(here, tmp_path):
    retype("params.yaml", "list: 1.10, seen: yes", "seen: yes, list: 1.10")
    assert "analysis.keep_if is in another order" in snakemake(here, "reports/study.html", "-n")
    retype("params.yaml", PARAMS[PARAMS.index("  contrasts") : PARAMS.index("statistics")], "")
    configure(here, {"suspects.long_word_s": 2.1})  # which changes no table
    snakemake(here, "reports/study.html")
    assert not list(here.glob("reports/**/c[ol][nu]*"))
    assert "long_word_s&#34;: 2.1" in Path("reports/study.html").read_text()
    assert "long_word_s&#34;: 2.0" not in Path("reports/study.html").read_text()
    assert "Nothing to be done" in snakemake(here, "reports/study.html")


@pytest.mark.slow
def test_the_page_follows_a_setting_that_an_earlier_run_has_dealt_with(here, tmp_path):
    configure(here, {"suspects.long_word_s": 2.1})
    snakemake(here, "artifacts/aligned/words.parquet")
    snakemake(here, "reports/study.html")
    built = shutil.ignore_patterns("artifacts", "reports", ".gazecap", ".snakemake")
    snakemake(clean := shutil.copytree(here, tmp_path / "clean", ignore=built), "reports/study.html")
    ours = results(here)
    assert [name for name, content in results(clean).items() if ours[name] != content] == []


def test_a_run_says_that_its_settings_were_edited_meanwhile(here):
    Path("reports/selection.csv").unlink()
    (log := Path("logs/reports/trial_measures.log")).unlink()
    run = subprocess.Popen(
        ["snakemake", "reports/selection.csv"], env=ENVIRONMENT, stderr=subprocess.PIPE, text=True
    )
    while run.poll() is None and not log.exists():
        time.sleep(0.01)
    retype("params.yaml", "[010, 1_2]", "[010]")
    assert "params.yaml changed during this run" in run.communicate()[1] and run.returncode


def test_verify_fails_if_it_cannot_compare(here, capsys):
    retype("params.yaml", "keep_if", "keep_iff")
    status, _, err = gazecap(capsys, "verify")
    assert status == 2 and "did you mean analysis.keep_if" in err


def test_track_takes_the_lock_and_versions_nothing_stale(here, capsys):
    with FileLock(".gazecap/run.lock"):
        assert "Another run is at work" in gazecap(capsys, "track")[2]
    shutil.copy(Path("reports/curves.vega.json"), "reports/mine.json")
    sh(here, "dvc", "add", "reports/time_course.csv")
    retype("params.yaml", "[010, 1_2]", "[010]")
    assert "time_course.csv is out of date (analysis.drop_participants" in sh(here, "gazecap", "track")
    pinned = {path.stem for path in here.glob("reports/*.dvc")}
    assert "words.csv" in pinned and pinned.isdisjoint(["time_course.csv", "study.html", "mine.json"])


def test_another_encoding_reruns_the_jobs_that_decoded_by_it(here):
    Path("areas.csv").write_bytes(Path("areas.csv").read_text().replace("cup", "niño").encode("cp1252"))
    snakemake(here, boxes := "artifacts/corpus/boxes.parquet")
    assert "niño" in set(pd.read_parquet(boxes).label)
    snakemake(here, boxes, "--config", "encoding=cp1250")
    assert "nińo" in set(pd.read_parquet(boxes).label)


def test_another_espeak_makes_the_lexicon_stale(project, tmp_path):
    (fake := tmp_path / "espeak-ng").write_text(
        "#!/bin/sh\necho 'eSpeak NG text-to-speech: 9.9  Data at: /none'\n"
    )
    fake.chmod(0o755)
    path = {"PATH": f"{tmp_path}{os.pathsep}{ENVIRONMENT['PATH']}"}
    assert "lexicon: espeak-ng 1." in snakemake(project, "artifacts/corpus/lexicon.parquet", "-n", env=path)
