"""Pronunciations: from overrides, then the model's dictionary, then eSpeak NG."""

import re
import unicodedata
from collections.abc import Container, Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from pipeline.common.errors import GazecapError, TrialError
from pipeline.corpus.tokens import spoken_words
from pipeline.reading.accounts import Account
from pipeline.reading.sheets import Columns, read_sheet, refuse_misnamed
from pipeline.speech.acoustic import AcousticModel
from pipeline.speech.espeak import to_ipa

UNMAPPED = "unmapped"


class Pronunciation(NamedTuple):
    """A word has one for each variant. If its origin is `unmapped`, `problem` says why it has no phones."""

    word: str
    ipa: str
    phones: str
    origin: str
    problem: str = ""


def read_overrides(
    path: Path, model: AcousticModel, wanted: Container[str], account: Account | None = None
) -> list[Pronunciation]:
    overrides = []
    account = account or Account()
    columns: Columns = {"ipa": [], "phones": [], "language": []}
    refuse_misnamed(rows := read_sheet(path, {"word": []}, columns), columns, "^lang|^phon|^pron")
    for row in rows:
        if row["language"].lower() not in ("", model.language.lower()):
            account.pass_over(row.place, f"its language is not {model.language}")
            continue
        words, ipa = spoken_words(row["word"]), re.sub(r"[/\[\]ˈˌ]", "", row["ipa"])
        if len(words) != 1:
            raise GazecapError(f"{row.place}: {row['word']!r} is not one word")
        if words[0] not in wanted:
            account.pass_over(row.place, "no transcript has that word")
            continue
        spelling = {phone.lower(): phone for phone in model.phones} | {phone: phone for phone in model.phones}
        phones = [spelling.get(phone, phone) for phone in row["phones"].split()]
        try:
            phones = phones or model.phone_map.convert(ipa, words[0])
        except TrialError as error:
            raise GazecapError(f"{row.place}: {error}") from error
        if not phones or not set(phones) <= model.phones:
            known = " ".join(sorted(model.phones))
            raise GazecapError(f"{row.place}: give {words[0]!r} an ipa, or phones from these: {known}")
        overrides.append(Pronunciation(words[0], ipa, " ".join(phones), "override"))
    return overrides


def is_fragment(word: str) -> bool:
    """Letters without a vowel: a broken-off word (gr), or else an abbreviation (tv)."""
    return bool(re.fullmatch("[b-df-hj-np-tv-xz]+", unicodedata.normalize("NFD", word)))


def other_readings(word: str) -> list[str]:
    """More ways to say a number than eSpeak's own: 1990 as a year or a count, 007 by its digits, 100 as a hundred."""
    if not re.fullmatch(r"[0-9][0-9,.]{2,11}", word):
        return []
    digits, readings = re.sub(r"\D", "", word), []
    if re.fullmatch(r"[1-9]\d{3}", word):
        year = (
            [f"{word[:2]} {word[2:]}"] if word[2] != "0" else [f"{word[:2]} o {word[3]}"] * (word[3] != "0")
        )
        readings += [*year, f"{word[0]}000 {int(word[1:]) or ''}"]
    return [*readings, *[" ".join(digits)] * (digits == word)]


def _from_espeak(words: Sequence[str], model: AcousticModel) -> Iterable[Pronunciation]:
    """eSpeak spells a fragment out by letter names, so it gets its plain sounds as a second variant."""
    asked = [(word, text) for word in words for text in (word, *other_readings(word))]
    fragments = list(filter(is_fragment, words))
    ipas = to_ipa([*(text for _, text in asked), *(f"{fragment}a" for fragment in fragments)], model.language)
    found = [(word, ipa) for (word, _), ipa in zip(asked, ipas, strict=False)]
    found += [
        (word, " ".join(ipa.split()[:-1])) for word, ipa in zip(fragments, ipas[len(asked) :], strict=True)
    ]
    if model.language.startswith("en"):  # "a hundred" for "one hundred"
        found += [(w, re.sub(r"^w \S+ n (?=h |θ |m ɪ)", "ə ", ipa)) for w, ipa in found if w.startswith("1")]
    for word, ipa in found:
        try:
            phones = " ".join(model.phone_map.convert(ipa, word))
            remedy = "give one in corrections/pronunciations.csv, or respell it"
            problem = "" if phones else f"{word!r} has no pronunciation; {remedy}"
        except TrialError as error:
            phones, problem = "", str(error)
        yield Pronunciation(word, ipa, phones, UNMAPPED if problem else "espeak", problem)


def build_lexicon(
    words: Iterable[str], model: AcousticModel, overrides: Path | None = None, account: Account | None = None
) -> list[Pronunciation]:
    """The `account` gets the rows of the user's `overrides` that are not used."""
    wanted, entries = set(words), list[Pronunciation]()

    def take(found: Iterable[Pronunciation]) -> None:
        new = [entry for entry in dict.fromkeys(found) if entry.word in wanted]
        entries.extend(new)
        wanted.difference_update(entry.word for entry in new)

    if overrides:
        take(read_overrides(overrides, model, wanted, account))
    # An override for the language replaces eSpeak's guess, but not a native dictionary's entry.
    listed = model.look_up(wanted).items()
    take(
        Pronunciation(w, "", " ".join(phones), "dictionary") for w, variants in listed for phones in variants
    )
    take(read_overrides(Path(__file__).with_name("overrides.tsv"), model, wanted))
    guesses = list(_from_espeak(sorted(wanted), model))
    take(guess for guess in guesses if guess.phones)
    take(guesses)
    return sorted(entries, key=lambda entry: entry.word)


def sphinx_dictionary(lexicon: Iterable[Pronunciation]) -> str:
    lines, variants = [], dict[str, int]()
    for entry in lexicon:
        if entry.phones:  # an empty pronunciation crashes pocketsphinx
            number = variants[entry.word] = variants.get(entry.word, 0) + 1
            lines.append(f"{entry.word}{f'({number})' * (number > 1)} {entry.phones}\n")
    return "".join(lines)
