"""Migrates the project in the working folder, and keeps its originals."""

import shutil
import tempfile
from datetime import date
from pathlib import Path

from pipeline.common.errors import GazecapError
from pipeline.common.files import write_text
from pipeline.flow.guard import take_folder
from pipeline.layout import ARTIFACTS, DEALT, PARAMS, REPORTS
from pipeline.migration import files
from pipeline.migration.settings import upgrade
from pipeline.settings.writing import params_text
from pipeline.versioning.voices import keep_private

ORIGINALS = Path("before-migration")


def _keep(paths: list[Path]) -> tuple[Path, dict[Path, Path]]:
    """Copies these to a new folder that Git ignores. A sample sheet may lie outside the project."""
    write_text(ORIGINALS / ".gitignore", "*\n")
    folder = ORIGINALS / Path(tempfile.mkdtemp(prefix=f"{date.today()}-", dir=ORIGINALS)).name
    copies = {p: folder / (p.name if p.is_absolute() or ".." in p.parts else p) for p in paths if p.is_file()}
    for path, copy in copies.items():
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy2(path, copy)
    return folder, copies


def migrate() -> list[str]:
    """Returns what it did, for the user to read."""
    if not PARAMS.exists():
        raise GazecapError(f"{PARAMS} does not exist; go to a project's folder")
    found = upgrade(PARAMS)
    if not (found.is_needed or files.old_stages()):
        return ["This project is in today's form already."]
    pins = [*ARTIFACTS.glob("*.dvc"), *REPORTS.glob("*.dvc"), *files.stale_files()]
    own = [PARAMS, found.settings.study.sheet, *files.PROFILES, *files.DVC_FILES, *pins]
    own += [Path(".gitignore"), Path(".dvcignore")]
    # The next run writes over the results, and today's code may not be able to make them again.
    results = [*REPORTS.glob("*"), *((ARTIFACTS / "models").rglob("*") if found.lost else ())]
    with take_folder():
        folder, copies = _keep([*own, *results])
        dealt = found.settings.corpus == "study" and files.keep_splits(found.settings.study)
        if found.trial_is_gaze_trial:
            files.rename_trial_column(found.settings.study.sheet)
        files.remove_stale_files()
        if found.is_needed:
            files.renew_profiles()
            write_text(PARAMS, params_text(found.settings))
        files.renew_stages(found.settings)
        keep_private()
    said = [
        f"Wrote {DEALT}, which keeps each picture in its split unless the sample sheet gives one."
    ] * dealt
    for path in (path for path in dict.fromkeys(own) if path in copies):
        if not path.exists():
            said.append(f"Removed {path}, which is no longer used.")
        elif path.read_bytes() != copies[path].read_bytes():
            said.append(f"Changed {path}: {_what(path)}.")
    return [
        *said,
        *found.corrected,
        *found.lost,
        *["So models that you train now will differ. Your trained ones are among the originals."]
        * bool(found.lost),
        f"The originals, and your reports as they are now, are in {folder}/.",
        "Run `gazecap check`, build again, and commit. gazecap's CHANGELOG.md lists the results that change.",
    ]


def _what(path: Path) -> str:
    if path == PARAMS:
        return "it lists only the settings that differ from today's defaults, without your comments"
    if path in files.PROFILES:
        return "it has today's options for Snakemake, and your own"
    if path in files.DVC_FILES:
        return "gazecap's stages are today's, and yours are as they were"
    return (
        "it keeps recordings private"
        if path.name.endswith("ignore")
        else "its column trial is now gaze_trial"
    )
