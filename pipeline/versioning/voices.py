"""Finds the files that may hold a participant's voice, and keeps them from Git and DVC unless the user names them."""

import json
import os
from collections.abc import Iterable, Mapping
from pathlib import Path

from pipeline.common.files import write_json
from pipeline.layout import ARTIFACTS, REPORTS, SCRATCH
from pipeline.versioning.contents import Content
from pipeline.versioning.git import git_files, repository
from pipeline.versioning.hooks import install_hooks
from pipeline.versioning.ignoring import (
    ENDING_RULES,
    GITIGNORE,
    Sharing,
    ensure_rules,
    ignore_on_this_machine,
    overrule_exceptions,
)
from pipeline.versioning.pins import pin_of
from pipeline.versioning.verdicts import Verdicts

RAW_FILES = SCRATCH / "raw_files.json"
Private = dict[str, Content]  # files that may hold a voice, by name


def private_among(contents: Iterable[tuple[str, Content]]) -> Private:
    """Those that are neither harmless nor shared on purpose."""
    sharing = Sharing()
    return {
        name: content
        for name, content in sorted(contents)
        if content != Content.HARMLESS and not sharing.names(name, content != Content.HOLDS_RECORDING)
    }


def is_folder_of_recordings(folder: Path, contents: Mapping[str, Content]) -> bool:
    """Whoever gives DVC such a folder, as in `dvc add audio`, has named the recordings."""
    if len(folder.parts) > 1 or folder in (ARTIFACTS, REPORTS) or not folder.is_dir():
        return False
    inside = [
        name for name in contents if name.startswith(f"{folder}/") and not Path(name).name.startswith(".")
    ]
    return {contents[name] for name in inside} == {Content.RECORDING}


def _raw_files() -> list[str]:
    return json.loads(RAW_FILES.read_bytes()) if RAW_FILES.exists() else []


def note_raw_files(names: Iterable[str]) -> None:
    """Those that the sample sheet names count even in a folder that Git ignores, since `dvc add` could take that."""
    relative = {os.path.relpath(os.path.realpath(name)) for name in set(names) if name}
    in_project = sorted(name for name in relative if not name.startswith("../"))
    if in_project != _raw_files():
        write_json(RAW_FILES, in_project)


def _candidates() -> set[str]:
    """All that `git add` could take, the recordings that their endings keep from it, and the raw files."""
    rules = [f"--exclude-per-directory={GITIGNORE}", *(f"--exclude=!{rule}" for rule in ENDING_RULES)]
    return git_files("ls-files", "-z", "--cached", "--others", *rules).union(_raw_files())


def _pins_to_bar(private: Private, contents: dict[str, Content]) -> set[str]:
    """DVC refuses to add a file or a folder whose pin Git ignores.

    .dvcignore would not do. DVC would store the rest of the folder, and delete all of it when it checks out a
    commit without that folder.
    """
    holders = {holder for name in private for holder in (Path(name), *Path(name).parents[:-1])}
    holders -= {holder for holder in holders if is_folder_of_recordings(holder, contents)}
    # DVC would take the data of an ignored pin for unused, and delete them too.
    return {str(pin_of(holder)) for holder in holders if not pin_of(holder).exists()}


def keep_private() -> Private:
    """Brings the ignore rules and the hooks up to date, and returns what it keeps back."""
    ensure_rules()
    git_folder = repository()
    if not git_folder:
        return {}
    with Verdicts() as verdicts:
        contents = {name: verdicts.of_file(Path(name)) for name in _candidates()}
    private = private_among(contents.items())
    ignore_on_this_machine(git_folder, [*private, *_pins_to_bar(private, contents)])
    overrule_exceptions(private)
    install_hooks(git_folder)
    return private
