"""Forced alignment with pocketsphinx."""

import math
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from pocketsphinx import Decoder

from pipeline.common.errors import GazecapError, TrialError
from pipeline.corpora.tokens import require_speakable
from pipeline.speech.acoustic import AcousticModel
from pipeline.speech.audio import read_clip, to_pcm
from pipeline.speech.lexicon import Pronunciation, sphinx_dictionary

# Wide beams keep a path alive through a foreign accent; bestpath would return only some of the words.
SEARCH = {"bestpath": False, "lw": 1.0}
BEAMS = (
    {"beam": 1e-80, "pbeam": 1e-80, "wbeam": 1e-60},
    {"beam": 1e-160, "pbeam": 1e-160, "wbeam": 1e-130},
    {"beam": 1e-300, "pbeam": 1e-300, "wbeam": 1e-300},
)
# Speech before or after the transcript is matched by a loop of these phones, at this chance to start and to go on.
# A cheaper loop takes words from the transcript, and a dearer one leaves another voice to the first word.
OTHER_PHONES = {"AA", "AH", "IY", "UW", "EH", "OW", "ER", "S", "SH", "T", "K", "N", "M", "L", "F", "D"}
OTHER_STARTS, OTHER_GOES_ON = 1e-10, 1e-8


class Word(NamedTuple):
    word: str
    start_s: float
    end_s: float


@dataclass(frozen=True)
class Alignment:
    """On the audio file's clock. The trial's audio ends at `audio_s`, and has `other_s` of untranscribed speech."""

    words: list[Word]
    score: float
    audio_s: float
    other_s: float = 0.0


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
        self._folder, self._decoders = model.folder, dict[int, Any]()
        self._decoder(0)

    def _decoder(self, width: int) -> Any:
        if width not in self._decoders:
            with tempfile.TemporaryDirectory() as folder:
                (dictionary := Path(folder, "words.dict")).write_text(self._dictionary)
                files = {"hmm": str(self._folder), "dict": str(dictionary), "lm": None}
                try:
                    self._decoders[width] = Decoder(**files, loglevel="FATAL", **SEARCH, **BEAMS[width])
                except RuntimeError as error:
                    raise GazecapError(f"speech.model: pocketsphinx cannot load {self._folder}") from error
        return self._decoders[width]

    def _search(self, decoder: Any, pcm: bytes, names: list[str]) -> list[Any]:
        last, before, after, final = range(len(names) + 1, len(names) + 5)
        steps: list[tuple] = [(0, 1, 1.0), *((n, n + 1, 1.0, name) for n, name in enumerate(names, 1))]
        for entry, loop in ((0, before), (last, after)):
            steps += [(entry, loop, OTHER_STARTS, other) for other in self._others]
            steps += [(loop, loop, OTHER_GOES_ON, other) for other in self._others]
        steps += [(before, 1, 1.0, "<sil>"), (last, final, 1.0), (after, final, 1.0)]
        decoder.reinit_feat()  # or the noise and mean estimates of earlier trials would carry over
        decoder.add_fsg("trial", decoder.create_fsg("trial", 0, final, steps))
        decoder.activate_search("trial")
        decoder.start_utt()
        if pcm:
            decoder.process_raw(pcm, full_utt=True)
        decoder.end_utt()
        return list(decoder.seg() or [])

    def align(
        self, audio: str | Path, words: Sequence[str], start_s: float = math.nan, end_s: float = math.nan
    ) -> Alignment:
        """Exactly these words, in order and inside this part of the audio, or a TrialError."""
        require_speakable(words)
        if problems := [self._problems[word] for word in words if word in self._problems]:
            raise TrialError("no_pronunciation", problems[0])
        clip, names, config = (
            read_clip(audio, start_s, end_s),
            [self._names[w] for w in words],
            self._decoder(0).config,
        )
        pcm = to_pcm(clip.samples, clip.rate, int(config["samprate"]))
        for width in range(len(BEAMS)):
            segments = self._search(self._decoder(width), pcm, names)
            spoken = [segment for segment in segments if segment.word.startswith("w")]
            if [segment.word.partition("(")[0] for segment in spoken] == names:
                break
        else:
            raise TrialError("not_aligned", f"{audio}: no path through the audio fits the transcript")

        def seconds(frame: int) -> float:
            return min(round(clip.start_s + frame / config["frate"], 3), clip.end_s)

        def frames(parts: list[Any]) -> int:
            return sum(segment.end_frame + 1 - segment.start_frame for segment in parts)

        aligned = [
            Word(w, seconds(s.start_frame), seconds(s.end_frame + 1))
            for w, s in zip(words, spoken, strict=True)
        ]
        total = sum(math.log(max(segment.ascore, 1e-300)) for segment in spoken)
        other_s = frames([segment for segment in segments if segment.word.startswith("o")]) / config["frate"]
        return Alignment(aligned, total / frames(spoken) / math.log(config["logbase"]), clip.end_s, other_s)
