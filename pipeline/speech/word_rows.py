"""Every row of a sheet of word times goes to a trial, or is counted with its reason, or stops the run."""

import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from statistics import median
from typing import Any

from pipeline.common.errors import GazecapError, TrialError
from pipeline.common.usage import used
from pipeline.reading.accounts import Account, refuse_near_match
from pipeline.reading.sheets import Row, account_for_columns, loosely, match_id
from pipeline.speech.textgrid import label_words
from pipeline.speech.word_files import LONGEST_PAUSE_S
from pipeline.speech.word_sheets import FURTHER, IDS, WORD_TYPES, Ids, WordSheet, is_word
from pipeline.study.sheet import image_id, is_word_sheet

TOUCHING_S = 0.02
Line = tuple[str, Ids]  # a column, and the ids in all the others


def account_for_words(trials: Sequence[Any], account: Account, dropped: Sequence[Any] = ()) -> None:
    """`trials` are rows of the recordings table. Those that were `dropped` have only their ids."""
    known = {(column, loosely(name)) for each in (*trials, *dropped) for column, name in _names(each)}
    by_file: dict[str, list[Any]] = {}
    for trial in trials:
        if is_word_sheet(trial.words_file):
            by_file.setdefault(trial.words_file, []).append(trial)
    for file, its_trials in by_file.items():
        if not used(Path(file)).is_file():
            continue
        try:
            sheet = WordSheet(Path(file))
        except GazecapError:
            continue  # each of its trials is excluded with this fault
        _account_for_sheet(sheet, its_trials, known, account)


def _names(trial: Any) -> list[tuple[str, str]]:
    """Each column of ids, with each value that this trial may have in it."""
    names = [("participant", trial.participant), ("image", trial.image)]
    names += [("trial", getattr(trial, name, "")) for name in ("trial", "gaze_trial", "trial_number")]
    names.append(("item", getattr(trial, "item", "") or trial.image))
    return [(column, name) for column, name in names if name]


def _account_for_sheet(
    sheet: WordSheet, trials: list[Any], known: set[tuple[str, str]], account: Account
) -> None:
    account_for_columns(sheet.rows, [*IDS, *FURTHER], account)
    for row in sheet.rows:
        if not is_word(row):
            refuse_near_match(row.place, "type", row["type"], WORD_TYPES, lambda _: True)
            account.pass_over(row.place, "its type is not word")
    takers: dict[Ids, list[Any]] = {}
    without_words = []
    for trial in trials:
        try:
            takers.setdefault(sheet.ids_of(trial), []).append(trial)
        except TrialError:
            without_words.append(trial)
    for ids, its_trials in takers.items():
        _account_for_taken(sheet.groups[ids], its_trials, account)
    if strays := [ids for ids in sheet.groups if ids not in takers]:
        neighbours = _Neighbours(sheet, list(takers), without_words, known)
        for ids in strays:
            neighbours.refuse_mistyped(ids)
            for row in sheet.groups[ids]:
                account.pass_over(row.place, "no trial that names this file has those ids")


def _account_for_taken(rows: list[Row], trials: list[Any], account: Account) -> None:
    """These rows have the ids of these trials. But a trial takes only its speaker's words, in its own time."""
    heard = {row["speaker"] for row in rows} - {""}
    wanted = [match_id(trial.speaker, heard) if trial.speaker else None for trial in trials]
    speakers = {speaker for speaker in wanted if speaker} if all(wanted) else set()
    for row in rows:
        if speakers and row["speaker"] not in speakers:
            _refuse_mistyped_speaker(row, speakers)
            account.pass_over(row.place, "its speaker is not the trial's")
        elif not label_words(row["word"]):
            account.pass_over(row.place, "it is a pause, or has no word")
        elif (span := _span([row])) and all(_is_cut_off(span, trial) for trial in trials):
            account.pass_over(row.place, "it lies outside audio_start_s and audio_end_s")


def _refuse_mistyped_speaker(row: Row, speakers: set[str]) -> None:
    """Speakers are often told apart by their last sign alone, as in speaker_A, or by a number."""
    name = row["speaker"]

    def is_slip(speaker: str) -> bool:
        return name[:-1].casefold() != speaker[:-1].casefold() and not re.search(r"\d", name + speaker)

    if name:
        refuse_near_match(row.place, "speaker", name, speakers, is_slip)


def _is_cut_off(span: tuple[float, float], trial: Any) -> bool:
    middle = sum(span) / 2
    return bool(middle < trial.audio_start_s or middle > trial.audio_end_s)


def _span(rows: Sequence[Row]) -> tuple[float, float] | None:
    """None if a time cannot be read. A trial that has such a row is excluded, with that cause."""
    try:
        return min(row.seconds("start") for row in rows), max(row.seconds("end") for row in rows)
    except GazecapError:
        return None


def _plain(column: str, value: str) -> str:
    return image_id(value) if column == "image" and re.search(r"\.[A-Za-z]{3,4}$", value) else value


def _line(ids: Ids, column: str) -> Line:
    return column, tuple((name, loosely(_plain(name, value))) for name, value in ids if name != column)


class _Neighbours:
    """For rows of no trial, the trials whose ids differ from theirs in only one column."""

    def __init__(
        self, sheet: WordSheet, taken: list[Ids], without_words: list[Any], known: set[tuple[str, str]]
    ) -> None:
        self._groups, self._known, self._without_words = sheet.groups, known, without_words
        self._order = {ids: number for number, ids in enumerate(sheet.groups)}
        self._uses = Counter(pair for ids in sheet.groups for pair in ids)
        self._usual_size = median(len(sheet.groups[ids]) for ids in taken) if taken else 0
        self._taken: dict[Line, dict[str, Ids]] = {}
        for ids in taken:
            for column, value in ids:
                self._taken.setdefault(_line(ids, column), {})[_plain(column, value)] = ids

    def refuse_mistyped(self, ids: Ids) -> None:
        for column, value in ids:
            self._refuse_in(ids, column, value)

    def _refuse_in(self, ids: Ids, column: str, value: str) -> None:
        name = _plain(column, value)
        taken = self._taken.get(_line(ids, column), {})
        if (column, loosely(name)) in self._known and loosely(name) not in map(loosely, taken):
            return  # an id of the study, in a trial that was left out of the sample sheet
        # An id that other groups have too is that of a participant or a picture that the study has dropped.
        is_single = self._uses[column, value] == 1
        lacking = self._lacking(ids, column)

        def seems_to_lack(other: str) -> bool:
            return is_single and (other in lacking or self._belongs_with(ids, taken[other]))

        refuse_near_match(self._groups[ids][0].place, column, name, [*taken, *lacking], seems_to_lack)

    def _lacking(self, ids: Ids, column: str) -> list[str]:
        """What this column would hold for the trials without words that the other columns fit."""
        others = {pair for pair in _line(ids, column)[1] if pair in self._known}
        values = []
        for trial in self._without_words:
            names = _names(trial)
            if others <= {(name, loosely(value)) for name, value in names}:
                values += [value for name, value in names if name == column]
        return values

    def _belongs_with(self, stray: Ids, taken: Ids) -> bool:
        """Whether a few rows stand beside a trial's rows, and fit in among its words in time."""
        rows, others = self._groups[stray], self._groups[taken]
        if len(rows) > self._usual_size / 2 or abs(self._order[stray] - self._order[taken]) > 1:
            return False
        span = _span(rows)
        spans = [each for row in others if (each := _span([row]))]
        if not (span and spans):
            return False
        pause_s = min(max(start - span[1], span[0] - end) for start, end in spans)
        return -TOUCHING_S <= pause_s <= LONGEST_PAUSE_S
