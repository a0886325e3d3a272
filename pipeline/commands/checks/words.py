"""Whether each transcript can be read and pronounced, and whether each row of word times has its trial."""

from pipeline.commands.checks.report import Findings
from pipeline.reading.accounts import Account
from pipeline.settings.project import Settings
from pipeline.speech.acoustic import AcousticModel
from pipeline.speech.lexicon import build_lexicon
from pipeline.speech.word_rows import account_for_words
from pipeline.study.ingest import transcript_of
from pipeline.study.sheet import Entry


def check_words(entries: list[Entry], settings: Settings, findings: Findings) -> None:
    account = Account()
    with findings.at():
        account_for_words(entries, account)
    first_place_of = _words_to_align(entries, findings)
    if first_place_of and not settings.speech.aligner:
        with findings.at():
            overrides = settings.corrections.pronunciations
            model = AcousticModel(settings.speech, settings.language)
            lexicon = build_lexicon(first_place_of, model, overrides if overrides.exists() else None, account)
            for pronunciation in lexicon:
                if pronunciation.problem:
                    findings.problems.append(f"{first_place_of[pronunciation.word]}: {pronunciation.problem}")
    findings.notes += account.notes()


def _words_to_align(entries: list[Entry], findings: Findings) -> dict[str, str]:
    """Each word that needs a pronunciation, with the first row that has it."""
    first_place_of: dict[str, str] = {}
    for entry in entries:
        with findings.at(entry.place):
            _, words = transcript_of(entry)
            if not entry.words_file:
                for word in words or []:
                    first_place_of.setdefault(word, entry.place)
    return first_place_of
