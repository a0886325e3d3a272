"""The eye–voice span: from the start of the last look at an object to the onset of its name."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from pipeline.common import tables
from pipeline.common.errors import GazecapError
from pipeline.common.exports import write_csv
from pipeline.corpora.categories import names_of_labels
from pipeline.gaze.detection import runs
from pipeline.reporting.render import figure, write_report
from pipeline.settings.label import Label


def spans(gaze: pd.DataFrame, words: pd.DataFrame, language: str) -> Iterator[dict[str, Any]]:
    """One row for each object's first naming in a trial that comes after a look at it.

    A look is an unbroken run of fixations on the object.
    """
    held, starts, rows_of = gaze.labels.to_numpy(), gaze.start_s.to_numpy(), gaze.groupby("trial").indices
    named, done = names_of_labels({label for labels in held for label in labels}, language), set()
    for trial, word, onset in zip(words.trial, words.word, words.start_s, strict=True):
        for label in sorted(named.get(word, ())) if trial in rows_of else []:
            if (trial, label) not in done:
                done.add((trial, label))
                rows = rows_of[trial]
                looks = starts[rows[runs(np.array([label in held[row] for row in rows]))[:, 0]]]
                if len(before := looks[looks < onset]):
                    ids = {
                        "trial": trial,
                        "participant": gaze.participant.iloc[rows[0]],
                        "label": label,
                        "word": word,
                    }
                    yield ids | {
                        "onset_s": onset,
                        "span_s": onset - before[-1],
                        "first_look_span_s": onset - before[0],
                    }


def write_eye_voice(
    word_gaze: Path,
    words: Path,
    language: str,
    label: Label,
    report: list[Path],
    namings: Path,
    picture: Path,
) -> None:
    if label.gaze != "samples":
        raise GazecapError("The eye–voice span needs fixation times, which only `gaze: samples` has")
    found = pd.DataFrame(spans(tables.read_table(word_gaze), tables.read_table(words), language))
    if found.empty:
        raise GazecapError(
            "No object is fixated and then named; a box's label must be the word that names it"
        )
    groups = pd.concat([found.assign(label="all"), found.sort_values("label")]).groupby("label", sort=False)
    table = groups.span_s.agg(namings="size", median_s="median", mean_s="mean", std_s="std")
    table = table.assign(first_look_median_s=groups.first_look_span_s.median()).round(3).reset_index()
    notes = [
        "The span runs from the start of the last look at an object to the onset of its first naming. A look is an "
        "unbroken run of fixations in boxes with that label. Objects named without an earlier look are left out."
    ]
    write_report(report, table.assign(**label.columns), f"Eye–voice span ({label.caption})", notes, table)
    write_csv(namings, found.round(4).assign(**label.columns))
    with figure(picture, label.caption, (7, 3.6)) as canvas:
        axes, median = canvas.subplots(), found.span_s.median()
        axes.hist(found.span_s, bins=60, range=(0, max(2, found.span_s.quantile(0.99))))
        axes.axvline(median, color="C3", label=f"median {median:.2f} s")
        axes.set(xlabel="From looking at an object to naming it (s)", ylabel="Namings")
        axes.legend(frameon=False)
