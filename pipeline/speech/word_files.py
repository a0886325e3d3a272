"""Word times that were made elsewhere: a TextGrid, the JSON of Whisper or the Montreal Forced Aligner, or a sheet."""

import math
from functools import partial
from itertools import pairwise
from pathlib import Path

from pipeline.common.errors import GazecapError, TrialError, costing_the_trial
from pipeline.common.usage import used
from pipeline.corpus.tokens import require_speakable
from pipeline.reading.remembering import remembered
from pipeline.reading.sheets import match_id
from pipeline.speech.aligner import Alignment, Word
from pipeline.speech.respelling import respelled
from pipeline.speech.sheet_row import AudioCut, SheetRow
from pipeline.speech.textgrid import NAME_THE_SPEAKER, label_words, read_textgrid
from pipeline.speech.word_json import Spoken, read_word_json
from pipeline.speech.word_sheets import NoWordsError, WordSheet

LONGEST_TYPICAL_WORD_S = 10.0
# After the picture has gone, words that follow a longer pause are no longer the trial's.
LONGEST_PAUSE_S = 1.0
TOUCHING_S = 0.02  # words that overlap by no more follow each other
SPEAKERS_LISTED = 8


def read_word_file(trial: SheetRow, cut: AudioCut) -> Alignment:
    """The words of the trial's words_file whose middles lie in its `cut` of the audio.

    For a trial with an audio_onset, `cut` is its timing, which also says when its picture goes.
    """
    path = Path(trial.words_file)
    with costing_the_trial("bad_words"):
        words = _words_within(cut, _spoken_in(path, trial), path)
    if not words:
        raise NoWordsError("empty_transcript", f"{path}: has no word in this trial's time")
    words.sort(key=lambda word: word.start_s)
    if trial.audio_onset and math.isnan(trial.audio_end_s):
        words = _until_a_pause(words, getattr(cut, "image_offset_s"))  # noqa: B009 (only a timing has it)
    require_speakable([word.word for word in words])
    durations = sorted(word.end_s - word.start_s for word in words)
    if durations[len(durations) // 2] > LONGEST_TYPICAL_WORD_S:
        raise TrialError(
            "bad_words", f"{path}: its times look like milliseconds; name the columns start_ms and end_ms"
        )
    transcript = list(getattr(trial, "words", ()))  # a sample sheet's entry has none yet
    return Alignment(respelled(words, transcript), score=math.nan, audio_s=math.nan)


def is_outside(cut: AudioCut, start_s: float, end_s: float) -> bool:
    """A word goes by its middle."""
    middle = (start_s + end_s) / 2
    return bool(middle < cut.audio_start_s or middle > cut.audio_end_s)


def _is_textgrid(path: Path) -> bool:
    return path.suffix.lower() == ".textgrid"


@partial(remembered, count=4)
def _read(path: Path, changed_ns: int, speaker: str) -> list[Spoken] | WordSheet:
    """`changed_ns` is there so that a file that has changed is read again."""
    if _is_textgrid(path):
        return [Spoken("", word, start, end) for word, start, end in read_textgrid(path, speaker)]
    if path.suffix.lower() == ".json":
        return read_word_json(path)
    return WordSheet(path)


def _spoken_in(path: Path, trial: SheetRow) -> list[Spoken]:
    """All that the file has for this trial and its speaker."""
    if not used(path).is_file():
        raise TrialError("missing_words", f"{path}: no such file")
    # Only a TextGrid is read anew for each speaker, who has a tier of their own.
    content = _read(path, path.stat().st_ctime_ns, trial.speaker if _is_textgrid(path) else "")
    if not isinstance(content, WordSheet):
        return _of_speaker(content, trial.speaker, path)
    spoken = [
        Spoken(row["speaker"], row["word"], row.seconds("start"), row.seconds("end"))
        for row in content.rows_of(trial)
        if label_words(row["word"]) or row["start"]  # a row without either says that there was no answer
    ]
    spoken = sorted(_of_speaker(spoken, trial.speaker, path), key=lambda word: word.start_s)
    _refuse_overlaps(spoken, path)
    return spoken


def _of_speaker(spoken: list[Spoken], wanted: str, path: Path) -> list[Spoken]:
    speakers = sorted({word.speaker for word in spoken} - {""})
    speaker = match_id(wanted, speakers) if wanted else None
    if speaker:
        return [word for word in spoken if word.speaker == speaker]
    if len(speakers) > 1 or (wanted and speakers):
        listed = ", ".join(speakers[:SPEAKERS_LISTED])
        raise GazecapError(f"{path}: has the words of {listed}; {NAME_THE_SPEAKER}")
    return spoken


def _refuse_overlaps(spoken: list[Spoken], path: Path) -> None:
    """Two words at once are a sign that the rows are those of several trials or speakers."""
    for word, following in pairwise(word for word in spoken if label_words(word.label)):
        overlap_s = min(word.end_s, following.end_s) - following.start_s
        shorter_s = min(word.end_s - word.start_s, following.end_s - following.start_s)
        if overlap_s > max(TOUCHING_S, shorter_s / 2):
            raise GazecapError(
                f"{path}: {word.label!r} and {following.label!r} are both spoken at {following.start_s:g} s. "
                "If it holds several trials or speakers, call their columns trial, participant, image, item or speaker"
            )


def _words_within(cut: AudioCut, spoken: list[Spoken], path: Path) -> list[Word]:
    """The words of one label share its time equally."""
    words = []
    for _, label, start, end in spoken:
        if not 0 <= start <= end < math.inf:
            raise GazecapError(f"{path}: {label!r} runs from {start:g} to {end:g} s, which cannot be")
        if is_outside(cut, start, end):
            continue
        parts = label_words(label)
        step = (end - start) / max(len(parts), 1)
        for number, word in enumerate(parts):
            words.append(Word(word, start + number * step, start + (number + 1) * step))
    return words


def _until_a_pause(words: list[Word], gone_s: float) -> list[Word]:
    for number, (before, word) in enumerate(pairwise(words), 1):
        is_after_picture = (word.start_s + word.end_s) / 2 > gone_s
        if is_after_picture and word.start_s - before.end_s > LONGEST_PAUSE_S:
            return words[:number]
    return words
