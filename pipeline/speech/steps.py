"""The lexicon and alignment jobs."""

import logging
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, partial
from itertools import chain, zip_longest
from pathlib import Path
from typing import Protocol

import pandas as pd

from pipeline import tables
from pipeline.common.errors import TrialError
from pipeline.common.files import write_text
from pipeline.common.usage import used
from pipeline.corpus.exclusions import exclusion
from pipeline.corpus.fillers import Fillers
from pipeline.reading.accounts import Account
from pipeline.reading.remembering import remembered
from pipeline.settings.speech import Speech
from pipeline.speech.acoustic import AcousticModel
from pipeline.speech.aligner import Aligner, Alignment
from pipeline.speech.answers import (
    LEAST_WORD_S,
    MOST_WORDS_OF_A_NAME,
    Said,
    from_the_start_of_the_sound,
    no_answer,
    spread_over_the_sound,
    untranscribed,
    with_onset,
)
from pipeline.speech.audio import Clip, read_clip
from pipeline.speech.lexicon import Pronunciation, build_lexicon, sphinx_dictionary
from pipeline.speech.own_aligner import OwnAligner
from pipeline.speech.quality import Quality
from pipeline.speech.sheet_row import AudioCut, SheetRow
from pipeline.speech.textgrid import UNKNOWN_WORD
from pipeline.speech.word_files import read_word_file
from pipeline.speech.word_sheets import NoWordsError

log = logging.getLogger(__name__)
# A recogniser leaves out an "uh" that runs into the name. A shorter voice before the name is the name's own start.
LEAST_FILLER_S = 0.15


class Recording(SheetRow, Protocol):
    """A row of the recordings table."""

    audio: str
    words: Sequence[str]  # or None


@dataclass(frozen=True)
class WordRow:
    """A row of the words table."""

    trial: str
    position: int
    word: str
    start_s: float
    end_s: float


def write_lexicon(
    recordings: list[Path],
    language: str,
    speech: Speech,
    overrides: Path,
    lexicon: Path,
    dictionary: Path,
    shards: list[Path],
    said: Sequence[Path] = (),
) -> None:
    """Writes the `lexicon`, and the same as Sphinx's `dictionary`, under the user's `overrides`.

    Each participant also gets a lexicon of their own words (`shards`), so an override realigns only who says it.
    In a scored study, each of the `recordings` has a table of what was `said`.
    """
    model = AcousticModel(speech, language)
    spoken = [_words_to_align(path, its_said) for path, its_said in zip_longest(recordings, said)]
    all_words = set(chain.from_iterable(spoken))
    account = Account()
    entries = build_lexicon(all_words, model, overrides if used(overrides).exists() else None, account)
    account.warn()
    typed = set(chain.from_iterable(_words_to_align(path, None) for path in recordings))
    for entry in entries:
        if entry.problem and entry.word in typed:  # a guess that cannot be aligned goes to a person anyway
            log.warning("No pronunciation: %s", entry.problem)
    tables.write_table(lexicon, pd.DataFrame(entries), tables.LEXICON)
    write_text(dictionary, sphinx_dictionary(entries))
    for words, shard in zip(spoken, shards, strict=True):
        rows = [entry._asdict() for entry in entries if entry.word in words]
        tables.write_table(shard, rows, tables.LEXICON)


def _words_to_align(recordings: Path, said: Path | None) -> set[str]:
    """A trial with a words_file has its times already."""
    trials = tables.read_table(recordings)
    words = set(chain.from_iterable(trials.words[trials.words_file == ""].dropna()))
    for answer in _read_said(said).values():
        if answer.is_guess:
            words.update(answer.words or [])
    return words - {UNKNOWN_WORD}


def _read_said(path: Path | None) -> dict[str, Said]:
    rows = tables.open_table(path).read().to_pylist() if path else []
    return {row["trial"]: Said(**row) for row in rows}


class _Aligning:
    """Gives each trial's alignment, or a TrialError."""

    def __init__(self, lexicon: Path | None, speech: Speech, language: str) -> None:
        self._fillers = Fillers(language, speech.fillers)
        # Loaded when it is first needed, since all the trials may have a words_file.
        self._aligner = cache(partial(_load_aligner, lexicon, speech, language))
        self._aligned = remembered(self._align)

    def _align(self, audio: str, words: tuple[str, ...], start_s: str, end_s: str) -> Alignment:
        """The bounds come as text, since one NaN does not equal another."""
        return self._aligner().align(audio, list(words), float(start_s), float(end_s))

    def of(self, trial: Recording, cut: AudioCut, said: Said) -> Alignment:
        if trial.words_file:
            alignment = read_word_file(trial, cut)
        else:
            alignment = self._of_audio(trial.audio, cut, said)
        return with_onset(alignment, said.onset_s, cut.audio_start_s, self._fillers)

    def _of_audio(self, audio: str, cut: AudioCut, said: Said) -> Alignment:
        def clip() -> Clip:
            return read_clip(audio, cut.audio_start_s, cut.audio_end_s, may_be_silent=True)

        if said.words is None:
            return untranscribed(clip(), audio)
        if not said.words:
            return no_answer(clip())
        has_no_sound = said.is_guess and math.isnan(said.start_s)  # yet a coder has heard an answer
        if has_no_sound or UNKNOWN_WORD in said.words:
            return spread_over_the_sound(said, clip().end_s)
        try:
            alignment = self._aligned(audio, tuple(said.words), str(cut.audio_start_s), str(cut.audio_end_s))
        except TrialError:
            if not said.is_guess:
                raise
            return spread_over_the_sound(said, clip().end_s)
        if said.is_guess and alignment.voice_before_s > LEAST_WORD_S:
            return from_the_start_of_the_sound(alignment, said)
        return alignment


def align_participant(
    recordings: Path,
    language: str,
    speech: Speech,
    words: Path,
    quality: Path,
    exclusions: Path,
    lexicon: Path | None = None,
    timing: Path | None = None,
    said: Path | None = None,
    shared: bool = False,
) -> None:
    """Aligns by the `lexicon`, or by the user's aligner without one, and writes the scores to `quality`.

    `timing` says where in a session's audio each trial lies. What was `said` stands in place of a transcript. Audio
    that several participants hear is left to the one job that is `shared`, which aligns each file once.
    """
    timing_of = {row.trial: row for row in tables.read_table(timing).itertuples()} if timing else {}
    said_of = _read_said(said)
    aligning = _Aligning(lexicon, speech, language)
    word_rows = []
    quality_rows = []
    excluded = []
    without_words = []
    speakers = set()
    for trial in _trials_to_align(recordings, shared, said_of):
        cut = timing_of.get(trial.trial) if trial.audio_onset and not shared else trial
        if cut is None:
            continue  # its gaze, which says where its speech is, has cost the trial already
        typed = None if trial.words is None else list(trial.words)
        answer = said_of.get(trial.trial, Said(trial.trial, typed))
        try:
            alignment = aligning.of(trial, cut, answer)
        except NoWordsError as error:
            without_words.append((trial, error))
            continue
        except TrialError as error:
            excluded.append(exclusion(trial, "alignment", error))
            continue
        speakers.add(trial.participant)
        for position, (word, start_s, end_s) in enumerate(alignment.words):
            word_rows.append(WordRow(trial.trial, position, word, start_s, end_s))
        quality_rows.append(_quality(trial, alignment, answer))

    for trial, fault in without_words:
        # If a file has none of a participant's words, or none of a transcript's, it is the wrong file.
        if trial.participant in speakers and not len(trial.words):
            log.info("%s counts as a trial without an answer: %s", trial.trial, fault)
            quality_rows.append(Quality(trial.trial, "imported"))
        else:
            excluded.append(exclusion(trial, "alignment", fault))
    tables.write_table(words, word_rows, tables.WORDS)
    tables.write_table(quality, quality_rows, tables.ALIGNMENT_QUALITY)
    tables.write_table(exclusions, excluded, tables.EXCLUSIONS)


def _trials_to_align(recordings: Path, shared: bool, said_of: Mapping[str, Said]) -> Iterator[Recording]:
    """Sorted by their audio, since only the last file and the last alignment are remembered."""
    trials = tables.read_table(recordings)
    for trial in trials[trials.shared == shared].sort_values(["audio", "trial"]).itertuples():
        has_speech = trial.audio or trial.words_file or len(trial.words)
        is_not_needed = trial.trial in said_of and said_of[trial.trial].words is None
        if has_speech and not is_not_needed:
            yield trial


def _load_aligner(lexicon: Path | None, speech: Speech, language: str) -> Aligner | OwnAligner:
    if not lexicon:
        return OwnAligner(str(speech.aligner), language)
    entries = [Pronunciation(*row) for row in tables.read_table(lexicon).itertuples(index=False)]
    return Aligner(AcousticModel(speech, language), entries)


def _quality(trial: Recording, alignment: Alignment, said: Said) -> Quality:
    doubts = []
    if not alignment.has_clear_onset:
        doubts.append("unclear_onset")
    if said.is_guess and alignment.voice_before_s > LEAST_FILLER_S:
        doubts.append("other_speech")
    is_judged_by_recogniser = said.is_guess and len(alignment.words) <= MOST_WORDS_OF_A_NAME
    return Quality(
        trial=trial.trial,
        origin="imported" if trial.words_file else "computed",
        score=math.nan if is_judged_by_recogniser else alignment.score,
        audio_s=alignment.audio_s,
        other_speech_s=alignment.other_s,
        on_silence=alignment.on_silence,
        flags=doubts,
    )
