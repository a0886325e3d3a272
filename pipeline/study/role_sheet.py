"""The sheet that gives the areas' labels a role and words, in all trials or in some."""

from collections.abc import Collection, Mapping, Sequence
from difflib import get_close_matches
from pathlib import Path
from typing import NamedTuple

from pipeline.common.errors import GazecapError
from pipeline.reading.accounts import Account, Claims
from pipeline.reading.names import find_name, is_one_slip
from pipeline.reading.sheets import Row, account_for_columns, read_sheet
from pipeline.study.area_files import MEANING
from pipeline.study.areas import Meaning, meaning_of
from pipeline.study.owners import WHOSE, Cells, Owner, Owners, trial_column

REMEDY = "keep one row. If it depends on the trial, add a column participant, trial or any other of the sample sheet"


class RoleRow(NamedTuple):
    """`label` is spelled as the areas have it, and `cells` say which trials the row is for."""

    place: str
    label: str
    cells: Cells
    meaning: Meaning


Fitting = dict[tuple[str, str], list[RoleRow]]  # by trial and label


def _columns(rows: Sequence[Row], owners: Owners) -> dict[str, str]:
    """The further columns that choose trials, each with the study's name for it. The two have a value in common."""
    columns = {}
    for name in rows[0].others:
        meant = owners.variable(name, rows[0].place)
        if meant and any(owners.knows(meant, row.others[name]) for row in rows):
            columns[name] = meant
    return columns


def _refuse_slip(label: str, labels: Collection[str], place: str) -> None:
    for other in sorted(labels):
        if is_one_slip(label, other):
            raise GazecapError(
                f"{place}: no area has the label {label}. If it means {other}, mend it; if not, remove it"
            )


def _read(path: Path, owners: Owners, labels: Collection[str], account: Account) -> list[RoleRow]:
    if not (rows := read_sheet(path, {"label": []}, MEANING | WHOSE)):
        return []
    columns = _columns(rows, owners)
    unnamed = [name for name in owners.variables if name not in columns.values()]
    account_for_columns(rows, [*MEANING, *WHOSE, *unnamed], account, columns)
    ids = {"image": "image", "participant": "participant"}
    ids["trial"] = owners.trial_column(trial_column(rows[0]), str(path))
    role_rows, label_of = [], dict[str, str]()
    for row in rows:
        cells = {meant: row[name] for name, meant in ids.items()}
        cells |= {meant: row.others[name] for name, meant in columns.items()}
        filled = {name: value for name, value in cells.items() if value}
        if (written := row["label"].lower()) not in label_of:
            label_of[written] = find_name(written, labels, row.place) or written
            # A row for certain trials is not that of an area which the study has dropped.
            if (
                filled
                and written not in labels
                and label_of[written] == written
                and owners.having(filled, row.place)
            ):
                _refuse_slip(written, labels, row.place)
        role_rows.append(RoleRow(row.place, label_of[written], filled, meaning_of(row["role"], row["words"])))
    return role_rows


def _account_for(
    row: RoleRow, owners: Owners, labels: Mapping[str, Collection[str]], fitting: Fitting, account: Account
) -> None:
    """For a row that fits no area. Its label is mistyped if an area of its trials has neither a row nor a role."""

    def lacks_row(owner: Owner) -> bool:
        rows = fitting.get((owner.trial, row.label), [])
        return row.label in labels[owner.trial] and all(
            each.cells.keys() != row.cells.keys() for each in rows
        )

    trials = owners.having(row.cells, row.place)
    if not trials:
        owners.refuse_mistyped(row.cells, row.place, lacks_row)
        account.pass_over(row.place, "the sample sheet has no such trial")
        return
    lacking = {label for each in trials for label in labels[each.trial] if (each.trial, label) not in fitting}
    if lacking:
        close = get_close_matches(row.label, sorted(lacking), 1, 0)[0]
        where = " of its trials" if row.cells else ""
        raise GazecapError(
            f"{row.place}: no area{where} has the label {row.label}, and {close} has no row. Mend this row, or remove it"
        )
    account.pass_over(row.place, "no area has that label")


def _agreed(rows: list[RoleRow], trial: str) -> RoleRow:
    """A row that names the trials more closely is an exception to a wider one. All the others must agree."""
    closest = [row for row in rows if not any(set(row.cells) < set(other.cells) for other in rows)]
    roles, names = Claims[str](), Claims[str]()
    for row in closest:
        if row.meaning.role:
            roles.add(trial, row.meaning.role, row.place, f"the role of {row.label} in {trial}", REMEDY)
        if row.meaning.names:
            words = "|".join(sorted(row.meaning.names))
            names.add(
                trial, words, row.place, f"the name of {row.label} in {trial}", "join them by | in one row"
            )
    with_role = next((row for row in closest if row.meaning.role), closest[0])
    with_names = next((row for row in closest if row.meaning.names), closest[0])
    return with_role._replace(meaning=Meaning(with_role.meaning.role, with_names.meaning.names))


def read_roles(
    path: Path,
    owners: Owners,
    labels: Mapping[str, Collection[str]],
    without_role: Mapping[str, Collection[str]],
    account: Account,
) -> dict[tuple[str, str], RoleRow]:
    """What holds for each trial and label. Each trial has these `labels`, and some are `without_role` so far."""
    rows = _read(path, owners, {label for each in labels.values() for label in each}, account)
    fitting: Fitting = {}
    unused = []
    for row in rows:
        trials = [
            each.trial for each in owners.having(row.cells, row.place) if row.label in labels[each.trial]
        ]
        for trial in trials:
            fitting.setdefault((trial, row.label), []).append(row)
        if not trials:
            unused.append(row)
        elif row.meaning == Meaning():
            account.pass_over(row.place, "it gives neither a role nor words")
    for row in unused:
        _account_for(row, owners, without_role, fitting, account)
    return {(trial, label): _agreed(each, trial) for (trial, label), each in fitting.items()}
