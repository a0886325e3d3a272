"""Changing a setting changes the recipe of the rule that uses it, which test_staleness shows to mean a rerun."""

import shutil
from typing import get_args

import pytest

from pipeline.new_project import create
from pipeline.settings.load import build, changed, fields, flat, preset, with_defaults
from pipeline.settings.project import Settings
from pipeline.settings.writing import params_text
from tests.helpers import read_json, snakemake

RULES = {
    "preset": "pretrain", "corpus": "ingest_study", "language": "ingest_coco", "gaze": "word_gaze",
    "alignments": "collect_words", "mirrors": "fetch", "max_excluded_share": "word_gaze", "models": "score",
    "seeds": "score", "folds": "prepare_fold", "control_model": "controls", "min_word_count": "prepare_fold",
    "neighbours": "score", "ssd_pair": "ssd_pair", "device": "train", "didec": "locate_recordings",
    "didec.images_per_split": "ingest_didec", "study": "ingest_study", "corrections.exclude": "word_gaze",
    "corrections.pronunciations": "lexicon", "corrections.textgrids": "collect_words", "speech": "align",
    "suspects": "collect_words", "screen": "windows", "detection": "windows", "saliency": "saliency",
    "backbone": "masked_features", "regions": "regions", "coco": "ingest_coco", "coco.val_images": "prepare_fold",
    "coco.translator_prefix": "translate", "coco.images": "coco_regions", "vectors": "vectors", "model": "train",
    "pretraining": "pretrain", "training": "train", "decoding": "train", "scoring": "score",
    "statistics": "table1", "statistics.resamples": "significance", "green": "green", "effect": "train_held_out",
    "sweep": "variant_train", "analysis": "measure_windows", "trackers": "windows",
    "corrections.transcripts": "ingest_didec", "analysis.variants": "measure_of_a", "figures": "time_course",
    "corrections.gaze": "gaze_shifts", "corrections.checked": "audit_pages", "own_models": "train", "own_captions": "score",
    "responses": "hear", "responses.role": "expected_names", "responses.codes": "said", "corrections.responses": "said",
    "corrections.second_coder": "coder_agreement",
    "prior": "train", "prior.model": "prior_words", "prior.precision": "prior_words",
    "min_spoken_count": "prepare_fold", "effect.test_images": "prepare_fold",
}  # fmt: skip
RAW = {"gaze": "samples", "alignments": "computed", "didec.audio": "a"}
FILES = RAW | {"coco.source": "files", "coco.train": ["a"], "coco.val": ["a"]}
SCORED = preset("study") | {"responses.score": True}
# Where a setting has an effect; the others have one under RAW.
CONTEXTS = {
    "preset": {"regions.bottom_up": "a", "vectors.file": "a", "coco.train": ["a"], "coco.val": ["a"]},
    "corpus": RAW,
    "language": FILES,
    "study": preset("study"),
    "responses": SCORED,
    "responses.score": preset("study"),
    "corrections.responses": SCORED,
    "corrections.second_coder": SCORED,
    "coco": FILES,
    "coco.translator_prefix": FILES | {"coco.translator": "a"},
    "coco.images": FILES | {"coco.images": "a", "pretraining.regions": "images"},
    "regions.source": {"pretraining.regions": "none"},
    "backbone": RAW | {"prior.model": None},
    "pretraining.regions": {"coco.images": "a"},
}
VALUES = {
    "language": "de", "analysis.allow_flags": ["rushed"], "models": ["no-gaze", "gaze-seq"], "seeds": [7], "sweep.seeds": [7], "ssd_pair": ["a", "b"],
    "scoring.green_weights": [1, 0, 0, 0], "sweep.grid": {"training.epochs": [9]}, "mirrors": ["b"],
    "effect.models": ["gaze-seq"], "coco.train": ["b"], "coco.val": ["b"], "control_model": "gaze-2seq",
    "sweep.model": "gaze-seq", "analysis.by": ["b"], "analysis.aligned_to": ["speech"], "speech.aligner": "a:b",
    "analysis.keep_if": {"a": ["b"]}, "analysis.drop_if": {"a": ["b"]}, "analysis.drop_participants": ["b"],
    "analysis.windows": {"a": [0, 1]}, "analysis.contrasts": {"a": {"areas": ["a", "b"]}},
    "analysis.levels": {"a": ["b"]}, "analysis.drop_flags": ["rushed"], "analysis.limits": {"a": {"max": 1}},
    "analysis.covariates": ["b"], "analysis.measures": ["b"], "analysis.growth": {"a": {"area": "a"}},
    "study.role_columns": {"a": "b"}, "analysis.scales": {"a": "log"}, "analysis.chance": {"a": 0.5},
    "analysis.comparisons": {"a": {"factor": "a"}}, "analysis.families": {"a": ["b"]},
    "analysis.own_measures": {"a": {"function": "a:b", "of": "trial", "unit": "s"}},
    "analysis.variants": {"a": {"bin_s": 0.1}}, "figures.sizes_cm": {"growth": [9, 9]}, "figures.labels": {"a": "b"},
    "speech.fillers": ["b"], "responses.score": True, "responses.articles": ["b"], "responses.models": ["b"],
    "responses.codes": {"a": ["b"]}, "analysis.responses": ["other"],
    "figures.areas": ["a"], "figures.colours": {"a": "red"},
    "own_models": {"b": {"network": "a:b"}}, "own_captions": {"b": "b"}, "analysis.max_track_loss": 0.5,
    "trackers": [{"name": "a", "time": "t", "eyes": [{"x": "x", "y": "y"}]}],
}  # fmt: skip
QUICK = ("pretraining.epochs",)
SETTINGS = [
    pytest.param(n, f, id=n, marks=() if n in QUICK else pytest.mark.slow)
    for n, f in fields()
    if n not in ("version", "encoding", "user", "study.bundle", "responses.second_share")
]


def lookup(table, name, default=None):
    return table.get(name, table.get(name.partition(".")[0], default))


def another_value(name, field, now):
    if name in VALUES:
        return VALUES[name]
    kind = str(field.annotation)
    if "Literal" in kind:
        options = [
            o for arg in get_args(field.annotation) for o in get_args(arg) or [arg] if isinstance(o, str)
        ]
        return next(option for option in options if option != now)
    if isinstance(now, bool):
        return not now
    if "int" in kind or "float" in kind:
        return 7 if now is None else now + (1 if "int" in kind else 0.01)
    return "b"


@pytest.fixture(scope="module")
def recipes(tmp_path_factory):
    folder, known = tmp_path_factory.mktemp("settings"), {}
    create(folder, Settings())
    for name in ("a", "b", "samples.csv"):
        (folder / name).write_text("participant,image,audio,transcript,gaze\n1,a.png,a.wav,a,a.txt\n")

    def of(settings):
        if (text := params_text(settings)) not in known:
            (folder / "params.yaml").write_text(text)
            shutil.rmtree(folder / ".gazecap/recipes", ignore_errors=True)
            snakemake(folder, "reports", "sweep", "-n", "-q")
            jobs = (read_json(path)["job"] for path in folder.glob(".gazecap/recipes/*/*.json"))
            known[text] = {(job["rule"], str((job["settings"], job["inputs"]))) for job in jobs}
        return known[text]

    return of


@pytest.mark.parametrize(("name", "field"), SETTINGS)
def test_a_setting_reaches_its_rule(recipes, name, field):
    context = lookup(CONTEXTS, name, RAW)
    before = build(context, "the test")
    change = {name: another_value(name, field, flat(before.model_dump(mode="json"))[name])}
    if name == "preset":  # it gives only the values that are not stated, and `before` would state them all
        after = with_defaults(context | change, "the test")
    else:
        after = changed(before, change, "the test")
    assert lookup(RULES, name) in {rule for rule, _ in recipes(after) - recipes(before)}
