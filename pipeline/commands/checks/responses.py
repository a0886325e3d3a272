"""Whether each trial's expected names, and the coders' sheets, can be read."""

from pathlib import Path

import pandas as pd

from pipeline import tables
from pipeline.aligned.answers import require_free_name
from pipeline.aligned.expected import names_of_role, require_some
from pipeline.commands.checks.report import Findings
from pipeline.commands.gaze_accounts import first_of
from pipeline.corpus.fillers import Fillers
from pipeline.corpus.names import Name
from pipeline.reading.sheets import read_sheet
from pipeline.responses.codes import OwnCodes, read_codes, sheet_columns
from pipeline.responses.expected import Expectation, expected_names, require_real_words
from pipeline.settings.project import Settings
from pipeline.study.areas import Box
from pipeline.study.sheet import Entry


def check_responses(entries: list[Entry], areas: list[Box], settings: Settings, findings: Findings) -> None:
    """For a study whose responses are scored."""
    responses = settings.responses
    names_of = _names(entries, areas, settings, findings)
    fillers = Fillers(settings.language, settings.speech.fillers)
    with findings.at():
        require_some(names_of, responses.role)
        for trial, names in names_of.items():
            require_real_words(names, fillers, trial)
    unscored = [entry.place for entry in entries if names_of.get(entry.trial) == []]
    if 0 < len(unscored) < len(entries):
        findings.notes.append(
            f"{first_of(unscored)}: expects no name, so it is not scored, and the analysis leaves it out"
        )
    for code in responses.codes:
        with findings.at():
            require_free_name(code, list(entries[0].variables))
    silent = [entry.place for entry in entries if entry.wordless and names_of.get(entry.trial)]
    if silent:
        findings.notes.append(
            f"{first_of(silent)}: expects a name, but has no audio or words, so it cannot be scored"
        )
    trials = {entry.trial for entry in entries}
    for sheet in (settings.corrections.responses, settings.corrections.second_coder):
        with findings.at():
            read_codes(sheet, trials, responses.codes, _expectations(entries, names_of))
            _note_unread_columns(sheet, responses.codes, findings)


def _expectations(entries: list[Entry], names_of: dict[str, list[Name]]) -> dict[str, Expectation]:
    """Without the transcripts, which decide only whether a code still counts, and not whether it is a mistake."""
    return {
        entry.trial: Expectation.of(entry, entry.audio, names_of.get(entry.trial, []), None)
        for entry in entries
    }


def _note_unread_columns(sheet: Path, own_codes: OwnCodes, findings: Findings) -> None:
    rows = read_sheet(sheet, {"trial": []}, sheet_columns(own_codes)) if sheet.exists() else []
    if rows and rows[0].others:
        unread = ", ".join(rows[0].others)
        findings.notes.append(
            f"{sheet}: these columns are not read, since responses.codes does not have them: {unread}"
        )


def _names(
    entries: list[Entry], areas: list[Box], settings: Settings, findings: Findings
) -> dict[str, list[Name]]:
    if not any(entry.expected for entry in entries):
        boxes = tables.to_arrow(areas, tables.BOXES).to_pandas()
        return names_of_role(boxes, pd.DataFrame(entries), settings.responses.role, settings.language)
    names_of = {}
    for entry in entries:
        with findings.at():
            names_of[entry.trial] = expected_names(entry.expected, entry.place)
    return names_of
