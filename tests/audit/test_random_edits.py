"""Quick random edits in two tabs, with undo, reloads and a restart, against a plain model of `corrections/`."""

import copy
import random
import shutil
from contextlib import ExitStack

import numpy as np
import pandas as pd
import pytest
import soundfile
import soxr
from playwright.sync_api import expect

from pipeline.speech.textgrid import read_textgrid
from tests.audit.browsing import REBUILD_MS, aligned, served, until

pytestmark = pytest.mark.xdist_group("pages")
TRIALS = [f"p01_scene0{n}" for n in (2, 3, 4)] + [f"p02_scene0{n}" for n in (1, 2, 3)]
READY = "view && editor.view === view && editor.state && view.row.trial === editor.trial"


class Auditor:
    """Does each thing both in a tab and in the model. It waits for no save, except before it leaves the tab."""

    def __init__(self, folder, address, tabs, seed):
        self.folder, self.tabs, self.chance, self.history = folder, tabs, random.Random(seed), []
        words = {
            t: aligned(folder, "words", t)[["word", "start_s", "end_s"]].to_numpy().tolist() for t in TRIALS
        }
        self.model = {"checked": set(), "excluded": {}, "shifts": {}, "words": words}
        for tab in tabs:
            tab.goto(f"{address}#{TRIALS[0]}")
        self.tab = tabs[0]
        self.tab.bring_to_front()

    @property
    def trial(self):
        return self.tab.evaluate("readAddress().trial")

    def change(self):
        self.history.append(copy.deepcopy(self.model))
        return self.model

    def settle(self):
        until(self.tab, "!editor.saves.pending.length")
        expect(self.tab.locator("#problem")).to_be_hidden()

    def type(self, name, text, key="Enter"):
        self.tab.fill(f"#edit [name={name}]", text)
        self.tab.keyboard.press(key)

    def choose_word(self):
        """None in a trial that the pages have, or may at any moment have, as excluded."""
        if self.trial not in TRIALS[:4]:
            return None
        until(self.tab, READY)
        place = self.chance.randrange(len(self.model["words"][self.trial]) - 1)
        self.tab.locator("#words button").nth(place).dispatch_event("click")
        return place

    def go(self):
        self.tab.evaluate("(trial) => go({ ...readAddress(), trial })", self.chance.choice(TRIALS))

    def check(self):
        self.change()["checked"] ^= {self.trial}
        self.tab.keyboard.press("c")

    def shift(self):
        whose = self.chance.choice(["shift", "participant_shift"])
        name, later = self.trial if whose == "shift" else self.trial[:3], self.chance.randrange(1, 300) / 1000
        if self.model["shifts"].get(name) != later:
            self.change()["shifts"][name] = later
            self.tab.select_option("#edit [name=whose]", whose)
            self.type("later", str(later).replace(".", self.chance.choice(".,")))

    def cancel(self):
        self.type("right", "99", "Escape")

    def exclude(self):
        if (trial := self.trial) in TRIALS[4:]:
            if self.change()["excluded"].pop(trial, None) is None:
                self.model["excluded"][trial] = "coughs, twice"
                self.type("reason", "coughs, twice")
            self.tab.click("#exclude")

    def edit_word(self):
        if (at := self.choose_word()) is None:
            return
        words = self.change()["words"][self.trial]
        (text, start, end), kind = (
            words[at],
            self.chance.choice(["rename", "shorten", "join", "remove", "split"]),
        )
        if kind == "shorten" and end - start > 0.05:
            words[at][2] = round(end - 0.01, 3)
            self.tab.uncheck("#edit [name=together]")
            self.type("end", f"{words[at][2]}")
        elif kind == "split" and len(text) > 1 and end - start > 0.05:
            half, middle = (len(text) + 1) // 2, (start + end) / 2
            words[at : at + 1] = [[text[:half], start, middle], [text[half:], middle, end]]
            self.tab.click("#split")
        elif kind in ("join", "remove") and len(words) > 5:
            words[at : at + 2] = (
                [[text + words[at + 1][0], start, words[at + 1][2]]] if kind == "join" else [words[at + 1]]
            )
            self.tab.click(f"#{kind}")
        else:
            words[at][0] = "kat" if text == "hond" else "hond"
            self.type("word", words[at][0])

    def listen(self):
        if (at := self.choose_word()) is not None:
            start = self.tab.evaluate("(at) => view.words[at].start", at)
            played, true = (
                self.tab.evaluate("played"),
                soxr.resample(*soundfile.read(self.folder / f"audio/{self.trial}.flac"), 16_000),
            )
            assert np.corrcoef(played, true[round(start * 16_000) :][: len(played)])[0, 1] > 0.9

    def undo(self):
        if self.history:
            self.model = self.history.pop()
            self.tab.evaluate("editor.undo()")

    def reload(self):
        self.settle()
        self.tab.reload()
        until(self.tab, "editor.state")

    def other_tab(self):
        self.settle()
        self.tab = self.tabs[self.tab is self.tabs[0]]
        self.tab.bring_to_front()
        self.tab.evaluate("editor.ask('state')")  # as a tab does when it comes to the front

    def compare(self):
        def sheet(name, *columns):
            path = self.folder / f"corrections/{name}.csv"
            return (pd.read_csv(path) if path.exists() else pd.DataFrame()).reindex(columns=columns)

        self.settle()
        shifts = sheet("gaze", "trial", "participant", "shift_s", "shift_x_px")
        assert set(sheet("checked", "trial").trial) == self.model["checked"] and not shifts.shift_x_px.any()
        assert dict(sheet("exclude", "trial", "reason").to_numpy()) == self.model["excluded"]
        assert {t if pd.notna(t) else who: later for t, who, later, _ in shifts.to_numpy()} == self.model[
            "shifts"
        ]
        for trial, words in self.model["words"].items():
            grid = self.folder / f"corrections/textgrids/{trial}.TextGrid"
            saved = (
                read_textgrid(grid)
                if grid.exists()
                else aligned(self.folder, "words", trial).iloc[:, 2:].to_numpy()
            )
            assert [word[0] for word in saved] == [word[0] for word in words]
            np.testing.assert_allclose([list(w[1:]) for w in saved], [w[1:] for w in words], atol=0.004)

    def work(self, steps):
        weights = {
            "go": 5,
            "check": 4,
            "shift": 2,
            "cancel": 1,
            "exclude": 2,
            "edit_word": 6,
            "listen": 2,
            "undo": 2,
            "reload": 0.4,
            "other_tab": 1,
        }
        for name in self.chance.choices(list(weights), list(weights.values()), k=steps):
            getattr(self, name)()
        self.compare()


@pytest.mark.parametrize(("seed", "steps"), [(0, 40), pytest.param(1, 250, marks=pytest.mark.slow)])
def test_the_files_equal_a_plain_model(audited, new_page, tmp_path, seed, steps):
    folder = shutil.copytree(audited, tmp_path / "study")
    with ExitStack() as server:
        auditor = Auditor(
            folder, address := server.enter_context(served(folder)), [new_page(), new_page()], seed
        )
        auditor.reload()
        auditor.work(steps)
        server.close()
        auditor.check()  # while nothing can take it
        expect(auditor.tab.locator("#status")).to_contain_text("1 change waiting")
        assert server.enter_context(served(folder)) == address
        auditor.history = auditor.history[-1:]
        auditor.work(steps)
        if steps > 100:
            expect(auditor.tab.locator("#status")).to_have_text("Up to date.", timeout=REBUILD_MS)
            assert set(auditor.model["excluded"]) <= set(aligned(folder, "exclusions").trial)
            for _ in range(20):
                auditor.go()
                auditor.listen()
