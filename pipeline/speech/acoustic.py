"""Which acoustic model, dictionary and phone map the settings stand for."""

import re
from collections.abc import Collection
from functools import cached_property
from pathlib import Path

from pocketsphinx import get_model_path

from pipeline.common.errors import GazecapError
from pipeline.common.usage import pinned, used
from pipeline.reading.userfiles import read_text
from pipeline.settings.speech import Speech
from pipeline.speech.phonemap import PhoneMap


class AcousticModel:
    def __init__(self, settings: Speech, language: str) -> None:
        self.settings, self.language, self.dictionary = settings, language, settings.dictionary
        root = used(settings.model) if settings.model else pinned(Path(get_model_path("en-us")))
        found = sorted(root.rglob("mdef"))
        if len(found) != 1:
            raise GazecapError(
                f"speech.model: {root} holds {len(found)} acoustic models (files named mdef), not one"
            )
        self.folder = found[0].parent
        # The bundled dictionary would give Dutch "been" its English sound.
        if not self.dictionary and (settings.model or language.startswith("en")):
            self.dictionary = min((*root.rglob("*.dic"), *root.rglob("*.dict")), default=None)

    @cached_property
    def phones(self) -> set[str]:
        """The base phones, from the model definition in its binary or its text form."""
        with (self.folder / "mdef").open("rb") as stream:
            head = stream.read(1 << 16)
        if not head.startswith(b"BMDF"):
            return set(re.findall(r"^\s*(\S+)\s+-\s+-\s+-\s", head.decode(errors="replace"), re.MULTILINE))
        counts = 12 + int.from_bytes(head[8:12], "little")  # ten integers follow the format's description
        names = head[counts + 40 :].split(b"\0")[: int.from_bytes(head[counts : counts + 4], "little")]
        return {name.decode(errors="replace") for name in names}

    @cached_property
    def phone_map(self) -> PhoneMap:
        name = self.settings.phone_map
        for candidate in map(PhoneMap, PhoneMap.built_in() if name == "auto" else [name]):
            if not (foreign := candidate.phones - self.phones):
                return candidate
        raise GazecapError(
            f"speech.phone_map: {self.folder} lacks the phones {' '.join(sorted(foreign))}; name a map that fits it"
        )

    def look_up(self, words: Collection[str]) -> dict[str, list[list[str]]]:
        """Every variant that the dictionary has for each of the words."""
        entries: dict[str, list[list[str]]] = {}
        for line in read_text(self.dictionary).splitlines() if self.dictionary else []:
            head, *phones = line.split() or [""]
            if (word := head.partition("(")[0].lower()) in words and phones:
                if foreign := set(phones) - self.phones:
                    raise GazecapError(
                        f"{self.dictionary}: {word!r} has {min(foreign)}, not a phone of {self.folder}"
                    )
                entries.setdefault(word, []).append(phones)
        return entries
