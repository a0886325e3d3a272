"""The share of gaze on each area of interest, moment by moment around its name, the speech or the picture."""

import logging
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from pipeline.common import tables
from pipeline.common.errors import GazecapError
from pipeline.common.exports import write_csv
from pipeline.reporting.looks import Looks, over_participants, read_looks
from pipeline.reporting.render import figure, write_report
from pipeline.reporting.trial_columns import ALL, conditions, with_trial_columns
from pipeline.settings.label import Label
from pipeline.settings.scoring import Analysis

if TYPE_CHECKING:
    from matplotlib.figure import Figure

log = logging.getLogger(__name__)
MAX_ROWS, MAX_DRAWN = 10_000_000, 6
ANCHORS = {
    "name": "the onset of the area's name",
    "speech": "the onset of speech",
    "picture": "the picture's onset",
}
KEYS = ["aligned_to", "area", "condition", "time_s"]
MEASURES = ["on_area_s", "fixation_s", "is_on_area", "is_fixating"]


def bin_centres(settings: Analysis, anchor: str) -> np.ndarray:
    """There is no gaze on a picture before it appears, so that course runs as long, but from zero."""
    before, after = (
        int(seconds / settings.bin_s + 1e-9) for seconds in (settings.before_s, settings.after_s)
    )
    return ((np.arange(-before, after + 1) + before * (anchor == "picture")) * settings.bin_s).round(6)


def measured(looks: Looks, centres: np.ndarray, bin_s: float) -> np.ndarray:
    """[bins, MEASURES]: the seconds of fixation in each bin, and whether one goes on at the bin's centre."""
    start, end, centres = *looks.spans.T, centres[:, None]
    overlap = (np.minimum(end, centres + bin_s / 2) - np.maximum(start, centres - bin_s / 2)).clip(0)
    during = (start <= centres + 1e-9) & (centres + 1e-9 < end)
    return np.column_stack([overlap @ looks.on, overlap.sum(1), (during & looks.on).any(1), during.any(1)])


def _by_trial(looks: list[Looks], shown_s: dict[str, float], settings: Analysis) -> Iterator[pd.DataFrame]:
    for anchor in dict.fromkeys(settings.aligned_to):
        centres = bin_centres(settings, anchor)
        zeros = [
            {"name": own.named_s, "speech": own.speech_s}.get(anchor, shown_s[own.ids["trial"]])
            for own in looks
        ]
        timed = [(own, zero) for own, zero in zip(looks, zeros, strict=True) if not np.isnan(zero)]
        if len(timed) * len(centres) > MAX_ROWS:
            raise GazecapError(
                f"The time course would have over the limit of {MAX_ROWS:,} rows; raise analysis.bin_s"
            )
        ids = pd.DataFrame(
            [own.ids for own, _ in timed], columns=["trial", "participant", "image", "label", "role"]
        )
        values = np.vstack(
            [np.zeros((0, 4)), *(measured(own, zero + centres, settings.bin_s) for own, zero in timed)]
        )
        rows = ids.loc[ids.index.repeat(len(centres))].reset_index(drop=True)
        rows = rows.assign(area=rows.role.where(rows.role != "", rows.label), aligned_to=anchor)
        yield rows.assign(
            time_s=np.tile(centres, len(timed)), **dict(zip(MEASURES, values.round(6).T, strict=True))
        )


def summarised(rows: pd.DataFrame) -> pd.DataFrame:
    """Every participant weighs the same. The two counts pool the trials."""
    sums = rows.groupby([*KEYS, "participant"])[MEASURES].sum()
    table = over_participants(sums.on_area_s / sums.fixation_s.where(sums.fixation_s > 0), KEYS)
    counts = sums.groupby(KEYS)[["is_on_area", "is_fixating"]].sum().astype(int)
    table = table.rename(columns={"mean": "share"}).join(
        counts.set_axis(["trials_on_area", "trials_fixating"], axis=1)
    )
    return table.assign(low=table.low.clip(0), high=table.high.clip(upper=1)).round(4).reset_index()


def _draw(canvas: "Figure", table: pd.DataFrame, areas: list[str]) -> None:
    """A panel for each area if there are conditions to compare; otherwise the areas share one."""
    panels, lines = ("area", "condition") if table.condition.nunique() > 1 else ("condition", "area")
    table = table[table.area.isin(areas)]
    anchors, names, curves = (list(table[key].unique()) or [""] for key in ("aligned_to", panels, lines))
    columns = min(len(names), 3)
    height = -(-len(names) // columns)
    canvas.set_size_inches(2.5 + 4 * columns, 0.6 + 3.2 * height * len(anchors))
    first = None
    for (anchor, name), rows in table.groupby(["aligned_to", panels]):
        place = anchors.index(anchor) * height * columns + names.index(name) + 1
        axes = canvas.add_subplot(height * len(anchors), columns, place, sharey=first)
        first = first or axes
        axes.axvline(0, color="0.4", linewidth=0.8)
        for curve, own in rows.groupby(lines):
            colour = f"C{curves.index(curve)}"
            axes.plot(
                own.time_s, own.share, color=colour, label=str(curve).lstrip("_")
            )  # or the legend would hide it
            axes.fill_between(own.time_s, own.low, own.high, color=colour, alpha=0.2, linewidth=0)
        axes.set(xlabel=f"Seconds from {ANCHORS[anchor]}", ylabel="Share of gaze on the area", ylim=(0, 1.02))
        axes.set_title(name if name != ALL else "")
        if axes is first:
            axes.legend(frameon=False, title=lines.capitalize())


def write_time_course(
    word_gaze: Path,
    words: Path,
    boxes: Path,
    trial_info: Path,
    language: str,
    settings: Analysis,
    label: Label,
    table: Path,
    by_trial: Path,
    area_report: list[Path],
    picture: list[Path],
) -> None:
    """Writes the `table` and its long form `by_trial`, under these `settings`. `area_report` counts the namings
    of each area.
    """
    looks, info = list(read_looks(word_gaze, words, boxes, language, label)), tables.read_table(trial_info)
    shown_s = pd.Series(info.image_onset_s.fillna(info.offset_s).to_numpy(), info.trial).to_dict()
    rows = pd.concat(_by_trial(looks, shown_s, settings), ignore_index=True)
    long = rows.assign(share=rows.on_area_s / rows.fixation_s.where(rows.fixation_s > 0)).round({"share": 4})
    write_csv(by_trial, with_trial_columns(long.astype(dict.fromkeys(MEASURES[2:], int)), trial_info, label))
    course = summarised(rows.join(conditions(trial_info, settings.by), on="trial"))
    write_csv(table, course.assign(**label.columns))
    never = _write_areas(looks, label, area_report)
    common = list(rows.area.value_counts().index)
    caption = f"{label.caption}. Bands: 95% intervals over participants."
    caption += f"\nThe {MAX_DRAWN} most frequent of {len(common)} areas." * (len(common) > MAX_DRAWN)
    caption += f"\nAreas that were never named: {never}, listed in areas.csv." * bool(never)
    with figure(picture, caption) as canvas:
        _draw(canvas, course, common[:MAX_DRAWN])


def _write_areas(looks: list[Looks], label: Label, report: list[Path]) -> int:
    rows = pd.DataFrame(
        own.ids
        | {
            "words": "|".join(sorted(map(" ".join, own.target.names))),
            "named": own.word is not None,
            "fixated": own.on.any(),
        }
        for own in looks
    )
    table = rows.groupby(["image", "label", "role", "words"]).agg(
        trials=("trial", "size"), trials_named=("named", "sum"), trials_fixated=("fixated", "sum")
    )
    table = table.reset_index().sort_values("trials_named", kind="stable")
    never = table[table.trials_named == 0]
    notes = [
        f"The table lists the {len(never)} of {len(table)} areas that no word named. areas.csv has them all.",
        "An area is left out of the time course around its name in each trial that does not name it. If speakers "
        "used another word, add it to the area's words.",
    ]
    write_report(
        report, table.assign(**label.columns), f"Areas that were never named ({label.caption})", notes, never
    )
    if len(never):
        log.warning("gazecap: no word names %d of %d areas; %s lists them", len(never), len(table), report[1])
    return len(never)
