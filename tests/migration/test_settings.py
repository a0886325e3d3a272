"""A params.yaml of each release means after the migration what that release took it to mean."""

import json
import re
import sys
from pathlib import Path

import pytest

from pipeline.migration.settings import REMOVED, upgrade
from pipeline.settings.differences import differences
from pipeline.settings.load import flat, load_settings
from pipeline.settings.project import Settings
from pipeline.settings.writing import params_text
from tests.helpers import RELEASES, sh

PARAMS = Path("params.yaml")


def migrated(text):
    """The settings as they are read from the new file, and what was lost."""
    PARAMS.write_text(text)
    found = upgrade(PARAMS)
    PARAMS.write_text(params_text(found.settings))
    assert not upgrade(PARAMS).is_needed
    return load_settings(), [line.partition(":")[0] for line in found.lost]


@pytest.mark.parametrize("preset", ["none", "paper"])
@pytest.mark.parametrize("commit", RELEASES[:3])
def test_params_yaml_gives_the_same_values(released, commit, preset):
    release, first = released(commit), commit == RELEASES[0]
    PARAMS.write_text(
        text := (release.root / PARAMS).read_text().replace("preset: none", f"preset: {preset}")
    )
    script = "from pipeline.settings.load import load_settings; print(load_settings().model_dump_json())"
    then = flat(json.loads(sh(Path(), sys.executable, "-c", script, env=release.env).splitlines()[-1]))
    settings, lost = migrated(text)
    now = flat(settings.model_dump(mode="json")) | {"keep": [], "saliency.sigma_px": settings.sigma_px}
    then["training.gaze_gaps"] = then.get("training.gaze_gaps", "black").replace("auto", "fill")
    differing = {name for name in then.keys() - {"version", *REMOVED} if now[name] != then[name]}
    assert differing == (
        {"backbone.precision"} if first and preset == "paper" else set()
    )  # now the authors' float32
    assert lost == [name for name in REMOVED if then.get(name) and preset == "none"]
    assert bool(differences(settings)) == (preset == "none")
    assert migrated(re.sub(r"(?m)^version: .*", "", text))[0] == settings
    if commit != RELEASES[2]:
        assert (settings.prior.model, settings.fills_gaps, settings.min_spoken_count) == (None, False, 1)
        later = {settings.backbone.masking == "features", settings.model.context_to_output}
        assert later == {not first and preset == "none"}


def test_what_the_third_release_kept_from_a_preset_is_still_kept(released):
    text = (released(RELEASES[2]).root / PARAMS).read_text().replace("preset: none", "preset: paper")
    model = migrated(text.replace("keep: []", "keep: [model.hidden]"))[0].model
    assert (model.hidden, model.embedding) == (128, 1024)


def test_a_short_file_keeps_what_it_implied():
    assert migrated("version: 1\nbackbone: {architecture: resnet50}")[0].backbone.masking == "pixels"
    assert migrated("version: 3\nsaliency: {sigma_deg: 2.0, sigma_px: 44.0}")[0].sigma_px == 88
    assert migrated("version: 3\npreset: paper\nmodel: {hidden: 128}")[0].model.hidden == 128


def test_the_user_s_own_values_keep_their_types():
    found = migrated("version: 3\nuser: {a: no, b: y, c: '0.50', d: [0.5, {e: on}]}")[0]
    assert found.user == {"a": False, "b": "y", "c": "0.50", "d": [0.5, {"e": True}]}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("training: {consensus: 2}", ["training.consensus"]),
        ("training: {consensus: 0.00}\npretraining: {simulated_gaze: no}", []),
        ("pretraining: {simulated_gaze: True}", ["pretraining.simulated_gaze"]),
        ("pretraining: {simulated_gaze: true, regions: none}", []),
        ("model: {gaze_scale: 4}", ["model.gaze_scale"]),
        ("model: {gaze_scale: 4, projection: 0}", []),
        ("sweep: {grid: {training.consensus: [0, 2], model.hidden: [8, 16]}}", ["sweep.grid"]),
    ],
)
@pytest.mark.parametrize("version", ["", "version: 3\n"])
def test_only_a_removed_setting_that_was_in_use_is_called_lost(version, text, expected):
    settings, lost = migrated(version + text)
    assert lost == expected and settings.version == Settings().version


@pytest.mark.parametrize(
    ("text", "count"),
    [
        ("corpus: study\ntraining: {gaze_gaps: auto}", 1),
        ("training: {gaze_gaps: auto}\nsaliency: {sigma_deg: 1.0, sigma_px: 44.0}", 0),
        ("saliency: {sigma_deg: 2.0, sigma_px: 44.0}", 1),
    ],
)
def test_a_setting_whose_effect_changes_is_named(text, count):
    PARAMS.write_text(f"version: 3\n{text}")
    assert len(upgrade(PARAMS).corrected) == count
