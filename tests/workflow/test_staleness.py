"""The real Snakemake, on a tiny generated study."""

import os
import shutil

import pandas as pd
import pytest

from pipeline.demo.corpus import generate
from pipeline.records.source import summarise
from pipeline.settings.load import changed, load_settings
from pipeline.settings.project import Settings
from pipeline.settings.variants import pretraining_settings, run_settings
from pipeline.speech.textgrid import read_textgrid, write_textgrid
from tests.helpers import ROOT, TABLE2, configure, gazecap, planned, read_json, sh, snakemake, worked

ALIGNED = "artifacts/aligned/word_gaze.parquet"


def test_a_copy_with_other_dates_computes_nothing(project):
    for number, path in enumerate(sorted(project.rglob("*"))):
        os.utime(path, (1e9 - number, 1e9 - number))
    shutil.rmtree(project / ".snakemake")
    assert not worked(project, TABLE2)
    assert "Nothing to be done" in snakemake(project, TABLE2)


def test_the_learning_rate_reruns_training_and_what_follows_and_nothing_else(project):
    os.utime(project / TABLE2, (4e9, 4e9))  # not even a table from the future stands
    configure(project, {"training.learning_rate": 0.01})
    assert planned(snakemake(project, TABLE2, "-n")) == {"train": 1, "score": 1, "table2": 1}


def test_a_missing_intermediate_is_not_hidden_and_identical_bytes_stop_the_rerun(project):
    (project / "artifacts/aligned/words.parquet").unlink()
    assert set(worked(project, TABLE2)) == {"collect_words"}


def test_an_input_replaced_by_an_older_file_is_noticed(project):
    shutil.copy(project / "gaze/p01_scene02 Samples.txt", target := project / "gaze/p01_scene01 Samples.txt")
    os.utime(target, (1e9, 1e9))
    assert "windows: gaze/p01_scene01 Samples.txt changed" in snakemake(project, ALIGNED, "-n")
    assert set(worked(project, ALIGNED)) == {"windows/p01", "word_gaze"}


def test_code_counts_and_comments_do_not(project, tmp_path):
    for name in ("pipeline", "workflow"):
        shutil.copytree(ROOT / name, tmp_path / "code" / name)
    elsewhere, package = {"PYTHONPATH": str(tmp_path / "code")}, tmp_path / "code/pipeline"
    assert not worked(project, TABLE2)
    for name, old, new in (
        ("speech/aligner.py", "\n\nclass", "  # a comment\n\nclass"),
        ("settings/analysis.py", "The width of its bins", "How wide a bin is"),
        ("settings/scoring.py", 'description="', 'description="Reworded: '),
        ("analysis/reports/time_course.py", "MAX_DRAWN = 6", "MAX_DRAWN = 7"),
    ):
        text = (package / name).read_text()
        assert old in text
        (package / name).write_text(text.replace(old, new))
    assert "Nothing to be done" in snakemake(project, TABLE2, "-n", env=elsewhere)
    (ssd := package / "metrics/ssd.py").write_text(ssd.read_text() + "print(end='')\n")
    assert set(planned(snakemake(project, TABLE2, "-n", env=elsewhere))) == {"train", "score", "table2"}
    (package / "speech/phones/arpabet.tsv").write_text("a\tAA\n")
    assert "lexicon" in planned(snakemake(project, TABLE2, "-n", env=elsewhere))


def test_the_digest_sees_structure():
    sources = [
        "f(a, b)",
        "f(b, a)",
        "f(a)(b)",
        "x = 1",
        "x = 1.0",
        "x = '1'",
        "if a:\n b\n c",
        "if a:\n b\nc",
        "a[1:]",
        "a[:1]",
    ]
    sources += ["from a import f\nf(a, b)", "from b import f\nf(a, b)"]
    assert len({str(summarise(source, "m").digest) for source in sources}) == len(sources)
    assert summarise('"""Doc."""\nx = (1)  # why', "m") == summarise("x = 1", "m")


@pytest.mark.slow
def test_a_new_participant_is_the_only_one_aligned_and_no_picture_is_encoded_again(project):
    generate(project, load_settings(project / "params.yaml").screen, 5, 3)
    logs = worked(project, "artifacts/vision/masked.parquet")
    assert {name for name in logs if "/" in name} == {"align/p03", "windows/p03"}
    assert "Encoded 0 new" in logs["masked_features"]


@pytest.mark.slow
def test_what_the_auditor_finds_goes_back_in(project):
    snakemake(project, "reports/textgrids")
    words = [
        (w, start + 0.01, end + 0.01)
        for w, start, end in read_textgrid(project / "reports/textgrids/p01_scene01.TextGrid")
    ]
    write_textgrid(project / "corrections/textgrids/p01_scene01.TextGrid", words, 20)
    (project / "corrections/exclude.csv").write_text("Trial;Reason\np02_scene02;coughed\n")
    (project / "corrections/pronunciations.csv").write_text("word,ipa\nunspoken,a\n")
    assert set(worked(project, ALIGNED)) == {"lexicon", "collect_words", "word_gaze"}
    stored = pd.read_parquet(project / "artifacts/aligned/words.parquet").query("trial == 'p01_scene01'")
    assert list(stored.start_s) == pytest.approx([start for _, start, _ in words])
    assert list(pd.read_parquet(project / "artifacts/aligned/exclusions.parquet").detail) == ["coughed"]

    (project / "corrections/pronunciations.csv").write_text("word,ipa\nzie,s i\n")
    assert {"align/p01", "align/p02"} <= set(worked(project, "artifacts/aligned/words.parquet"))
    assert list(
        pd.read_parquet(project / "artifacts/corpus/lexicon.parquet").query("word == 'zie'").phones
    ) == ["S IY"]


def test_verify_finds_what_is_edited_or_missing_and_its_advice_works(project, capsys, monkeypatch):
    monkeypatch.chdir(project)
    original = (project / TABLE2).read_text()
    assert gazecap(capsys, "verify")[0] == 0
    (project / TABLE2).write_text(original.replace("gaze-seq", "gaze-SEQ"))
    (project / "reports/table2.md").unlink()
    status, out, _ = gazecap(capsys, "verify")
    assert status == 1 and "table2.md: missing" in out
    sh(project, *out.partition("damaged or edited. Rebuild it with: ")[2].splitlines()[0].split())
    assert (project / TABLE2).read_text() == original and gazecap(capsys, "verify")[0] == 0


def test_verify_says_that_a_setting_has_changed(project, capsys, monkeypatch):
    monkeypatch.chdir(project)
    configure(project, {"training.learning_rate": 0.01})
    status, out, _ = gazecap(capsys, "verify")
    assert (
        status == 1
        and f"{TABLE2}: out of date (training.learning_rate 0.02 → 0.01)" in out
        and "corpus" not in out
    )


def test_a_report_records_what_is_behind_it(built, random_resnet):
    from pipeline.common.files import file_digest

    origin = read_json(built / "reports/_provenance/table2.csv.json")["made_from"]
    assert origin["seeds"] == [1] and origin["settings"]["train"]["settings"][0]["training"]["epochs"] == 12
    assert origin["inputs"]["audio/p01_scene01.flac"] == file_digest(built / "audio/p01_scene01.flac")
    assert origin["weights"]["artifacts/vision/masked.parquet"]["weights_sha256"] == file_digest(
        random_resnet
    )
    assert "pipeline.captioning.steps:train" in origin["code"]


@pytest.mark.parametrize(
    ("change", "readers"),
    [
        ({"training.gaze_timing": "same-word"}, {"gaze-seq", "gaze-regions"}),
        ({"model.keep_mean": False}, {"gaze-agg", "gaze-seq"}),
    ],
)
def test_a_setting_is_in_the_recipes_of_the_models_that_read_it(change, readers):
    before, after = Settings(), changed(Settings(), change, "")
    models = ("no-gaze", "gaze-agg", "gaze-seq", "gaze-regions")
    assert {m for m in models if run_settings(before, m) != run_settings(after, m)} == readers
    assert pretraining_settings(before) == pretraining_settings(after)


def test_no_gaze_and_gaze_regions_need_no_masked_image(study):
    runs = [f"artifacts/models/main/{model}/seed1/curve.parquet" for model in ("no-gaze", "gaze-regions")]
    jobs = planned(snakemake(study, *runs, "-n"))
    assert jobs["train"] == 2 and "masked_features" not in jobs
