"""The pages in headless Chromium, opened from disk."""

import os
import shutil

import pandas as pd
import pytest
from PIL import Image
from playwright.sync_api import expect, sync_playwright

from pipeline.flow.folder import create
from pipeline.settings.load import build
from tests.helpers import sh, snakemake

HOSTILE = "</script><script>document.title='x'</script><img src=x onerror=alert(1)>"
pytestmark = pytest.mark.xdist_group("pages")


@pytest.fixture(scope="module")
def browser():
    if not (
        program := os.environ.get("CHROMIUM") or shutil.which("chromium") or shutil.which("chromium-browser")
    ):
        pytest.skip("needs Chromium on the PATH, or in CHROMIUM")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=program, args=["--disable-background-networking", "--disable-quic"]
        )


@pytest.fixture
def page(browser):
    page, faults = browser.new_page(), []
    page.on("pageerror", lambda error: faults.append(error))
    page.on("dialog", lambda dialog: faults.append(dialog.message))
    page.on(
        "request", lambda request: request.url.startswith(("file:", "data:")) or faults.append(request.url)
    )
    yield page
    page.close()
    assert faults == []


@pytest.fixture(scope="module")
def audited(built, tmp_path_factory):
    folder = shutil.copytree(built, tmp_path_factory.mktemp("audit") / "my #1 study")
    sheet = pd.read_csv(folder / "samples.csv")
    sheet.loc[0, "transcript"] += HOSTILE
    sheet.to_csv(folder / "samples.csv", index=False)
    # Its words are not in the audio, so a corrected TextGrid keeps the trial.
    snakemake(built, "reports/textgrids")
    (folder / "corrections/textgrids").mkdir(parents=True)
    shutil.copy(built / "reports/textgrids/p01_scene01.TextGrid", folder / "corrections/textgrids")
    return folder, sh(folder, "gazecap", "audit").splitlines()[-1]


def test_the_list_searches_and_sorts(audited, page):
    page.goto(audited[1])
    expect(page.locator("#label")).to_contain_text("GENERATED")
    page.fill("#search", "P02")
    expect(page.locator("#count")).to_have_text("5 of 10 trials")
    for _ in range(2):
        page.locator("#trials").get_by_role("button", name="Trial").click()
    expect(page.locator("#trials tbody a").first).to_have_text("p02_scene05")


def test_a_transcript_stays_text(audited, page):
    page.goto(audited[1] + "#p01_scene01")
    expect(page.locator("#transcript")).to_contain_text(HOSTILE)
    assert page.title() == "gazecap audit"


def test_sound_gaze_and_words_move_together_from_mouse_and_keyboard(audited, page):
    tested = (
        pd.read_parquet(audited[0] / "artifacts/aligned/trials.parquet")
        .query("split == 'test'")
        .trial.iloc[-1]
    )
    word = pd.read_parquet(audited[0] / "artifacts/aligned/words.parquet").query("trial == @tested").iloc[3]
    look = (
        pd.read_parquet(audited[0] / "artifacts/aligned/word_gaze.parquet").query("trial == @tested").iloc[1]
    )
    page.goto(f"{audited[1]}#{tested}")
    expect(page.locator("#captions")).to_contain_text("gaze-seq")
    expect(page.locator("#words button").nth(3)).to_contain_text("(espeak)")
    page.locator("#words button").nth(3).click()
    page.wait_for_function("(start) => audio.paused && audio.currentTime > start + 0.05", arg=word.start_s)
    assert page.evaluate("audio.currentTime") < word.end_s + 0.5
    expect(page.locator("#words .of-word b")).to_have_text(word.word)
    assert float(page.get_attribute("#eye", "cx")) == pytest.approx(look.x_px, abs=0.01)
    page.keyboard.press("ArrowRight")
    expect(page.locator("#words .of-word b")).to_have_text("en")
    page.keyboard.press("Escape")
    expect(page.locator("#overview")).to_be_visible()


def test_a_figure_of_one_trial(audited):
    sh(audited[0], "gazecap", "audit", "p01_scene02", "--png", "figure.png")
    assert len(Image.open(audited[0] / "figure.png").getcolors(1 << 20)) > 1000
    assert "There is no trial" in sh(
        audited[0], "gazecap", "audit", "nobody", "--png", "figure.png", ok=False
    )


@pytest.mark.slow
def test_real_didec_brings_up_its_long_words_and_plays_without_audio(mirror, page, tmp_path):
    create(tmp_path, build({"mirrors": [str(mirror)]}, ""))
    page.goto(sh(tmp_path, "gazecap", "audit").splitlines()[-1])
    assert sum(path.stat().st_size for path in tmp_path.glob("reports/audit/**/*")) < 150e6
    page.get_by_role("button", name="long_word (151)").click()
    expect(page.locator("#count")).to_have_text("151 of 4548 trials")
    page.locator("#trials tbody a").first.click()
    expect(page.locator("#facts")).to_contain_text("no fixation times · no audio")
    page.keyboard.press("ArrowRight")
    expect(page.locator("#words .of-word")).to_have_count(1)
