"""The words to align in a scored study: what was heard, unless a coder has decided otherwise."""

import math
from collections.abc import Sequence
from pathlib import Path

from pipeline import tables
from pipeline.corpus.names import Name
from pipeline.responses.codes import Code, OwnCodes, read_codes
from pipeline.responses.expected import as_names, read_expectations
from pipeline.responses.listener import Heard
from pipeline.responses.scoring import CORRECT, HESITATION, NONE, OTHER, Scorer
from pipeline.settings.responses import Matching
from pipeline.speech.answers import MOST_WORDS_OF_A_NAME, Said
from pipeline.speech.textgrid import UNKNOWN_WORD

LONGEST_NAME_S = 1.0


def coded_words(heard: Heard, code: Code, names: Sequence[Name], scorer: Scorer) -> list[str]:
    """The heard words, changed as little as it takes to fit the coder's response. A sentence stays as it is."""
    words = list(heard.words)
    guess = scorer.score(words, names).response
    real_words = scorer.fillers.real_words(words)
    if code.response in ("", guess):
        return words
    if code.response == NONE:
        return []
    # One misheard word may come out as several, such as "one and a half" for "banana".
    is_long = heard.end_s - heard.start_s > LONGEST_NAME_S
    if is_long and len(real_words) > max(MOST_WORDS_OF_A_NAME, *map(len, names)):
        return words
    if code.response == OTHER:
        return [UNKNOWN_WORD]
    if scorer.score(real_words, names).response != CORRECT:
        real_words = heard.name.split()
    if code.response == HESITATION:
        return [*scorer.fillers.words[:1], *real_words]
    return real_words


def read_heard(path: Path) -> dict[str, Heard]:
    heard = {}
    for row in tables.open_table(path).read().to_pylist():
        trial = row.pop("trial")
        heard[trial] = Heard(**row)
    return heard


def write_said(
    recordings: list[Path],
    dropped: Path,
    expected: Path,
    heard: Path,
    corrections: Path,
    language: str,
    matching: Matching,
    fillers: list[str] | None,
    own_codes: OwnCodes,
    shards: list[Path],
) -> None:
    """Deals what was `heard` out into `shards`, so that a code in the sheet `corrections` realigns one participant.

    That sheet may have the lab's `own_codes`, and may name `dropped` trials. `matching` and the `fillers` say which
    words fit the `expected` names.
    """
    scorer = Scorer(matching, language, fillers)
    heard_of = read_heard(heard)
    expectations = read_expectations(expected)
    names_of = {trial: as_names(row.names) for trial, row in expectations.items()}
    known = {*tables.read_tables(recordings, tables.RECORDINGS).trial, *tables.read_table(dropped).trial}
    codes = read_codes(corrections, known, own_codes, expectations)

    for table, shard in zip(recordings, shards, strict=True):
        rows = []
        for trial in tables.read_table(table).itertuples():
            code = codes.get(trial.trial, Code())
            if trial.trial in heard_of:
                guess = heard_of[trial.trial]
                words = coded_words(guess, code, names_of[trial.trial], scorer)
                rows.append(Said(trial.trial, words, code.onset_s, guess.start_s, guess.end_s, is_guess=True))
            elif trial.words is None and trial.trial not in names_of:
                rows.append(Said(trial.trial, words=None))
            elif trial.words is not None and not math.isnan(code.onset_s):
                rows.append(Said(trial.trial, list(trial.words), code.onset_s))
        tables.write_table(shard, rows, tables.SAID)
