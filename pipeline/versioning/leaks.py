"""Looks for voices in what Git and DVC already hold, and says how to take them out."""

import shlex
from collections.abc import Iterable
from pathlib import Path

from pipeline.common.wording import count_of
from pipeline.layout import ARTIFACTS, AUDIT, REPORTS
from pipeline.versioning.contents import Content
from pipeline.versioning.git import Blob
from pipeline.versioning.ignoring import rule_for
from pipeline.versioning.pins import all_pins, set_held_back, stored_files
from pipeline.versioning.results import is_own_artifact
from pipeline.versioning.verdicts import Verdicts
from pipeline.versioning.voices import Private, is_folder_of_recordings, private_among

SEE_HISTORY = 'see "If a recording is in a commit" in gazecap\'s docs/workflow.md'
MOST_NAMED = 5


def in_words(private: Private) -> str:
    lines = [f"{name} {content}" for name, content in private.items()]
    if len(lines) > MOST_NAMED:
        return "; ".join(lines[:MOST_NAMED]) + f"; and {count_of(len(lines) - MOST_NAMED, 'file')} more"
    return "; ".join(lines)


def how_to_share(private: Private) -> str:
    return (
        f"To share a file on purpose, add a line such as !{rule_for(min(private))} at the end of .gitignore."
    )


def private_blobs(blobs: Iterable[Blob]) -> Private:
    with Verdicts() as verdicts:
        return private_among((blob.name, verdicts.of_blob(blob)) for blob in blobs)


def how_to_unstage(private: Private) -> str:
    """A command that leaves the files themselves alone."""
    if len(private) <= MOST_NAMED:
        return shlex.join(["git", "rm", "--cached", "-f", "--", *private])
    return "git ls-files -z --cached --ignored --exclude-standard | xargs -0 git rm -q --cached -f --"


def hold_back_pins() -> dict[Path, str]:
    """Keeps `dvc push` from each pin that may have a voice. Returns those, each with its remedy."""
    remedies = {}
    with Verdicts() as verdicts:
        for pin in all_pins():
            files = [stored for stored in stored_files(pin) if not is_own_artifact(stored.name)]
            contents = {stored.name: verdicts.of_file(stored.copy) for stored in files}
            private = private_among(contents.items())
            if private and not is_folder_of_recordings(pin.with_suffix(""), contents):
                remedies[pin] = _remedy_for_pin(pin, private)
            set_held_back(pin, pin in remedies)
    return remedies


def _remedy_for_pin(pin: Path, private: Private) -> str:
    remove = shlex.join(["dvc", "remove", str(pin)])
    # `dvc checkout` deletes what has lost its pin, unless a file in it has changed since.
    touch = shlex.join(["touch", "-c", "--", min(private)])
    return (
        f"{pin} would give DVC's remote a voice, so `dvc push` now passes over it: {in_words(private)}. "
        f"Run `{remove} && {touch}`, and give DVC the other files by their own names. {how_to_share(private)}"
    )


def past_leaks(history: list[Blob]) -> list[str]:
    """What is in a commit, and only the repository's owner can take out."""
    notes = []
    voices = {name: content for name, content in private_blobs(history).items() if content != Content.UNKNOWN}
    if voices:
        notes.append(f"Git holds {count_of(len(voices), 'recording')}, such as {min(voices)}; {SEE_HISTORY}")
    names = {blob.name for blob in history}
    if f"{AUDIT}.dvc" in names:
        notes.append(f"{AUDIT} was once given to DVC, with a copy of each recording; {SEE_HISTORY}")
    return notes


def results_in_git(index: list[Blob]) -> list[str]:
    """Tables of artifacts/ that Git holds, which have everyone's words and gaze."""
    tables = [
        blob.name
        for blob in index
        if blob.name.startswith(f"{ARTIFACTS}/") and blob.name.endswith(".parquet")
    ]
    if not tables:
        return []
    command = f"git rm -rq --cached -f --ignore-unmatch {ARTIFACTS} {REPORTS} && git add -A"
    return [
        f"Git holds results with everyone's words and gaze, such as {tables[0]}. Take them out with: {command}"
    ]
