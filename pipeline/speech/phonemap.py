"""From IPA to an acoustic model's phones."""

import unicodedata
from pathlib import Path

from pipeline.common.errors import GazecapError, TrialError
from pipeline.reading.userfiles import MB, read_text

BUILT_IN = Path(__file__).with_name("phones")
# eSpeak writes tones as digits, and some marks as ASCII.
MARK_CATEGORIES = ("M", "Lm", "Sk", "N", "P", "Cf", "Sm")


class PhoneMap:
    def __init__(self, name: str) -> None:
        """`name` is a built-in map, or a file with a symbol and its phones on each line."""
        self.path = BUILT_IN / f"{name}.tsv" if name in self.built_in() else Path(name)
        self.table: dict[str, list[str]] = {}
        for line in read_text(self.path, MB).splitlines():
            if (fields := line.replace("+", " ").split()) and not line.startswith("#"):
                self.table[unicodedata.normalize("NFD", fields[0])] = fields[1:]
        if not self.table:
            raise GazecapError(f"{self.path}: no line has an IPA symbol and its phones")
        self.phones = {phone for phones in self.table.values() for phone in phones}

    @staticmethod
    def built_in() -> list[str]:
        return sorted(path.stem for path in BUILT_IN.glob("*.tsv"))

    def convert(self, ipa: str, word: str) -> list[str]:
        phones = []
        for sound in unicodedata.normalize("NFD", ipa).split():
            while sound:
                known = next((sound[:n] for n in range(len(sound), 0, -1) if sound[:n] in self.table), "")
                if not known and not unicodedata.category(sound[0]).startswith(MARK_CATEGORIES):
                    raise TrialError(
                        "no_pronunciation",
                        f"the symbol {sound[0]!r} in {word!r} /{ipa}/ is not in {self.path.name}; "
                        "override the word, or add the symbol to a phone map of your own",
                    )
                phones += self.table.get(known, [])
                sound = sound[len(known) or 1 :]
        return phones
