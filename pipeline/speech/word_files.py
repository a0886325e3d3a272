"""Word times that were made elsewhere: a TextGrid, the JSON of Whisper or the Montreal Forced Aligner, or a sheet."""

import math
from collections.abc import Iterator
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import Any

from pipeline.common.errors import GazecapError, TrialError, costing_the_trial
from pipeline.common.usage import used
from pipeline.corpus.tokens import require_speakable
from pipeline.reading.remembering import remembered
from pipeline.reading.sheets import match_id
from pipeline.reading.userfiles import read_json
from pipeline.speech.aligner import Alignment, Word
from pipeline.speech.respelling import respelled
from pipeline.speech.textgrid import NAME_THE_SPEAKER, WORD_TIER, Span, label_words, read_textgrid
from pipeline.speech.word_sheets import WordSheet

LONGEST_TYPICAL_WORD_S = 10.0
# After the picture has gone, words that follow a longer pause are no longer the trial's.
LONGEST_PAUSE_S = 1.0
Spoken = list[tuple[str, Span]]  # each word with its speaker, or ''


def _from_whisper(content: Any) -> Iterator[tuple[str, Span]]:
    entries = content if isinstance(content, list) else content.get("word_segments") or content.get("words")
    entries = entries or [word for segment in content["segments"] for word in segment["words"]]
    end, speaker = None, next((str(entry["speaker"]) for entry in entries if entry.get("speaker")), "")
    for number, entry in enumerate(entries):
        start, own_end = entry.get("start"), entry.get("end")
        # WhisperX cannot time a number, which gets the gap that it lies in.
        if start is None or own_end is None:
            later = (n for n in range(number, len(entries)) if entries[n].get("start") is not None)
            following = next(later, None)
            limit = 0 if following is None else entries[following]["start"]
            start = float(end if end is not None else max(limit - 0.3, 0))
            own_end = start + (
                0.3 if following is None else max(limit - start, 0) / max(following - number, 1)
            )
        end, speaker = float(own_end), str(entry.get("speaker") or speaker)
        yield speaker, (str(entry["word"] if "word" in entry else entry["text"]), float(start), end)


def _rejoined(words: Spoken) -> Spoken:
    """Whisper puts a space before each word, and none before the rest of one: " cerf", "-volant"."""
    if sum(label[:1] == " " for _, (label, _, _) in words) < len(words) / 3:
        return words
    joined: Spoken = []
    for speaker, (label, start, end) in words:
        if joined and label[:1] != " ":
            _, (begun, start, _) = joined.pop()
            label = begun + label
        joined.append((speaker, (label, start, end)))
    return joined


def _from_json(path: Path) -> Spoken:
    content = read_json(path)
    try:
        if isinstance(content, dict) and "tiers" in content:
            return [
                (match["speaker"] or "", (str(label), float(start), float(end)))
                for name, tier in content["tiers"].items()
                if (match := WORD_TIER.fullmatch(name))
                for start, end, label in tier["entries"]
            ]
        return _rejoined(list(_from_whisper(content)))
    except (AttributeError, KeyError, TypeError, ValueError, OverflowError) as error:
        raise GazecapError(
            f"{path}: expected the JSON of Whisper, WhisperX or the Montreal Forced Aligner, with each word's times"
        ) from error


@partial(remembered, count=4)
def _read(path: Path, changed_ns: int, speaker: str) -> Spoken | WordSheet:
    if path.suffix.lower() == ".textgrid":
        return [("", span) for span in read_textgrid(path, speaker)]
    return _from_json(path) if path.suffix.lower() == ".json" else WordSheet(path)


def _of_speaker(words: Spoken, wanted: str, path: Path) -> list[Span]:
    speakers = sorted({speaker for speaker, _ in words} - {""})
    own = match_id(wanted, speakers) if wanted else None
    if not own and len(speakers) > (0 if wanted else 1):
        raise GazecapError(f"{path}: has the words of {', '.join(speakers[:8])}; {NAME_THE_SPEAKER}")
    return [span for speaker, span in words if not own or speaker == own]


def _spans(path: Path, trial: Any) -> list[Span]:
    if not used(path).is_file():
        raise TrialError("missing_words", f"{path}: no such file")
    content = _read(path, path.stat().st_ctime_ns, trial.speaker * (path.suffix.lower() == ".textgrid"))
    if not isinstance(content, WordSheet):
        return _of_speaker(content, trial.speaker, path)
    rows = [(r["speaker"], (r["word"], r.seconds("start"), r.seconds("end"))) for r in content.rows_of(trial)]
    spans = sorted(_of_speaker(rows, trial.speaker, path), key=lambda span: span[1])
    for (word, start, end), (other, second, last) in pairwise(s for s in spans if label_words(s[0])):
        if min(end, last) - second > max(0.02, min(end - start, last - second) / 2):
            raise GazecapError(
                f"{path}: {word!r} and {other!r} are both spoken at {second:g} s. If it holds several trials or "
                "speakers, call their columns trial, participant, image, item or speaker"
            )
    return spans


def _until_a_pause(words: list[Word], gone_s: float) -> list[Word]:
    for number, (before, word) in enumerate(pairwise(words), 1):
        if (word.start_s + word.end_s) / 2 > gone_s and word.start_s - before.end_s > LONGEST_PAUSE_S:
            return words[:number]
    return words


def read_word_file(trial: Any, cut: Any) -> Alignment:
    """A row of the recordings table's words, whose middles lie in the trial's part of the audio.

    `cut` has `audio_start_s` and `audio_end_s`, of which a NaN is no bound, and may have `image_offset_s`.
    """
    path, words = Path(trial.words_file), list[Word]()
    with costing_the_trial("bad_words"):
        for label, start, end in _spans(path, trial):
            if not 0 <= start <= end < math.inf:
                raise GazecapError(f"{path}: {label!r} runs from {start:g} to {end:g} s, which cannot be")
            if not ((start + end) / 2 < cut.audio_start_s or (start + end) / 2 > cut.audio_end_s):
                parts = label_words(label)
                step = (end - start) / max(len(parts), 1)
                words += [
                    Word(word, start + n * step, start + (n + 1) * step) for n, word in enumerate(parts)
                ]
    if not words:
        raise TrialError("empty_transcript", f"{path}: has no word in this trial's time")
    words.sort(key=lambda word: word.start_s)
    if trial.audio_onset and math.isnan(trial.audio_end_s):
        words = _until_a_pause(words, cut.image_offset_s)
    require_speakable([word.word for word in words])
    if sorted(word.end_s - word.start_s for word in words)[len(words) // 2] > LONGEST_TYPICAL_WORD_S:
        raise TrialError(
            "bad_words", f"{path}: its times look like milliseconds; name the columns start_ms and end_ms"
        )
    return Alignment(respelled(words, list(getattr(trial, "words", ()))), math.nan, math.nan)
