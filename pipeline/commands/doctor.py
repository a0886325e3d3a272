"""gazecap doctor"""

import shutil
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from importlib import import_module, util
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pipeline.settings.project import Settings

MIN_FREE_GB = 5
BYTES_A_GB = 1 << 30
MB_A_GB = 1 << 10
LIBRARIES = ("torch", "torchvision", "pyarrow", "pocketsphinx", "soundfile", "gensim", "snakemake", "dvc")
# Each optional extra, and a module that comes with it.
EXTRAS = {"translate": "sentencepiece", "edf": "eyelinkio", "slurm": "snakemake_executor_plugin_slurm"}


def add_arguments(parser: ArgumentParser) -> None:
    parser.epilog = "The exit status is 1 if something that is needed is missing. Nothing is downloaded."


# Each check returns what it saw, or raises an error that says what is missing and how to get it.


def _libraries() -> str:
    for name in LIBRARIES:
        try:
            import_module(name)
        except Exception as error:  # a mismatched binary can raise anything
            raise LookupError(
                f"{name} does not import ({error}); run `pip install --force-reinstall {name}`"
            ) from error
    python_version = sys.version.split()[0]
    return f"all import, under Python {python_version}"


def _espeak() -> str:
    from pipeline.speech.espeak import to_ipa

    pronunciation = to_ipa(["bal"], "nl")[0]
    return f"speaks Dutch (bal is /{pronunciation}/)"


def _git() -> str:
    path = shutil.which("git")
    if not path:
        raise LookupError("DVC needs it; install it with `sudo apt-get install git` or `brew install git`")
    return path


def _disk() -> str:
    free_gb = shutil.disk_usage(".").free // BYTES_A_GB
    if free_gb < MIN_FREE_GB:
        raise LookupError(f"{free_gb} GB free here; free up to {MIN_FREE_GB} GB")
    return f"{free_gb} GB free"


def _settings() -> str:
    from pipeline.flow.preflight import require_inputs
    from pipeline.settings.load import settings_for_command

    require_inputs(settings_for_command({}))
    return "valid, and the files that they name exist"


def _scores_responses(settings: "Settings") -> bool:
    from pipeline.common.errors import GazecapError
    from pipeline.study.sheet import inspect_sheet, is_scored

    if settings.corpus != "study" or not settings.study.sheet.exists():
        return False
    try:
        return is_scored(inspect_sheet(settings.study).entries, settings.responses.score)
    except GazecapError:  # which `gazecap check` explains
        return False


def _weights() -> list[str]:
    """Those that this folder's settings name, or else the defaults."""
    from pipeline.common.errors import GazecapError
    from pipeline.settings.load import settings_for_command
    from pipeline.vision.backbone import weights_name

    try:
        settings = settings_for_command({})
        names: list[str | None] = [weights_name(settings.backbone)]
    except GazecapError:  # which the check of the settings, or the run, explains
        return []
    if settings.regions.source == "detector":
        names.append(settings.regions.detector)
    names += [settings.prior.model, settings.coco.translator]
    if _scores_responses(settings):
        names += settings.responses.models
    return [name for name in names if name]


def _hardware_notes() -> list[str]:
    from pipeline.hardware import machine
    from pipeline.hardware.devices import usable_gpus

    gpus = usable_gpus()
    memory_gb = machine.memory_mb() // MB_A_GB
    notes = [f"{machine.cores()} cores, {memory_gb} GB of memory, {len(gpus.usable)} usable GPUs"]
    if gpus.problem:
        notes.append(gpus.problem)
    return notes


def _r_note() -> str:
    from pipeline.common import r

    if r.find_r():
        return f"R {r.r_versions()}"
    return f"R is missing; a study's mixed models need it. {r.HOW_TO_GET}"


def _weights_notes() -> list[str]:
    from pipeline.public.hub import REVISIONS, downloaded

    notes = []
    for name in _weights():
        if Path(name).exists() or downloaded(name):
            continue
        command = f"hf download {name} --revision {REVISIONS.get(name, 'main')}"
        notes.append(f"{name} is not here yet; a run that needs it downloads it, and so does `{command}`")
    return notes


def _extras_notes() -> list[str]:
    notes = []
    for extra, module in EXTRAS.items():
        if not util.find_spec(module):
            notes.append(
                f"the optional extra {extra} is not installed; in a clone, run `pip install '.[{extra}]'`"
            )
    return notes


def run(args: Namespace) -> int:
    from pipeline.common.errors import GazecapError

    checks: dict[str, Callable[[], str]] = {
        "libraries": _libraries,
        "espeak-ng": _espeak,
        "git": _git,
        "disk": _disk,
        "settings": _settings,
    }
    failed = False
    for name, check in checks.items():
        try:
            print(f"ok       {name}: {check()}")
        except (LookupError, GazecapError) as error:
            print(f"MISSING  {name}: {error}")
            failed = True
    for note in [*_hardware_notes(), _r_note(), *_weights_notes(), *_extras_notes()]:
        print(f"note     {note}")
    return 1 if failed else 0
