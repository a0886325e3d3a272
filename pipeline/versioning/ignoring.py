"""What Git and DVC ignore in a project."""

import os
import shutil
import subprocess
from collections.abc import Collection, Iterable
from pathlib import Path

from pipeline.common.files import atomic
from pipeline.layout import DOWNLOADS


def ensure_lines(path: Path, title: str, lines: Iterable[str]) -> None:
    """Adds what the file lacks at its end. Its own lines stay as they are."""
    content = path.read_bytes() if path.exists() else b""
    there = set(os.fsdecode(content).splitlines())
    if lacking := [line for line in lines if line not in there]:
        added = "\n".join(["", *[title] * (title not in there), *lacking, ""])
        with atomic(path) as partial:
            partial.write_bytes(content + os.fsencode(added))


def remove_lines(path: Path, lines: Collection[str]) -> None:
    if lines and path.exists():
        there = path.read_bytes().splitlines(keepends=True)
        with atomic(path) as partial:
            partial.write_bytes(b"".join(line for line in there if os.fsdecode(line).strip() not in lines))


def git_files(*arguments: str) -> set[str]:
    """The names that a Git command lists with -z. There are none without Git, or outside a repository."""
    if not shutil.which("git"):
        return set()
    done = subprocess.run(["git", *arguments], capture_output=True, check=False)
    return {name.strip("\n") for name in os.fsdecode(done.stdout).split("\0")} - {""}


def unversioned(files: Iterable[str]) -> list[str]:
    """Those of a study's raw `files` that lie in the folder for downloads, if Git ignores it and DVC lacks them."""
    ignored = git_files("ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--", str(DOWNLOADS))
    ours = map(Path, ignored.intersection(map(os.path.relpath, files)))
    return sorted(str(p) for p in ours if not any(Path(f"{part}.dvc").exists() for part in (p, *p.parents)))
