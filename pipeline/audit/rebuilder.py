"""Rebuilds the audit pages behind the editor."""

import subprocess
import threading
import time
from typing import Any

from pipeline.flow.calling import SNAKEMAKE
from pipeline.flow.guard import BUSY, is_busy

QUIET_S = 1.0


class Rebuilder:
    """A build starts once the changes pause. Changes that come during a build share the next one."""

    def __init__(self) -> None:
        self._asked = self._done = 0
        self._build, self._fault, self._waiting, self._wake = "", "", False, threading.Event()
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
            done = subprocess.run(
                [*SNAKEMAKE, "reports/audit", "--cores", "all"], capture_output=True, text=True, check=False
            )
            lines = done.stderr.splitlines()
            if done.returncode and BUSY in done.stderr:
                self._wake.set()
                continue
            said = [line for line in lines if "gazecap: " in line] or lines[-5:]
            self._fault, self._build, self._done = (
                "\n".join(said) * bool(done.returncode),
                str(time.time_ns()),
                asked,
            )

    @property
    def status(self) -> dict[str, Any]:
        """`build` names the latest, and is empty before the first."""
        return {
            "building": self._done < self._asked,
            "waiting": self._waiting,
            "build": self._build,
            "fault": self._fault,
        }
