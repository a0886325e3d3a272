"""What the files of corrections say now, as the audit pages need it."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from pipeline.audit.sheet_edits import header_of
from pipeline.common.usage import used
from pipeline.corpus.corrections import SHIFTS, listed_trials, read_reasons, read_shifts, read_transcripts
from pipeline.corpus.tokens import spoken_words
from pipeline.reading.delimited import column_key
from pipeline.reading.sheets import Columns, find_columns, read_sheet
from pipeline.reading.userfiles import read_text
from pipeline.reading.workbooks import is_workbook
from pipeline.settings.corpus import Corrections
from pipeline.speech.textgrid import corrected_files

# The columns of each sheet, by its setting. The first is the one that it must have.
SHEETS: dict[str, Columns] = {
    "exclude": {"trial": [], "reason": []},
    "checked": {"trial": []},
    "transcripts": {"trial": [], "transcript": []},
    "gaze": {"trial": [], **SHIFTS, "participant": []},
    "pronunciations": {"word": [], "ipa": [], "phones": [], "language": []},
}


def participants_of(kept: pd.DataFrame, excluded: pd.DataFrame) -> dict[str, str]:
    return {row.trial: row.participant for rows in (kept, excluded) for row in rows.itertuples()}


def _pronunciations(path: Path, language: str) -> dict[str, list[str]]:
    """A variant that is given as phones has the empty string."""
    found: dict[str, list[str]] = {}
    for row in read_sheet(path, {"word": []}, SHEETS["pronunciations"]) if used(path).exists() else ():
        if row["language"].lower() in ("", language.lower()):
            found.setdefault(" ".join(spoken_words(row["word"])), []).append(row["ipa"])
    return found


def read_saved(files: Corrections, participant_of: Mapping[str, str], language: str) -> dict[str, Any]:
    """Each part of the corrections. It is by trial, but for participants' shifts and words' pronunciations."""
    shifts = read_shifts(files.gaze, participant_of)
    return {
        "checked": {trial: True for trial, _ in listed_trials(files.checked, participant_of)},
        "reason": read_reasons(files.exclude, participant_of),
        "textgrid": dict.fromkeys(corrected_files(files.textgrids, participant_of), True),
        "transcript": read_transcripts(files.transcripts, participant_of),
        "shift": shifts.trials,
        "participant_shift": shifts.participants,
        "pronunciation": _pronunciations(files.pronunciations, language),
    }


def sheet_layout(path: Path, columns: Columns) -> dict[str, Any] | None:
    """How a sheet that exists is laid out, so that a page can give a line that fits it."""
    if not used(path).exists() or is_workbook(path):
        return None
    header = header_of(path, read_text(path), next(iter(columns)))
    meaning_at = {n: column for column, n in find_columns(header.names, columns, str(path)).items()}
    cells = [[meaning_at.get(n), column_key(name).endswith("ms")] for n, name in enumerate(header.names)]
    return {"separator": header.separator, "columns": cells}
