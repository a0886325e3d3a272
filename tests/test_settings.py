import re
from pathlib import Path

import pytest

from pipeline.common.errors import GazecapError
from pipeline.flow.folder import template_files
from pipeline.flow.preflight import missing_inputs
from pipeline.settings.differences import differences
from pipeline.settings.load import changed, fields, load_settings, params_text
from pipeline.settings.project import Settings
from tests.helpers import ROOT


def load(text):
    Path("params.yaml").write_text(text)
    return load_settings()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("training: {learnig_rate: 1}", r"did you mean training\.learning_rate\?"),
        ("beam: 3", r"did you mean decoding\.beam\?"),
        (
            "training: {dropout: 1.5}",
            "training.dropout is 1.5, but it should be a number, at least 0 and below 1",
        ),
        ("gaze: sample", "'objects' or 'samples'"),
        ("training: 3", "a section"),
        ("seeds: [1]\nseeds: [2]", "line 2: seeds is set twice"),
        ("seeds: [1\n", "params.yaml, line"),
        ("corpus: study", "needs gaze: samples"),
        ("version: 4", "version is 4"),
        ("keep: [regions.sorce]", r"keep: regions.sorce is not a setting \(did you mean regions.source"),
    ],
)
def test_a_mistake_is_named(text, message):
    with pytest.raises(GazecapError, match=message):
        load(text)


def test_yaml_s_odd_numbers_are_numbers():
    assert load("training: {learning_rate: 1e-4}").training.learning_rate == 0.0001


def test_the_repository_is_a_project_with_the_defaults():
    assert load_settings(ROOT / "params.yaml") == Settings()
    assert (ROOT / "params.yaml").read_text() == params_text(Settings())
    for name, text in template_files().items():
        assert (ROOT / name).read_text().startswith(text), name


def test_every_setting_has_a_comment():
    assert [name for name, field in fields() if not field.description] == []


def test_sigma_follows_from_didec_s_screen():
    assert load("saliency: {sigma_px: null}").sigma_px == pytest.approx(44, abs=1)


def test_the_paper_preset_is_the_paper_s_experiment_and_lists_what_it_lacks():
    settings = load(params_text(Settings(preset="paper")))
    assert differences(settings) == []
    missing = "\n".join(missing_inputs(settings))
    for expected in ("trainval_36.zip", "captions_train2017_NL_full.json", "dutchembeddings"):
        assert expected in missing
    assert load("preset: paper\nvectors: {file: mine.vec}").vectors.file == Path("mine.vec")


def test_under_the_preset_a_default_can_be_kept_and_what_is_replaced_is_said(caplog):
    chosen = {"preset": "paper", "keep": ["regions.source"], "coco.images": "coco"}
    assert load(params_text(changed(Settings(), chosen, ""))).regions.source == "detector"
    assert "model.hidden: 128 → 1024" in caplog.text and "regions.source" not in caplog.text
    assert load("preset: paper\nregions: {source: detector}").regions.source == "bottom-up"
    assert "regions.source: detector → bottom-up" in caplog.text


@pytest.mark.parametrize(
    ("change", "line"),
    [
        ({"saliency.sigma_px": 200}, "saliency.sigma_px is 200.0 (paper: 44.0)."),
        ({"training.shuffle": "by-length"}, "training.shuffle is by-length (paper: uniform)."),
        ({"model.precision": "auto"}, "model.precision is auto (paper: float32)."),
        ({"vectors.file": "mine.vec"}, "vectors.file is mine.vec (paper: cow-big.txt)."),
        ({"vectors.file": "elsewhere/cow-big.txt", "training.threads": 8}, None),
    ],
)
def test_any_departure_from_the_preset_is_a_difference(change, line):
    assert differences(changed(load("preset: paper"), change, "")) == [line] * bool(line)


def test_the_protocol_preset_differs_from_the_paper_s_only_in_size_and_inputs():
    found = " ".join(differences(load(params_text(Settings(preset="protocol")))))
    assert "model.hidden" in found
    assert not re.search("prior|timing|gaps|keep_mean|context|simulated|decoding|scoring", found)


def test_a_retired_setting_is_written_only_while_it_is_in_use():
    assert "consensus" not in params_text(Settings())
    assert load(params_text(load("training: {consensus: 2}"))).training.consensus == 2


def test_a_file_of_format_1_that_names_a_backbone_gets_the_rest_of_it():
    backbone = load("backbone: {architecture: resnet50}").backbone
    assert (backbone.weights, backbone.masking) == (None, "pixels")
    assert load("seeds: [1, 2, 3, 4, 5]") == Settings()
