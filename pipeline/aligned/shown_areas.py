"""The areas as the analysis gets them: with their roles and their padding. `gazecap check` and a run both ask here."""

import json
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from pathlib import Path

import pandas as pd

from pipeline import tables
from pipeline.aligned.files import AreaFiles
from pipeline.common.errors import GazecapError
from pipeline.gaze.tracker_areas import NO_AREAS, never_looked_at
from pipeline.reading.accounts import Account
from pipeline.settings.corpus import Roles
from pipeline.study.areas import Box
from pipeline.study.owners import Owner, Owners
from pipeline.study.roles import with_roles


def read_boxes(areas: AreaFiles) -> list[Box]:
    boxes = []
    for path in areas.tracker_areas or [areas.boxes]:
        boxes += tables.open_table(path).read().to_pylist()
    if areas.tracker_areas and not boxes:
        raise GazecapError(NO_AREAS)
    return boxes


def owners_of(
    trials: pd.DataFrame, variables_of: Mapping[str, str], recordings: Sequence[Path]
) -> Iterator[Owner]:
    """Each trial, with the names and variables by which an area or a role may be said to be its own."""
    recorded = tables.read_tables(recordings, tables.RECORDINGS)
    other_names = {row.trial: (row.gaze_trial, row.trial_number) for row in recorded.itertuples()}
    for row in trials.itertuples():
        gaze_trial, trial_number = other_names.get(row.trial, ("", ""))
        variables = json.loads(variables_of.get(row.trial, "{}"))
        yield Owner(row.trial, row.participant, row.image, gaze_trial, trial_number, variables)


def shown_areas(
    boxes: list[Box],
    trials: Iterable[Owner],
    kept: Collection[str],
    coded: Collection[str],
    role_sheet: Path | None,
    roles: Roles,
    padding_px: float,
    account: Account,
) -> list[Box]:
    """Of all the `trials`, those that are `kept` can be used, and the gaze of the `coded` ones came by area."""
    owners = Owners(trials)
    if coded and padding_px:
        raise GazecapError(
            f"study: the gaze of {min(coded)} is coded by area and has no positions, so its areas cannot be padded"
        )
    coded_trials = [(owner.trial, owner.image) for owner in owners.trials if owner.trial in coded]
    boxes = boxes + never_looked_at(boxes, pd.DataFrame(coded_trials, columns=["trial", "image"]))
    if role_sheet or roles.role_columns or roles.other_role:
        boxes = with_roles(boxes, owners, role_sheet, roles, kept, coded, account)
    return [box | {"padding_px": padding_px or None} for box in boxes]
