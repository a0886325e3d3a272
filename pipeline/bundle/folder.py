"""Writes a bundle, builds its results from its own data, and checks that they are the project's."""

import difflib
import shutil
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from pipeline import __version__, tables
from pipeline.analysis import design, formulas
from pipeline.analysis.mistakes import named_columns
from pipeline.bundle.data import descriptions, pack, refuse_paths
from pipeline.bundle.people import Absent, dropped_people, without_their_ids
from pipeline.common.errors import GazecapError
from pipeline.common.files import atomic, write_text
from pipeline.common.wording import count_of
from pipeline.corpus.corrections import listed_trials
from pipeline.flow.calling import build
from pipeline.layout import ARTIFACTS, BUNDLED, PARAMS, REPORTS, STATED_SCREEN
from pipeline.new_project import template_files
from pipeline.reading.names import find_name
from pipeline.settings.analysis import MAIN, Analysis
from pipeline.settings.corpus import Corrections
from pipeline.settings.load import flat, with_defaults
from pipeline.settings.project import Settings
from pipeline.settings.writing import params_text
from pipeline.writing.exports import defused, write_csv

PAGE = f"{REPORTS}/study.html"
SETTINGS = (
    "language",
    "analysis",
    "figures",
    "statistics",
    "detection",
    "suspects",
    "study.name",
    "study.generated",
)
COUNTS = ("recorded", "trials", "selection", "losses")  # the reports that count the dropped participants too
PROJECT = (Path("Snakefile"), Path("profiles/default/config.yaml"))


def _needed(analysis: Analysis) -> Iterator[str]:
    yield from ("item", *analysis.by, *analysis.limits)
    yield from (name for _, name, _ in named_columns(analysis) if name)
    yield from (quoted or plain for quoted, plain, _ in formulas.TOKEN.findall(analysis.formula or ""))


def _variables(wanted: Mapping[str, str], analyses: list[Analysis]) -> tuple[pd.DataFrame, dict[str, str]]:
    """Those that the user has `wanted` and those that the analysis needs, by trial; and their descriptions."""
    sheet, usable = (
        tables.read_table(ARTIFACTS / f"{name}.parquet")
        for name in ("corpus/sheet_info", "aligned/trial_info")
    )
    found = design.variables(pd.concat([usable, sheet]).drop_duplicates("trial"))
    about = {}
    for name, text in wanted.items():
        if (meant := find_name(name, found.columns, "--columns")) is None:
            close = difflib.get_close_matches(name, list(found), 1) or found.columns
            raise GazecapError(
                f"--columns: {name} is no column of your own; choose among {', '.join(close) or 'none'}"
            )
        about[meant] = text
    needed = {
        find_name(name, found.columns, "analysis") for analysis in analyses for name in _needed(analysis)
    }
    chosen = [name for name in found if name in about or name in needed]
    return found[chosen], {name: about.get(name) or f"The authors' own column {name}" for name in chosen}


def _settings(settings: Settings) -> str:
    """The screen may be from a tracker's header, so only the blur that follows from it goes in."""
    values, stated = flat(settings.model_dump(mode="json")), STATED_SCREEN if STATED_SCREEN.exists() else None
    kept = {name: value for name, value in values.items() if {name, name.partition(".")[0]} & set(SETTINGS)}
    kept["saliency.sigma_px"] = settings.saliency.in_pixels(settings.screen.or_stated(stated))
    kept["study.boxes"] = BUNDLED / "areas.csv" if settings.study.boxes else None
    text = params_text(with_defaults(kept | {"corpus": "study", "study.bundle": 1}, "the bundle"))
    refuse_paths(text.splitlines(), str(PARAMS))
    return text


def _numbers(path: Path, absent: Absent) -> pd.DataFrame:
    table = pd.read_csv(path, low_memory=False, converters={"participant": str})
    if "participant" in table:
        table = table[~table.participant.isin([defused(name) for name in absent.participants])]
    return table.infer_objects().select_dtypes("number")


def _require_same_numbers(root: Path, absent: Absent) -> None:
    for path in sorted((root / REPORTS).rglob("*.csv")):
        if absent.trials and path.stem in COUNTS:
            continue
        theirs = _numbers(path, absent)
        ours = _numbers(path.relative_to(root), absent)
        for name in theirs.columns.intersection(ours.columns).difference(
            ["condition"]
        ):  # which may be the user's own
            if len(theirs) != len(ours) or not np.allclose(theirs[name], ours[name], 1e-9, 0, equal_nan=True):
                raise GazecapError(
                    f"The bundle would not give the numbers of {path.relative_to(root)} (column {name}), so none was written"
                )


def _columns(root: Path, own: Mapping[str, str]) -> Iterator[tuple[str, str, str]]:
    for path in sorted(root.glob(f"{BUNDLED}/*")) + sorted((root / REPORTS).rglob("*.csv")):
        is_data = path.parent == root / BUNDLED
        known = descriptions()["tables"][path.name] if is_data else descriptions()["reports"]
        names = list(pd.read_csv(path, nrows=0))
        # The user's columns follow ours, whose last is `gaze` or `flags`.
        ours = len(known) if is_data else names.index("gaze") + 1 + ("flags" in names)
        for number, name in enumerate(names):
            theirs = (
                own.get(name.removesuffix("_variable").removeprefix("'"), own.get(name))
                if number >= ours
                else None
            )
            text = theirs or known.get(f"{path.stem}.{name}") or known[name]
            yield path.relative_to(root).as_posix(), name, text


class Contents(NamedTuple):
    columns: list[str]  # the user's own that went in
    absent: Absent


def write_bundle(folder: Path, settings: Settings, wanted: Mapping[str, str], with_dropped: bool) -> Contents:
    """`wanted` are further columns, each with its description or ''."""
    if settings.corpus != "study":
        raise GazecapError("A bundle is made of your own study, and this project has a public corpus")
    if folder.exists():
        raise GazecapError(f"{folder} exists already; choose another folder")
    refuse_paths(list(wanted.values()), "A description after --columns")
    build([PAGE])
    absent = Absent() if with_dropped else dropped_people(settings.analysis)
    settings = settings.model_copy(update={"analysis": without_their_ids(settings.analysis, absent)})
    analyses = [settings.analysis.variant(name) for name in (MAIN, *settings.analysis.variants)]
    variables, about = _variables(wanted, analyses)
    zeros = (zero.partition(":") for analysis in analyses for zero in analysis.time_zeros)
    messages = sorted({text for kind, _, text in zeros if kind == "message"})
    checked = sorted(
        {trial for trial, _ in listed_trials(settings.corrections.checked, set(variables.index))}
        - absent.trials
    )
    variables = variables.drop(index=list(absent.trials), errors="ignore")
    with atomic(folder) as root:
        files = {path: template_files()[path] for path in PROJECT} | {PARAMS: _settings(settings)}
        readme = Path(__file__).with_name("readme.txt").read_text(encoding="utf-8")
        files[Path("README.md")] = readme.format(title=settings.label.caption, version=__version__)
        if absent.participants:
            people = count_of(len(absent.participants), "participant")
            files[Path("README.md")] += (
                f"\nThe authors have left out {people}. No table or count here includes them.\n"
            )
        if checked:
            files[Corrections().checked] = pd.DataFrame({"trial": checked}).to_csv(index=False)
        for path, text in files.items():
            write_text(root / path, text)
        pack(root / BUNDLED, variables, messages, absent.trials)
        kept = {*root.iterdir(), root / REPORTS}
        build([PAGE], root)
        _require_same_numbers(root, absent)
        for path in [
            *(set(root.iterdir()) - kept),
            *root.glob(f"{REPORTS}/**/_*/"),
        ]:  # logs name this machine's paths
            shutil.rmtree(path, ignore_errors=True) if path.is_dir() else path.unlink(missing_ok=True)
        write_csv(
            root / "columns.csv",
            pd.DataFrame(_columns(root, about), columns=["file", "column", "description"]),
        )
    return Contents(list(about), absent)
