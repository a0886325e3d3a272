"""Word times that were made elsewhere: a TextGrid, Whisper's or WhisperX's JSON, or a sheet."""

import math
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import Any

from pipeline.common.errors import GazecapError, TrialError
from pipeline.common.sheets import Row, match_id, read_sheet
from pipeline.common.userfiles import read_json
from pipeline.corpora.sheet import image_id
from pipeline.corpora.tokens import require_speakable
from pipeline.speech.aligner import Alignment, Word
from pipeline.speech.textgrid import Span, label_words, read_textgrid

TIMES = {
    "start": ["start_s", "onset", "onset_s", "begin", "xmin", "tmin", "start_ms", "onset_ms"],
    "end": ["end_s", "offset", "offset_s", "xmax", "tmax", "end_ms", "offset_ms"],
}
IDS = {"trial": [], "participant": ["subject"], "image": []}
LONGEST_TYPICAL_WORD_S = 10.0


def _from_json(path: Path) -> Iterator[Span]:
    content = read_json(path)
    try:
        entries = (
            content if isinstance(content, list) else content.get("word_segments") or content.get("words")
        )
        entries = entries or [word for segment in content["segments"] for word in segment["words"]]
        timed = [
            (str(e["word"] if "word" in e else e["text"]), e.get("start"), e.get("end")) for e in entries
        ]
        end = None
        for number, (label, start, own_end) in enumerate(timed):
            if (
                start is None or own_end is None
            ):  # WhisperX cannot time a number, which gets the gap that it lies in
                later = next(((n, s) for n, (_, s, _) in enumerate(timed[number:]) if s is not None), None)
                start = float(end if end is not None else max((later or (0, 0))[1] - 0.3, 0))
                own_end = start + (max(later[1] - start, 0) / max(later[0], 1) if later else 0.3)
            end = float(own_end)
            yield label, float(start), end
    except (AttributeError, KeyError, TypeError, ValueError, OverflowError) as error:
        raise GazecapError(
            f"{path}: expected WhisperX's JSON, whose segments have words with a start and an end"
        ) from error


@lru_cache(maxsize=4)
def _read(path: Path, changed_ns: int) -> list[Span] | dict[tuple[str, ...], list[Row]]:
    if path.suffix.lower() == ".textgrid":
        return read_textgrid(path)
    if path.suffix.lower() == ".json":
        return list(_from_json(path))
    groups: dict[tuple[str, ...], list[Row]] = {}
    for row in read_sheet(path, {"word": ["label", "text"]} | TIMES, IDS | {"type": []}):
        if row["type"].lower() in ("", "word", "words"):  # the Montreal Forced Aligner lists the phones too
            groups.setdefault(tuple(row[name] for name in IDS), []).append(row)
    return groups


def _spans(path: Path, trial: Any) -> list[Span]:
    if not path.is_file():
        raise TrialError("missing_words", f"{path}: no such file")
    if isinstance(content := _read(path, path.stat().st_ctime_ns), list):
        return content
    # One sheet may hold many trials, by their ids or by participant and image.
    own = [
        rows
        for (name, participant, image), rows in content.items()
        if (not participant or match_id(participant, [trial.participant]))
        and (not image or match_id(image_id(image), [trial.image]) or image == trial.image)
        and (not name or len(content) == 1 or image or match_id(name, [trial.trial, trial.gaze_trial]))
    ]
    if len(own) > 1:
        own = [rows for rows in own if match_id(rows[0]["trial"], [trial.trial, trial.gaze_trial])]
    if len(own) != 1:
        raise GazecapError(
            f"{path}: its columns trial, participant and image pick {len(own)} sets of words for {trial.trial}"
        )
    return [(row["word"], row.seconds("start"), row.seconds("end")) for row in own[0]]


def read_word_file(trial: Any, start_s: float, end_s: float) -> Alignment:
    """A row of the recordings table's words, whose middles lie between these times. A NaN is no bound."""
    path, words = Path(trial.words_file), list[Word]()
    try:
        for label, start, end in _spans(path, trial):
            if not 0 <= start <= end < math.inf:
                raise GazecapError(f"{path}: {label!r} runs from {start:g} to {end:g} s, which cannot be")
            if not ((start + end) / 2 < start_s or (start + end) / 2 > end_s):
                parts = label_words(label)
                step = (end - start) / max(len(parts), 1)
                words += [
                    Word(word, start + n * step, start + (n + 1) * step) for n, word in enumerate(parts)
                ]
    except TrialError:
        raise
    except GazecapError as error:
        raise TrialError("bad_words", str(error)) from error
    if not words:
        raise TrialError("empty_transcript", f"{path}: has no word in this trial's time")
    require_speakable([word.word for word in words])
    words.sort(key=lambda word: word.start_s)
    if sorted(word.end_s - word.start_s for word in words)[len(words) // 2] > LONGEST_TYPICAL_WORD_S:
        raise TrialError(
            "bad_words", f"{path}: its times look like milliseconds; name the columns start_ms and end_ms"
        )
    return Alignment(words, math.nan, math.nan)
