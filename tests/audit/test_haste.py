"""What a person in a hurry does to the editor. The tests share one server, whose saves are slow and never rebuilt."""

import shutil
from types import SimpleNamespace

import pytest
from filelock import FileLock
from playwright.sync_api import expect

from tests.audit.browsing import NARROW, Person, saved_sheet, saved_words, screenshot, served, slow_down

pytestmark = pytest.mark.xdist_group("pages")
TRIAL, SAID = "p01_scene02", "ik zie een boom en een ster en een vis"


@pytest.fixture(scope="module")
def server(audited, tmp_path_factory):
    folder = shutil.copytree(audited, tmp_path_factory.mktemp("haste") / "study")
    with served(folder) as address, FileLock(folder / ".gazecap/run.lock"):
        yield SimpleNamespace(folder=folder, address=address)


@pytest.fixture
def folder(audited, server):
    shutil.rmtree(server.folder / "corrections")
    shutil.copytree(audited / "corrections", server.folder / "corrections")
    return server.folder


@pytest.fixture
def new_person(server, folder, new_page):
    def opened():
        slow_down(page := new_page(), 200)
        page.goto(f"{server.address}#{TRIAL}?sort=trial")
        (person := Person(page)).sees(SAID)
        person.waits()
        return person

    return opened


@pytest.fixture
def person(new_person):
    return new_person()


def said(person, folder, trial=TRIAL):
    person.waits()
    return " ".join(word for word, _, _ in saved_words(folder, trial))


def test_a_click_that_leaves_a_field_still_chooses_its_word(person, folder):
    person.choose(1)
    person.type("word", "zag daar")  # which moves every later word up by one
    person.choose(3)
    person.click("#remove")
    assert said(person, folder) == "ik zag daar een en een ster en een vis"
    person.choose(0)
    person.type("word", "wij")
    person.choose(6, on_timeline=True)
    person.type("word", "sterren")
    person.click("#split")
    person.type("later", "0.2")
    person.click("#next")
    assert said(person, folder) == "wij zag daar een en een ster ren en een vis"
    assert saved_sheet(folder, "gaze", "trial", "shift_s").to_numpy().tolist() == [[TRIAL, 0.2]]
    expect(person.page.locator("#trial-name")).to_have_text("p01_scene03")


def test_one_press_or_a_double_click_makes_one_change(person, folder):
    person.choose(1)
    person.type("word", "")
    person.click("#remove")
    person.choose(2)
    person.click("#remove", times=2)
    person.click("#remove")  # with no word chosen
    person.type("word", "nap", "Enter")  # whose letters are not the page's keys
    person.choose(4)
    person.click("#split", times=2)
    person.choose(0)
    person.click("#join", times=2)
    person.click("#edit [name=checked]", times=2)
    person.type("reason", "coughs")
    person.click("#exclude", times=2)
    assert said(person, folder) == "ikeen en een st er en een vis"
    assert list(saved_sheet(folder, "checked", "trial").trial) == [TRIAL]
    assert list(saved_sheet(folder, "exclude", "reason").reason) == ["coughs"]
    expect(person.page.locator("#problem")).to_be_hidden()


def test_a_typed_word_is_kept_or_refused_with_the_reason(person, folder):
    for place, text in enumerate(["sp", "Pau", "sil!", "<unk>"]):
        person.choose(place)
        person.type("word", text, "Enter")
    person.choose(6)
    for text, reason in (
        ("?", "no letter or digit"),
        ("[noise]", "mark"),
        ("kat #", "no letter"),
        ("", "press Remove"),
    ):
        person.type("word", text)
        person.click("#split")  # which was meant for the new text
        person.is_told(reason)
    person.type("word", "spin")
    person.click("#split")
    assert said(person, folder) == "sp pau sil <unk> en een sp in en een vis"


def test_enter_gives_a_reason_or_a_new_word_and_an_unfinished_reason_is_kept(person, folder):
    person.choose(0)
    person.type("added", "uh", "Enter")
    person.type("reason", "coughs, ")
    person.click("#next")
    expect(person.page.locator("#edit [name=reason]")).to_have_value("")
    person.press("p")
    person.sees(SAID.replace("ik", "ik uh"))
    person.click("#edit [name=reason]")
    person.press("End", *"twice", "Enter")
    assert said(person, folder).startswith("ik uh zie")
    assert saved_sheet(folder, "exclude", "trial", "reason").to_numpy().tolist() == [[TRIAL, "coughs, twice"]]


def test_two_tabs_may_change_different_things_but_not_the_same(new_person, folder):
    first, second = new_person(), new_person()

    def in_turn(name, texts, places=(1, 1)):
        """The second starts to type before the first has saved."""
        for person, text, place in ((second, texts[1], places[1]), (first, texts[0], places[0])):
            person.page.bring_to_front()
            person.choose(place)
            person.type(name, text)
        for person in (first, second):
            person.page.bring_to_front()
            person.press("Enter")
            person.waits()

    for name, *texts in (
        ("ipa", "z i", "s i"),
        ("later", "0.1", "0.2"),
        ("word", "zag", "zoek"),
        ("reason", "a", "b"),
    ):
        in_turn(name, texts)
        second.is_told(f"“{texts[1]}”): another tab")
        expect(second.page.locator(f"#edit [name={name}]")).to_have_value(texts[0])
    assert list(saved_sheet(folder, "pronunciations", "ipa").ipa) == ["z i"]
    in_turn("word", ("wij twee", "struik"), (0, 3))
    assert said(second, folder) == "wij twee zag een struik en een ster en een vis"


def test_a_refusal_is_in_sight_and_outlasts_the_next_change(person, folder):
    person.page.set_viewport_size(NARROW)
    person.choose(9)
    person.type("later", "0.1", "Enter")
    person.type(
        "ipa", "♥", "Enter", "Control+z", "c", "n"
    )  # the undo was meant for that, and not for the shift
    person.page.evaluate("scrollTo(0, 2000)")
    person.waits()
    screenshot(person.page, "refused-narrow")
    person.is_told(f"Not saved in {TRIAL}")
    assert list(saved_sheet(folder, "gaze", "shift_s").shift_s) == [0.1]
    assert list(saved_sheet(folder, "checked", "trial").trial) == [TRIAL]


def test_undo_and_redo_keep_their_turn_among_the_saves(person, folder):
    person.choose(1)
    person.type("word", "zag", "Enter", "c", "Control+z", "Control+z", "Control+Shift+z")
    assert said(person, folder).startswith("ik zag een") and not (folder / "corrections/checked.csv").exists()
    person.click("#redo")
    person.waits()
    assert list(saved_sheet(folder, "checked", "trial").trial) == [TRIAL]
    person.choose(0)
    person.click("#remove")
    person.choose(2)
    person.press("Control+z")
    person.click("#remove")  # while the undo, which puts a word before this one, is on its way
    assert said(person, folder) == "ik zag een en een ster en een vis"
    person.press("Control+y")
    person.is_told("nothing to redo")


def test_a_transcript_goes_to_the_trial_that_it_was_typed_for(person, folder):
    person.type("transcript", "Ik zie, uh, =een boom")
    person.click("#next")
    person.sees("ik zie een bloem en een huis en een bal")
    person.type("transcript", "[noise]", "Enter")
    person.is_told("the transcript has no words")
    saved = saved_sheet(folder, "transcripts", "trial", "transcript")
    assert saved.to_numpy().tolist() == [[TRIAL, "Ik zie, uh, =een boom"]]


def test_the_zoom_and_the_scrolling_outlast_a_longer_timeline(person):
    person.page.fill("#zoom", "600")
    person.choose(6)
    person.page.wait_for_timeout(600)  # it has played
    before = person.aim("#timeline [part~=word-6]")
    for later in ("-1.5", "2"):  # the gaze then starts before the timeline does, or ends after it
        person.type("later", later, "Enter")
        person.waits()
        assert person.aim("#timeline [part~=word-6]") == pytest.approx(before, abs=2)
    expect(person.page.locator("#edit [name=word]")).to_have_value("ster")


def test_a_word_that_is_playing_does_not_take_the_choice_away(person, folder):
    person.press("Space")
    person.choose(3)
    person.click("#split")
    expect(person.page.locator("#play")).to_have_text("Play")
    person.click("#remove")
    assert said(person, folder) == "ik zie een om en een ster en een vis"
