"""gazecap doctor"""

import shutil
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from importlib import import_module, util
from pathlib import Path

MIN_FREE_GB = 5
LIBRARIES = ("torch", "torchvision", "pyarrow", "pocketsphinx", "soundfile", "gensim", "snakemake", "dvc")


def add_arguments(parser: ArgumentParser) -> None:
    parser.epilog = "The exit status is 1 if something that is needed is missing. Nothing is downloaded."


def _libraries() -> str:
    for name in LIBRARIES:
        try:
            import_module(name)
        except Exception as error:  # a mismatched binary can raise anything
            raise LookupError(
                f"{name} does not import ({error}); run `pip install --force-reinstall {name}`"
            ) from error
    return f"all import, under Python {sys.version.split()[0]}"


def _espeak() -> str:
    from pipeline.speech.espeak import to_ipa

    return f"speaks Dutch (bal is /{to_ipa(['bal'], 'nl')[0]}/)"


def _git() -> str:
    if not (path := shutil.which("git")):
        raise LookupError("DVC needs it; install it with `sudo apt-get install git` or `brew install git`")
    return path


def _disk() -> str:
    if (free := shutil.disk_usage(".").free >> 30) < MIN_FREE_GB:
        raise LookupError(f"{free} GB free here; free up to {MIN_FREE_GB} GB")
    return f"{free} GB free"


def _settings() -> str:
    from pipeline.flow.preflight import require_inputs
    from pipeline.settings.load import settings_for_command

    require_inputs(settings_for_command({}))
    return "valid, and the files that they name exist"


def _weights() -> list[str]:
    """Those that this folder's settings name, or else the defaults."""
    from pipeline.common.errors import GazecapError
    from pipeline.settings.load import settings_for_command
    from pipeline.vision.backbone import weights_name

    try:
        settings = settings_for_command({})
        detector = settings.regions.detector if settings.regions.source == "detector" else None
        names = weights_name(settings.backbone), detector, settings.prior.model, settings.coco.translator
    except GazecapError:  # which the check of the settings, or the run, explains
        return []
    return list(filter(None, names))


def _notes() -> list[str]:
    from pipeline.hardware import machine
    from pipeline.hardware.devices import usable_gpus
    from pipeline.public.hub import REVISIONS, downloaded

    gpus, problem = usable_gpus()
    notes = [f"{machine.cores()} cores, {machine.memory_mb() >> 10} GB of memory, {len(gpus)} usable GPUs"]
    notes += [problem] * bool(problem)
    for name in filter(lambda name: not Path(name).exists() and not downloaded(name), _weights()):
        command = f"hf download {name} --revision {REVISIONS.get(name, 'main')}"
        notes.append(f"{name} is not here yet; a run that needs it downloads it, and so does `{command}`")
    extras = {"translate": "sentencepiece", "slurm": "snakemake_executor_plugin_slurm"}
    absent = [extra for extra, module in extras.items() if not util.find_spec(module)]
    return notes + [
        f"the optional extra is not installed; in a clone, run `pip install '.[{e}]'`" for e in absent
    ]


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
    for note in _notes():
        print(f"note     {note}")
    return int(failed)
