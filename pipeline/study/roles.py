"""Each area's role and words in each trial: from the file of areas, the sheet of roles, and the trial's columns."""

import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

from pipeline.common.errors import GazecapError
from pipeline.common.wording import count_of
from pipeline.reading.accounts import Account, Claims
from pipeline.reading.names import find_name, is_one_slip
from pipeline.reading.sheets import match_id
from pipeline.settings.corpus import Roles
from pipeline.study.areas import PICTURES, Box, Meaning, unseen_area
from pipeline.study.owners import Owner, Owners
from pipeline.study.role_sheet import RoleRow, read_roles
from pipeline.study.sheet import image_id

# What stands in the column of a trial that has no area with that role, unless an area is called so.
NO_AREA = ("", ".", "-", "na", "n/a", "nan", "none", "null", "undefined", "undefinednull")
ONE_ROLE = "an area has one role, so remove one. study.other_role gives a role to the areas that are left"


def _label_named(cell: str, labels: Collection[str], place: str) -> str | None:
    """Experiments often note a picture's file where the area has its bare name, and the other way round."""

    def bare(name: str) -> str:
        return image_id(name) if name.endswith(PICTURES) else name

    name = cell.lower()
    if meant := find_name(name, labels, place) or match_id(name, labels):
        return meant
    alike = [label for label in labels if bare(label) == bare(name)]
    return alike[0] if len(alike) == 1 else None


def _labels_named(
    cell: str, labels: Collection[str], place: str, unseen: Collection[str] | None
) -> list[str]:
    """Gaze that is coded by area knows only those that it was on, so there a cell may bring a new one.

    It then comes with the `unseen` labels that are surely no typing mistakes, since other trials have them too.
    """
    if meant := _label_named(cell, labels, place):
        return [meant]
    named = []
    for part in re.split(r"\s*\|\s*", cell):
        meant = _label_named(part, labels, place)
        if not meant and part.lower() in NO_AREA:
            continue
        if not meant and unseen is not None:
            is_doubtful = " or " in part or any(is_one_slip(part, label) for label in labels)
            meant = _label_named(part, unseen, place) or (None if is_doubtful else part.lower())
        if not meant:
            raise GazecapError(
                f"{place} is {part!r}, but that trial's areas are {', '.join(sorted(labels)[:12])}. Mend it, or "
                "leave it empty if no area has this role"
            )
        named.append(meant)
    return named


def _roles_in_columns(
    owners: Owners,
    labels: Mapping[str, Collection[str]],
    role_columns: Mapping[str, str],
    coded: Collection[str],
    account: Account,
) -> dict[tuple[str, str], RoleRow]:
    """By trial and label, for the trials that have `labels`."""
    given, claims = {}, Claims[str]()
    for role, name in role_columns.items():
        if not (column := owners.variable(name, "study.role_columns")):
            raise GazecapError(
                f"study.role_columns: no column or trial variable is called {name}; there are "
                f"{', '.join(owners.variables[:12]) or 'none'}"
            )
        cells = Counter(owner.variables.get(column, "").lower() for owner in owners.trials)
        repeated = {
            cell for cell, count in cells.items() if count > 1 and " or " not in cell and "|" not in cell
        }
        anywhere = {label for each in labels.values() for label in each}
        unseen = anywhere | {
            cell for cell in repeated - set(NO_AREA) if not _label_named(cell, anywhere, column)
        }
        without, is_seen = [], []
        for owner in owners.trials:
            if not labels.get(owner.trial):
                continue
            place = f"the column {column} of {owner.trial}"
            cell = owner.variables.get(column, "")
            others = unseen if owner.trial in coded else None
            named = _labels_named(cell, labels[owner.trial], f"study.role_columns: {place}", others)
            is_seen += [label in anywhere for label in named]
            if not named:
                without.append(owner.trial)
            for label in named:
                claims.add((owner.trial, label), role.lower(), place, f"the role of {label}", ONE_ROLE)
                given[owner.trial, label] = RoleRow(place, label, {}, Meaning(role.lower()))
        if is_seen and not any(is_seen):
            raise GazecapError(
                f"study.role_columns: no cell of {column} names an area that anyone looked at. It has "
                f"{', '.join(sorted(cells)[:6])}, and the areas are {', '.join(sorted(anywhere)[:12])}; spell them alike"
            )
        if not all(is_seen):
            account.remark(
                f"In {count_of(is_seen.count(False), 'trial')}, {column} names an area that nobody ever looked at"
            )
        if without:
            trials = count_of(len(without), "trial")
            account.remark(f"The column {column} names no {role} in {trials}, such as {without[0]}")
    return given


def _meaning(box: Box, rows: Sequence[RoleRow], other_role: str | None) -> Meaning:
    """The `rows` are what the sheet of roles and the columns say of this area in one trial."""
    roles, names = Claims[str](), Claims[str]()
    stated = RoleRow("study.boxes", box["label"], {}, Meaning(box["role"], tuple(box["names"] or ())))
    for row in (stated, *rows):
        if row.meaning.role:
            roles.add("role", row.meaning.role, row.place, f"the role of {row.label}", ONE_ROLE)
        if row.meaning.names:
            words = "|".join(sorted(row.meaning.names))
            names.add("names", words, row.place, f"the name of {row.label}", "give its words in one place")
    role = roles.values.get("role") or (other_role.lower() if other_role else None)
    return Meaning(role, tuple(names.values["names"].split("|")) if names.values else ())


def with_roles(
    boxes: Sequence[Box],
    owners: Owners,
    sheet: Path | None,
    settings: Roles,
    kept: Collection[str],
    coded: Collection[str],
    account: Account,
) -> list[Box]:
    """The boxes with their roles and words. One whose meaning differs between its trials gets a row for each.

    Only the columns of the `kept` trials must name their areas. The gaze of the `coded` ones came by area.
    """
    of_image, by_id = dict[str, list[Owner]](), {owner.trial: owner for owner in owners.trials}
    for owner in owners.trials:
        of_image.setdefault(owner.image, []).append(owner)

    def trials_of(box: Box) -> list[str]:
        return [box["trial"]] if box["trial"] else [owner.trial for owner in of_image.get(box["image"], [])]

    labels = {trial: set[str]() for trial in by_id}
    for box in boxes:
        for trial in trials_of(box):
            labels[trial].add(box["label"])
    of_kept = {trial: labels[trial] for trial in kept}
    by_column = _roles_in_columns(owners, of_kept, settings.role_columns, coded, account)
    unseen = [
        unseen_area(by_id[trial].image, trial, label)
        for trial, label in by_column
        if label not in labels[trial]
    ]
    boxes = [*boxes, *unseen]

    without_role = {trial: set[str]() for trial in by_id}
    for box in boxes:
        for trial in trials_of(box):
            labels[trial].add(box["label"])
            if not (box["role"] or (trial, box["label"]) in by_column):
                without_role[trial].add(box["label"])
    by_sheet = read_roles(sheet, owners, labels, without_role, account) if sheet else {}

    rows = []
    for box in boxes:
        meanings = {}
        for trial in trials_of(box):
            key = (trial, box["label"])
            said = [source[key] for source in (by_sheet, by_column) if key in source]
            meanings[trial] = _meaning(box, said, settings.other_role)
        distinct = set(meanings.values()) or {_meaning(box, [], settings.other_role)}
        if len(distinct) == 1:
            rows.append(box | distinct.pop().cells)
        else:
            rows += [box | {"trial": trial} | meaning.cells for trial, meaning in meanings.items()]
    return rows
