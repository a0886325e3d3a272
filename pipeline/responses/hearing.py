"""The job that hears the recordings without a transcript. Each is heard once, and then remembered."""

import hashlib
import json
import logging
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import torch

from pipeline import tables
from pipeline.common.errors import TrialError
from pipeline.common.files import value_digest, write_json
from pipeline.corpus.names import Name
from pipeline.hardware.threads import each_batch
from pipeline.public.hub import identity_of
from pipeline.responses.expected import as_names
from pipeline.responses.listener import Heard, Listener
from pipeline.responses.scoring import Scorer
from pipeline.settings.responses import Matching
from pipeline.speech.audio import Clip, read_clip

log = logging.getLogger(__name__)


class _Recording(NamedTuple):
    trial: str
    clip: Clip
    names: list[Name]


def hear_responses(
    recordings: list[Path],
    expected: Path,
    language: str,
    models: list[str],
    matching: Matching,
    fillers: list[str] | None,
    heard: Path,
    cache: Path,
    timing: Sequence[Path] = (),
) -> None:
    """`heard` gets what the Whisper `models` make of each of the `recordings` that has `expected` names.

    `timing` says where in a session's audio each trial lies. `matching` and the `fillers` say which words are a name.
    """
    listener = Listener(models, language, Scorer(matching, language, fillers))
    settings = [[identity_of(model) for model in models], language, matching.model_dump(), fillers]
    newly_heard = []

    def hear(recording: _Recording) -> dict[str, object]:
        clip = recording.clip
        sound = [hashlib.sha256(clip.samples.tobytes()).hexdigest(), clip.rate, clip.start_s]
        file = cache / f"{value_digest([sound, recording.names, settings])}.json"
        if not file.exists():
            write_json(file, listener.hear(clip, recording.names)._asdict())
            newly_heard.append(recording.trial)
        return {"trial": recording.trial, **Heard(**json.loads(file.read_bytes()))._asdict()}

    to_hear = _recordings_to_hear(recordings, expected, timing)
    rows = list(each_batch(hear, to_hear, torch.device("cpu")))
    log.info("Heard %d recordings, and remembered %d", len(newly_heard), len(rows) - len(newly_heard))
    tables.write_table(heard, rows, tables.HEARD)


def _recordings_to_hear(
    recordings: list[Path], expected: Path, timing: Sequence[Path]
) -> Iterator[_Recording]:
    trials = tables.read_tables(recordings, tables.RECORDINGS)
    trials = trials[trials.words.isna()].merge(tables.read_table(expected, ["trial", "names"]), on="trial")
    timing_of = {row.trial: row for row in tables.read_tables(timing, tables.TIMING).itertuples()}
    for trial in trials.sort_values(["audio", "trial"]).itertuples():
        cut = timing_of.get(trial.trial) if trial.audio_onset else trial
        if cut is None:
            continue  # its gaze, which says where its speech is, has cost the trial already
        try:
            clip = read_clip(trial.audio, cut.audio_start_s, cut.audio_end_s, may_be_silent=True)
        except TrialError:
            continue  # the aligner meets the same fault, and excludes the trial for it
        yield _Recording(trial.trial, clip, as_names(trial.names))
