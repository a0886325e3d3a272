"""Forced alignment with pocketsphinx."""

import math
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from pocketsphinx import Decoder

from pipeline.common.errors import GazecapError, TrialError
from pipeline.corpus.tokens import FILLERS, require_speakable
from pipeline.speech.acoustic import AcousticModel
from pipeline.speech.audio import read_clip, to_pcm
from pipeline.speech.lexicon import Pronunciation, sphinx_dictionary
from pipeline.speech.onset import sound_onset

# Wide beams keep a path alive through a foreign accent; bestpath would return only some of the words.
SEARCH = {"bestpath": False, "lw": 1.0}
BEAMS = (
    {"beam": 1e-64, "pbeam": 1e-64, "wbeam": 1e-40},
    {"beam": 1e-80, "pbeam": 1e-80, "wbeam": 1e-60},
    {"beam": 1e-160, "pbeam": 1e-160, "wbeam": 1e-130},
    {"beam": 1e-300, "pbeam": 1e-300, "wbeam": 1e-300},
)
# Speech before the transcript is matched by a loop of these phones, at this chance to start and to go on.
# A cheaper loop takes words from the transcript, and a dearer one leaves another voice to the first word.
# Speech after it needs no loop, as the model's silence and noise take it.
OTHER_PHONES = {"AA", "AH", "IY", "UW", "EH", "OW", "ER", "S", "SH", "T", "K", "N", "M", "L", "F", "D"}
OTHER_STARTS, OTHER_GOES_ON = 1e-10, 1e-8
FAINT = 0.1  # of the speaker's amplitude: what the loop matches below that is the room's noise
SILENT = 0.08  # of the typical word's amplitude
SQUEEZED_FRAMES, MARGIN_FRAMES, DOUBTFUL_SCORE = 10, 50, -30.0


class Word(NamedTuple):
    word: str
    start_s: float
    end_s: float


@dataclass(frozen=True)
class Alignment:
    """On the audio file's clock. The trial's audio ends at `audio_s`, and starts with `other_s` of other speech."""

    words: list[Word]
    score: float
    audio_s: float
    other_s: float = 0.0
    on_silence: bool = False  # some word is


class Aligner:
    def __init__(self, model: AcousticModel, lexicon: Sequence[Pronunciation]) -> None:
        self._problems = {entry.word: entry.problem for entry in lexicon if not entry.phones}
        # The decoder sees only numbered words, so no transcript can be taken for grammar or a filler.
        self._names = {word: f"w{n}" for n, word in enumerate(dict.fromkeys(e.word for e in lexicon))}
        sounds = sorted(phone for phone in model.phones if phone != "SIL" and not phone.startswith("+"))
        others = sorted(OTHER_PHONES) if model.phones >= OTHER_PHONES else sounds[::2]
        self._others = [f"o{n}" for n in range(len(others))]
        self._dictionary = sphinx_dictionary(e._replace(word=self._names[e.word]) for e in lexicon)
        self._dictionary += "".join(f"o{n} {phone}\n" for n, phone in enumerate(others))
        self._folder, self._decoders = model.folder, dict[str, Any]()
        config = self._decoder(BEAMS[0]).config
        self._rate = int(config["samprate"])
        self._frame_rate = config["frate"]
        self._log_base = config["logbase"]
        self._step = self._rate // self._frame_rate

    def _decoder(self, options: dict[str, float]) -> Any:
        if (key := str(options)) not in self._decoders:
            with tempfile.TemporaryDirectory() as folder:
                (dictionary := Path(folder, "words.dict")).write_text(self._dictionary)
                files = {"hmm": str(self._folder), "dict": str(dictionary), "lm": None}
                try:
                    self._decoders[key] = Decoder(**files, loglevel="FATAL", **SEARCH, **options)
                except RuntimeError as error:
                    raise GazecapError(f"speech.model: pocketsphinx cannot load {self._folder}") from error
        return self._decoders[key]

    def _search(self, sound: np.ndarray, names: list[str], with_others: bool) -> list[Any]:
        """The segments of the best path that has all the words, or none."""
        final, loop = len(names) + 1, len(names) + 2
        steps: list[tuple] = [(0, 1, 1.0), *((n, n + 1, 1.0, name) for n, name in enumerate(names, 1))]
        steps += [(0, loop, OTHER_STARTS, other) for other in self._others]
        steps += [(loop, loop, OTHER_GOES_ON, other) for other in self._others] + [(loop, 1, 1.0, "<sil>")]
        for beams in BEAMS if len(sound) else ():
            decoder = self._decoder(beams)
            decoder.reinit_feat()  # or the noise and mean estimates of earlier trials would carry over
            if with_others:
                decoder.add_fsg("trial", decoder.create_fsg("trial", 0, final, steps))
                decoder.activate_search("trial")
            else:
                decoder.set_align_text(" ".join(names))
            decoder.start_utt()
            decoder.process_raw(sound.tobytes(), full_utt=True)
            decoder.end_utt()
            segments = list(decoder.seg() or [])
            if [segment.word.partition("(")[0] for segment in _spoken(segments)] == names:
                return segments
        return []

    def _level(self, sound: np.ndarray, segments: list[Any]) -> float:
        heard = [sound[s.start_frame * self._step : (s.end_frame + 1) * self._step] for s in segments]
        return np.concatenate(heard).std() if any(map(len, heard)) else 0.0

    def _loud_others(self, sound: np.ndarray, segments: list[Any]) -> list[list[Any]]:
        """The stretches of other speech before the words."""
        runs = [list(run) for is_other, run in groupby(segments, lambda s: s.word[0] == "o") if is_other]
        return [
            run for run in runs if self._level(sound, run) > FAINT * self._level(sound, _spoken(segments))
        ]

    def _score(self, segments: list[Any]) -> float:
        spoken = _spoken(segments)
        total = sum(math.log(max(segment.ascore, 1e-300)) for segment in spoken)
        return total / _frames(spoken) / math.log(self._log_base) if spoken else -math.inf

    def align(
        self, audio: str | Path, words: Sequence[str], start_s: float = math.nan, end_s: float = math.nan
    ) -> Alignment:
        """Exactly these words, in order and inside this part of the audio, or a TrialError."""
        require_speakable(words)
        if problems := [self._problems[word] for word in words if word in self._problems]:
            raise TrialError("no_pronunciation", problems[0])
        clip, names = read_clip(audio, start_s, end_s), [self._names[word] for word in words]
        sound = np.frombuffer(to_pcm(clip.samples, clip.rate, self._rate), np.int16)
        # Where the words fit poorly, the loop can outscore every path that has them.
        if not (segments := self._search(sound, names, True) or self._search(sound, names, False)):
            raise TrialError("not_aligned", f"{audio}: no path through the audio fits the transcript")
        parts, before = [[s] for s in _spoken(segments)], self._loud_others(sound, segments)
        # A long hesitation has no fixed sound, so the loop can fit it better than the word "uh" does.
        if before and words[0] in FILLERS and _frames(parts[0]) < SQUEEZED_FRAMES:
            parts[0] = before.pop()
        # A frame is scored against all the sounds under consideration, so the loop lowers every score a little.
        if (score := self._score(segments)) < DOUBTFUL_SCORE:
            first, last = parts[0][0].start_frame - MARGIN_FRAMES, parts[-1][-1].end_frame + MARGIN_FRAMES
            own = sound[max(first, 0) * self._step : last * self._step]
            score = max(score, self._score(self._search(own, names, with_others=False)))

        aligned, pause = list[Word](), 0.0
        for word, part in zip(words, parts, strict=True):
            start, end = part[0].start_frame / self._frame_rate, (part[-1].end_frame + 1) / self._frame_rate
            if not aligned or start > pause:
                start = sound_onset(sound, self._rate, pause, start, end)
            aligned.append(Word(word, *(min(round(clip.start_s + at, 3), clip.end_s) for at in (start, end))))
            pause = end
        other_s = sum(map(_frames, before)) / self._frame_rate
        levels = [self._level(sound, part) for part in parts]
        return Alignment(aligned, score, clip.end_s, other_s, bool(min(levels) < SILENT * np.median(levels)))


def _spoken(segments: list[Any]) -> list[Any]:
    return [segment for segment in segments if segment.word.startswith("w")]


def _frames(segments: list[Any]) -> int:
    return sum(segment.end_frame + 1 - segment.start_frame for segment in segments)
