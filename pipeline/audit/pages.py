"""The audit pages: one static page, and the overview from which it draws the list of trials."""

import shutil
from pathlib import Path
from typing import Any

import pandas as pd

from pipeline import tables
from pipeline.analysis.design import ALL
from pipeline.analysis.reports.overview import MEANINGS
from pipeline.audit.media import Images, file_of, write_sounds
from pipeline.audit.reuse import Site
from pipeline.audit.saved import SHEETS, participants_of, read_saved, sheet_layout
from pipeline.audit.trials import PLACING, Aligned, searchable, titled
from pipeline.common.files import atomic, file_digest, value_digest
from pipeline.common.usage import matching, used
from pipeline.corpus.corrections import read_shifts
from pipeline.corpus.names import targets_by_trial
from pipeline.settings.corpus import Corrections
from pipeline.settings.label import Label
from pipeline.writing.pages import write_script

SITE = Path(__file__).with_name("site")
LISTED = ["trial", "participant", "image", "file", "clip"]
OF_KEPT = [
    *("suspicion", "why", "flags", "longest_word_s", "score", "track_loss", "off_image"),
    *("split", "text", "origin", "condition", "left_out", "no_curve"),
]
OF_EXCLUDED = ["stage", "reason", "detail", "words_file"]


def _copy_site(folder: Path) -> str:
    """Returns the version of its code. The page asks for each script by that, so that no cache has an older one."""
    shutil.copytree(SITE, folder, copy_function=shutil.copyfile)
    folder.chmod(0o755)
    version = value_digest([file_digest(path) for path in sorted(SITE.rglob("*.*"))])[:16]
    page = folder / "index.html"
    page.write_bytes(page.read_bytes().replace(b"VERSION", version.encode()))
    return version


def _with_analysis(kept: pd.DataFrame, by_trial: Path | None) -> pd.DataFrame:
    if not by_trial:
        return kept.assign(condition=None, left_out=None, no_curve=None)
    chosen = tables.read_table(by_trial, ["trial", "condition", "left_out", "no_curve"])
    return kept.merge(chosen.assign(condition=chosen.condition.replace(ALL, "")), "left", "trial")


def _lists(corpus: Aligned, kept: pd.DataFrame, unaligned: pd.DataFrame) -> dict[str, Any]:
    """The overview's tables. An excluded trial has a file to show only if it can be heard and mended."""
    left_out = kept.left_out.dropna()
    heard = unaligned.dropna(subset="clip")[["trial", "file", "clip", "words_file"]]
    return {
        "analysed": bool(len(left_out)),
        "stages": titled(corpus.stages(left_out[left_out != ""] if len(left_out) else None)),
        "participants": titled(corpus.participants()),
        "trials": titled(kept.assign(flags=kept["flags"].map(" ".join))[[*LISTED, *OF_KEPT]]),
        "excluded": titled(corpus.exclusions.merge(heard, "left", "trial")[[*LISTED, *OF_EXCLUDED]]),
    }


def _corrections(files: Corrections, participant_of: dict[str, str], language: str) -> dict[str, Any]:
    saved = read_saved(files, participant_of, language)
    # The pages may be shared, so they do not keep what someone said in a trial that the user has excluded.
    saved["transcript"] = {
        trial: text
        for trial, text in saved["transcript"].items()
        if saved["reason"].get(trial, PLACING) == PLACING
    }
    return {
        "corrections": saved,
        "placing": PLACING,
        "files": files.model_dump(mode="json"),
        "sheets": {name: sheet_layout(getattr(files, name), columns) for name, columns in SHEETS.items()},
    }


def write_audit(
    aligned: list[Path],
    pictures: list[Path],
    corpus_trials: Path,
    recordings: list[Path],
    timing: list[Path],
    language: str,
    corrections: Corrections,
    label: Label,
    folder: Path,
    cache: Path,
    sheet_info: Path | None = None,
    lexicon: Path | None = None,
    by_trial: Path | None = None,
) -> None:
    """Writes the pages into `folder`. `aligned` is the tables of `Aligned`, in its order, and `pictures` is the
    images, boxes, maps and word maps. `lexicon` gives the pronunciations, and `by_trial` the trials that the analysis
    uses. The models' captions are those of the last Table 2, if there is one.

    `corpus_trials`, `sheet_info` and the shards of `timing` describe the excluded trials too.
    """
    corpus, sources = Aligned.read(aligned), tables.read_tables(recordings, tables.RECORDINGS)
    participant_of = participants_of(corpus.trials, corpus.exclusions)
    sheet = tables.read_tables([sheet_info] if sheet_info else [], tables.SHEET_INFO)
    variables = {row.trial: row.variables for rows in (sheet, corpus.trial_info) for row in rows.itertuples()}
    targets = targets_by_trial(tables.read_table(pictures[1]), corpus.trials, language)
    unaligned = corpus.unaligned(sources, tables.read_tables(timing, tables.TIMING))
    unaligned = unaligned.merge(tables.read_table(corpus_trials, ["trial", "transcript"]), "left", "trial")
    kept = _with_analysis(corpus.ranked(sources, targets), by_trial)
    shown = pd.concat([kept, unaligned.assign(variables=unaligned.trial.map(variables))], ignore_index=True)

    with atomic(folder) as partial:
        version, site = _copy_site(partial), Site(partial, folder, cache)
        shown = shown.join(write_sounds(site, shown), on="trial")
        shown["file"] = [file_of("images", name) for name in shown.image]
        Images(corpus, shown, pictures, lexicon).write(site, read_shifts(corrections.gaze, participant_of))
        captions = used(folder.parent / "captions.js")
        (partial / captions.name).write_bytes(captions.read_bytes() if captions.exists() else b"")
        overview = {
            "label": label.caption,
            "generated": label.generated,
            "timed": bool(len(corpus.gaze_quality)),
            "gallery": bool(matching(folder.parent, "gallery.html")),
            "meanings": MEANINGS,
            "cells": searchable(sources, variables),
            **_corrections(corrections, participant_of, language),
            **_lists(corpus, shown[: len(kept)], shown[len(kept) :]),
        }
        write_script(partial / "overview.js", "overview", overview)
        data = [site.files, *(file_digest(partial / name) for name in ("overview.js", captions.name))]
        write_script(partial / "build.js", "build", {"code": version, "data": value_digest(data)[:16]})
    site.remember()
