"""The demo as a project folder."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pipeline.common.errors import GazecapError
from pipeline.common.files import atomic
from pipeline.demo.corpus import generate
from pipeline.new_project import create, start_git
from pipeline.settings.load import build, preset
from pipeline.versioning.dvc_files import write_stages
from pipeline.versioning.stages import PAPER


def make_demo(folder: Path, images: int, speakers: int, changes: Mapping[str, Any]) -> None:
    if folder.exists() and any(folder.iterdir()):
        raise GazecapError(f"{folder} is not empty, and holds no demo; choose another folder")
    settings = build(preset("study") | preset("demo") | dict(changes), "the demo")
    with atomic(folder / "demo") as partial:
        generate(partial, settings.screen, images, speakers)
        create(partial, settings)
        possible = {"table1": speakers >= 4, "table3": "gaze-2seq" in settings.models}
        write_stages(["study", *(name for name in PAPER if possible.get(name, True))], partial)
    # Moved in one by one, since the folder may be the shell's own; the mark of a whole demo comes last.
    for path in sorted((folder / "demo").iterdir(), key=lambda path: path.name == "GENERATED.txt"):
        path.rename(folder / path.name)
    (folder / "demo").rmdir()
    start_git(folder)
