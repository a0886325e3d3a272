"""A pin is a small file NAME.dvc, which says what version of NAME is in DVC's cache."""

import json
import os
import re
import subprocess
import sys
from collections.abc import Iterator
from fnmatch import fnmatch
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from pipeline.common.files import write_text
from pipeline.reading.userfiles import read_text
from pipeline.reading.yaml_text import editable_yaml, parse_yaml, yaml_text
from pipeline.versioning.git import git_files

DVC = (sys.executable, "-P", "-m", "dvc")
HELD_BACK = "gazecap holds this back, since it may have a voice. `gazecap check` says what to do."


class Stored(NamedTuple):
    """A file of the project, and the copy of it that `dvc push` would upload."""

    name: str
    copy: Path


def pin_of(name: Path | str) -> Path:
    return Path(f"{name}.dvc")


def _versioned(pattern: str) -> list[Path]:
    names = git_files("ls-files", "-z", "--cached", "--others", "--exclude-standard", "--", pattern)
    return sorted(path for path in map(Path, names) if path.is_file())


def all_pins() -> list[Path]:
    return _versioned("*?.dvc")


def all_locks() -> list[Path]:
    """A lock does for the outputs of stages what a pin does for one file."""
    return [path for path in _versioned("*dvc.lock") if path.name == "dvc.lock"]


@cache
def _cache_folder(project: Path) -> Path:
    if (project / ".dvc/cache/files").is_dir():
        return project / ".dvc/cache"
    done = subprocess.run([*DVC, "cache", "dir"], cwd=project, capture_output=True, text=True, check=False)
    return project / done.stdout.strip()


def _cached(checksum: str) -> Path:
    """The layout is that of DVC's manual, under "Internal files"."""
    return _cache_folder(Path.cwd()) / "files/md5" / checksum[:2] / checksum[2:]


def _read(path: Path) -> Any:
    return (parse_yaml(read_text(path), path) if path.exists() else None) or {}


def _files_of(out: Any, folder: Path) -> Iterator[Stored]:
    """As the cache has them. The folder may have changed since."""
    name = os.path.normpath(folder / str(out["path"]))
    checksum = str(out.get("md5", ""))
    if not checksum.endswith(".dir"):
        yield Stored(name, _cached(checksum).resolve())
    elif _cached(checksum).is_file():
        for entry in json.loads(_cached(checksum).read_bytes()):
            yield Stored(f"{name}/{entry['relpath']}", _cached(entry["md5"]).resolve())


def pinned_files(pin: Path) -> Iterator[Stored]:
    """Without those that the user keeps from the remote with `push: false`."""
    for out in _read(pin).get("outs") or ():
        if out.get("push") is not False or out.get("desc") == HELD_BACK:
            yield from _files_of(out, pin.parent)


def locked_files(lock: Path) -> Iterator[Stored]:
    """The same for the outputs of stages."""
    declared = _read(lock.with_suffix(".yaml")).get("stages") or {}
    for name, locked in (_read(lock).get("stages") or {}).items():
        stage = declared.get(name.partition("@")[0]) or {}
        stage = stage.get("do", stage)  # of a `foreach`
        options = [item for item in stage.get("outs") or () if isinstance(item, dict)]
        unpushed = [
            path for item in options for path, each in item.items() if (each or {}).get("push") is False
        ]
        patterns = [re.sub(r"\$\{.*?\}", "*", path) for path in unpushed]
        for out in locked.get("outs", ()) if stage else ():
            if not any(fnmatch(out["path"], pattern) for pattern in patterns):
                yield from _files_of(out, lock.parent / stage.get("wdir", "."))


def set_held_back(pin: Path, held_back: bool) -> None:
    """`dvc push` has no hook, but passes over an output that says `push: false`."""
    if (HELD_BACK in " ".join(read_text(pin).split())) == held_back:
        return
    document = editable_yaml(read_text(pin), pin)
    for out in document["outs"]:
        if held_back:
            out.update(push=False, desc=HELD_BACK)
        else:
            out.pop("push", None)
            out.pop("desc", None)
    write_text(pin, yaml_text(document))
