"""Forced alignment with pocketsphinx."""

import math
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from pocketsphinx import Decoder

from pipeline.common.errors import GazecapError, TrialError
from pipeline.corpora.tokens import require_speakable
from pipeline.speech.acoustic import AcousticModel
from pipeline.speech.audio import read_audio, to_pcm
from pipeline.speech.lexicon import Pronunciation, sphinx_dictionary

# Wide beams keep a path alive through a foreign accent; bestpath would return only some of the words.
SEARCH = {"bestpath": False, "lw": 1.0, "beam": 1e-80, "pbeam": 1e-80, "wbeam": 1e-60}


class Word(NamedTuple):
    word: str
    start_s: float
    end_s: float


@dataclass(frozen=True)
class Alignment:
    words: list[Word]
    score: float
    audio_s: float


class Aligner:
    def __init__(self, model: AcousticModel, lexicon: Sequence[Pronunciation]) -> None:
        self._problems = {entry.word: entry.problem for entry in lexicon if not entry.phones}
        # The decoder sees only numbered words, so no transcript can be taken for grammar or a filler.
        self._names = {word: f"w{n}" for n, word in enumerate(dict.fromkeys(e.word for e in lexicon))}
        with tempfile.TemporaryDirectory() as folder:
            dictionary = Path(folder, "words.dict")
            dictionary.write_text(sphinx_dictionary(e._replace(word=self._names[e.word]) for e in lexicon))
            try:
                self._decoder = Decoder(
                    hmm=str(model.folder), dict=str(dictionary), lm=None, loglevel="FATAL", **SEARCH
                )
            except RuntimeError as error:
                raise GazecapError(f"speech.model: pocketsphinx cannot load {model.folder}") from error

    def align(self, audio: str | Path, words: Sequence[str]) -> Alignment:
        """Exactly these words, in order and inside the audio, or a TrialError."""
        require_speakable(words)
        if problems := [self._problems[word] for word in words if word in self._problems]:
            raise TrialError("no_pronunciation", problems[0])
        samples, rate = read_audio(audio)
        decoder, names, seconds = self._decoder, [self._names[word] for word in words], len(samples) / rate
        decoder.reinit_feat()  # or the noise and mean estimates of earlier trials would carry over
        decoder.set_align_text(" ".join(names))
        decoder.start_utt()
        if pcm := to_pcm(samples, rate, int(decoder.config["samprate"])):
            decoder.process_raw(pcm, full_utt=True)
        decoder.end_utt()

        segments, known = decoder.seg() or [], set(names)
        spoken = [segment for segment in segments if segment.word.partition("(")[0] in known]
        if [segment.word.partition("(")[0] for segment in spoken] != names:
            raise TrialError("not_aligned", f"{audio}: no path through the audio fits the transcript")
        frame = 1 / decoder.config["frate"]
        aligned = [
            Word(word, round(s.start_frame * frame, 3), min(round((s.end_frame + 1) * frame, 3), seconds))
            for word, s in zip(words, spoken, strict=True)
        ]
        total = sum(math.log(max(segment.ascore, 1e-300)) for segment in spoken)
        frames = sum(segment.end_frame + 1 - segment.start_frame for segment in spoken)
        return Alignment(aligned, total / frames / math.log(decoder.config["logbase"]), seconds)
