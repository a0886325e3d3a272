"""The messages that mark a session's trials, and the trial to which a message between two of them belongs."""

import math
import re
from bisect import bisect_right
from collections.abc import Sequence
from statistics import median
from typing import NamedTuple

# SR Research's marks, or else those of OpenSesame and PyGaze.
MARKS = {"TRIALID": "TRIAL_RESULT", "start_trial": "stop_trial"}
VARIABLE = re.compile(r"(?:!V\s+TRIAL_VAR|var)\s+(\S+)\s*(.*)")
ABOUT_A_TRIAL = re.compile(r"!V\s+(TRIAL_VAR_DATA|IAREA|IMGLOAD)\s")
CLEARLY_NEARER = 2.0
# A message's time and its number in the file, which orders those of one millisecond.
Moment = tuple[float, float]


class Bounds(NamedTuple):
    """A trial from its first mark to its last. `is_marked` says that a message ends it, and not its recording."""

    start: Moment
    end: Moment
    is_marked: bool


def variable_in(text: str) -> tuple[str, str] | None:
    return (match[1], match[2]) if (match := VARIABLE.fullmatch(text)) else None


def first_word(text: str) -> str:
    return "".join(text.split()[:1])


def _subject(text: str) -> str:
    """Messages with one subject are sent at the same point of every trial."""
    if variable := variable_in(text):
        return f"the variable {variable[0]}"
    return match[1] if (match := ABOUT_A_TRIAL.match(text)) else ""


def _by_the_ends(sent: list[tuple[int, Moment]], spans: Sequence[Bounds]) -> bool | None:
    """Whether such messages come before their trial. Then one precedes the first trial, and none follows the last."""
    before_all, after_all = sent[0][0] < 0, sent[-1][0] == len(spans) - 1
    last_was_cut = math.isinf(spans[-1].end[0])
    return None if before_all == after_all or (before_all and last_was_cut) else before_all


def _by_nearness(sent: list[tuple[int, Moment]], spans: Sequence[Bounds]) -> bool | None:
    between = [(n, at) for n, (at, _) in sent if 0 <= n < len(spans) - 1 and at >= spans[n].end[0]]
    if not between:
        return False
    since = median(at - spans[n].end[0] for n, at in between)
    until = median(spans[n + 1].start[0] - at for n, at in between)
    return until < since if max(since, until) > CLEARLY_NEARER * min(since, until) else None


def owners(
    messages: Sequence[tuple[float, str]], spans: Sequence[Bounds]
) -> tuple[list[list[int]], set[int], str]:
    """The numbers of each trial's variables, areas and pictures; those of all such messages; and what is ambiguous."""
    starts, subjects = [span.start for span in spans], dict[str, list[tuple[int, Moment]]]()
    for number, (at, text) in enumerate(messages):
        if spans and (subject := _subject(text)):
            subjects.setdefault(subject, []).append((bisect_right(starts, (at, number)) - 1, (at, number)))
    outside = {
        subject: [n < 0 or moment > spans[n].end for n, moment in sent] for subject, sent in subjects.items()
    }
    leads = {subject: _by_the_ends(sent, spans) for subject, sent in subjects.items()}
    usual = {leads[s] for s, sent in subjects.items() if sent[-1][0] >= 0 and any(outside[s])} - {None}
    found: list[list[int]] = [[] for _ in spans]
    taken, fault = set[int](), ""
    for subject, sent in subjects.items():
        is_leading = leads[subject]
        if subject in ("IAREA", "IMGLOAD") and (is_leading is None or not all(outside[subject])):
            continue  # those outside the trials may be of a screen between them
        taken.update(int(number) for _, (_, number) in sent)
        is_of_session = sent[-1][0] < 0 and True not in usual and subject.startswith("the variable")
        if is_of_session:
            for own in found:
                own.append(int(sent[-1][1][1]))
            continue
        if is_leading is None and sent[0][0] >= 0 and len(usual) == 1:
            (is_leading,) = usual  # one that only some trials have is sent as the others are
        if is_leading is None and (is_leading := _by_nearness(sent, spans)) is None:
            fault = f"{subject} is sent between the trials, and may belong to the one before or the one after"
            fault += ". Move it inside them, or remove the one before the first trial or after the last"
        for (n, (_, place)), is_outside in zip(sent, outside[subject], strict=True):
            n += bool(is_leading) and (is_outside or not spans[n].is_marked)
            if 0 <= n < len(spans):
                found[n].append(int(place))
    return list(map(sorted, found)), taken, fault
