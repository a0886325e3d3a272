"""A new project's folder."""

import shutil
import subprocess
from contextlib import chdir
from pathlib import Path

from pipeline.common.errors import GazecapError
from pipeline.common.files import write_text
from pipeline.layout import DOWNLOADS, PARAMS, WORKFLOW
from pipeline.public.sources import manifest
from pipeline.settings.project import Settings
from pipeline.settings.writing import params_text
from pipeline.study.sheet_columns import NEW_SHEET
from pipeline.versioning.dvc_files import write_stages
from pipeline.versioning.ignoring import GITIGNORE, ensure_lines, ensure_rules
from pipeline.versioning.stages import usual_tables
from pipeline.versioning.voices import keep_private


def template_files() -> dict[Path, str]:
    """Their stored names are disguised, or Git, DVC and Snakemake would act on them where they lie."""
    root = WORKFLOW / "project"
    return {
        Path(str(path.relative_to(root)).replace("dot-", ".").removesuffix(".in")): path.read_text(
            encoding="utf-8"
        )
        for path in sorted(root.rglob("*"))
        if path.is_file()
    }


def create(folder: Path, settings: Settings, everything: bool = False) -> None:
    """Nothing that exists is overwritten. A sample sheet that is there is kept, and a .gitignore gains our rules.

    With `everything`, params.yaml lists every setting.
    """
    files = template_files() | {PARAMS: params_text(settings, everything)}
    downloads = [""]
    if settings.corpus == "study":
        files[settings.study.sheet] = ",".join(NEW_SHEET) + "\n"
        # A lab may keep its raw files beside the downloads.
        downloads = sorted({f"{source.folder}/" for source in manifest().values()} | {"*.archive", ".*.lock"})
    taken = [name for name in files if (folder / name).exists()]
    if clashes := [name for name in taken if name != settings.study.sheet]:
        raise GazecapError(f"{folder / clashes[0]} exists already; choose another folder")
    for name, text in files.items():
        if name not in taken:
            write_text(folder / name, text)
    ensure_lines(folder / GITIGNORE, "# Downloads", [f"/{DOWNLOADS}/{name}" for name in downloads])
    ensure_rules(folder)
    write_stages(usual_tables(settings.corpus), folder)


def start_git(folder: Path) -> None:
    """DVC needs a Git repository of the project's own."""
    if not (folder / ".git").exists() and shutil.which("git"):
        subprocess.run(["git", "init", "--quiet", "."], cwd=folder, check=False, capture_output=True)
    with chdir(folder):
        keep_private()
