"""Builds the audit pages, also behind the editor."""

import subprocess
import threading
import time
from typing import Any

from pipeline.flow.calling import SNAKEMAKE
from pipeline.flow.guard import BUSY, is_busy

QUIET_S = 1.0
# The analysis may fail for want of the very checks that the pages are for, so there is a target that does without it.
PAGES, WITHOUT_ANALYSIS = "reports/audit", "audit_without_analysis"


def build_quietly(target: str) -> str:
    """Returns why that failed, or else the empty string."""
    done = subprocess.run([*SNAKEMAKE, target, "--cores", "all"], capture_output=True, text=True, check=False)
    if not done.returncode:
        return ""
    lines = done.stderr.splitlines()
    return "\n".join([line for line in lines if "gazecap: " in line] or lines[-5:]) or "Snakemake was stopped"


class Rebuilder:
    """A build starts once the changes pause. Changes that come during a build share the next one."""

    def __init__(self) -> None:
        self._asked = self._done = 0
        self._fault, self._waiting, self._wake = "", False, threading.Event()
        threading.Thread(target=self._work, daemon=True).start()

    def ask(self) -> None:
        self._asked += 1
        self._wake.set()

    def _work(self) -> None:
        while self._wake.wait():
            self._wake.clear()
            time.sleep(QUIET_S)
            asked, self._waiting = self._asked, is_busy()
            if self._waiting or self._wake.is_set():
                self._wake.set()
                continue
            if (fault := build_quietly(PAGES)) and BUSY not in fault:
                fault = build_quietly(WITHOUT_ANALYSIS)
            if BUSY in fault:
                self._wake.set()
                continue
            self._fault, self._done = fault, asked

    @property
    def status(self) -> dict[str, Any]:
        return {"building": self._done < self._asked, "waiting": self._waiting, "fault": self._fault}
