"""The lexicon and alignment jobs."""

import logging
from functools import cache
from itertools import chain
from pathlib import Path
from typing import Any

import pandas as pd

from pipeline import tables
from pipeline.common.errors import TrialError
from pipeline.common.files import write_text
from pipeline.common.usage import used
from pipeline.corpus.exclusions import exclusion
from pipeline.reading.accounts import Account
from pipeline.reading.remembering import remembered
from pipeline.settings.speech import Speech
from pipeline.speech.acoustic import AcousticModel
from pipeline.speech.aligner import Aligner, Alignment
from pipeline.speech.lexicon import Pronunciation, build_lexicon, sphinx_dictionary
from pipeline.speech.own_aligner import OwnAligner
from pipeline.speech.word_files import read_word_file


def write_lexicon(
    recordings: list[Path],
    language: str,
    speech: Speech,
    overrides: Path,
    lexicon: Path,
    dictionary: Path,
    shards: list[Path],
) -> None:
    """Writes the `lexicon`, and the same as Sphinx's `dictionary`, under the user's `overrides`.

    Each participant also gets a lexicon of their own words (`shards`), so an override realigns only who says it.
    """
    model = AcousticModel(speech, language)
    spoken = [set(chain(*tables.read_table(path).query("words_file == ''").words)) for path in recordings]
    account = Account()
    entries = build_lexicon(
        set().union(*spoken), model, overrides if used(overrides).exists() else None, account
    )
    account.warn()
    for entry in entries:
        if entry.problem:
            logging.getLogger(__name__).warning("No pronunciation: %s", entry.problem)
    tables.write_table(lexicon, pd.DataFrame(entries), tables.LEXICON)
    write_text(dictionary, sphinx_dictionary(entries))
    for words, shard in zip(spoken, shards, strict=True):
        tables.write_table(
            shard, [entry._asdict() for entry in entries if entry.word in words], tables.LEXICON
        )


def align_participant(
    recordings: Path,
    language: str,
    speech: Speech,
    words: Path,
    quality: Path,
    exclusions: Path,
    lexicon: Path | None = None,
    timing: Path | None = None,
    shared: bool = False,
) -> None:
    """Aligns by the `lexicon`, or by the user's aligner without one, and writes the scores to `quality`.

    `timing` says where in a session's audio each trial lies. Audio that several participants hear is left
    to the one job that is `shared`, which aligns each file once.
    """
    trials = tables.read_table(recordings)
    clocks = {row.trial: row for row in tables.read_table(timing).itertuples()} if timing else {}

    @cache
    def aligner() -> Aligner | OwnAligner:
        if not lexicon:
            return OwnAligner(str(speech.aligner), language)
        entries = [Pronunciation(*row) for row in tables.read_table(lexicon).itertuples(index=False)]
        return Aligner(AcousticModel(speech, language), entries)

    @remembered
    def aligned(audio: str, said: tuple[str, ...], start_s: str, end_s: str) -> Alignment:
        """The bounds come as text, since one NaN does not equal another."""
        return aligner().align(audio, list(said), float(start_s), float(end_s))

    is_wordless = (trials.words.map(len) == 0) & (trials.words_file == "")
    word_rows, quality_rows, excluded = list[dict[str, Any]](), [], []
    for trial in (
        trials[(trials.shared == shared) & ~is_wordless].sort_values(["audio", "trial"]).itertuples()
    ):
        if (cut := clocks.get(trial.trial) if trial.audio_onset and not shared else trial) is None:
            continue  # its gaze, which says where its speech is, has cost the trial already
        try:
            if trial.words_file:
                found = read_word_file(trial, cut)
            else:
                found = aligned(trial.audio, tuple(trial.words), str(cut.audio_start_s), str(cut.audio_end_s))
        except TrialError as error:
            excluded.append(exclusion(trial, "alignment", error))
            continue
        word_rows += [{"trial": trial.trial, "position": n} | w._asdict() for n, w in enumerate(found.words)]
        own = {"trial": trial.trial, "origin": "imported" if trial.words_file else "computed"}
        quality_rows.append(own | vars(found) | {"other_speech_s": found.other_s})
    tables.write_table(words, word_rows, tables.WORDS)
    tables.write_table(quality, quality_rows, tables.ALIGNMENT_QUALITY)
    tables.write_table(exclusions, excluded, tables.EXCLUSIONS)
