"""The word prior in a tiny generated project, with a SigLIP of generated weights."""

import pandas as pd
import pytest

from pipeline.hardware.machine import processor
from tests.helpers import TABLE2, configure, gazecap, planned, read_json, snakemake

FIRST = "artifacts/models/main/gaze-seq/seed1"


@pytest.mark.parametrize(
    "backbone",
    [
        pytest.param({}, id="beside a backbone"),
        pytest.param(
            {"backbone.architecture": "auto", "backbone.weights": None}, id="alone", marks=pytest.mark.slow
        ),
    ],
)
def test_the_prior_is_trained_marked_and_used_for_a_new_picture(
    project, random_siglip, backbone, capsys, monkeypatch
):
    assert "word_prior" not in pd.read_csv(project / TABLE2) and not list(
        project.glob("artifacts/vision/prior*")
    )
    configure(project, {"prior.model": str(random_siglip)} | backbone)
    snakemake(project, TABLE2, "reports/word_gaze.csv")
    table = pd.read_csv(project / TABLE2)
    assert set(table.word_prior) == {"gazecap's addition"} and table.processor[0].startswith(processor())
    assert "with gazecap's added word prior" in (project / "reports/table2.tex").read_text()
    made_from = read_json(project / "reports/_provenance/table2.csv.json")["made_from"]
    assert made_from["processors"] == [processor()] and ("masked_features" in made_from["settings"]) != bool(
        backbone
    )

    monkeypatch.chdir(project)
    said = pd.read_parquet(f"{FIRST}/hypotheses.parquet").iloc[-1]
    options = [
        "--gaze",
        "reports/word_gaze.csv",
        "--trial",
        said.trial,
        "--checkpoint",
        f"{FIRST}/by_cider.safetensors",
    ]
    assert gazecap(capsys, "caption", f"images/{said.trial[4:]}.png", *options)[1] == said.caption + "\n"


def test_a_lab_s_own_reports_never_need_the_prior(study):
    configure(study, {"prior.model": "google/siglip2-base-patch16-224"})
    assert not [rule for rule in planned(snakemake(study, "study", "-n")) if "prior" in rule]
