"""Loads the libraries once, and makes a copy of itself for each job: `python -m ....server LISTENER`.

It loads no other code of gazecap or of the user. Each job loads that for itself, so its record names what it really ran.
Its standard input may name further libraries. When that closes, the Snakemake that started it has ended, and so does it.
"""

import atexit
import gc
import importlib
import json
import os
import runpy
import select
import signal
import socket
import sys
import threading
from contextlib import suppress

# Those that nearly all jobs load, and then those of the reports. A job that comes in between does not wait for the rest.
LIBRARIES = (
    "pandas",
    "pyarrow.csv",
    "pyarrow.dataset",
    "pyarrow.parquet",
    "pydantic",
    "pydantic.validate_call_decorator",
    "scipy.special",
    "chardet",
    "filelock",
    "praatio.textgrid",
    "regex",
    "yaml",
)
LATER_LIBRARIES = (
    "matplotlib.figure",
    "matplotlib.backends.backend_agg",
    "matplotlib.backends.backend_pdf",
    "matplotlib.backends.backend_svg",
    "pandas.io.formats.style",
    "pylatexenc.latexencode",
    "scipy.ndimage",
    "tabulate",
)
STANDARD_STREAMS = 3  # input, output and errors
TAKEN = b"."


def _use_libraries_once() -> None:
    """They load further parts of themselves when they are first used."""
    import pandas as pd
    import pydantic

    pydantic.create_model("Example", number=(int, pydantic.Field(ge=0)))
    pd.DataFrame({"number": [0]}).to_csv()


def _become_job(connection: socket.socket) -> None:
    """Takes the place of the process that asked: its streams, its folder, its environment and its arguments."""
    import numpy as np

    _, streams, _, _ = socket.recv_fds(connection, 1, STANDARD_STREAMS)
    for number, stream in enumerate(streams):
        os.dup2(stream, number)
        os.close(stream)
    with connection, connection.makefile("rb") as lines:
        request = json.loads(lines.readline())
        connection.sendall(TAKEN)
    os.chdir(request["folder"])
    os.environ.clear()
    os.environ.update(request["environment"])
    sys.argv[1:] = request["arguments"]
    np.random.seed()  # or a user's code that sets no seed would draw the same numbers in every job
    if torch := sys.modules.get("torch"):
        torch.default_generator.seed()


def _kill_if_abandoned(job: int, connection: socket.socket) -> None:
    """Snakemake knows only the process that asked. If that is stopped, so is the job."""
    hang_up = select.poll()
    hang_up.register(connection, select.POLLRDHUP)
    hang_up.poll()
    os.kill(job, signal.SIGKILL)


def _report_the_end(job: int, connection: socket.socket) -> None:
    threading.Thread(target=_kill_if_abandoned, args=(job, connection), daemon=True).start()
    _, status = os.waitpid(job, 0)
    with suppress(OSError):
        connection.sendall(str(os.waitstatus_to_exitcode(status)).encode())


def _fork_job(listener: socket.socket) -> bool:
    """Makes two copies: the job, and one that waits for its end. Returns true in the job."""
    connection, _ = listener.accept()
    if os.fork():
        connection.close()
        return False
    listener.close()
    job = os.fork()
    if job:
        _report_the_end(job, connection)
        os._exit(0)
    _become_job(connection)
    return True


def _collect_children(options: int) -> None:
    with suppress(ChildProcessError):
        while os.waitpid(-1, options) != (0, 0):
            pass


def _obey_snakemake() -> bool:
    """Loads the libraries that it names on our standard input. Returns false once it has closed that."""
    ready, _, _ = select.select([sys.stdin], [], [], 0)
    if not ready:
        return True
    libraries = os.read(sys.stdin.fileno(), select.PIPE_BUF).decode().split()
    for library in libraries:
        with suppress(Exception):  # each job that needs it then meets the fault itself, and reports it
            importlib.import_module(library)
    gc.freeze()
    return bool(libraries)


def serve(listener: socket.socket) -> bool:
    """Returns true in each job, and false in the server once Snakemake has ended."""
    for library in LIBRARIES:
        if not _obey_snakemake():  # it had nothing to do
            return False
        importlib.import_module(library)
    _use_libraries_once()
    still_to_load = list(LATER_LIBRARIES)
    while True:
        gc.freeze()  # or a job's garbage collector would touch these objects, and so copy their memory
        ready, _, _ = select.select([listener, sys.stdin], [], [], 0 if still_to_load else None)
        if not _obey_snakemake():
            listener.close()
            _collect_children(0)
            return False
        if listener in ready:
            if _fork_job(listener):
                return True
        elif still_to_load:
            importlib.import_module(still_to_load.pop(0))
        _collect_children(os.WNOHANG)


def _leave_quickly(statuses: list[int]) -> None:
    """Python would free the libraries object by object, which takes longer than a small job.

    A user's code may count on that to close its files, so then it is left to happen.
    """
    if statuses and not sys.modules["pipeline.common.plugins"].PLUGINS:
        sys.stdout.flush()
        os._exit(statuses[0])


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Ctrl-C ends it without a traceback
    gc.disable()
    statuses: list[int] = []
    # Before the libraries' own handlers, so that it runs after them.
    atexit.register(_leave_quickly, statuses)
    if not serve(socket.socket(fileno=int(sys.argv[1]))):
        os._exit(0)  # Snakemake waits for this, and there is nothing to clear up
    try:
        runpy.run_module("pipeline.flow.run", run_name="__main__")
    except SystemExit as end:
        statuses.append(int(end.code or 0))
        raise


if __name__ == "__main__":
    main()
