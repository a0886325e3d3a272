"""`gazecap audit --edit`, in a browser and over plain HTTP, on a server that the test starts."""

import json
import shutil
import socket
import struct
from http.client import HTTPConnection
from subprocess import PIPE, Popen
from types import SimpleNamespace
from urllib.parse import urlsplit

import numpy as np
import pandas as pd
import pytest
from filelock import FileLock
from playwright.sync_api import expect

from pipeline.new_project import create
from pipeline.settings.load import build
from pipeline.speech.textgrid import read_textgrid
from tests.audit.browsing import (
    LAPTOP,
    NARROW,
    REBUILD_MS,
    Person,
    aligned,
    saved_words,
    screenshot,
    served,
    until,
)
from tests.helpers import ENVIRONMENT, digests

pytestmark = pytest.mark.xdist_group("pages")
OWN_LINES = "Trial;Reason;Who\r\np01_scene04;coughs;Zoë\r\n"


@pytest.fixture
def editing(audited, tmp_path_factory):
    folder = shutil.copytree(audited, tmp_path_factory.mktemp("editing") / "my study")
    (folder / "corrections/exclude.csv").write_bytes(OWN_LINES.encode())
    (folder / "corrections/gaze.csv").write_text("trial;shift (ms)\n")
    (folder / "corrections/pronunciations.csv").write_text("word,ipa\nzie,z i\nzie,s i\n")
    with served(folder) as address:
        yield SimpleNamespace(folder=folder, address=address)


def change(page, name, value):
    page.bring_to_front()
    with page.expect_response("**/save") as answer:
        page.fill(f"#edit [name={name}]", value)
        page.keyboard.press("Enter")
    return answer.value.ok and not answer.value.json()["outdated"]


def test_corrections_are_saved_undone_and_rebuilt_without_training(editing, page):
    folder, trial = editing.folder, "p01_scene03"
    words, gaze, models = (
        aligned(folder, "words", trial),
        aligned(folder, "word_gaze", trial),
        digests(folder, "artifacts/models/**/*"),
    )
    exclusions, grid = folder / "corrections/exclude.csv", folder / f"corrections/textgrids/{trial}.TextGrid"
    page.goto(f"{editing.address}#{trial}")
    expect(page.locator("#status")).to_have_text("Up to date.")
    page.locator("#zoom").fill("600")
    page.locator("#timeline [part~=word-1]").click()
    box = page.locator("#timeline [part~=word-1] [part~=region-handle-left]").bounding_box()
    page.mouse.move(box["x"] + 2, box["y"] + 30)
    with page.expect_response("**/save"):
        page.mouse.down()
        page.mouse.move(box["x"] + 32, box["y"] + 30, steps=6)
        page.mouse.up()
    assert read_textgrid(grid)[1][1] == pytest.approx(words.start_s[1] + 30 / 600, abs=0.02)
    for text, cause in (("0.01", "starts before it ends"), ("1 s", "is not a number")):
        page.fill("#edit [name=end]", text)
        page.keyboard.press("Enter")
        Person(page).is_told(cause)
    assert (
        change(page, "ipa", "z iː")
        and change(page, "word", "zag")
        and change(page, "later", "0,2")
        and change(page, "right", "-15")
    )
    with page.expect_response("**/save"):
        page.keyboard.press("c")
    page.fill("#edit [name=reason]", "=wrong; picture")
    with page.expect_response("**/save"):  # the button changes before the file does
        page.click("#exclude")
    expect(page.locator("#exclude")).to_have_text("Bring back")
    assert "p01_scene04;coughs;Zoë" in exclusions.read_text() and "'=wrong; picture" in exclusions.read_text()
    page.click("#undo")
    expect(page.locator("#exclude")).to_have_text("Exclude")
    assert exclusions.read_bytes() == OWN_LINES.encode()

    page.mouse.move(*Person(page).aim("#timeline"))
    page.mouse.wheel(500, 0)
    until(page, "view.timeline.wave.getScroll() > 400")
    page.evaluate("scrollTo(0, 150)")
    page.wait_for_timeout(300)  # Firefox scrolls smoothly
    before = page.locator("#timeline [part~=wrapper]").bounding_box()
    expect(page.locator("#status")).to_have_text("Up to date.", timeout=REBUILD_MS)
    expect(page.locator("#facts")).to_contain_text("corrected alignment")
    expect(page.locator("#spoken")).to_contain_text("ik zag")
    assert page.locator("#timeline [part~=wrapper]").bounding_box() == pytest.approx(before, abs=2)
    expect(page.locator("#edit [name=word]")).to_have_value("zag")
    page.evaluate("scrollTo(0, 0)")
    screenshot(page, "editing")
    assert aligned(folder, "words", trial).word[1] == "zag" and list(
        pd.read_csv(folder / "corrections/pronunciations.csv").ipa
    ) == ["z iː", "s i"]
    moved = (aligned(folder, "word_gaze", trial)[["start_s", "x_px"]] - gaze[["start_s", "x_px"]])[1:]
    np.testing.assert_allclose(moved, [[0.2, -15]] * len(moved), atol=1e-3)
    assert models and digests(folder, "artifacts/models/**/*") == models
    page.set_viewport_size(NARROW)
    screenshot(page, "editing-narrow")
    page.keyboard.press("Escape")
    expect(page.locator("#trials tr", has_text=trial)).to_contain_text("checked, corrected")


@pytest.mark.slow
def test_quick_keys_lose_nothing_and_the_rebuild_waits_for_another_run(editing, page):
    folder, trial = editing.folder, "p01_scene03"
    grid, count = folder / f"corrections/textgrids/{trial}.TextGrid", len(aligned(folder, "trials"))
    with FileLock(folder / ".gazecap/run.lock"):  # as another run holds it
        page.goto(editing.address)
        page.locator("#trials tbody a").first.click()
        expect(page.locator("#trial")).to_be_visible()
        page.keyboard.type("cn" * count)
        expect(page.locator("#status")).to_contain_text("waits for another run")
        assert len(pd.read_csv(folder / "corrections/checked.csv")) == count
        page.goto(f"{editing.address}#{trial}")
        until(page, f"view?.row.trial === '{trial}'")
        page.locator("#words button").last.click()
        page.fill("#edit [name=word]", "kat")
        with page.expect_response("**/save"):
            page.fill("#edit [name=later]", "0.1")
        expect(page.locator("#status")).to_contain_text("Saved")
        expect(page.locator("#edit [name=later]")).to_have_value("0.1")
        page.keyboard.press("Escape")
        page.fill("#edit [name=end]", "99")
        page.keyboard.press("Enter")
        Person(page).is_told("the audio ends at")
        page.fill("#edit [name=added]", "uh")
        page.click("#add-before")
        page.evaluate("view.sound.stop(), (played = null)")
        page.keyboard.press("Space")
        expect(page.locator("#status")).to_contain_text("Saved")
        assert page.evaluate("played") and [word for word, *_ in read_textgrid(grid)][-3:] == [
            "een",
            "uh",
            "kat",
        ]
        assert (folder / "corrections/gaze.csv").read_text() == "trial;shift (ms)\n"
    page.keyboard.press("Escape")
    expect(page.locator("#status")).to_have_text("Up to date.", timeout=REBUILD_MS)
    assert aligned(folder, "words", trial).word.iloc[-1] == "kat"


@pytest.mark.slow
def test_the_editor_starts_once_another_run_has_ended(audited, tmp_path):
    folder = shutil.copytree(audited, tmp_path / "study")
    (folder / "corrections/exclude.csv").write_text(OWN_LINES)
    options = {"env": ENVIRONMENT, "stdout": PIPE, "stderr": PIPE, "text": True}
    (lock := FileLock(folder / ".gazecap/run.lock")).acquire()
    with Popen(["gazecap", "audit", "--edit"], cwd=folder, **options) as server:
        try:
            assert any("starts when that has ended" in line for line in server.stderr)
            lock.release()
            assert server.stdout.readline().startswith("http://127.0.0.1:")
        finally:
            server.terminate()
    assert "p01_scene04" in set(aligned(folder, "exclusions").trial)


@pytest.mark.slow
def test_a_word_of_real_didec_is_mended_and_keeps_its_gaze(mirror, page, tmp_path):
    create(tmp_path, build({"mirrors": [str(mirror)]}, ""))
    with served(tmp_path) as address:
        page.goto(f"{address}#{(trial := '106_713760')}")
        expect(page.locator("#status")).to_have_text("Up to date.")
        gaze = aligned(tmp_path, "word_gaze", trial)
        page.locator(f"#timeline [part~=word-{(position := gaze.position[0])}]").click()
        assert change(page, "word", "olifant")
        with page.expect_response("**/save"):
            page.keyboard.press("c")
        expect(page.locator("#status")).to_have_text("Up to date.", timeout=REBUILD_MS)
        expect(page.locator("#facts")).to_contain_text("corrected alignment")
        for name, size in (("laptop", LAPTOP), ("narrow", NARROW)):
            page.set_viewport_size(size)
            screenshot(page, f"didec-editing-{name}")
    mended = gaze.assign(word=gaze.word.mask(gaze.position == position, "olifant"))
    pd.testing.assert_frame_equal(aligned(tmp_path, "word_gaze", trial), mended)


def test_a_tab_that_leaves_before_its_answer_prints_no_traceback(audited, tmp_path, capfd):
    with served(shutil.copytree(audited, tmp_path / "study")) as address:
        place = urlsplit(address)
        for _ in range(20):
            tab = HTTPConnection(place.netloc)
            tab.request("GET", place.path)
            # Hangs up at once, with no orderly close.
            tab.sock.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
            tab.close()
        tab.request("GET", place.path)
        assert tab.getresponse().status == 200
    assert "Traceback" not in capfd.readouterr().err


def test_only_its_own_page_is_heard_and_only_the_project_is_touched(editing, tmp_path):
    place = urlsplit(editing.address)
    root, before = place.path.removesuffix("/audit/index.html"), digests(editing.folder, "corrections/**/*")
    own = {"Origin": f"http://{place.netloc}", "Content-Type": "application/json"}

    def status(path, content=None, **headers):
        connection = HTTPConnection(place.netloc)
        connection.request("POST" if content else "GET", path, content and json.dumps(content), own | headers)
        return connection.getresponse().status

    def words(trial, end_s):
        return {"trial": trial, "new": {"words": [["a", 0, end_s]]}, "was": {"words": aligned_words}}

    mark = {"trial": "p01_scene02", "new": {"checked": True}, "was": {"checked": None}}
    aligned_words = saved_words(editing.folder, "p01_scene02")
    assert (place.hostname, status(place.path), status(f"{root}/state", {"trial": "p01_scene02"})) == (
        "127.0.0.1",
        200,
        200,
    )
    assert status("/audit/index.html") == status(place.path, Host="other.invalid:80") == 403
    assert status("/save", mark) == status(f"{root}/save", mark, Origin="http://other.invalid") == 403
    assert status(f"{root}/save", mark, **{"Content-Type": "text/plain"}) == 403
    assert status(f"{root}/../params.yaml") == status(f"{root}/audit/%2e%2e/%2e%2e/params.yaml") == 404
    assert status(f"{root}/save", words("../../x", 1)) == 400
    assert status(f"{root}/save", words("p01_scene02", 99)) == 400
    assert digests(editing.folder, "corrections/**/*") == before
    (link := editing.folder / "corrections/textgrids/p01_scene02.TextGrid").symlink_to(
        outside := tmp_path / "outside"
    )
    assert status(f"{root}/save", words("p01_scene02", 1)) == 400 and not outside.exists()
    link.unlink()
