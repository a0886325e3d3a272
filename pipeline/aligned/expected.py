"""The job that says which names each trial expects: those of the sample sheet, or those of its target area."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path

import pandas as pd

from pipeline import tables
from pipeline.aligned.files import AreaFiles
from pipeline.aligned.shown_areas import owners_of, read_boxes, shown_areas
from pipeline.aligned.trial_info import joined_variables
from pipeline.common.errors import GazecapError
from pipeline.corpus.corrections import read_reasons
from pipeline.corpus.fillers import Fillers
from pipeline.corpus.names import Name, targets_by_trial
from pipeline.reading.accounts import Account
from pipeline.responses.expected import Expectation, expected_names, require_real_words
from pipeline.settings.corpus import Roles
from pipeline.study.sheet_columns import also_read


def _of_the_sheet(sheet_info: pd.DataFrame) -> Iterator[tuple[str, list[Name]]]:
    columns = json.loads(sheet_info.variables.iloc[0])
    for column in columns:
        if also_read(column, columns) == "expected":
            for trial, variables in zip(sheet_info.trial, sheet_info.variables, strict=True):
                yield (
                    trial,
                    expected_names(json.loads(variables)[column], f"The sample sheet's trial {trial}"),
                )


def names_of_role(
    boxes: pd.DataFrame, trials: pd.DataFrame, role: str, language: str
) -> dict[str, list[Name]]:
    names_of = {}
    for trial, targets in targets_by_trial(boxes, trials, language).items():
        names = {name for target in targets if target.area == role.lower() for name in target.names}
        names_of[trial] = sorted(names)
    return names_of


def _shown_boxes(
    trials: pd.DataFrame,
    sheet_info: pd.DataFrame,
    timing: pd.DataFrame,
    areas: AreaFiles,
    roles: Roles,
    exclude: Path,
) -> pd.DataFrame:
    """As the join will have them. It is the join that warns of unused rows."""
    variables_of = dict(zip(sheet_info.trial, sheet_info.variables, strict=True))
    for trial, of_tracker in zip(timing.trial, timing.variables, strict=True):
        variables_of[trial] = joined_variables(json.loads(variables_of[trial]), json.loads(of_tracker))
    owners = owners_of(trials, variables_of, areas.recordings)
    kept = set(timing.trial) - read_reasons(exclude, set(trials.trial)).keys()
    coded = set(timing.trial[timing.coded]) & kept
    boxes = shown_areas(read_boxes(areas), owners, kept, coded, areas.role_sheet, roles, 0.0, Account())
    return tables.to_arrow(boxes, tables.BOXES).to_pandas()


def write_expected(
    trials: Path,
    dropped: Path,
    sheet_info: Path,
    recordings: list[Path],
    language: str,
    fillers: list[str] | None,
    role: str,
    roles: Roles,
    exclude: Path,
    expected: Path,
    areas: AreaFiles | None = None,
    timing: Sequence[Path] = (),
) -> None:
    """Writes the `expected` names of those of the `trials` that have `recordings`. The others were `dropped`.

    If `areas` are given, the names are those of the area with this `role`. The trackers' variables in `timing` may
    say which that is, by the study's `roles`, except in the trials of the sheet `exclude`. Otherwise the names are in
    `sheet_info`. None may be among the `fillers`.
    """
    sheet = tables.read_table(sheet_info)
    if areas:
        ids = ["trial", "participant", "image"]
        recorded = pd.concat([tables.read_table(trials, ids), tables.read_table(dropped, ids)])
        boxes = _shown_boxes(
            recorded, sheet, tables.read_tables(timing, tables.TIMING), areas, roles, exclude
        )
        names_of = names_of_role(boxes, recorded, role, language)
    else:
        names_of = dict(_of_the_sheet(sheet))
    require_some(names_of, role)
    hesitations = Fillers(language, fillers)
    rows = []
    for row in tables.read_tables(recordings, tables.RECORDINGS).sort_values("trial").itertuples():
        names = names_of.get(row.trial, [])
        require_real_words(names, hesitations, row.trial)
        if names:
            rows.append(Expectation.of(row, row.audio, names, row.words))
    tables.write_table(expected, rows, tables.EXPECTED)


def require_some(names_of: dict[str, list[Name]], role: str) -> None:
    if not any(names_of.values()):
        raise GazecapError(
            "responses.score: no trial has an expected name. Give the sample sheet a column expected, or give an area "
            f"the role {role}, and words"
        )
