"""Each trial's response, and how many of each kind the conditions have."""

import json
from pathlib import Path

import pandas as pd

from pipeline import tables
from pipeline.analysis.design import variables
from pipeline.analysis.reports.output import write_rows_with_variables, write_summary
from pipeline.analysis.selection import WAITS
from pipeline.common.errors import GazecapError
from pipeline.common.wording import count_of
from pipeline.responses.scoring import NONE, RESPONSES
from pipeline.settings.label import Label
from pipeline.study.sheet_columns import also_read

EXPORTED = ["trial", "participant", "image", "expected", "words", "response", "to_check", "why", "scored_by"]
MAX_LISTED = 12


def export_responses(
    responses: Path,
    exclusions: Path,
    trial_info: Path,
    is_scored: bool,
    label: Label,
    table: Path,
    sheet_info: Path | None = None,
) -> None:
    """If the study `is_scored`, `table` gets its `responses`, with the columns of `sheet_info` for excluded trials too."""
    if not (is_scored and sheet_info):
        raise GazecapError(
            "This study's responses are not scored. Give the sample sheet a column expected, or set responses.score to true"
        )
    answers = tables.read_table(responses)
    rows = answers[EXPORTED].assign(
        expected=answers.expected.map("|".join),
        words=answers.words.map(" ".join),
        to_check=answers.to_check.astype(int),
        hesitated=answers.hesitated.astype("Int64"),
        onset_s=answers.onset_s,
    )
    info = tables.read_table(trial_info).set_index("trial")
    picture_onset_s = info.image_onset_s.fillna(info.offset_s)
    rows["latency_s"] = (rows.onset_s - rows.trial.map(picture_onset_s)).round(4)
    rows["excluded"] = rows.trial.map(tables.read_table(exclusions).set_index("trial").reason)

    described = pd.concat([info.reset_index(), tables.read_table(sheet_info)]).drop_duplicates("trial")
    described = described.assign(variables=described.variables.map(_without_expected))
    write_rows_with_variables(table, rows.assign(**label.columns), described)


def _without_expected(text: str) -> str:
    """The table has the expected names already."""
    cells = json.loads(text)
    return json.dumps({name: cell for name, cell in cells.items() if also_read(name) != "expected"})


def response_counts(trials: pd.DataFrame) -> pd.DataFrame:
    """By condition, from the table of trials' measures. It has those that the rules on columns keep."""
    is_waiting = trials.left_out == WAITS
    counted = trials[trials.is_right_name.notna() | is_waiting]
    kinds = counted.scored_as.mask(is_waiting, "waiting")
    counts = pd.crosstab(counted.condition, kinds).reindex(columns=[*RESPONSES, "waiting"], fill_value=0)
    counts.insert(0, "trials", counts.sum(axis=1))
    # The truth lies between these two, whatever the waiting trials turn out to be.
    counts["least_accuracy"] = counts.correct / counts.trials
    counts["most_accuracy"] = (counts.correct + counts.waiting) / counts.trials
    return counts.rename_axis(columns=None)


def waiting_sentence(counts: pd.DataFrame) -> str:
    """Empty if no trial waits."""
    if not counts.waiting.any():
        return ""
    parts = [f"{row.waiting} of {row.trials} in {row.Index}" for row in counts[:MAX_LISTED].itertuples()]
    where = f" ({', '.join(parts)})" if len(parts) > 1 else ""
    return (
        f"NOT FINAL: a check by ear is still due for {counts.waiting.sum()} of {counts.trials.sum()} responses{where}. "
        "They are in no result yet. Most wrong answers are among them, so accuracy is too high until they are checked."
    )


def write_response_counts(
    by_trial: Path, trial_info: Path, codes: list[str], label: Label, report: list[Path]
) -> None:
    """Counts the responses `by_trial` in each condition. `codes` are the names of the lab's own."""
    trials = tables.read_table(by_trial)
    counts = response_counts(trials)
    notes = [
        f"The table shows what was answered in each condition. {waiting_sentence(counts)}".strip(),
        "A hesitation is the right name after a filler such as uh. Accuracy is the share of correct responses. It is "
        "least if all that wait are wrong, and most if all are right.",
    ]
    if counts.waiting.any():
        notes.append("To check those that wait, run gazecap audit --listen.")
    answered = trials.trial[~trials.scored_as.isin(["", NONE])]
    cells = variables(tables.read_table(trial_info)).loc[answered]
    for code in codes:
        if code in cells and (lacking := (cells[code] == "").sum()):
            notes.append(f"The code {code} is still missing in {count_of(lacking, 'trial')} with an answer.")
    write_summary(report, counts.round(4).reset_index(), "Responses", notes, label)
