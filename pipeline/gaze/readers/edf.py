"""EyeLink's binary files, through eyelinkio and the SR Research library that it carries."""

import os
import re
import tempfile
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from importlib.util import find_spec
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import numpy as np

from pipeline.common.errors import GazecapError
from pipeline.gaze.eyes import mean_of_eyes
from pipeline.gaze.readers.eyelink import Block, message, split_session
from pipeline.gaze.readers.gaze_input import GazeInput
from pipeline.gaze.recording import BLINK, SACCADE, GazeTrial, bad_gaze, require_few_samples

# Text with a letter that is not ASCII, up to the zero that ends a message.
FOREIGN = re.compile(rb"[\xc2-\xf4][\x80-\xbf]{1,3}(?:[ -~]|[\xc2-\xf4][\x80-\xbf]{1,3}){0,260}(?=[\n\0])")
NOT_ASCII = "has a letter that is not ASCII, which eyelinkio cannot read; convert the file with edf2asc"


def _load(path: Path) -> dict[str, Any]:
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
    import eyelinkio

    with tempfile.TemporaryDirectory() as folder:  # it takes only a path in ASCII
        (link := Path(folder, "gaze.edf")).symlink_to(path.resolve())
        return dict(eyelinkio.read_edf(link))


def _require_whole_messages(path: Path, messages: set[bytes]) -> None:
    """eyelinkio drops such letters without a word, which would turn côté.png and côte.png into one picture."""
    data = path.read_bytes()
    for match in FOREIGN.finditer(data):
        before = re.split(rb"[^ -~]", data[max(match.start() - 260, 0) : match.start()])[-1]
        after = match[0].decode("ascii", "ignore").encode()
        if any(
            before[n:] + after in messages for n in range(min(len(before), 4)) if len(before[n:] + after) > 4
        ):
            raise bad_gaze(path, f"the message {(before + match[0]).decode(errors='replace')!r} {NOT_ASCII}")


def read(source: GazeInput) -> Iterator[GazeTrial]:
    path = source.path
    source.account.format = "EyeLink EDF"
    if not find_spec("eyelinkio"):
        raise GazecapError(
            f"{path}: reading EDF needs `pip install '.[edf]'` in a clone; or convert it with edf2asc"
        )
    try:  # in a process of its own, as the C library prints to standard output, and can crash on a damaged file
        with ProcessPoolExecutor(1, get_context("fork")) as pool:
            content = pool.submit(_load, path).result()
    except UnicodeDecodeError as error:
        raise bad_gaze(path, f"a message {NOT_ASCII}") from error
    except Exception as error:
        raise bad_gaze(path, f"not a whole EDF file ({error}); try to convert it with edf2asc") from error
    time, found, step = content["times"], content["discrete"], 1 / content["info"]["sfreq"]
    require_few_samples(path, len(time))
    _require_whole_messages(path, {text.strip() for _, text in found["messages"]})
    rows = dict(zip(content["info"]["sample_fields"], content["samples"], strict=False))
    x, y = mean_of_eyes([(rows[name], rows[f"y{name[1:]}"]) for name in rows if name.startswith("xpos")])

    def columns(kind: str, *names: str) -> np.ndarray:
        return np.column_stack([found[kind][name] if kind in found else [] for name in names])

    # eyelinkio closes up the pauses between recordings, and squeezes the messages of a pause between two samples.
    tick = min(step, 1e-3)

    def is_on_a_tick(at: float) -> bool:
        return abs(at / tick - round(at / tick)) < 1e-6

    # At 2 kHz two samples share each millisecond, and it puts a message at the second of them.
    late = step * (step < 1e-3)
    sent = [
        (max(at - late * (is_on_a_tick(at) and at < time[-1]), 0.0), text.decode())
        for at, text in found["messages"].tolist()
    ]
    starts = sorted(
        {0.0, *(np.ceil(at / step - 1e-6) * step for at, text in sent if text.startswith("!MODE RECORD"))}
    )
    blocks = [
        Block(start, end - step / 2)
        for start, end in zip(starts, [*starts[1:], time[-1] + step], strict=True)
    ]
    messages, timed = [], []
    for at, text in sent:
        is_outside = at <= 0 or at >= time[-1] - late - 1e-9
        if is_outside or not is_on_a_tick(at) or any(0 < start - at < step for start in starts):
            messages.append((at, message(at, text)[1]))
        else:
            messages.append(message(at, text))
            timed.append(messages[-1])
    fixations = columns("fixations", "stime", "etime", "axp", "ayp", "eye")
    eyes = [fixations[fixations[:, 4] == eye, :4] for eye in np.unique(fixations[:, 4])[:2]]
    events = {SACCADE: columns("saccades", "stime", "etime"), BLINK: columns("blinks", "stime", "etime")}
    for trial in split_session(source, GazeTrial("", time, x, y), blocks, messages, eyes, events):
        block = next(block for block in blocks if trial.zero <= block.end)
        # So only the messages of the trial's own recording are on its clock.
        session = tuple((at, text) for at, text in timed if block.start <= at <= block.end)
        known = {(round(at - trial.zero, 6), text) for at, text in session}
        own = tuple((at if (round(at, 6), text) in known else np.nan, text) for at, text in trial.messages)
        fault = f"{path}, trial {trial.name}: the recording pauses inside it; convert the file with edf2asc"
        spans_pause = trial.zero + trial.seconds > block.end + step
        yield replace(trial, session=session, messages=own, fault=fault if spans_pause else trial.fault)
