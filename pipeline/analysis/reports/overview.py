"""What was recorded, and how many trials were kept, flagged and excluded."""

from collections import Counter
from pathlib import Path

import pandas as pd

from pipeline import tables
from pipeline.analysis import design
from pipeline.analysis.reports.output import write_summary
from pipeline.settings.label import Label

MEANINGS = {
    "low_score": "The sounds fit the transcript badly",
    "long_word": "A word lasts unusually long",
    "rushed": "The words are squeezed into too little time",
    "other_speech": "There is speech that the transcript does not have",
    "misplaced_word": "A word lies on silence",
    "track_loss": "The gaze is lost for over 30% of the trial",
    "off_image": "Over 30% of the gaze lies beside the picture",
    "odd_length": "The gaze is over ten times longer or shorter than the other trials' or than the audio",
    "shared_gaze": "Every trial has the same gaze",
    "no_fixations": "No fixation lies on the picture",
    "noisy_gaze": "The gaze is too noisy to find fixations in",
    "stuck_gaze": "The gaze stays on exactly one position, as when a webcam is stuck",
    "slow_sampling": "The gaze has under 5 samples a second",
    "other_stimulus": "The gaze file names another picture",
    "draft_transcript": "The transcript is a machine's uncorrected draft",
    "no_words": "The trial has no words, though others do",
    "only_one_word": "One timed word is taken for all the speech",
    "speech_after_picture": "The speech goes on after the picture has gone",
    "speech_cut_off": "The speech reaches the end of the trial's audio",
    "excluded_by_user": "Excluded by hand",
}


def _outcomes(flags: pd.Series, reasons: pd.Series) -> pd.DataFrame:
    rows = [
        ("kept", "", len(flags)),
        ("flagged", "", int((flags.map(len) > 0).sum())),
        ("excluded", "", len(reasons)),
    ]
    rows += [("flagged", flag, n) for flag, n in Counter(flag for own in flags for flag in own).most_common()]
    rows += [("excluded", reason, n) for reason, n in Counter(reasons).most_common()]
    return pd.DataFrame(rows, columns=["outcome", "cause", "trials"])


def _recorded(
    trials: pd.DataFrame, info: pd.DataFrame, excluded: pd.DataFrame, by: list[str]
) -> pd.DataFrame:
    own, everyone = design.cells(trials, info), pd.concat([trials, excluded])
    rows = [
        ("participants", everyone.participant.nunique()),
        ("trials", len(everyone)),
        ("pictures", everyone.image.nunique()),
        ("usable trials", len(trials)),
        ("their items", own["item"].nunique()),
        ("their words", int(trials.words.map(len).sum())),
    ]
    named = " / ".join(name for name in by if design.column(own, name) is not None)
    sizes = design.conditions(own, by).value_counts().sort_index()[: 24 * bool(named)]
    rows += [(f"usable trials in which {named} is {value}", count) for value, count in sizes.items()]
    return pd.DataFrame(rows, columns=["what", "number"])


def write_overview(
    trials: Path,
    trial_info: Path,
    exclusions: Path,
    by: list[str],
    label: Label,
    recorded: list[Path],
    report: list[Path],
) -> None:
    """Counts what was `recorded`, in each condition of `by`, and the trials by outcome and cause."""
    excluded, info = tables.read_table(exclusions), tables.read_table(trial_info)
    table = _recorded(tables.read_table(trials), info, excluded, by)
    notes = [
        "The table shows the size of the study. A trial is usable if its files could be read and fit together."
    ]
    write_summary(recorded, table, "What was recorded", notes, label)
    table = _outcomes(info["flags"], excluded.reason)
    examples = {reason: f"For example: {rows.iloc[0]}" for reason, rows in excluded.groupby("reason").detail}
    notes = [
        "The table shows how many trials are usable, and why the others are not.",
        "A flagged trial is kept, but deserves a look in the audit pages. If its words or its identity are in doubt, the "
        "analysis leaves it out until then. exclusions.csv lists each excluded trial.",
    ]
    shown = table.assign(meaning=table.cause.map(examples | MEANINGS))
    write_summary(report, table, "What was left out, and why", notes, label, shown)
