"""What Git's hooks ask before a commit and before a push, and what `gazecap check` says of voices."""

from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from pipeline.common.wording import count_of
from pipeline.versioning.contents import Content
from pipeline.versioning.git import blobs_in_history, git, indexed_blobs, repository, staged_blobs
from pipeline.versioning.leaks import (
    SEE_HISTORY,
    hold_back_pins,
    how_to_share,
    how_to_unstage,
    in_words,
    past_leaks,
    private_blobs,
    results_in_git,
    shared_in_git,
)
from pipeline.versioning.voices import Private, keep_private


class Review(NamedTuple):
    """`problems` would let a voice out. `notes` are for the user to know."""

    problems: list[str]
    notes: list[str]


def _kept_back(private: Private) -> list[str]:
    """Nobody expects a sound file in Git. But one may well believe that a table or an archive is safe there."""
    unexpected: Private = {name: content for name, content in private.items() if content != Content.RECORDING}
    if not unexpected:
        return []
    return [
        f"Keep your own backup of what Git and DVC leave out (all is in .git/info/exclude): "
        f"{in_words(unexpected)}. {how_to_share(unexpected)}"
    ]


def _staged_voices(staged: Private) -> list[str]:
    if not staged:
        return []
    return [
        f"The next commit would hold a voice: {in_words(staged)}. "
        f"To leave that out and keep your files, run `{how_to_unstage(staged)}`. {how_to_share(staged)}"
    ]


def review_commit() -> Review:
    private = keep_private()
    blobs = staged_blobs()
    names = {blob.name for blob in blobs}
    # With Git LFS, the blob is only a pointer to the file.
    staged = private_blobs(blobs) | {name: content for name, content in private.items() if name in names}
    pins = hold_back_pins().remedies
    problems = _staged_voices(staged) + [remedy for pin, remedy in pins.items() if str(pin) in names]
    notes = _kept_back({name: content for name, content in private.items() if name not in names})
    notes += [remedy for pin, remedy in pins.items() if str(pin) not in names]
    return Review(problems, notes)


def review_push(remote: str, updates: Iterable[str]) -> Review:
    """Git gives a line for each branch: its name and commit here, and its name and commit at the remote."""
    private: Private = {}
    for update in updates:
        *_, commit, _, remote_commit = update.split()
        if not commit.strip("0"):  # the branch is being deleted
            continue
        # What the remote has already cannot be kept from it. All else counts, also what another remote has.
        known = [remote_commit] if git("cat-file", "-t", remote_commit) else []
        private |= private_blobs(blobs_in_history(commit, "--not", *known, f"--remotes={remote}"))
    problems = []
    if private:
        problems.append(
            f"These commits hold a voice: {in_words(private)}; {SEE_HISTORY}. {how_to_share(private)}"
        )
    return Review(problems, list(hold_back_pins().remedies.values()))


def review_project() -> Review:
    private = keep_private()
    if not repository():
        return Review([], [])
    index = indexed_blobs()
    tracked = {blob.name for blob in index if Path(blob.name).exists()}
    problems = _staged_voices(private_blobs(staged_blobs()))
    in_dvc = hold_back_pins()
    problems += in_dvc.remedies.values()
    problems += results_in_git(index)
    notes = _kept_back({name: content for name, content in private.items() if name not in tracked})
    for where, shared in (("Git", shared_in_git(index)), ("DVC", in_dvc.shared)):
        if shared:
            notes.append(
                f"You share {count_of(len(shared), 'recording')} through {where}, such as {shared[0]}"
            )
    return Review(problems, notes + past_leaks(blobs_in_history("--all")))
