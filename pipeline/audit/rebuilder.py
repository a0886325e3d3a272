"""Builds the audit pages, also behind the editor."""

import subprocess
import threading
from typing import TypedDict

from pipeline.flow.calling import SNAKEMAKE
from pipeline.flow.guard import BUSY, is_busy

QUIET_S = 1.0
LISTENING_QUIET_S = 30.0  # a rebuild between two codes would take the cores from the sound
LAST_LINES_SHOWN = 5
PAGES = "reports/audit"
# The analysis may fail for want of the very checks that the pages are for, so there is a target that does without it.
WITHOUT_ANALYSIS = "audit_without_analysis"


class BuildStatus(TypedDict):
    building: bool
    waiting: bool  # for another run in this folder
    fault: str  # why the last build failed, or else empty


def build_quietly(target: str) -> str:
    """Returns why that failed, or else the empty string."""
    command = [*SNAKEMAKE, target, "--cores", "all"]
    process = subprocess.run(command, capture_output=True, text=True, check=False)
    if process.returncode == 0:
        return ""
    lines = process.stderr.splitlines()
    messages = [line for line in lines if "gazecap: " in line]
    if not messages:
        messages = lines[-LAST_LINES_SHOWN:]
    return "\n".join(messages) or "Snakemake was stopped"


class Rebuilder:
    """A build starts once the changes pause. Changes that come during a build share the next one."""

    def __init__(self) -> None:
        self._changes_made = 0
        self._changes_built = 0
        self._quiet_s = QUIET_S
        self._fault = ""
        self._waiting = False
        self._wake = threading.Event()
        threading.Thread(target=self._work, daemon=True).start()

    def ask(self, quiet_s: float = QUIET_S) -> None:
        self._quiet_s = quiet_s
        self._changes_made += 1
        self._wake.set()

    def _work(self) -> None:
        while self._wake.wait():
            self._wake.clear()
            if self._wake.wait(self._quiet_s):  # another change during the pause
                continue
            changes = self._changes_made
            self._waiting = is_busy()
            if self._waiting:
                self._wake.set()
                continue
            fault = build_quietly(PAGES)
            if fault and not self._is_overtaken(fault, changes):
                fault = build_quietly(WITHOUT_ANALYSIS)
            if fault and self._is_overtaken(fault, changes):
                self._wake.set()
                continue
            self._fault = fault
            self._changes_built = changes

    def _is_overtaken(self, fault: str, changes: int) -> bool:
        """A build fails if another run has the folder, or if its files change under it. The next one then decides."""
        return BUSY in fault or self._changes_made > changes

    @property
    def status(self) -> BuildStatus:
        is_building = self._changes_built < self._changes_made
        return BuildStatus(building=is_building, waiting=self._waiting, fault=self._fault)
