"""What the user asked of the DVC that runs this process. DVC tells a stage's command only that stage's name."""

import os
import re

import psutil

from pipeline.common.errors import GazecapError
from pipeline.layout import REPORTS
from pipeline.versioning.stages import CHAIN

# What DVC would write as another id: 1_2 as 12, and 1.10 as 1.1.
RESPELLED = re.compile(r"(?:^|[\[{,:]) *(\d+(?:_\d+)+|\d+\.\d*[1-9]0+) *(?=[\]},]|$)")
OF_IDS = re.compile(r"analysis\.(?:drop_|keep_if|contrasts\.[^.]+\.condition)|study\.speaker")


def current_stage() -> str | None:
    return os.environ.get("DVC_STAGE")


def _arguments() -> list[str] | None:
    """Those after `dvc repro` or `dvc exp run`, if one of them is at work."""
    for parent in psutil.Process().parents() if current_stage() else ():
        words = parent.as_dict(["cmdline"])["cmdline"] or []
        if "repro" in words or {"exp", "run"} <= set(words):
            return words[words.index("repro" if "repro" in words else "run") + 1 :]
    return None


def another_stage_follows() -> bool:
    """After the one that is running. In doubt the answer is no, which costs only time."""
    arguments = _arguments()
    stage = current_stage()
    if arguments is None or stage is None:
        return False
    named = [word for word in arguments if not word.startswith("-") and "=" not in word]
    is_table = ":" in stage
    if not named:
        return is_table or stage in CHAIN
    # Any other word may be an option's value, but a table comes after the stages that it needs.
    return stage in CHAIN and all(word.startswith(f"{REPORTS}/dvc.yaml:") for word in named)


def refuse_respelled_ids() -> None:
    """`dvc exp run -S` has rewritten params.yaml by now, so only its command line shows what was typed."""
    for argument in _arguments() or ():
        name, _, value = argument.removeprefix("--set-param=").partition("=")
        if OF_IDS.search(name) and (typed := RESPELLED.search(value)):
            remedy = f"""put it in quotes, as in -S "{name}={value.replace(typed[1], repr(typed[1]))}\""""
            raise GazecapError(f"DVC has taken {typed[1]} for a number, and spelled it otherwise; {remedy}")
