"""Runs work in a fresh process. Its peak memory is then its own, and a crash or a hang costs only that work."""

import multiprocessing
import os
import threading
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from typing import TypeVar

Result = TypeVar("Result")


def _end_with_parent() -> None:
    """Or a self-test that is killed would leave this process behind, with its share of the GPU's memory."""

    def wait_and_end() -> None:
        parent = multiprocessing.parent_process()
        assert parent
        parent.join()
        os._exit(1)

    threading.Thread(target=wait_and_end, daemon=True).start()


def in_fresh_process(work: Callable[..., Result], *arguments: object, limit_s: float | None = None) -> Result:
    """After `limit_s` the process is killed, and this raises TimeoutError."""
    others = multiprocessing.active_children()
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), _end_with_parent) as process:
        try:
            return process.submit(work, *arguments).result(limit_s)
        except (TimeoutError, KeyboardInterrupt):
            for child in multiprocessing.active_children():
                if child not in others:
                    child.kill()
            raise
