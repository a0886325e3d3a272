"""Whether the settings of the analysis, and of each of its variants, fit the study."""

import numpy as np
import pandas as pd

from pipeline.aligned.trial_info import joined_variables
from pipeline.analysis import design, zeros
from pipeline.analysis.contrasts import notice
from pipeline.analysis.mistakes import mistakes
from pipeline.analysis.models.families import families_of
from pipeline.analysis.selection import select_by_columns
from pipeline.commands.checks.recordings import CheckedGaze
from pipeline.commands.checks.report import Findings
from pipeline.commands.gaze_accounts import first_of
from pipeline.common.r import HOW_TO_GET, find_r
from pipeline.settings.analysis import MAIN, Analysis
from pipeline.settings.project import Settings
from pipeline.study.areas import Box
from pipeline.study.sheet import Entry


def check_analysis(
    entries: list[Entry],
    areas: list[Box],
    gaze_of: dict[str, CheckedGaze],
    settings: Settings,
    findings: Findings,
) -> None:
    """Without any gaze that can be read, the tracker's variables and messages are unknown."""
    if not gaze_of:
        return
    trials = pd.DataFrame(entries).drop_duplicates("trial")
    columns = _trial_columns(trials, gaze_of)
    for code, values in settings.responses.codes.items():  # nobody may have given them yet
        columns[code] = np.resize(values, len(columns))
    tracks = pd.DataFrame([gaze.times for gaze in gaze_of.values()], index=list(gaze_of))
    boxes = pd.DataFrame(areas, columns=["label", "role"])

    said: set[str] = set()  # a variant repeats most of the main analysis, and nothing is said twice
    for name in (MAIN, *settings.analysis.variants):
        analysis = settings.analysis.variant(name)
        if trials.wordless.all():
            analysis = analysis.without_words()
        of_variant = Findings()
        of_variant.problems = mistakes(columns, boxes, tracks, analysis)
        if not of_variant.problems:
            _check_time_zeros(columns, tracks, analysis, of_variant)
            _check_contrasts(columns, analysis, settings.statistics.resamples, of_variant)
        prefix = "" if name == MAIN else f"In the variant {name}, "
        findings.problems += [prefix + line for line in of_variant.problems if line not in said]
        findings.notes += [prefix + line for line in of_variant.notes if line not in said]
        said.update(of_variant.problems, of_variant.notes)

    if not find_r() and _compares_conditions(columns, settings.analysis):
        findings.notes.append(f"R is missing, so the mixed models will not be fitted. {HOW_TO_GET}")


def _trial_columns(trials: pd.DataFrame, gaze_of: dict[str, CheckedGaze]) -> pd.DataFrame:
    """Each trial's variables, from the sample sheet and from its gaze file, as the analysis will have them."""
    variables = []
    for trial, of_sheet in zip(trials.trial, trials.variables, strict=True):
        of_tracker = gaze_of[trial].variables if trial in gaze_of else {}
        variables.append(joined_variables(of_sheet, of_tracker))
    return design.trial_columns(trials, trials.assign(variables=variables))


def _compares_conditions(columns: pd.DataFrame, analysis: Analysis) -> bool:
    return bool(analysis.contrasts) or design.conditions(columns, analysis.by).nunique() > 1


def _check_time_zeros(
    columns: pd.DataFrame, tracks: pd.DataFrame, analysis: Analysis, findings: Findings
) -> None:
    """Only those that a message or a column gives are known before the words are aligned."""
    for zero in analysis.moments:
        if not zero.startswith(("message:", "column:")):
            continue
        with findings.at():
            times = zeros.time_zeros(zero, tracks, columns, pd.DataFrame())
            zeros.require_some(zero, times, analysis)
            lacking = [trial for trial in times.index[times.isna()] if trial in tracks.index]
            if lacking:
                findings.notes.append(
                    f"{first_of(lacking)}: lacks {zeros.in_words(zero)}, and so will be in no curve or window from it"
                )


def _check_contrasts(columns: pd.DataFrame, analysis: Analysis, resamples: int, findings: Findings) -> None:
    """Only the rules that go by the `columns` can leave trials out before the gaze is measured."""
    kept = columns[select_by_columns(columns, analysis).is_kept]
    families = families_of(analysis.contrasts, analysis)
    for title, contrast in analysis.contrasts.items():
        family_size = list(families.values()).count(families[title])
        if text := notice(kept, contrast, analysis, resamples, family_size):
            findings.notes.append(f"analysis.contrasts.{title}: {text}")
