"""The reports that train under other settings than Table 2's."""

import json
from pathlib import Path

import pandas as pd
import pytest

from pipeline.demo.project import make_demo
from pipeline.new_project import create
from pipeline.settings.project import Settings
from tests.helpers import read_json, snakemake

HERE = Path()


def test_each_run_starts_from_the_pre_training_that_its_report_promises():
    create(HERE, Settings())
    snakemake(
        HERE,
        *(f"reports/{name}.csv" for name in ("gaze_effect", "claims_again", "table2_spread")),
        "-n",
        "-q",
    )
    jobs = [read_json(path)["job"] for path in HERE.glob(".gazecap/recipes/*/*.json")]
    pretrainings = {
        job["outputs"]["checkpoint"]: job["settings"] for job in jobs if "pretrain" in job["rule"]
    }

    def runs(folder):
        found = [
            job for job in jobs if job["rule"].startswith("train") and folder in json.dumps(job["outputs"])
        ]
        return found, {
            pretrainings[job["inputs"]["pretrained"]]["settings"]["pretraining"]["seed"]
            for job in found
            if job["inputs"]["pretrained"]
        }

    assert [runs(f"recorded/effect{fold}/")[1] for fold in range(1, 6)] == [{0}, {1}, {2}, {3}, {4}]
    assert [runs(f"/again{step}/")[1] for step in range(1, 5)] == [{1}, {2}, {3}, {4}]
    for area, shift in (("claims", 0), ("claims_again", 5)):
        for fold in range(1, 6):
            found, pretraining_seeds = runs(f"/{area}/effect{fold}/")
            found += runs(f"/{area.replace('claims', 'untrained')}/effect{fold}/")[0]
            assert (len(found), pretraining_seeds) == (8, {shift + fold - 1})
            assert {job["settings"]["seed"] for job in found} == {shift + fold}
    assert (len(runs("/untrained/")[0]), runs("/untrained/")[1], len(runs("/claims/")[0])) == (5, set(), 35)
    for job in runs("/claims/")[0]:
        settings = job["settings"]["settings"]
        assert not (
            job["inputs"]["prior__words"]
            or settings["model"]["context_to_output"]
            or settings["decoding"]["word_bonus"]
        )
        assert (settings["training"]["gaze_gaps"], settings["scoring"]["conventions"]) == ("black", "authors")
        assert (settings["training"]["gaze_timing"] == "same-word") == settings["kind"]["sequential"]


@pytest.mark.slow
def test_a_study_gets_a_verdict_on_what_it_can_test(random_resnet):
    small = {"backbone.weights": str(random_resnet), "coco.source": "none", "pretraining.regions": "none"}
    make_demo(study := Path("study"), 6, 4, small | {"effect.folds": 3})
    snakemake(study, "reports/claims.csv", "reports/claims_again.csv")
    table = pd.read_csv(study / "reports/claims.csv").set_index("claim")
    assert list(table)[:5] == ["verdict", "estimate", "low", "high", "paper"] and set(table.corpus) == {
        "demo (generated)"
    }
    untested = set(table.index[table.verdict == "not tested"])
    assert untested >= {"The splits have the sizes that are printed", "Pre-training improves no-gaze"}
    assert "gaze-2seq has a better SSD than no-gaze" not in untested
    again = pd.read_csv(study / "reports/claims_again.csv").set_index("claim")
    assert again.first_verdict.equals(table.verdict[again.index]) and not again.estimate.equals(
        again.first_estimate
    )
