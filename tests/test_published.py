"""The figures in the README and the manual are those of the tables in reports/, whose bytes DVC's lock pins."""

import hashlib
import io
import re
import subprocess
from collections import Counter

import pandas as pd
import pytest

from pipeline.reading.yaml_text import parse_yaml
from tests.helpers import ROOT


def committed(name):
    """As the last commit has it. A run in this folder writes over the file, and DVC stages the locks."""
    done = subprocess.run(["git", "show", f"HEAD:{name}"], cwd=ROOT, capture_output=True, check=False)
    return done.stdout if done.returncode == 0 else (ROOT / name).read_bytes()


def table(name):
    return pd.read_csv(io.BytesIO(committed(f"reports/{name}.csv")))


def test_the_lock_pins_the_committed_tables():
    stages = parse_yaml(committed("reports/dvc.lock").decode(), "the lock")["stages"]
    pinned = {out["path"]: out["md5"] for stage in stages.values() for out in stage["outs"]}
    del pinned["artifacts/done/table3.json"]  # that table quotes speakers, so DVC holds it
    assert "reports/table2.csv" in pinned
    assert {name: hashlib.md5(committed(name)).hexdigest() for name in pinned} == pinned


@pytest.mark.parametrize("model", ["no-gaze", "gaze-agg", "gaze-seq", "gaze-2seq", "gaze-regions"])
def test_table_2_is_the_readme_s(model):
    rows = table("table2").set_index(["model", "selected_by"])
    ssd, cider = rows.loc[model, "ssd"], rows.loc[model, "cider"]
    (line,) = (
        line for line in (ROOT / "README.md").read_text().splitlines() if line.startswith(f"| `{model}`")
    )
    assert f"| {ssd.ssd:.2f} ± {ssd.ssd_std:.2f} | {cider.cider:.1f} ± {cider.cider_std:.1f} |" in line


def test_the_reference_rows_are_the_readme_s():
    rows, readme = table("table2").set_index("model"), (ROOT / "README.md").read_text()
    assert f"| {rows.ssd.retrieval:.2f} | {rows.cider.retrieval:.1f} |" in readme
    assert f"| `human` | | | {rows.cider.human:.1f} |" in readme


def test_the_page_of_claims_and_their_count_are_the_table_s():
    claims, page = table("claims"), re.sub(" +", " ", (ROOT / "docs/claims.md").read_text())
    assert all(f"{row.claim} | {row.verdict} |" in page for row in claims.itertuples())
    counts = Counter(claims.verdict)
    sentence = f"{counts['held']} held, {counts['did not hold']} did not hold, and {counts['not shown']} are not shown"
    assert f"Of the {len(claims)} claims, {sentence}" in (ROOT / "docs/results.md").read_text()


def test_the_count_of_verdicts_that_stay_is_the_table_s():
    again, first = table("claims_again").set_index("claim"), table("claims").set_index("claim")
    assert again.first_estimate.equals(first.estimate[again.index])
    sentence = (
        f"Of the {len(again)} claims about the models, {(again.stays == 'yes').sum()} keep their verdict"
    )
    assert sentence in " ".join((ROOT / "docs/results.md").read_text().split())


@pytest.mark.parametrize("page", [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")], ids=lambda page: page.name)
def test_every_link_of_the_manual_leads_somewhere(page):
    for name, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / name if name else page
        assert target.exists(), name
        titles = re.findall(r"(?m)^#+ (.*)", target.read_text()) if anchor else []
        assert anchor in ["", *(re.sub(r"[^\w -]", "", t.lower()).replace(" ", "-") for t in titles)], name
