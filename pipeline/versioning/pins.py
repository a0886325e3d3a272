"""A pin is a small file NAME.dvc, which says what version of NAME is in DVC's cache."""

import json
import subprocess
import sys
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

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


def all_pins() -> list[Path]:
    names = git_files("ls-files", "-z", "--cached", "--others", "--exclude-standard", "--", "*?.dvc")
    return sorted(path for path in map(Path, names) if path.is_file())


@cache
def _cache_folder(project: Path) -> Path:
    if (project / ".dvc/cache/files").is_dir():
        return project / ".dvc/cache"
    done = subprocess.run([*DVC, "cache", "dir"], cwd=project, capture_output=True, text=True, check=False)
    return project / done.stdout.strip()


def _cached(checksum: str) -> Path:
    """The layout is that of DVC's manual, under "Internal files"."""
    return _cache_folder(Path.cwd()) / "files/md5" / checksum[:2] / checksum[2:]


def stored_files(pin: Path) -> Iterator[Stored]:
    """What the pin names, as the cache has it. The folder may have changed since."""
    document = parse_yaml(read_text(pin), pin) or {}
    for out in document.get("outs") or ():
        name = pin.parent / str(out["path"])
        checksum = str(out.get("md5", ""))
        if not checksum.endswith(".dir"):
            yield Stored(str(name), _cached(checksum).resolve())
        elif _cached(checksum).is_file():
            for entry in json.loads(_cached(checksum).read_bytes()):
                yield Stored(str(name / entry["relpath"]), _cached(entry["md5"]).resolve())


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
