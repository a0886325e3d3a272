"""Which trials enter the analysis, and how many each rule removed."""

from collections.abc import Iterator
from typing import get_args

import pandas as pd

from pipeline.analysis.design import among, column
from pipeline.settings.analysis import Analysis, Doubt

COUNTS = ["trials_removed", "trials_left", "participants_removed", "participants_left"]


def _rules(
    own: pd.DataFrame, loss: pd.Series, flags: pd.Series, settings: Analysis
) -> Iterator[tuple[str, pd.Series]]:
    """Each rule's reason, as it can stand in a sentence, and the trials that it applies to."""
    wanted = pd.Series(True, own.index)
    if names := settings.drop_participants:
        wanted &= ~among(own.participant, names)
        yield f"the participant is {' or '.join(names)}", ~wanted
    for rules, keeps in ((settings.drop_if, False), (settings.keep_if, True)):
        for name, values in rules.items():
            fits = among(column(own, name), values) == keeps
            wanted &= fits
            yield f"{name} is {'not ' * keeps}{' or '.join(values)}", ~fits
    for flag in (flag for flag in get_args(Doubt) if flag not in settings.allow_flags):
        if (flagged := flags.map(lambda own, flag=flag: flag in own)).any():
            yield f"the flag {flag} is not checked", flagged
    poor = loss > settings.max_track_loss + 1e-9
    if settings.max_track_loss < 1:
        yield f"more than {100 * settings.max_track_loss:g}% of the gaze is lost", poor
    if least := settings.min_trial_share:
        kept = (~poor[wanted]).groupby(own.participant[wanted]).mean()
        few = own.participant.isin(kept.index[kept < least - 1e-9])
        yield f"the participant keeps less than {100 * least:g}% of the trials after track loss", few


def select(
    own: pd.DataFrame, loss: pd.Series, flags: pd.Series, settings: Analysis
) -> tuple[pd.Series, pd.DataFrame]:
    """Why each trial is left out, or ''; and a row for each rule, in the order in which they apply.

    `own` is `design.cells`, `loss` each trial's track loss, and `flags` those of its flags that nobody has checked.
    """
    left_out, rows = pd.Series("", own.index, object), []
    for reason, applies in _rules(own, loss, flags, settings):
        before = left_out == ""
        left_out[before & applies] = reason
        after = left_out == ""
        people = [own.participant[trials].nunique() for trials in (before, after)]
        rows.append((reason, before.sum() - after.sum(), after.sum(), people[0] - people[1], people[1]))
    return left_out, pd.DataFrame(rows, columns=["rule", *COUNTS])
