"""The check behind all readers: what cannot be true of a file's gaze becomes a trial's `fault`, with its likely cause.

agreement.py asks the same of a whole study.
"""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from pipeline.gaze.clocks import FIXATIONS, SAMPLES, Pace
from pipeline.gaze.recording import GazeTrial, by_participant
from pipeline.settings.gaze import Screen

MAX_SECONDS = 4 * 3600
# Trackers round an event's end, and may close the last fixation after the last sample.
OVERLAP_S, OVERRUN_S = 0.02, 0.5
NEARLY_ALL = 0.9
# From the centre, three quarters of the screen have a negative x or y.
NEGATIVE_SHARE = 0.4
POINTS_A_TRIAL, MANY = 200, 100


def _pace(steps: np.ndarray, pace: Pace, what: str) -> str:
    """Not by the median, since two eyes' rows may come all but at once, and a webcam may stall."""
    count = np.count_nonzero(steps > 0)
    if np.count_nonzero(steps >= pace.shortest_s) < (1 - NEARLY_ALL) * count:
        cause = "Save the times without a thousands separator, and check their unit"
        return f"nearly all {what} under {pace.shortest_s * 1000:g} ms, which cannot be. {cause}"
    # 1000 Hz in milliseconds looks like 1 Hz in seconds.
    longest_s = pace.longest_s / (5 if count > MANY else 1)
    if count > 2 and np.count_nonzero(steps >= longest_s - 1e-6) > NEARLY_ALL * count:
        cause = ", unless it is from a webcam that crawled" if pace is SAMPLES else ""
        return f"nearly all {what} {longest_s:g} s or more, which cannot be. Check the unit of time{cause}"
    return ""


def _clock(trial: GazeTrial) -> str:
    steps = np.diff(trial.time)
    if len(steps) > 1 and (steps <= 0).mean() > 0.5:
        return "most samples share their time with the next; a spreadsheet may have rounded the times"
    times = np.concatenate([trial.time[:1], trial.time[-1:], trial.own_fixations[:, :2].ravel()])
    if not np.abs(times).max(initial=0) <= MAX_SECONDS:
        return f"it runs past the limit of {MAX_SECONDS // 3600} hours from its start; check the unit of time"
    return _pace(steps, SAMPLES, "steps between samples last")


def _order(trial: GazeTrial) -> str:
    if not len(fixations := trial.own_fixations):
        return ""
    start, end = fixations[np.argsort(fixations[:, 0], kind="stable"), :2].T
    if (wrong := end < start).any():
        return f"the fixation at {start[wrong.argmax()]:g} s ends before it starts"
    if (wrong := start[1:] < end[:-1] - max(OVERLAP_S, 1.5 * trial.period)).any():
        first, second = start[wrong.argmax() :][:2]
        return (
            f"the fixations at {first:g} and {second:g} s overlap; check the units, and export only one eye"
        )
    if len(trial.time) and end.max(initial=0) > trial.time[-1] + max(OVERRUN_S, 3 * trial.period):
        return f"a fixation ends at {end.max():g} s, but the samples at {trial.time[-1]:g} s; check the units"
    return ""


def _points(trial: GazeTrial) -> np.ndarray:
    every = slice(None, None, len(trial.time) // POINTS_A_TRIAL + 1)
    return (
        np.column_stack([trial.x[every], trial.y[every]]) if len(trial.time) else trial.own_fixations[:, 2:]
    )


def _place(trials: list[GazeTrial], screen: Screen) -> str:
    """Of one participant's trials together, since anyone may look away for a whole trial."""
    points = np.vstack([_points(trial) for trial in trials])
    if not len(points := points[np.isfinite(points).all(axis=1)]):
        return ""
    remedy = "give them in pixels from the top left, or describe the table under trackers"
    if (np.abs(points) <= 2).all(axis=1).mean() > NEARLY_ALL:
        return f"x and y look like shares of the screen; {remedy}"
    size = np.array(trials[0].resolution or (screen.size if screen.has_size else (np.inf, np.inf)))
    is_negative = (points < 0).any(axis=1)
    if is_negative.mean() > NEGATIVE_SHARE and (np.abs(points) <= size / 2).all(axis=1).mean() > NEARLY_ALL:
        return f"{is_negative.mean():.0%} of the gaze has a negative x or y, so they seem to count from the centre; {remedy}"
    if (share := (is_negative | (points > size).any(axis=1)).mean()) > NEARLY_ALL:
        return (
            f"{share:.0%} of the gaze lies off the screen; check `screen`, and the unit and origin of x and y"
        )
    return ""


def _of_participant(trials: list[GazeTrial], screen: Screen) -> str:
    if trials[0].coded:
        return ""
    lengths = np.diff(np.vstack([trial.own_fixations[:, :2] for trial in trials])).ravel()
    # A browser's window is no screen, and gaze that comes with its areas is in their frame.
    has_areas = any(trial.areas for trial in trials)
    return _pace(lengths, FIXATIONS, "fixations last") or ("" if has_areas else _place(trials, screen))


def checked(trials: list[GazeTrial], path: Path, screen: Screen) -> Iterator[GazeTrial]:
    causes = {person: _of_participant(own, screen) for person, own in by_participant(trials).items()}
    for trial in trials:
        cause = not trial.fault and (_clock(trial) or _order(trial) or causes[trial.participant])
        yield replace(trial, fault=f"{path}, trial {trial.name}: {cause}") if cause else trial
