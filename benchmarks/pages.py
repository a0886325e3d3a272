"""How long the audit pages keep an auditor waiting, on a study of 5,000 trials."""

import json
import shutil
import tempfile
from itertools import cycle, islice
from pathlib import Path

from benchmarks.timing import ROUNDS, Inputs, Row
from pipeline.common.errors import GazecapError
from pipeline.hardware.machine import peak_memory_mb
from pipeline.selftest.turns import Rates, Work
from pipeline.writing.pages import write_script

TRIALS, STEPS = 5000, 15
FIRST_TRIAL = "#trials tbody a >> nth=0"
PAINTED = "new Promise((done) => requestAnimationFrame(() => setTimeout(done)))"


def audit_pages(inputs: Inputs) -> list[Row]:
    from playwright.sync_api import sync_playwright

    if not (program := shutil.which("chromium") or shutil.which("chromium-browser")):
        raise GazecapError("Timing the audit pages needs Chromium on the PATH")
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        site = shutil.copytree(inputs.audit, Path(folder, "audit"))
        page = playwright.chromium.launch(
            executable_path=program, args=["--disable-background-networking"]
        ).new_page()
        page.goto(address := (site / "index.html").as_uri())
        page.wait_for_selector(FIRST_TRIAL)
        overview = json.loads(page.evaluate("JSON.stringify(overview)"))
        rows = overview["trials"]["rows"]
        own = len(rows)
        rows += [
            [f"copy{n}", *row[1:]] for n, row in enumerate(islice(cycle(list(rows)), max(TRIALS - own, 0)))
        ]
        cells = overview["cells"]
        cells["trials"] = [row[0] for row in rows]
        cells["columns"] = [
            (name, list(islice(cycle(values), len(rows)))) for name, values in cells["columns"]
        ]
        write_script(site / "overview.js", "overview", overview)

        def open_list() -> None:
            page.goto("about:blank")
            page.goto(address)
            page.evaluate("checking")  # the promise of the overview, which the page loads by itself
            page.evaluate(PAINTED)

        def next_trial() -> None:
            page.keyboard.press("n")
            page.wait_for_function("view?.timeline.words.length || view?.words.length === 0")
            page.evaluate(PAINTED)

        of_list = [Work(open_list, 1).rate() for _ in range(ROUNDS)]
        page.locator(FIRST_TRIAL).click()
        of_next_trial = [Work(next_trial, 1).rate() for _ in range(min(STEPS, own - 1))]
    note = f"in Chromium, with the corpus's {own} trials repeated to {len(rows)}"
    results = []
    for stage, rates in (("audit_list", of_list), ("audit_next_trial", of_next_trial)):
        against_one_second = Rates(rates, [1.0] * len(rates))
        results.append(
            Row(stage, "a wait of one second", against_one_second, "pages/s", peak_memory_mb(), note)
        )
    return results
