"""What the files of corrections say now, as the audit pages need it."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from pipeline.audit.sheet_edits import header_of
from pipeline.common.usage import used
from pipeline.corpus.corrections import SHIFTS, listed_trials, read_shifts
from pipeline.reading.delimited import column_key
from pipeline.reading.sheets import Columns, find_columns
from pipeline.reading.userfiles import read_text
from pipeline.reading.workbooks import is_workbook
from pipeline.settings.corpus import Corrections
from pipeline.speech.textgrid import corrected_files

# The columns of each sheet, by its setting. The first is the one that it must have.
SHEETS: dict[str, Columns] = {
    "exclude": {"trial": [], "reason": []},
    "checked": {"trial": []},
    "gaze": {"trial": [], **SHIFTS, "participant": []},
    "pronunciations": {"word": [], "ipa": [], "phones": [], "language": []},
}


def participants_of(kept: pd.DataFrame, excluded: pd.DataFrame) -> dict[str, str]:
    return {row.trial: row.participant for rows in (kept, excluded) for row in rows.itertuples()}


def marks(files: Corrections, participant_of: Mapping[str, str]) -> dict[str, list[str]]:
    """The trials that are checked, excluded and corrected."""
    shifts = read_shifts(files.gaze, participant_of)
    moved = (
        trial for trial, who in participant_of.items() if trial in shifts.trials or who in shifts.participants
    )
    listed = {"checked": files.checked, "excluded": files.exclude}
    found = {
        name: sorted({t for t, _ in listed_trials(path, participant_of)}) for name, path in listed.items()
    }
    return found | {"corrected": sorted({*moved, *corrected_files(files.textgrids, participant_of)})}


def sheet_layout(path: Path, columns: Columns) -> dict[str, Any] | None:
    """How a sheet that exists is laid out, so that a page can give a line that fits it."""
    if not used(path).exists() or is_workbook(path):
        return None
    header = header_of(path, read_text(path), next(iter(columns)))
    meaning_at = {n: column for column, n in find_columns(header.names, columns, str(path)).items()}
    cells = [[meaning_at.get(n), column_key(name).endswith("ms")] for n, name in enumerate(header.names)]
    return {"separator": header.separator, "columns": cells}
