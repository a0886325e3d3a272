"""An EyeLink session as trials, each from its TRIALID message to its TRIAL_RESULT."""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import groupby
from pathlib import Path

import numpy as np

from pipeline.gaze.eyes import shared_fixations
from pipeline.gaze.recording import BLINK, FIXATION, SACCADE, GazeTrial, labels_from_events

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


def _spans(
    messages: list[tuple[float, str]],
) -> Iterator[tuple[str, float, float, bool, list[tuple[float, str]]]]:
    """Each trial's name, start and end, whether it has a TRIAL_RESULT, and its messages up to the next trial."""
    firsts = [number for number, (_, text) in enumerate(messages) if text.split()[:1] == ["TRIALID"]]
    for first, following in zip(firsts, [*firsts[1:], len(messages)], strict=False):
        own, limit = (
            messages[first:following],
            messages[following][0] if following < len(messages) else np.inf,
        )
        result = next((at for at, text in own if text.split()[:1] == ["TRIAL_RESULT"]), None)
        end = limit if result is None else min(result + 1e-6, limit)
        yield " ".join(own[0][1].split()[1:]), own[0][0], end, result is not None, own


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
    own_fixations = trial.fixations
    fixations = None if own_fixations is None else (own_fixations - [0, 0, *corner]) * [1, 1, *scale]
    return replace(
        trial, x=(trial.x - corner[0]) * scale[0], y=(trial.y - corner[1]) * scale[1], fixations=fixations
    )


def _variables(texts: list[str], labels: list[str]) -> tuple[dict[str, str], str]:
    """Each is a TRIAL_VAR, or all are one TRIAL_VAR_DATA under the `labels` of TRIAL_VAR_LABELS. And their fault."""
    found, fault = {}, ""
    for kind, *words in (
        text.split()[1:] for text in texts if re.match(r"!V\s+TRIAL_VAR(_DATA)?\s+\S", text)
    ):
        if kind == "TRIAL_VAR":
            found[words[0]] = " ".join(words[1:])
        elif len(words) == len(labels):
            found |= zip(labels, words, strict=True)
        else:
            fault = f"TRIAL_VAR_DATA has {len(words)} values for {len(labels)} TRIAL_VAR_LABELS"
    return found, fault


def split_session(
    path: Path,
    samples: GazeTrial,
    blocks: list[Block],
    messages: list[tuple[float, str]],
    fixations: list[np.ndarray],
    events: dict[int, np.ndarray],
    one_eye_is_enough: bool,
) -> Iterator[GazeTrial]:
    """All on the file's clock. `fixations` has each eye's. A block outside all trials is a trial, named by its number."""
    spans, starts, ends = list(_spans(messages)), [b.start for b in blocks], [b.end for b in blocks]
    covering = [
        range(bisect_left(ends, start + 1e-9), bisect_left(starts, end)) for _, start, end, _, _ in spans
    ]
    found = [(*span, numbers) for span, numbers in zip(spans, covering, strict=True) if numbers]
    for n in set(range(len(blocks))) - {n for numbers in covering for n in numbers}:
        own = [(at, text) for at, text in messages if (ends[n - 1] if n else -np.inf) < at <= ends[n]]
        found.append(("", starts[n], ends[n] + 1e-6, False, own, range(n, n + 1)))
    for _, start, *_, numbers in found[:1] if spans else []:
        # What was recorded before the first TRIALID, if the tracker found a fixation there.
        first = starts[numbers[0]]
        if any(((eye[:, 0] >= first) & (eye[:, 1] <= start)).any() for eye in fixations):
            found.append(("", first, start, True, [m for m in messages if m[0] < start], numbers[:1]))
    session, stated = tuple(messages), [(at, match) for at, text in messages if (match := COORDS.match(text))]
    stated = [
        next(same) for _, same in groupby(stated, lambda each: each[1][0])
    ]  # every recording repeats them
    labels = [(at, text.partition("_LABELS")[2].split()) for at, text in messages if LABELS.match(text)]
    attempts, seen = Counter(name for name, *_ in found), Counter[str]()
    for name, start, end, is_whole, own, numbers in sorted(found, key=lambda trial: trial[1]):
        start, end = max(start, starts[numbers[0]]), min(end, ends[numbers[-1]] + 1e-6)
        # Block by block, since one may have been recorded with fewer eyes.
        edges = [(max(starts[n], start) - 1e-9, min(ends[n] + 1e-6, end)) for n in numbers]
        parts = [[eye[(eye[:, 1] > low) & (eye[:, 0] < high)] for eye in fixations] for low, high in edges]
        shared = np.vstack([shared_fixations(eyes, one_eye_is_enough) for eyes in parts])
        trial = replace(samples, fixations=shared if len(shared) else None).between(start, end)
        if trial.fixations is not None:
            near = {
                k: rows[(rows[:, 1] >= start) & (rows[:, 0] < end)] - trial.zero for k, rows in events.items()
            }
            kinds = {SACCADE: near[SACCADE], FIXATION: trial.fixations, BLINK: near[BLINK]}
            trial = replace(trial, labels=labels_from_events(trial.time, kinds))
        seen[name] += 1
        aliases = tuple(f"block {n + 1}" for n in numbers)
        names = next((names for at, names in reversed(labels) if at <= own[-1][0]), []) if own else []
        result = next((at for at, text in own if text.startswith("TRIAL_RESULT")), np.inf)
        variables, fault = _variables([text for _, text in own], names)
        is_cut = not is_whole and end >= ends[numbers[-1]]
        yield replace(
            _on_display(trial, stated, end),
            name=f"{name}#{seen[name]}" if name and attempts[name] > 1 else name or aliases[0],
            aliases=(*aliases, *[name] * bool(name)),
            messages=tuple((at - trial.zero, text) for at, text in own if at <= max(result, end)),
            session=session,
            variables=variables,
            own_px_per_degree=blocks[numbers[-1]].px_per_degree,
            fault=(blocks[numbers[-1]].fault if is_cut else "")
            or (fault and f"{path}, trial {name}: {fault}"),
        )
