"""The queue of responses to check by ear, on a GENERATED study."""

import shutil
import time

import pandas as pd
import pytest
from playwright.sync_api import expect

from tests.audit.browsing import HOSTILE, NARROW, screenshot, served, until
from tests.helpers import configure, snakemake
from tests.responses.studies import TRIAL_S, in_noise, responses, synthesised, write_study

pytestmark = pytest.mark.xdist_group("listening")
WAITING = 20
NAMES = [
    "giraffe",
    "pumpkin",
    "octopus",
    "violin",
    "kettle",
    "walrus",
    "anchor",
    "cactus",
    "wizard",
    "turnip",
]


@pytest.fixture(scope="session")
def heard(tmp_path_factory):
    """Twenty trials have another word than the expected one, and four a transcript with the right one."""
    table = synthesised("table")
    rows = [
        {"sound": in_noise((table, 1 + number / 100)), "expected": f"{NAMES[number % 10]}|<b>thing"}
        for number in range(WAITING)
    ]
    rows += [{"sound": in_noise((table, 1.0)), "expected": "table", "transcript": "table"} for _ in range(4)]
    for number, row in enumerate(rows):
        row["condition"] = ("secret", HOSTILE)[number // 2 % 2]
    settings = {"responses.models": ["openai/whisper-tiny"], "responses.second_share": 0.5}
    folder = write_study(tmp_path_factory.mktemp("listening") / "study", rows, settings)
    snakemake(folder, "audit")
    return folder


@pytest.fixture
def folder(heard, tmp_path):
    return shutil.copytree(heard, tmp_path / "study")


def start(page, address):
    page.goto(address)
    expect(page.locator("#start")).to_be_visible()
    page.keyboard.press("Enter")


def code(page, *keys):
    """Waits until the trial plays, and returns which it is."""
    until(page, "isReady && window.played")
    trial = page.evaluate("(window.played = null, entry().trial)")
    for key in keys:
        page.keyboard.press(key)
    return trial


def saved(page, folder, name="responses"):
    expect(page.locator("#status")).to_contain_text("All is saved")
    return pd.read_csv(folder / f"corrections/{name}.csv").set_index("trial")


def test_one_key_for_each_of_twenty_trials_and_the_codes_reach_the_results(folder, page):
    with served(folder, "--listen") as address:
        start(page, address)
        expect(page.locator("#timeline [part~=onset]")).to_be_attached()
        screenshot(page, "listen")
        text = page.inner_text("body")
        assert "secret" not in text and "script" not in text and "i00" not in text and "1 of 20" in text
        began = time.monotonic()
        keys = ["Enter", "c", "n", "h"] * 5
        given = {code(page, key): key for key in keys}
        print(
            f"20 trials of {TRIAL_S} s took {time.monotonic() - began:.1f} s, without the time to hear them"
        )
        expect(page.locator("#message")).to_contain_text("Nothing is left")
        assert list(given) != sorted(given, key=lambda trial: trial[-4:])

        # Back to the last one, whose onset is moved by a click and a key.
        page.keyboard.press("p")
        last = code(page)
        expect(page.locator("#timeline [part~=onset]")).to_be_attached()
        box = page.locator("#timeline").bounding_box()
        page.mouse.click(box["x"] + box["width"] * 0.9 / TRIAL_S, box["y"] + 30)
        assert code(page, "ArrowRight", "c") == last
        given[last] = "c"
        sheet = saved(page, folder)
        page.set_viewport_size(NARROW)
        assert page.evaluate("document.documentElement.scrollWidth") <= NARROW["width"]

    meant = {"Enter": "other", "c": "correct", "n": "none", "h": "hesitation"}
    assert sheet.response.to_dict() == {trial: meant[key] for trial, key in given.items()}
    assert sheet.onset_s[last] == pytest.approx(0.91, abs=0.01)
    snakemake(folder, "reports/responses.csv")
    table = responses(folder).set_index("trial")
    assert not table.to_check.any() and table.response[sheet.index].equals(sheet.response)
    correct = sheet.index[sheet.response == "correct"]
    assert list(table.onset_s[correct]) == list(sheet.onset_s[correct])
    planted_s = [1 + int(trial[-4:]) / 100 for trial in correct.drop(last)]
    assert list(table.onset_s[correct.drop(last)]) == pytest.approx(planted_s, abs=0.03)


def test_a_lab_s_codes_become_a_column_and_a_second_coder_sees_none_of_them(folder, page):
    configure(folder, {"responses.codes": {"voice": ["active", "passive"]}, "analysis.by": ["voice"]})
    with served(folder, "--listen") as address:
        start(page, address)
        first = {}
        for number in range(WAITING + 4):
            digit = "12"[number % 2]
            first[code(page, "c", digit)] = digit
        assert saved(page, folder).voice.value_counts().to_dict() == {"active": 12, "passive": 12}

    with served(folder, "--second-coder") as address:
        start(page, address)
        until(page, "isReady")
        screenshot(page, "second-coder")
        assert not page.locator("[aria-pressed=true], #timeline [part~=onset]").count()
        expect(page.locator("#heard")).to_be_hidden()
        page.keyboard.press("Enter")  # there is nothing to accept
        drawn = []
        for number in range(12):
            trial = page.evaluate("entry().trial")
            drawn.append(code(page, first[trial], "o" if number < 3 else "c"))
        assert len(saved(page, folder, "second_coder")) == 12

    snakemake(folder, "reports/coder_agreement.csv", "reports/trial_measures.csv")
    agreement = pd.read_csv(folder / "reports/coder_agreement.csv").set_index("code")
    assert agreement.loc[["response", "voice"], ["agreed", "kappa"]].to_numpy().tolist() == [[9, 0], [12, 1]]
    differences = pd.read_csv(folder / "reports/coder_differences.csv")
    assert set(differences.trial) == set(drawn[:3]) and set(differences.second) == {"other"}
    trials = pd.read_csv(folder / "reports/trial_measures.csv").set_index("trial")
    assert trials.voice.to_dict() == {
        trial: {"1": "active", "2": "passive"}[key] for trial, key in first.items()
    }
    assert trials.condition.size == 24 and trials.left_out.isna().all()
