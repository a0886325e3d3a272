"""How well a second coder agrees with the first, and where they differ."""

import math
from pathlib import Path

import pandas as pd

from pipeline import tables
from pipeline.analysis.reports.output import write_rows, write_summary
from pipeline.responses.codes import Code, OwnCodes, read_codes
from pipeline.responses.expected import read_expectations
from pipeline.responses.scoring import PERSON
from pipeline.settings.label import Label

PAIR_COLUMNS = ["trial", "participant", "image", "code", "first", "second", "first_by"]
NOTES = [
    "The table shows how often the second coder gave the same code as the first. Cohen's κ allows for chance: 1 is "
    "full agreement, and 0 is what guessing would give.",
    "The row for all responses compares the second coder with the study's own scores, which may be the recogniser's or "
    "a transcript's. The next has only those that both coders heard, which are mostly the hard ones.",
    "κ is empty if both gave only one and the same code. A response that still waits for its check is not compared.",
    "coder_differences.csv lists the trials on which they differ. The analysis uses the first coder's codes.",
]


def cohens_kappa(first: pd.Series, second: pd.Series) -> float:
    observed = (first == second).mean()
    by_chance = (first.value_counts(normalize=True) * second.value_counts(normalize=True)).sum()
    if math.isclose(by_chance, 1):
        return math.nan
    return (observed - by_chance) / (1 - by_chance)


def _pairs(
    answers: pd.DataFrame, first_codes: dict[str, Code], second_codes: dict[str, Code]
) -> pd.DataFrame:
    """A row for each trial and code that both have given."""
    rows = []
    for answer in answers[answers.trial.isin(second_codes)].itertuples():
        ids = (answer.trial, answer.participant, answer.image)
        second = second_codes[answer.trial]
        if not answer.to_check:
            rows.append((*ids, "response", answer.response, second.response, answer.scored_by))
        if answer.trial in first_codes:
            for name, value in first_codes[answer.trial].own.items():
                rows.append((*ids, name, value, second.own[name], PERSON))
    pairs = pd.DataFrame(rows, columns=PAIR_COLUMNS)
    return pairs[(pairs["first"] != "") & (pairs["second"] != "")]


def write_agreement(
    responses: Path,
    first_sheet: Path,
    second_sheet: Path,
    own_codes: OwnCodes,
    label: Label,
    report: list[Path],
    differences: Path,
    expected: Path | None = None,
) -> None:
    """Compares the `second_sheet` with the `responses`, and with the lab's `own_codes` in the `first_sheet`.

    `differences` lists the trials on which they differ. A code counts only if it still fits the `expected` names.
    """
    answers = tables.read_table(responses)
    expectations = read_expectations(expected)
    first_codes = read_codes(first_sheet, set(answers.trial), own_codes, expectations)
    second_codes = read_codes(second_sheet, set(answers.trial), own_codes, expectations)
    pairs = _pairs(answers, first_codes, second_codes)
    of_response = pairs[pairs.code == "response"]
    groups = {"response": of_response, "response, heard by both": of_response[of_response.first_by == PERSON]}
    groups.update({name: pairs[pairs.code == name] for name in own_codes})
    rows = []
    for name, group in groups.items():
        is_same = group["first"] == group["second"]
        kappa = cohens_kappa(group["first"], group["second"]) if len(group) else math.nan
        rows.append((name, len(group), is_same.sum(), is_same.mean(), kappa))
    table = pd.DataFrame(rows, columns=["code", "trials", "agreed", "share_agreed", "kappa"])
    notes = NOTES if len(pairs) else ["Nothing has been coded twice. Run gazecap audit --second-coder."]
    write_summary(report, table.round(4), "Agreement of the coders", notes, label)
    write_rows(differences, pairs[pairs["first"] != pairs["second"]], label)
