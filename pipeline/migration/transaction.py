"""Changes several files as one. The new contents are all on disk before the first file is touched.

A migration that is killed before that has changed nothing. One that is killed after it is finished by the next.
"""

import json
import shutil
import tempfile
from collections.abc import Iterable, Mapping
from datetime import date
from pathlib import Path

from pipeline.common.files import atomic, write_bytes, write_json, write_text
from pipeline.versioning.git import git

ORIGINALS = Path("before-migration")
PENDING = ORIGINALS / "pending"
FORMAT_VERSION = 1
Changes = Mapping[Path, bytes | None]  # each file's new content, or None to remove it


def content(path: Path) -> bytes | None:
    return path.read_bytes() if path.is_file() else None


def _copy_of(path: Path, folder: Path) -> Path:
    """A sample sheet may lie outside the project."""
    is_outside = path.is_absolute() or ".." in path.parts
    return folder / (path.name if is_outside else path)


def keep_originals(paths: Iterable[Path]) -> Path:
    """Copies these to a new folder that Git ignores."""
    write_text(ORIGINALS / ".gitignore", "*\n")
    folder = ORIGINALS / Path(tempfile.mkdtemp(prefix=f"{date.today()}-", dir=ORIGINALS)).name
    for path in filter(Path.is_file, paths):
        with atomic(_copy_of(path, folder)) as partial:
            shutil.copy2(path, partial)
    return folder


def begin(changes: Changes, originals: Path, report: list[str]) -> None:
    """The `changes` will be made in their order. `report` is what to tell the user once they are."""
    with atomic(PENDING) as folder:
        steps = []
        for number, (path, new) in enumerate(changes.items()):
            steps.append({"path": str(path), "new": None if new is None else str(number)})
            if new is not None:
                write_bytes(folder / str(number), new)
        plan = {"format": FORMAT_VERSION, "originals": str(originals), "steps": steps, "report": report}
        write_json(folder / "plan.json", plan)


def is_pending() -> bool:
    return (PENDING / "plan.json").exists()


def finish() -> list[str]:
    """Makes whichever of the pending changes are not made yet, and returns the report."""
    plan = json.loads((PENDING / "plan.json").read_bytes())
    originals = Path(plan["originals"])
    for step in plan["steps"]:
        path = Path(step["path"])
        new = None if step["new"] is None else (PENDING / step["new"]).read_bytes()
        now = content(path)
        if now is not None and now not in (new, content(_copy_of(path, originals))):
            edited = _copy_of(path, originals / "edited-meanwhile")
            write_bytes(edited, now)
            plan["report"].append(
                f"You changed {path} after the migration had begun. Your version is {edited}."
            )
        if new is None:
            # DVC looks in Git's index too.
            git("rm", "--cached", "--force", "--quiet", "--ignore-unmatch", "--", str(path))
            path.unlink(missing_ok=True)
        elif now != new:
            write_bytes(path, new)
    (PENDING / "plan.json").unlink()
    shutil.rmtree(PENDING)
    return plan["report"]
