"""Each trial's answer: whether there was one, whether it was right, and whether a person should listen to it."""

import json
import logging
import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from pipeline.aligned.files import Inputs, ResponseFiles, words_by_trial
from pipeline.aligned.kept import Trials
from pipeline.aligned.trial_info import TrialInfo
from pipeline.common.errors import GazecapError
from pipeline.corpus.exclusions import AUDIT, TrialIds
from pipeline.corpus.names import Name
from pipeline.reading.names import fitting
from pipeline.responses.codes import Code, OwnCodes, read_codes
from pipeline.responses.expected import as_names, read_expectations
from pipeline.responses.listener import Heard
from pipeline.responses.said import read_heard
from pipeline.responses.scoring import CORRECT, HESITATION, NONE, PERSON, RECOGNISER, TRANSCRIPT, Scorer
from pipeline.speech.answers import MOST_WORDS_OF_A_NAME

log = logging.getLogger(__name__)
# The flags that put the words or their times in doubt, each as a reason to listen.
WORD_DOUBTS = {
    "draft_transcript": "the transcript is a draft",
    "unclear_onset": "the onset is unclear",
    "other_speech": "there is other speech",
    "speech_cut_off": "the speech is cut off",
    "low_score": "the sounds fit the words badly",
    "misplaced_word": "a word lies on silence",
    "rushed": "the words are very short",
    "long_word": "a word is very long",
}
ONSET_DOUBTS = {"unclear_onset", "other_speech"}
LEAST_LATENCY_S = 0.1


@dataclass(frozen=True)
class Answer:
    """A row of the responses table.

    `response` is '' if the trial is not scored. `answered` and `hesitated` are None where they are unknown. `why`
    is the reason that it is `to_check`. `onset_s` is that of the first real word.
    """

    trial: str
    participant: str
    image: str
    expected: list[str] = field(default_factory=list)
    words: list[str] = field(default_factory=list)
    response: str = ""
    answered: bool | None = None
    hesitated: bool | None = None
    to_check: bool = False
    why: str = ""
    scored_by: str = ""
    onset_s: float | None = None


class Scoring(NamedTuple):
    """By trial. In a study that is not scored, all three are empty."""

    names: dict[str, list[Name]]
    heard: dict[str, Heard]
    codes: dict[str, Code]


def read_scoring(
    files: ResponseFiles | None, sheet: Path | None, own_codes: OwnCodes, trials: Trials
) -> Scoring:
    """`sheet` has the coder's codes."""
    if not (files and sheet):
        return Scoring({}, {}, {})
    expectations = read_expectations(files.expected)
    names = {trial: as_names(row.names) for trial, row in expectations.items()}
    codes = read_codes(sheet, {*trials.kept.trial, *trials.excluded.trial}, own_codes, expectations)
    return Scoring(names, read_heard(files.heard), codes)


def _spoken(inputs: Inputs) -> dict[str, list[str]]:
    """The words of each trial for which they are known. One without an answer has none."""
    timed = words_by_trial(inputs.words)
    origins = dict(zip(inputs.word_quality.trial, inputs.word_quality.origin, strict=True))
    spoken = {trial: timed.get(trial, []) for trial in origins}
    for trial, typed in zip(inputs.trials.trial, inputs.trials.words, strict=True):
        # A words_file may time only some of a transcript's words, and one that failed to align has no times.
        if len(typed) and origins.get(trial, "imported") == "imported":
            spoken[trial] = list(typed)
    return spoken


def _reason_to_listen(answer: Answer, heard: Heard | None, info: TrialInfo | None) -> str:
    if heard and heard.doubt:
        return heard.doubt
    if info is None:
        return ""
    flags = [flag for flag in WORD_DOUBTS if flag in info.flags]
    if not heard and answer.words:
        # A typed answer is scored from its words. A flag on their times only keeps it out of the latencies.
        flags = [flag for flag in flags if flag == "draft_transcript"]
    if flags:
        return WORD_DOUBTS[flags[0]]
    picture_onset_s = info.offset_s if info.image_onset_s is None else info.image_onset_s
    if heard and answer.onset_s is not None and answer.onset_s < (picture_onset_s or 0) + LEAST_LATENCY_S:
        return "the speech starts with the picture, or before it"
    return ""


def _answer(
    ids: TrialIds,
    words: list[str] | None,
    info: TrialInfo | None,
    scoring: Scoring,
    scorer: Scorer,
    is_corrected: bool,
) -> Answer:
    names = scoring.names.get(ids.trial, [])
    answer = Answer(ids.trial, ids.participant, ids.image, expected=[" ".join(name) for name in names])
    if words is None:
        return answer
    score = scorer.score(words, names)
    onset_s = info.speech_onset_s if info else None
    answer = replace(answer, words=words, answered=score.response != NONE, onset_s=onset_s)
    if words:
        answer = replace(answer, hesitated=score.hesitated)
    if not names:
        return answer

    coded = scoring.codes.get(ids.trial, Code()).response
    if coded:
        hesitated = {CORRECT: False, HESITATION: True}.get(coded, answer.hesitated)
        return replace(answer, response=coded, answered=coded != NONE, hesitated=hesitated, scored_by=PERSON)
    heard = None if is_corrected else scoring.heard.get(ids.trial)
    why = _reason_to_listen(answer, heard, info) or score.doubt
    scored_by = RECOGNISER if heard else TRANSCRIPT
    return replace(answer, response=score.response, to_check=bool(why), why=why, scored_by=scored_by)


def _with_dead_microphones(answers: list[Answer]) -> list[Answer]:
    """A participant who never says a thing may well not have been recorded."""
    speakers = {answer.participant for answer in answers if answer.answered}
    checked = []
    for answer in answers:
        if answer.scored_by == RECOGNISER and answer.participant not in speakers and not answer.to_check:
            checked.append(replace(answer, to_check=True, why="no recording of this participant has speech"))
        else:
            checked.append(answer)
    return checked


def find_answers(
    inputs: Inputs, trials: Trials, info: Mapping[str, TrialInfo], scoring: Scoring, scorer: Scorer
) -> list[Answer]:
    """One for each recorded trial. Nobody has to listen to a trial that is excluded anyway."""
    spoken = _spoken(inputs)
    corrected = set(inputs.word_quality.trial[inputs.word_quality.origin == "corrected"])
    usable = set(trials.kept.trial)
    for trial in trials.excluded.trial[trials.excluded.stage == AUDIT]:
        spoken.pop(trial, None)  # the user may have excluded it for what is said in it

    answers = []
    for ids in pd.concat([trials.kept, trials.excluded]).sort_values("trial").itertuples():
        its_info = info[ids.trial] if ids.trial in usable else None
        answers.append(_answer(ids, spoken.get(ids.trial), its_info, scoring, scorer, ids.trial in corrected))
    answers = _with_dead_microphones(answers)
    for place, answer in enumerate(answers):
        if answer.to_check and answer.trial not in usable:
            answers[place] = Answer(answer.trial, answer.participant, answer.image, answer.expected)
    _warn(answers, is_scored=bool(scoring.names))
    return answers


def _warn(answers: list[Answer], is_scored: bool) -> None:
    waiting = sum(answer.to_check for answer in answers)
    silent = [answer.trial for answer in answers if answer.answered is False]
    if waiting:
        log.warning(
            "gazecap: %d of %d responses wait for a check by ear; run `gazecap audit --listen`",
            waiting,
            len(answers),
        )
    if silent and not is_scored:
        log.warning(
            "gazecap: %d of %d trials have no answer, such as %s. They keep their gaze",
            len(silent),
            len(answers),
            silent[0],
        )


def with_codes(info: TrialInfo, answer: Answer, code: Code, own_codes: OwnCodes) -> TrialInfo:
    """A lab's own codes become variables, and a coder's word takes the place of some flags.

    Whoever has coded a single name has heard all of it. But they may not have said where it starts.
    """
    variables = json.loads(info.variables)
    for name in own_codes:
        require_free_name(name, list(variables))
        variables[name] = code.own.get(name, "")
    cleared: set[str] = set()
    if answer.scored_by == PERSON:
        longest_name = max([MOST_WORDS_OF_A_NAME, *(len(name.split()) + 1 for name in answer.expected)])
        if len(answer.words) <= longest_name:
            cleared.update(WORD_DOUBTS.keys() - ONSET_DOUBTS)
        if answer.response == NONE or not math.isnan(code.onset_s):
            cleared.update(ONSET_DOUBTS)
    flags = [flag for flag in info.flags if flag not in cleared]
    if answer.scored_by == RECOGNISER and answer.to_check:
        flags.append("draft_transcript")  # or the tables of words would pass a guess off as what was said
    return replace(info, flags=flags, variables=json.dumps(variables))


def require_free_name(code: str, variables: list[str]) -> None:
    if fitting(code, variables):
        raise GazecapError(
            f"responses.codes: the name {code} is taken by a column or trial variable; choose another"
        )
