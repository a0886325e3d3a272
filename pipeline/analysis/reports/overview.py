"""What was recorded, and how many trials were kept, flagged and excluded."""

from collections import Counter
from itertools import chain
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
    "unclear_onset": "A breath or another noise runs into the first word",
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
    "no_words": "The trial has no words, as when no answer was given",
    "only_one_word": "One timed word is taken for all the speech",
    "speech_after_picture": "The speech goes on after the picture has gone",
    "speech_cut_off": "The speech reaches the end of the trial's audio",
    "excluded_by_user": "Excluded by hand",
}
MAX_CONDITIONS = 24
RECORDED_NOTES = [
    "The table shows the size of the study. A trial is usable if its files could be read and fit together."
]
OUTCOME_NOTES = [
    "The table shows how many trials are usable, and why the others are not.",
    "A flagged trial is kept, but deserves a look in the audit pages. If its words or its identity are in doubt, the "
    "analysis leaves it out until then. exclusions.csv lists each excluded trial.",
]


def _outcomes(flags: pd.Series, reasons: pd.Series) -> pd.DataFrame:
    flagged = [trial_flags for trial_flags in flags if len(trial_flags)]
    rows = [("kept", "", len(flags)), ("flagged", "", len(flagged)), ("excluded", "", len(reasons))]
    for flag, trials in Counter(chain.from_iterable(flagged)).most_common():
        rows.append(("flagged", flag, trials))
    for reason, trials in Counter(reasons).most_common():
        rows.append(("excluded", reason, trials))
    return pd.DataFrame(rows, columns=["outcome", "cause", "trials"])


def _recorded(
    usable: pd.DataFrame, info: pd.DataFrame, excluded: pd.DataFrame, by: list[str]
) -> pd.DataFrame:
    columns = design.trial_columns(usable, info)
    all_trials = pd.concat([usable, excluded])
    rows = [
        ("participants", all_trials.participant.nunique()),
        ("trials", len(all_trials)),
        ("pictures", all_trials.image.nunique()),
        ("usable trials", len(usable)),
        ("their items", columns["item"].nunique()),
        ("their words", int(usable.words.map(len).sum())),
    ]
    factors = " / ".join(name for name in by if design.find_column(columns, name) is not None)
    if factors:
        sizes = design.conditions(columns, by).value_counts().sort_index()
        for condition, trials in sizes[:MAX_CONDITIONS].items():
            rows.append((f"usable trials in which {factors} is {condition}", trials))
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
    excluded = tables.read_table(exclusions)
    info = tables.read_table(trial_info)
    sizes = _recorded(tables.read_table(trials), info, excluded, by)
    write_summary(recorded, sizes, "What was recorded", RECORDED_NOTES, label)

    outcomes = _outcomes(info["flags"], excluded.reason)
    meanings = dict(MEANINGS)
    for reason, details in excluded.groupby("reason").detail:
        meanings.setdefault(reason, f"For example: {details.iloc[0]}")
    shown = outcomes.assign(meaning=outcomes.cause.map(meanings))
    write_summary(report, outcomes, "What was left out, and why", OUTCOME_NOTES, label, shown)
