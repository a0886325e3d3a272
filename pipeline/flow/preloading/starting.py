"""Starts the servers for one run of Snakemake, and ends them with that run."""

import atexit
import os
import socket
import subprocess
import sys
import tempfile
from collections.abc import Mapping
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import IO

from pipeline.common import r, r_scripts
from pipeline.flow.preloading.job import ADDRESS
from pipeline.flow.run import THREAD_VARIABLES

SERVER = "pipeline.flow.preloading.server"
R_SERVER = Path(__file__).with_name("serve.R").resolve()
R_PACKAGES = ("lmerTest", "glmmTMB", "emmeans")
ONE_THREAD = dict.fromkeys(THREAD_VARIABLES, "1")
LONGEST_ADDRESS = 100  # bytes; Linux allows a socket no longer path
IS_SAFE = sys.platform == "linux"  # the system's libraries on macOS may crash in a copied process
_requests: list[IO[bytes]] = []  # the standard input of the Python server, if there is one


@cache
def _private_folder() -> Path:
    """Only this user can open it."""
    folder = tempfile.TemporaryDirectory(prefix="gazecap-")
    atexit.register(folder.cleanup)
    return Path(folder.name)


def forget_servers() -> None:
    """Those of another run, one of whose rules has started this one."""
    os.environ.pop(ADDRESS, None)
    os.environ.pop(r_scripts.READY_R, None)


def start_python(environment: Mapping[str, str]) -> None:
    if not IS_SAFE:
        return
    address = str(_private_folder() / "python")
    if len(os.fsencode(address)) > LONGEST_ADDRESS:
        return
    # It listens from now on, so a job that comes before the libraries are loaded waits its turn.
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind(address)
        listener.listen(socket.SOMAXCONN)
        server = subprocess.Popen(
            [sys.executable, "-P", "-m", SERVER, str(listener.fileno())],
            stdin=subprocess.PIPE,
            pass_fds=[listener.fileno()],
            env={**os.environ, **environment, **ONE_THREAD},
        )
    os.environ[ADDRESS] = address
    atexit.register(server.communicate)  # which closes its standard input, and waits
    assert server.stdin
    _requests.append(server.stdin)


def preload(library: str) -> None:
    """For one that only some runs need."""
    for request in _requests:
        with suppress(BrokenPipeError):  # the server is gone, and each job loads it for itself
            os.write(request.fileno(), f"{library}\n".encode())


def start_r() -> None:
    installation = r.find_r()
    if not IS_SAFE or not installation:
        return
    pipe = _private_folder() / "r"
    os.mkfifo(pipe)
    requests = os.open(pipe, os.O_RDONLY | os.O_NONBLOCK)
    os.set_blocking(requests, True)
    os.open(pipe, os.O_WRONLY)  # R reads on for as long as this is open, which is until this process ends
    server = subprocess.Popen(
        [installation.program, *r_scripts.OPTIONS, R_SERVER, *R_PACKAGES],
        stdin=requests,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        cwd=pipe.parent,
        env={**os.environ, **r_scripts.ENVIRONMENT, **ONE_THREAD, "TMPDIR": str(pipe.parent)},
    )
    os.close(requests)
    os.environ[r_scripts.READY_R] = str(pipe)
    atexit.register(_stop, server)


def _stop(server: subprocess.Popen) -> None:
    server.kill()
    server.wait()
