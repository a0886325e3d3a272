"""Whether each trial's expected names, and the coders' sheets, can be read."""

import pandas as pd

from pipeline import tables
from pipeline.aligned.answers import require_free_name
from pipeline.aligned.expected import names_of_role, require_some
from pipeline.commands.checks.report import Findings
from pipeline.commands.gaze_accounts import first_of
from pipeline.corpus.fillers import Fillers
from pipeline.corpus.names import Name
from pipeline.responses.codes import read_codes
from pipeline.responses.expected import expected_names, require_real_words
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
    for sheet in (settings.corrections.responses, settings.corrections.second_coder):
        with findings.at():
            read_codes(sheet, {entry.trial for entry in entries}, responses.codes)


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
