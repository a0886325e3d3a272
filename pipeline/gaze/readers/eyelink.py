"""An EyeLink session as trials, each from the message that starts it to the one that ends it."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import groupby
from typing import NamedTuple

import numpy as np

from pipeline.gaze.eyes import shared_fixations
from pipeline.gaze.readers.gaze_input import GazeInput
from pipeline.gaze.readers.marks import MARKS, Bounds, first_word, owners, variable_in
from pipeline.gaze.recording import BLINK, FIXATION, SACCADE, GazeTrial, attempts, labels_from_events

OFFSET = re.compile(r"([+-]?\d{1,6})\s+(\S.*)")
LABELS = re.compile(r"(?:!V\s+)?TRIAL_VAR_LABELS\s")
COORDS = re.compile(r"(DISPLAY|GAZE)_COORDS[\s:=]+" + r"[ ,]+".join([r"(-?\d{1,6}(?:\.\d{0,6})?)"] * 4))


@dataclass(frozen=True)
class Block:
    """One stretch of recording, in seconds. It has a `fault` if the file does not say that it ended."""

    start: float
    end: float
    fault: str = ""
    px_per_degree: float | None = None


def message(at: float, text: str) -> tuple[float, str]:
    """A leading number says how many milliseconds before the message its event was."""
    match = OFFSET.fullmatch(text := text.strip())
    return (at - int(match[1]) / 1e3, match[2]) if match else (at, text)


class _Found(NamedTuple):
    """A trial before its gaze is cut out. `said` and `blocks` are numbers of the session's."""

    name: str
    start: float
    end: float
    is_whole: bool
    said: list[int]
    blocks: range
    fault: str = ""


def _marked(messages: list[tuple[float, str]], blocks: list[Block]) -> list[_Found]:
    """The trials that messages mark, also those that were never recorded. A mark without a name counts from 1."""
    words = [first_word(text) for _, text in messages]
    mark = next((mark for mark in MARKS if mark in words), None)
    firsts = [number for number, word in enumerate(words) if word == mark]
    starts, ends = [block.start for block in blocks], [block.end for block in blocks]
    spans, found = [], []
    for count, (first, following) in enumerate(zip(firsts, [*firsts[1:], len(words)], strict=False), 1):
        start, limit = messages[first][0], messages[following][0] if following < len(words) else np.inf
        last = next((n for n in range(first, following) if words[n] == MARKS[words[first]]), None)
        end = limit if last is None else min(messages[last][0] + 1e-6, limit)
        numbers = range(bisect_left(ends, start + 1e-9), bisect_left(starts, end))
        if last is not None:
            spans.append(Bounds((start, first), (messages[last][0], last), True))
        else:
            stop = min(ends[numbers[-1]], limit) if numbers and not blocks[numbers[-1]].fault else limit
            spans.append(Bounds((start, first), (stop, following), False))
        said = [n for n in range(first, following) if messages[n][0] <= max(spans[-1].end[0], end)]
        name = " ".join(messages[first][1].split()[1:]) or str(count) * (mark != "TRIALID")
        found.append(_Found(name, start, end, last is not None, said, numbers))
    return _with_their_own(found, messages, spans)


def _unmarked(messages: list[tuple[float, str]], blocks: list[Block]) -> list[_Found]:
    """Each recording as a trial. It has the messages before it, and those up to a TRIAL_RESULT after it."""
    results = sorted((at, n) for n, (at, text) in enumerate(messages) if first_word(text) in MARKS.values())
    spans = []
    for block, limit in zip(blocks, [*(b.start for b in blocks[1:]), np.inf], strict=True):
        result = next(iter(results[bisect_left(results, (block.end, -1)) :][:1]), None)
        is_marked = bool(result and result[0] < limit)
        end = result if result and is_marked else (block.end, np.inf)
        spans.append(Bounds((block.start, -1), end, is_marked))
    ends, said = [span.end for span in spans], [list[int]() for _ in range(len(blocks) + 1)]
    for number, (at, _) in enumerate(messages):
        said[bisect_left(ends, (at, number))].append(number)
    found = [_Found("", b.start, b.end + 1e-6, False, said[n], range(n, n + 1)) for n, b in enumerate(blocks)]
    return _with_their_own(found, messages, spans)


def _with_their_own(
    found: list[_Found], messages: list[tuple[float, str]], spans: list[Bounds]
) -> list[_Found]:
    own, taken, fault = owners(messages, spans)
    return [
        trial._replace(said=sorted([*numbers, *(n for n in trial.said if n not in taken)]), fault=fault)
        for trial, numbers in zip(found, own, strict=True)
    ]


def _on_display(trial: GazeTrial, stated: list[tuple[float, re.Match[str]]], end: float) -> GazeTrial:
    """The gaze is in the frame of GAZE_COORDS, whose origin and size may differ from the display's."""
    frames: dict[str, np.ndarray] = {}
    for at, match in stated:
        if at < end or match[1] not in frames:
            frames[match[1]] = np.array(match.groups()[1:], float).reshape(2, 2)
    if not frames:
        return trial
    any_frame = next(iter(frames.values()))
    corner, far = frames.get("GAZE", any_frame)
    own, size = np.abs(far - corner) + 1, np.ptp(frames.get("DISPLAY", any_frame), axis=0) + 1
    # Some programs write the last pixel, and some the size.
    scale = np.where(np.abs(own - size) > 1, size / own, 1) * np.where(far < corner, -1, 1)
    trial = replace(trial, resolution=(round(size[0]), round(size[1])))
    if not corner.any() and (scale == 1).all():
        return trial
    return trial.moved(lambda x, y: ((x - corner[0]) * scale[0], (y - corner[1]) * scale[1]))


def _variables(texts: list[str], labels: list[str]) -> tuple[list[tuple[str, str]], str]:
    """Each has a message, or all are one TRIAL_VAR_DATA under the `labels` of TRIAL_VAR_LABELS. And their fault."""
    found, fault = [], ""
    for text in texts:
        if variable := variable_in(text):
            found.append(variable)
        elif re.match(r"!V\s+TRIAL_VAR_DATA\s", text):
            if len(words := text.split()[2:]) == len(labels):
                found += zip(labels, words, strict=True)
            else:
                fault = f"TRIAL_VAR_DATA has {len(words)} values for {len(labels)} TRIAL_VAR_LABELS"
    return found, fault


def split_session(
    source: GazeInput,
    samples: GazeTrial,
    blocks: list[Block],
    messages: list[tuple[float, str]],
    fixations: list[np.ndarray],
    events: dict[int, np.ndarray],
) -> Iterator[GazeTrial]:
    """All on the file's clock. `fixations` has each eye's. A block outside all trials is a trial, named by its number."""
    starts, ends = [block.start for block in blocks], [block.end for block in blocks]
    found = [trial for trial in _marked(messages, blocks) if trial.blocks]
    if found:
        # What was recorded before the first mark, if the tracker found a fixation there.
        first, start, numbers = starts[found[0].blocks[0]], found[0].start, found[0].blocks[:1]
        if any(((eye[:, 0] >= first) & (eye[:, 1] <= start)).any() for eye in fixations):
            found.append(
                _Found("", first, start, True, [n for n, m in enumerate(messages) if m[0] < start], numbers)
            )
    if len(covered := {n for trial in found for n in trial.blocks}) < len(blocks):
        found += [trial for trial in _unmarked(messages, blocks) if trial.blocks[0] not in covered]
    session, stated = tuple(messages), [(at, match) for at, text in messages if (match := COORDS.match(text))]
    # Every recording repeats them.
    stated = [next(same) for _, same in groupby(stated, lambda each: each[1][0])]
    labels = [(at, text.partition("_LABELS")[2].split()) for at, text in messages if LABELS.match(text)]
    found.sort(key=lambda trial: trial.start)
    counted = zip(found, attempts([trial.name for trial in found]), strict=True)
    in_trials = 0
    for (name, start, end, is_whole, said, numbers, doubt), attempt in counted:
        own = [messages[number] for number in said]
        start, end = max(start, starts[numbers[0]]), min(end, ends[numbers[-1]] + 1e-6)
        # Block by block, since one may have been recorded with fewer eyes.
        edges = [(max(starts[n], start) - 1e-9, min(ends[n] + 1e-6, end)) for n in numbers]
        parts = [[eye[(eye[:, 1] > low) & (eye[:, 0] < high)] for eye in fixations] for low, high in edges]
        shared = np.vstack([shared_fixations(eyes, source.detection.one_eye_is_enough) for eyes in parts])
        trial = replace(samples, fixations=shared if len(shared) else None).between(start, end)
        if trial.fixations is not None:
            near = {
                k: rows[(rows[:, 1] >= start) & (rows[:, 0] < end)] - trial.zero for k, rows in events.items()
            }
            kinds = {SACCADE: near[SACCADE], FIXATION: trial.fixations, BLINK: near[BLINK]}
            trial = replace(trial, labels=labels_from_events(trial.time, kinds))
        aliases = tuple(f"block {n + 1}" for n in numbers)
        names = next((names for at, names in reversed(labels) if at <= own[-1][0]), []) if own else []
        variables, fault = _variables([text for _, text in own], names)
        in_trials += len(trial.time)
        is_cut = not is_whole and end >= ends[numbers[-1]]
        yield replace(
            _on_display(trial, stated, end),
            name=f"{name}#{attempt}" if name and attempt else name or aliases[0],
            aliases=(*aliases, *[name] * bool(name)),
            messages=tuple((at - trial.zero, text) for at, text in own),
            session=session,
            variables=source.account.trial_variables(variables, name or aliases[0]),
            own_px_per_degree=blocks[numbers[-1]].px_per_degree,
            fault=(blocks[numbers[-1]].fault if is_cut else "")
            or ((fault or doubt) and f"{source.path}, trial {name or aliases[0]}: {fault or doubt}"),
        )
    source.account.count("samples between the trials (left out)", max(len(samples.time) - in_trials, 0))
