"""What the tests of the pages share."""

import os
import subprocess
import time
from contextlib import contextmanager

import pandas as pd

from tests.helpers import ENVIRONMENT

HOSTILE = "</script><script>document.title='x'</script><img src=x onerror=alert(1)>"
LAPTOP, NARROW = {"width": 1280, "height": 720}, {"width": 420, "height": 800}
SESSION_START_S, REBUILD_MS = 700, 240_000


@contextmanager
def served(folder):
    command = ["gazecap", "audit", "--edit"]
    options = {"env": ENVIRONMENT, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, cwd=folder, **options) as server:
        try:
            yield server.stdout.readline().strip()
        finally:
            server.terminate()


def address(folder):
    return (folder / "reports/audit/index.html").as_uri()


def aligned(folder, table, trial=None):
    rows = pd.read_parquet(folder / f"artifacts/aligned/{table}.parquet")
    return rows if trial is None else rows[rows.trial == trial].reset_index(drop=True)


def until(page, condition):
    """Firefox holds `wait_for_function` to the server's rule against eval."""
    deadline = time.monotonic() + 60
    while not page.evaluate(f"Boolean({condition})"):
        assert time.monotonic() < deadline, condition
        page.wait_for_timeout(20)


def screenshot(page, name):
    """Set SCREENSHOTS to a folder, to look at them."""
    if folder := os.environ.get("SCREENSHOTS"):
        page.wait_for_timeout(700)
        page.screenshot(path=f"{folder}/{name}-{page.context.browser.browser_type.name}.png")
